//===- Yaml.h - A YAML document as a tree -----------------------*- C++ -*-===//

#ifndef AMP_PRECISION_YAML_H
#define AMP_PRECISION_YAML_H

#include "mlir/IR/Location.h"
#include "llvm/Support/LogicalResult.h"

#include <string>
#include <vector>

namespace mlir::amp {

/// Unlike LLVM's nodes, these can be visited in any order.
struct YamlNode {
  enum class Kind : uint8_t { Null, Scalar, List, Mapping };

  Kind kind;
  FileLineColLoc location;
  /// The value of a scalar.
  std::string text = {};
  /// The items of a list, or the values of a mapping.
  std::vector<YamlNode> values = {};
  /// The keys of a mapping: scalars that differ.
  std::vector<YamlNode> keys = {};
};

/// Parses one document in UTF-8 or, after a byte-order mark, UTF-16. Reports
/// errors at their place in the file called `name`.
FailureOr<YamlNode> parseYaml(StringRef bytes, StringAttr name);

} // namespace mlir::amp

#endif // AMP_PRECISION_YAML_H
