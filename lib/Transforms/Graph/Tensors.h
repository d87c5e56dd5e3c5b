//===- Tensors.h - Building and tidying tensor ops --------------*- C++ -*-===//

#ifndef AMP_LIB_TRANSFORMS_GRAPH_TENSORS_H
#define AMP_LIB_TRANSFORMS_GRAPH_TENSORS_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace mlir::amp {

/// Whether `op` has results, and its shaped operands and results are all packed
/// weights or ranked tensors with no encoding.
bool isOnPlainTensors(Operation *op);

/// The type of a value that is known to be a ranked tensor.
RankedTensorType getTensorType(Value value);

/// The sizes of `tensor`. A dynamic one stays a value even if it folds, so that
/// what is built from them has the same shape.
SmallVector<OpFoldResult> createSizes(OpBuilder &builder, Location location,
                                      Value tensor);

/// A `tensor.empty` with the shape of `like`, permuted as by `linalg.transpose`
/// unless `permutation` is empty.
Value createEmptyLike(OpBuilder &builder, Location location, Value like,
                      Type elementType, ArrayRef<int64_t> permutation = {});

/// A generic that casts the floats of `value`.
Value createCastLoop(OpBuilder &builder, Location location, Value value,
                     Type elementType);

/// A `linalg.transpose` of `value`, or `value` if that would do nothing.
Value createTranspose(OpBuilder &builder, Location location, Value value,
                      ArrayRef<int64_t> permutation);

/// Whether to transpose `value` by `permutation` is only to reshape it.
bool movesOnlyUnitDimensions(Value value, SmallVector<int64_t> permutation);

/// Gives `value` a `shape` that differs from its own only in where it has
/// dimensions of size 1.
Value reshapeUnitDimensions(OpBuilder &builder, Location location, Value value,
                            ArrayRef<int64_t> shape);

/// `value`, of which at most one dimension is not 1, as a tensor of rank 1.
Value createVector(OpBuilder &builder, Location location, Value value);

/// An f32 constant of rank 1 that repeats `element`.
Value createUniformVector(OpBuilder &builder, Location location, int64_t size,
                          double element);

/// A generic with the body, location and pin of `op`.
linalg::GenericOp createGenericLike(OpBuilder &builder, linalg::LinalgOp op,
                                    ValueRange inputs, ValueRange inits,
                                    ArrayRef<AffineMap> maps,
                                    ArrayRef<utils::IteratorType> loops);

/// Makes each `tensor.dim` of a destination-style op's result read that op's
/// destination, so that it no longer counts as a user.
void bypassDimensionQueries(Operation *root);

/// Erases the ops under `root` that have no effect and no live user.
void eraseDeadOps(Operation *root);

} // namespace mlir::amp

#endif // AMP_LIB_TRANSFORMS_GRAPH_TENSORS_H
