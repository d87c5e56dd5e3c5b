//===- LoopOrder.h - Loops that walk tensors as they are stored -*- C++ -*-===//

#ifndef AMP_LIB_TRANSFORMS_GRAPH_LOOPORDER_H
#define AMP_LIB_TRANSFORMS_GRAPH_LOOPORDER_H

#include "Transforms/Graph/LayoutMap.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace mlir::amp {

/// The loops of `op`, outermost first, that walk a replaced operand from start
/// to end. Nothing if each such operand is broadcast.
std::optional<SmallVector<int64_t>> chooseLoopOrder(const LayoutMap &layouts,
                                                    linalg::LinalgOp op);

/// The order in which loops at `depths` walk an operand that `map` indexes.
DimensionOrder getWalkOrder(AffineMap map, ArrayRef<int64_t> depths);

} // namespace mlir::amp

#endif // AMP_LIB_TRANSFORMS_GRAPH_LOOPORDER_H
