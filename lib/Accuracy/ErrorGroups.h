//===- ErrorGroups.h - Who causes error, in few calls -----------*- C++ -*-===//
//
// Rounding errors are close to independent, so their squares add up: a group
// that does little harm holds no member that does much. Where a call for each
// would take too long, the calls therefore go to halving the worst groups.
//
//===----------------------------------------------------------------------===//

#ifndef AMP_ACCURACY_ERRORGROUPS_H
#define AMP_ACCURACY_ERRORGROUPS_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <vector>

namespace mlir::amp {

/// Neighbours, and the squared error at the results when they are narrow.
struct ErrorGroup {
  /// Whether the error of each member is known.
  bool isSettled() const { return members.size() == 1 || squares == 0; }

  /// Each member's part of the error, by `estimates`, which members index.
  SmallVector<double> divide(ArrayRef<double> estimates) const;

  ArrayRef<unsigned> members;
  double squares;
};

/// Measures each of `sets` in up to `parts` groups of like size, and halves the
/// worst group while there are fewer than `maxCalls` calls of `getSquares`.
/// The groups point into the sets.
llvm::Expected<std::vector<ErrorGroup>> measureErrorGroups(
    ArrayRef<ArrayRef<unsigned>> sets, size_t parts, size_t maxCalls,
    function_ref<llvm::Expected<double>(ArrayRef<unsigned>)> getSquares);

} // namespace mlir::amp

#endif // AMP_ACCURACY_ERRORGROUPS_H
