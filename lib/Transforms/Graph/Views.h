//===- Views.h - Reshapes and slices of permuted tensors --------*- C++ -*-===//

#ifndef AMP_TRANSFORMS_GRAPH_VIEWS_H
#define AMP_TRANSFORMS_GRAPH_VIEWS_H

#include "Transforms/Graph/LayoutMap.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace mlir::amp {

/// A tensor that holds another's elements in `order`.
struct OrderedView {
  Value stored;
  DimensionOrder order;
};

/// Applies a reshape or a slice to its source as that is stored. Nothing if the
/// source is in logical order, or if elements would have to move.
std::optional<OrderedView> viewAsStored(OpBuilder &builder, LayoutMap &layouts,
                                        Operation *op);

/// The order that spares `value`'s only reader a transpose, which may come
/// after a `tensor.collapse_shape`.
std::optional<DimensionOrder> getOrderWantedByUser(Value value);

/// Makes `op` read each transposed input as stored, if its rows are still rows.
void readInputsAsStored(LayoutMap &layouts, linalg::GenericOp op);

/// Makes a reshape of each transpose under `root` that moves only dimensions of
/// size 1.
void reshapeUnitTransposes(Operation *root);

} // namespace mlir::amp

#endif // AMP_TRANSFORMS_GRAPH_VIEWS_H
