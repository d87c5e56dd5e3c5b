//===- PolicyWriter.cpp - A policy with more ops denied -------------------===//

#include "Accuracy/Tuning/PolicyWriter.h"
#include "Precision/Yaml.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/YAMLParser.h"

using namespace mlir;
using namespace mlir::amp;

std::string mlir::amp::escapePattern(StringRef name) {
  std::string pattern;
  while (!name.empty()) {
    // This stands for bytes that are not UTF-8, which a policy cannot hold.
    if (name.consume_front("\xEF\xBF\xBD")) {
      pattern += '*';
      continue;
    }
    if (StringRef("*\\$").contains(name.front()))
      pattern += '\\';
    pattern += name.front();
    name = name.drop_front();
  }
  return pattern;
}

static std::string quoteYaml(StringRef text) {
  auto isPlain = [](char c) {
    return llvm::isAlnum(c) || StringRef("._-$").contains(c);
  };
  if (!text.empty() && llvm::isAlnum(text.front()) &&
      llvm::all_of(text, isPlain))
    return text.str();
  return '"' + llvm::yaml::escape(text, /*EscapePrintable=*/false) + '"';
}

/// `node` on one line.
static std::string writeFlowYaml(const YamlNode &node) {
  if (node.kind == YamlNode::Kind::Scalar)
    return quoteYaml(node.text);
  auto items = llvm::map_to_vector(node.values, writeFlowYaml);
  if (node.kind == YamlNode::Kind::List)
    return "[" + llvm::join(items, ", ") + "]";
  for (auto [key, item] : llvm::zip_equal(node.keys, items))
    item.insert(0, quoteYaml(key.text) + ": ");
  return "{" + llvm::join(items, ", ") + "}";
}

/// Writes an entry a line, the first after `lead` and the others below it.
static void writeYamlEntries(raw_ostream &stream, const YamlNode &mapping,
                             std::string lead) {
  for (auto [key, value] : llvm::zip_equal(mapping.keys, mapping.values)) {
    stream << lead << quoteYaml(key.text) << ": " << writeFlowYaml(value)
           << '\n';
    lead.assign(lead.size(), ' ');
  }
}

static void writeDenial(raw_ostream &stream, const Denial &denial) {
  stream << "  - class: deny\n";
  if (!denial.ops.empty())
    stream << "    op: ["
           << llvm::join(llvm::map_to_vector(denial.ops, quoteYaml), ", ")
           << "]\n";
  if (!denial.locations.empty())
    stream << "    location:\n";
  for (const std::string &pattern : denial.locations)
    stream << "      - " << quoteYaml(pattern) << '\n';
}

static std::string writePolicyTree(const YamlNode &root,
                                   ArrayRef<Denial> denials) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  ArrayRef<YamlNode> overrides;
  for (auto [key, value] : llvm::zip_equal(root.keys, root.values)) {
    if (key.text == "overrides") {
      overrides = value.values;
    } else if (value.keys.empty()) {
      stream << key.text << ": " << writeFlowYaml(value) << '\n';
    } else {
      stream << key.text << ":\n";
      writeYamlEntries(stream, value, "  ");
    }
  }
  if (!overrides.empty() || !denials.empty())
    stream << "overrides:\n";
  for (const YamlNode &entry : overrides)
    writeYamlEntries(stream, entry, "  - ");
  if (!denials.empty())
    stream << "  # Kept in f32 by tuning.\n";
  for (const Denial &denial : denials)
    writeDenial(stream, denial);
  return text;
}

static YamlNode parseValidPolicy(StringRef text, MLIRContext &context) {
  FailureOr<YamlNode> root = parseYaml(text.empty() ? "version: 1" : text,
                                       StringAttr::get(&context, "policy"));
  assert(succeeded(root) && "the starting policy was checked");
  return std::move(*root);
}

std::string mlir::amp::writePolicy(StringRef start, ArrayRef<Denial> denials) {
  MLIRContext context(MLIRContext::Threading::DISABLED);
  return writePolicyTree(parseValidPolicy(start, context), denials);
}

static void eraseFormats(YamlNode &node) {
  auto key = llvm::find_if(
      node.keys, [](const YamlNode &each) { return each.text == "formats"; });
  if (key != node.keys.end()) {
    node.values.erase(node.values.begin() + (key - node.keys.begin()));
    node.keys.erase(key);
  }
  llvm::for_each(node.values, eraseFormats);

  auto isSetting = [](const YamlNode &each) {
    return llvm::is_contained({"class", "fold", "rules"}, each.text);
  };
  // An override that is left with no setting would be an error.
  if (node.kind == YamlNode::Kind::List)
    llvm::erase_if(node.values, [&](const YamlNode &item) {
      return !item.keys.empty() && llvm::none_of(item.keys, isSetting);
    });
}

std::string mlir::amp::writePolicyWithoutFormats(StringRef start) {
  MLIRContext context(MLIRContext::Threading::DISABLED);
  YamlNode root = parseValidPolicy(start, context);
  eraseFormats(root);
  return writePolicyTree(root, {});
}
