//===- Divisor.h - The divisor of an average --------------------*- C++ -*-===//

#ifndef AMP_TRANSFORMS_GRAPH_RAISING_DIVISOR_H
#define AMP_TRANSFORMS_GRAPH_RAISING_DIVISOR_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace mlir::amp {

/// Whether `divisor`, a float that the body of `op` computes from integers, is
/// the product of `factors[d][i]` at each index `i` along each dimension `d` of
/// the result. It must not depend on a dimension that has no factors.
bool isProductOfFactors(linalg::LinalgOp op, Value divisor,
                        ArrayRef<SmallVector<int64_t>> factors);

} // namespace mlir::amp

#endif // AMP_TRANSFORMS_GRAPH_RAISING_DIVISOR_H
