//===- Access.h - How linalg ops read their operands ------------*- C++ -*-===//
//
// Producers spell one computation in many ways: named or generic, with size-1
// dimensions indexed by a loop or by 0, with constants inline or in tensors.
// These queries look at maps and bodies, and so see all spellings alike.
//
//===----------------------------------------------------------------------===//

#ifndef AMP_LIB_TRANSFORMS_GRAPH_ACCESS_H
#define AMP_LIB_TRANSFORMS_GRAPH_ACCESS_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace mlir::amp {

/// A tensor, as read to compute each element of a result.
struct Access {
  /// Stands for a dimension of size 1, whose index is always 0.
  static constexpr int64_t kUnit = -1;

  /// Reads a tensor that has the result's shape, element for element.
  static Access getIdentity(Value tensor);

  /// How an op whose first result is indexed by a permutation of its loops
  /// reads `operand`. Nothing if an index is computed.
  static std::optional<Access> get(OpOperand &operand);

  /// Whether this reads a tensor of the result's `shape` element for element.
  bool isIdentity(ArrayRef<int64_t> shape) const;

  Value tensor;
  /// For each dimension of `tensor`, the result's dimension that indexes it.
  SmallVector<int64_t> dimensions;
};

/// An op that only transposes, broadcasts or copies, with at most one cast.
struct Move {
  static std::optional<Move> match(Operation *op);

  /// As in `linalg.transpose`. Nothing for a broadcast.
  std::optional<SmallVector<int64_t>> getPermutation() const;

  bool isCast() const;

  Access source;
  RankedTensorType resultType;
};

/// A tensor, as `source` after a `linalg.transpose` by `permutation`.
struct Transposed {
  Value source;
  SmallVector<int64_t> permutation;
};

/// The permutation of an op that transposes its first operand and does no more.
std::optional<SmallVector<int64_t>> matchTranspose(Operation *op);

/// `tensor`, from the source of the transposes that make it, if any do.
Transposed skipTransposes(Value tensor);

/// Whether `op` is a linalg op on tensors that computes each element of its one
/// result on its own, with no side effect.
bool isElementwiseLinalgOp(Operation *op);

/// Whether `op` is a `linalg.copy` that keeps the element type.
bool isCloneOp(Operation *op);

/// Whether `op` is `arith.extf`, or `arith.truncf` with the default rounding.
bool isPlainFloatCast(Operation *op);

/// The f32 tensor of which `tensor` is only a cast to bf16 or f16, or null.
Value matchNarrowing(Value tensor);

/// The value that the body of `op` yields for its first result.
Value getYieldedValue(linalg::LinalgOp op);

/// The operand behind `value`, if that is an argument of a linalg op's body.
OpOperand *getOperandBehind(Value value);

/// The same read, from the source of the transpose, broadcast or copy that
/// makes `access.tensor`.
std::optional<Access> lookThroughMove(const Access &access);

/// Follows `access` back through broadcasts to a tensor that has one element
/// for each index along `dimension` of a result of `shape`, and no more.
std::optional<Access> findVectorAlong(Access access, ArrayRef<int64_t> shape,
                                      int64_t dimension);

/// The constant that a float scalar is, or that every element of a tensor is.
std::optional<double> getUniformValue(Value value);

/// The same, also for integers and through a few steps of arithmetic on
/// constants. True is 1.
std::optional<double> evaluateUniformValue(Value value);

} // namespace mlir::amp

#endif // AMP_LIB_TRANSFORMS_GRAPH_ACCESS_H
