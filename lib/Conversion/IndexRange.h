//===- IndexRange.h - The values of an indexing expression ------*- C++ -*-===//

#ifndef AMP_LIB_CONVERSION_INDEXRANGE_H
#define AMP_LIB_CONVERSION_INDEXRANGE_H

#include "mlir/IR/AffineExpr.h"

namespace mlir::amp {

/// Bounds that need not be reached. They are doubles, which do not wrap around.
struct IndexRange {
  /// `loopSizes` may be dynamic.
  static IndexRange get(AffineExpr expression, ArrayRef<int64_t> loopSizes);

  double lowest, highest;
};

/// Whether `expression` is lowest and highest at corners of the loops, and
/// cannot overflow there.
bool hasExtremesAtCorners(AffineExpr expression, ArrayRef<int64_t> loopSizes);

} // namespace mlir::amp

#endif // AMP_LIB_CONVERSION_INDEXRANGE_H
