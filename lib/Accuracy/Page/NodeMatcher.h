//===- NodeMatcher.h - Which compiled op an earlier op became ---*- C++ -*-===//

#ifndef AMP_ACCURACY_PAGE_NODEMATCHER_H
#define AMP_ACCURACY_PAGE_NODEMATCHER_H

#include "mlir/Support/LLVM.h"

#include <optional>
#include <string>
#include <vector>

namespace mlir::amp {

/// What identifies an op from one stage of compilation to the next.
struct OpIdentity {
  /// Without post-ops.
  std::string op;
  std::vector<std::string> places, operands, results;
  /// Whether it is a cast. One that was inserted has its reader's location.
  bool isCast = false;
};

/// For each of `ops`, which are those that got a precision, the one of `nodes`
/// that does its work after layouts and merging. Both are in the IR's order.
/// Matmuls may share a node, and an op that was absorbed or hoisted has none.
std::vector<std::optional<size_t>> matchNodes(ArrayRef<OpIdentity> ops,
                                              ArrayRef<OpIdentity> nodes);

} // namespace mlir::amp

#endif // AMP_ACCURACY_PAGE_NODEMATCHER_H
