//===- Limits.h - How large an input may be ---------------------*- C++ -*-===//
//
// docs/limits.md lists these.
//
//===----------------------------------------------------------------------===//

#ifndef AMP_LIB_SUPPORT_LIMITS_H
#define AMP_LIB_SUPPORT_LIMITS_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/ArrayRef.h"

namespace mlir::amp {

/// Of regions, attributes, types, locations, affine expressions and calls.
constexpr int64_t kMaxNesting = 1024;

/// The parts of an attribute or type, or the ops that inlining adds, with what
/// is shared counted once for each use.
constexpr int64_t kMaxExpansion = int64_t{1} << 22;

/// As in NumPy.
constexpr int64_t kMaxTensorRank = 64;

/// Larger than any machine's memory, and far from overflowing.
constexpr int64_t kMaxTensorBytes = int64_t{1} << 48;

/// The elements that the compiler may make out of a constant of one value.
constexpr int64_t kMaxExpandedSplat = int64_t{1} << 24;

/// Whether `shape` is within `kMaxTensorBytes`. A size that is dynamic or 0
/// counts as 1, since the other sizes still make up the strides.
inline bool isWithinSizeLimit(ArrayRef<int64_t> shape, int64_t elementBytes) {
  int64_t room = kMaxTensorBytes / std::max<int64_t>(elementBytes, 1);
  for (int64_t size : shape)
    room /= std::max<int64_t>(size, 1);
  return room > 0;
}

} // namespace mlir::amp

#endif // AMP_LIB_SUPPORT_LIMITS_H
