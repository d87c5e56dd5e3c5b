//===- Yaml.cpp - A YAML document as a tree -------------------------------===//

#include "Precision/Yaml.h"
#include "Support/Text.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/YAMLParser.h"

using namespace mlir;
using namespace mlir::amp;
namespace yaml = llvm::yaml;

/// Far more than a policy needs, and far less than the stack holds.
constexpr unsigned kMaxYamlDepth = 32;

/// `bytes` in UTF-8, without a byte-order mark and with "\n" for line ends.
static FailureOr<std::string> readYamlText(StringRef bytes, StringAttr name) {
  std::unique_ptr<llvm::MemoryBuffer> file =
      decodeText(llvm::MemoryBuffer::getMemBuffer(
          bytes, "", /*RequiresNullTerminator=*/false));
  bytes = file->getBuffer();

  std::string text;
  for (auto [index, byte] : llvm::enumerate(bytes))
    if (byte != '\r' || !bytes.substr(index).starts_with("\r\n"))
      text += byte == '\r' ? '\n' : byte;

  std::optional<size_t> invalid = findNonText(text);
  if (!invalid)
    return text;
  StringRef before = StringRef(text).take_front(*invalid);
  return emitError(FileLineColLoc::get(name, before.count('\n') + 1,
                                       *invalid - before.rfind('\n')),
                   "this is not UTF-8 text");
}

namespace {

class YamlReader {
public:
  explicit YamlReader(StringAttr name) : name(name) {
    sources.setDiagHandler(reportSyntaxError, this);
  }

  FailureOr<YamlNode> read(StringRef text);

private:
  static void reportSyntaxError(const llvm::SMDiagnostic &error, void *reader);

  FileLineColLoc locate(SMLoc place) const {
    auto [line, column] = sources.FindBufferContainingLoc(place)
                              ? sources.getLineAndColumn(place)
                              : std::pair(1U, 1U);
    return FileLineColLoc::get(name, line, column);
  }

  FailureOr<YamlNode> convert(yaml::Node *node, unsigned depth);
  LogicalResult convertEntries(yaml::MappingNode &mapping, YamlNode &result,
                               unsigned depth);

  StringAttr name;
  llvm::SourceMgr sources;
  bool hasSyntaxError = false;
};

} // namespace

void YamlReader::reportSyntaxError(const llvm::SMDiagnostic &error,
                                   void *reader) {
  auto *self = static_cast<YamlReader *>(reader);
  if (std::exchange(self->hasSyntaxError, true))
    return;
  bool hasTabs = self->sources.getMemoryBuffer(1)->getBuffer().contains("\n\t");
  emitError(self->locate(error.getLoc()))
      << "invalid YAML: " << error.getMessage()
      << (hasTabs ? " (indent with spaces, not tabs)" : "");
}

LogicalResult YamlReader::convertEntries(yaml::MappingNode &mapping,
                                         YamlNode &result, unsigned depth) {
  llvm::StringSet<> seen;
  for (yaml::KeyValueNode &entry : mapping) {
    FailureOr<YamlNode> key = convert(entry.getKey(), depth + 1);
    if (failed(key))
      return failure();
    if (key->kind != YamlNode::Kind::Scalar)
      return emitError(key->location, "expected a name as the key");
    if (!seen.insert(key->text).second)
      return emitError(key->location) << "duplicate key '" << key->text << "'";
    FailureOr<YamlNode> value = convert(entry.getValue(), depth + 1);
    if (failed(value))
      return failure();
    // A missing value is placed at the next token, which may be lines away.
    if (value->kind == YamlNode::Kind::Null)
      value->location = key->location;
    result.keys.push_back(std::move(*key));
    result.values.push_back(std::move(*value));
  }
  return success();
}

FailureOr<YamlNode> YamlReader::convert(yaml::Node *node, unsigned depth) {
  if (hasSyntaxError)
    return failure();
  // LLVM gives up without a word on a directive that it does not understand.
  if (!node)
    return emitError(locate(SMLoc()), "invalid YAML: the document is cut short "
                                      "or has a malformed '%' directive");
  YamlNode result{YamlNode::Kind::Null, locate(node->getSourceRange().Start)};
  if (depth > kMaxYamlDepth)
    return emitError(result.location, "this is nested too deeply");
  if (auto *alias = dyn_cast<yaml::AliasNode>(node))
    return emitError(locate(SMLoc::getFromPointer(alias->getName().data() - 1)),
                     "YAML aliases are not supported: if this is a pattern "
                     "that starts with '*', put it in quotes");

  if (auto *scalar = dyn_cast<yaml::ScalarNode>(node)) {
    SmallString<64> storage;
    result.kind = YamlNode::Kind::Scalar;
    result.text = scalar->getValue(storage);
  } else if (auto *block = dyn_cast<yaml::BlockScalarNode>(node)) {
    result.kind = YamlNode::Kind::Scalar;
    result.text = block->getValue().rtrim('\n');
  } else if (auto *mapping = dyn_cast<yaml::MappingNode>(node)) {
    result.kind = YamlNode::Kind::Mapping;
    if (failed(convertEntries(*mapping, result, depth)))
      return failure();
  } else if (auto *list = dyn_cast<yaml::SequenceNode>(node)) {
    result.kind = YamlNode::Kind::List;
    for (yaml::Node &item : *list) {
      FailureOr<YamlNode> value = convert(&item, depth + 1);
      if (failed(value))
        return failure();
      result.values.push_back(std::move(*value));
    }
  }
  if (hasSyntaxError)
    return failure();
  return result;
}

FailureOr<YamlNode> YamlReader::read(StringRef text) {
  yaml::Stream stream(text, sources);
  yaml::document_iterator document = stream.begin();
  FailureOr<YamlNode> root = convert(document->getRoot(), 0);
  if (failed(root))
    return failure();
  while (++document != stream.end()) {
    yaml::Node *extra = document->getRoot();
    if (extra && !isa<yaml::NullNode>(extra) && !hasSyntaxError)
      return emitError(locate(extra->getSourceRange().Start),
                       "expected the end of the file, not a second document");
    if (hasSyntaxError)
      break;
  }
  if (hasSyntaxError)
    return failure();
  return root;
}

FailureOr<YamlNode> mlir::amp::parseYaml(StringRef bytes, StringAttr name) {
  FailureOr<std::string> text = readYamlText(bytes, name);
  if (failed(text))
    return failure();
  return YamlReader(name).read(*text);
}
