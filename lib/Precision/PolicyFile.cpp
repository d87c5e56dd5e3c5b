//===- PolicyFile.cpp - What a policy file says ---------------------------===//

#include "Precision/PolicyFile.h"
#include "Precision/Yaml.h"
#include "Support/Overrides.h"
#include "Support/Spelling.h"
#include "Support/TypeNames.h"
#include "amp/Dialect/Amp/FormatOps.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/YAMLParser.h"

using namespace mlir;
using namespace mlir::amp;

constexpr unsigned kPolicyVersion = 1;

/// In the order of their enumerations.
constexpr StringRef kClassNames[] = {"allow", "follow", "deny", "keep"};
constexpr StringRef kSubjectNames[] = {"op", "function", "location"};

/// The other kinds make up the graph itself, and have a fixed class.
constexpr std::pair<StringRef, OpKind> kNamedKinds[] = {
    {"contraction", OpKind::Contraction},
    {"add", OpKind::Add},
    {"multiply", OpKind::Multiply},
    {"reciprocal", OpKind::Reciprocal},
    {"minimum", OpKind::Minimum},
    {"maximum", OpKind::Maximum},
    {"elementwise", OpKind::Elementwise},
    {"bounded", OpKind::Bounded},
    {"average", OpKind::Average},
    {"normalization", OpKind::Normalization},
    {"slice", OpKind::Slice},
    {"gather", OpKind::Gather},
    {"broadcast", OpKind::Broadcast},
    {"pad", OpKind::Pad},
    {"clone", OpKind::Clone},
    {"exp", OpKind::Exp},
    {"log", OpKind::Log},
    {"power", OpKind::Power},
    {"periodic", OpKind::Periodic},
    {"sum", OpKind::Sum},
    {"compare", OpKind::Compare},
    {"to-integer", OpKind::ToInteger},
    {"from-integer", OpKind::FromInteger},
    {"from-small-integer", OpKind::FromSmallInteger},
};

StringRef mlir::amp::getClassName(OpClass opClass) {
  return kClassNames[static_cast<size_t>(opClass)];
}

std::optional<OpClass> mlir::amp::findClass(StringRef name) {
  for (auto [index, candidate] : llvm::enumerate(kClassNames))
    if (candidate == name)
      return static_cast<OpClass>(index);
  return std::nullopt;
}

StringRef mlir::amp::getSubjectName(Subject subject) {
  return kSubjectNames[static_cast<size_t>(subject)];
}

//===----------------------------------------------------------------------===//
// Values
//===----------------------------------------------------------------------===//

/// The position in `names` of `node`, which is to be a `what`.
static FailureOr<size_t> readName(const YamlNode &node, StringRef what,
                                  ArrayRef<StringRef> names) {
  if (node.kind != YamlNode::Kind::Scalar)
    return emitError(node.location)
           << "expected a " << what << ": one of " << llvm::join(names, ", ");
  const StringRef *found = llvm::find(names, node.text);
  if (found == names.end())
    return emitError(node.location)
           << "unknown " << what << " '" << node.text << "'"
           << (StringRef(node.text).contains("\xC2\xA0")
                   ? ", which has a no-break space"
                   : "")
           << suggestSpelling(node.text, names) << " The choices are "
           << llvm::join(names, ", ");
  return found - names.begin();
}

static FailureOr<bool> readSwitch(const YamlNode &node) {
  if (std::optional<bool> value = llvm::yaml::parseBool(node.text))
    return *value;
  FailureOr<size_t> index =
      readName(node, "value", {"on", "off", "true", "false"});
  if (failed(index))
    return failure();
  return *index % 2 == 0;
}

/// Passes `readValue` the position in `keys` of each key of a mapping, with its
/// value. A key with nothing under it is an empty mapping.
static LogicalResult
readMapping(const YamlNode &node, StringRef what, ArrayRef<StringRef> keys,
            function_ref<LogicalResult(size_t, const YamlNode &)> readValue) {
  if (node.kind != YamlNode::Kind::Mapping && node.kind != YamlNode::Kind::Null)
    return emitError(node.location)
           << "expected a mapping, with a " << what << " such as '"
           << keys.front() << ":' on each line";
  for (auto [key, value] : llvm::zip_equal(node.keys, node.values)) {
    FailureOr<size_t> index = readName(key, what, keys);
    if (failed(index) || failed(readValue(*index, value)))
      return failure();
  }
  return success();
}

//===----------------------------------------------------------------------===//
// Lists
//===----------------------------------------------------------------------===//

static LogicalResult readKinds(const YamlNode &node, PolicyLists &lists) {
  auto names = llvm::to_vector(llvm::make_first_range(kNamedKinds));
  return readMapping(node, "kind", names,
                     [&](size_t kind, const YamlNode &value) -> LogicalResult {
                       FailureOr<size_t> index =
                           readName(value, "class", kClassNames);
                       if (succeeded(index))
                         lists.kinds.emplace_back(kNamedKinds[kind].second,
                                                  static_cast<OpClass>(*index));
                       return index;
                     });
}

static LogicalResult readRules(const YamlNode &node, PolicyLists &lists) {
  auto names = llvm::map_to_vector(kSafetyRules, getReasonName);
  return readMapping(node, "rule", names,
                     [&](size_t rule, const YamlNode &value) -> LogicalResult {
                       FailureOr<bool> isOn = readSwitch(value);
                       if (succeeded(isOn))
                         lists.rules.emplace_back(kSafetyRules[rule], *isOn);
                       return isOn;
                     });
}

static LogicalResult readLists(const YamlNode &node, PolicyLists &lists) {
  return readMapping(
      node, "key", {"kinds", "rules"}, [&](size_t key, const YamlNode &value) {
        return key == 0 ? readKinds(value, lists) : readRules(value, lists);
      });
}

//===----------------------------------------------------------------------===//
// Formats
//===----------------------------------------------------------------------===//

static FailureOr<Attribute> readFormatOption(StringRef key,
                                             const YamlNode &node) {
  Builder builder(node.location.getContext());
  StringRef text = node.text;
  if (llvm::is_contained({"name", "rounding", "scale_rule"}, key)) {
    if (text.empty())
      return emitError(node.location) << "expected a word for '" << key << "'";
    return Attribute(builder.getStringAttr(text));
  }
  if (double number = 0; key == "maximum" && llvm::to_float(text, number))
    return Attribute(builder.getF64FloatAttr(number));
  if (int64_t integer = 0; !text.getAsInteger(10, integer))
    return Attribute(builder.getI64IntegerAttr(integer));
  return emitError(node.location)
         << "expected " << (key == "maximum" ? "a number" : "an integer")
         << " for '" << key << "'";
}

/// A format is a name, or a mapping with a name and options.
static LogicalResult readFormat(const YamlNode &node, DictionaryAttr &format) {
  MLIRContext *context = node.location.getContext();
  constexpr StringRef kKeys[] = {"name",       "block_size",    "rounding",
                                 "scale_rule", "exponent_bits", "mantissa_bits",
                                 "bias",       "maximum"};
  NamedAttrList attributes;
  auto readOption = [&](size_t key, const YamlNode &value) -> LogicalResult {
    FailureOr<Attribute> option = readFormatOption(kKeys[key], value);
    if (succeeded(option))
      attributes.set(key == 0 ? "format" : kKeys[key], *option);
    return option;
  };
  bool isNone = kNoFormat.equals_insensitive(node.text);
  if (!isNone && failed(node.kind == YamlNode::Kind::Scalar
                            ? readOption(0, node)
                            : readMapping(node, "key", kKeys, readOption)))
    return failure();
  // FBGEMM's parameters need no name.
  if (!attributes.empty() && !attributes.get("format"))
    attributes.set("format", StringAttr::get(context, ""));
  format = attributes.getDictionary(context);

  AmpBlockFormat resolved;
  std::optional<std::string> complaint =
      resolveFormatAttributes(format, resolved);
  if (isNone || !complaint)
    return success();
  for (auto [key, value] : llvm::zip(node.keys, node.values))
    if (StringRef(*complaint).starts_with(key.text + " must") ||
        (StringRef(*complaint).starts_with("unknown") &&
         StringRef(*complaint).contains("'" + value.text + "';")))
      return emitError(value.location, *complaint);
  return emitError(node.location, *complaint);
}

static LogicalResult readFormats(const YamlNode &node, RoleFormats &formats) {
  if (node.kind != YamlNode::Kind::Scalar)
    return readMapping(node, "role", kRoleNames,
                       [&](size_t role, const YamlNode &value) {
                         return readFormat(value, formats[role]);
                       });
  // One name serves all the roles.
  LogicalResult result = readFormat(node, formats.front());
  formats.fill(formats.front());
  return result;
}

bool mlir::amp::mentionsFormats(const PolicyFile &file) {
  auto hasFormat = [](const PolicyOverride &entry) {
    return llvm::any_of(kRoleNames, [&](StringRef role) {
      return entry.settings.get(role) != nullptr;
    });
  };
  return file.formats != RoleFormats() ||
         llvm::any_of(file.overrides, hasFormat);
}

//===----------------------------------------------------------------------===//
// Overrides
//===----------------------------------------------------------------------===//

static LogicalResult readSelector(const YamlNode &node, Subject subject,
                                  PolicyOverride &entry) {
  Selector &selector = entry.selectors.emplace_back(Selector{subject, {}});
  bool isList = node.kind == YamlNode::Kind::List && !node.values.empty();
  for (const YamlNode &item : isList ? ArrayRef(node.values) : ArrayRef(node)) {
    if (item.text.empty())
      return emitError(item.location, "expected a pattern, or a list of them");
    selector.patterns.push_back({item.text, item.location});
  }
  return success();
}

static LogicalResult readSetting(StringRef key, const YamlNode &node,
                                 PolicyOverride &entry) {
  Builder builder(node.location.getContext());
  if (key == setting::kClass) {
    if (failed(readName(node, "class", kClassNames)))
      return failure();
    entry.settings.set(key, builder.getStringAttr(node.text));
    return success();
  }
  if (key == "rules") {
    PolicyLists lists;
    if (failed(readRules(node, lists)))
      return failure();
    for (auto [rule, isOn] : lists.rules)
      entry.settings.set(getReasonName(rule), builder.getBoolAttr(isOn));
    return success();
  }
  if (key == "formats") {
    RoleFormats formats;
    if (failed(readFormats(node, formats)))
      return failure();
    for (auto [role, format] : llvm::zip_equal(kRoleNames, formats))
      if (format)
        entry.settings.set(role, format);
    return success();
  }
  FailureOr<bool> isOn = readSwitch(node);
  if (failed(isOn))
    return failure();
  if (key == "optional")
    entry.isOptional = *isOn;
  else
    entry.settings.set(key, builder.getBoolAttr(*isOn));
  return success();
}

static LogicalResult readOverride(const YamlNode &node, PolicyOverride &entry) {
  auto keys = llvm::to_vector(kSubjectNames);
  keys.append(
      {setting::kClass, setting::kFold, "rules", "optional", "formats"});
  auto readValue = [&](size_t key, const YamlNode &value) {
    return key < std::size(kSubjectNames)
               ? readSelector(value, static_cast<Subject>(key), entry)
               : readSetting(keys[key], value, entry);
  };
  if (failed(readMapping(node, "key", keys, readValue)))
    return failure();

  FileLineColLoc location = (node.keys.empty() ? node : node.keys[0]).location;
  if (entry.selectors.empty())
    return emitError(location,
                     "an override needs 'op', 'function' or 'location'");
  if (entry.settings.empty())
    return emitError(location,
                     "an override needs 'class', 'fold', 'rules' or 'formats'");
  if (entry.settings.get(setting::kClass))
    entry.settings.set(
        setting::kLine,
        Builder(location.getContext()).getI64IntegerAttr(location.getLine()));
  return success();
}

static LogicalResult readOverrides(const YamlNode &node, PolicyFile &file) {
  if (node.kind != YamlNode::Kind::List && node.kind != YamlNode::Kind::Null)
    return emitError(node.location,
                     "expected a list of overrides, each starting with '-'");
  for (const YamlNode &item : node.values)
    if (failed(readOverride(item, file.overrides.emplace_back())))
      return failure();
  return success();
}

//===----------------------------------------------------------------------===//
// The file
//===----------------------------------------------------------------------===//

static LogicalResult checkPolicyVersion(const YamlNode &node) {
  uint64_t version = 0;
  if (StringRef(node.text).getAsInteger(10, version) || version == 0)
    return emitError(node.location)
           << "expected the version of the format, which is " << kPolicyVersion;
  if (version > kPolicyVersion)
    return emitError(node.location)
           << "this policy has version " << version
           << ", and needs a newer amp-mlir: this one reads up to version "
           << kPolicyVersion;
  return success();
}

/// Spells the keys that name a narrow type as "bf16" and "f16".
static LogicalResult respellTypeKeys(MutableArrayRef<YamlNode> keys) {
  llvm::StringMap<std::string> spellings;
  for (YamlNode &key : keys) {
    std::optional<StringRef> type = getCanonicalTypeName(key.text);
    if (!type || *type == "f32")
      continue;
    auto [earlier, isNew] = spellings.try_emplace(*type, key.text);
    if (!isNew)
      return emitError(key.location)
             << "duplicate key: '" << key.text << "' is the same type as '"
             << earlier->second << "'";
    key.text = type->str();
  }
  return success();
}

FailureOr<PolicyFile> mlir::amp::parsePolicyFile(StringRef bytes,
                                                 StringAttr name) {
  FailureOr<YamlNode> root = parseYaml(bytes, name);
  if (failed(root))
    return failure();

  // The version comes first, since it would explain any unknown key.
  bool hasVersion = false;
  for (auto [key, value] : llvm::zip(root->keys, root->values)) {
    hasVersion |= key.text == "version";
    if (key.text == "version" && failed(checkPolicyVersion(value)))
      return failure();
  }

  PolicyFile file;
  constexpr StringRef kKeys[] = {"version", "bf16", "f16", "overrides",
                                 "formats"};
  auto readValue = [&](size_t index, const YamlNode &value) {
    StringRef key = kKeys[index];
    if (key == "version")
      return success();
    if (key == "overrides")
      return readOverrides(value, file);
    if (key == "formats")
      return readFormats(value, file.formats);
    return readLists(value, key == "bf16" ? file.bf16 : file.f16);
  };
  if (failed(respellTypeKeys(root->keys)) ||
      failed(readMapping(*root, "key", kKeys, readValue)))
    return failure();
  if (!hasVersion)
    return emitError(FileLineColLoc::get(name, 1, 1))
           << "a policy must start with 'version: " << kPolicyVersion << "'";
  return file;
}
