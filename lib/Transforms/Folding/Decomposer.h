//===- Decomposer.h - Building a dnn op from linalg -------------*- C++ -*-===//

#ifndef AMP_TRANSFORMS_FOLDING_DECOMPOSER_H
#define AMP_TRANSFORMS_FOLDING_DECOMPOSER_H

#include "Transforms/Folding/ScalarMath.h"
#include "amp/Dialect/Dnn/DnnOps.h"

namespace mlir::amp::decomposition {

using Subscripts = SmallVector<AffineExpr>;

/// A tensor, and the loops that index it.
struct LoopOperand {
  Value tensor;
  Subscripts subscripts;
};

/// Computes an element from the inputs' and then the output's, with
/// all floats in f32.
using ElementFunction = function_ref<Value(ScalarMath &, ArrayRef<Value>)>;

/// Builds the replacement of one dnn op, just before it.
class Decomposer {
public:
  explicit Decomposer(Operation *op)
      : original(op), builder(op->getLoc(), op) {}

  Value decompose(dnn::ConvolutionOp op);
  Value decompose(dnn::MatmulOp op);
  Value decompose(dnn::PoolOp op);
  Value decompose(dnn::BatchNormOp op);
  SmallVector<Value> decompose(dnn::LayerNormOp op);
  Value decompose(dnn::SoftmaxOp op);
  Value decompose(dnn::AttentionOp op);
  Value decompose(dnn::ReorderOp op);

  /// Builds an attention from two matmuls, of which the second has its result.
  std::pair<dnn::MatmulOp, dnn::MatmulOp> split(dnn::AttentionOp op);

private:
  /// `count` consecutive loops.
  Subscripts getLoops(int64_t first, int64_t count);
  LoopOperand indexInOrder(Value tensor);

  /// A linalg.generic, which reduces over the loops that `output` lacks.
  Value buildLoops(ArrayRef<LoopOperand> inputs, const LoopOperand &output,
                   ElementFunction element);
  Value buildFill(ArrayRef<OpFoldResult> sizes, double value);
  SmallVector<OpFoldResult> getSizes(Value tensor);

  /// Pads the spatial dimensions of `image` as `op` says.
  template <typename OpType>
  Value buildPad(OpType op, Value image, double value);

  /// Splits a dimension into `groups` and the rest.
  Value splitGroups(Value tensor, int64_t dimension, int64_t groups);

  Value unpack(Value weights);

  /// Applies the bias and the post-ops, and rounds.
  Value buildEpilogue(dnn::ContractionOpInterface op, Value products);

  /// The softmax of `source` along `axis`, written to `init`.
  enum class SoftmaxKind { Plain, Logarithm, ZeroIfMasked };
  Value buildSoftmax(Value source, int64_t axis, Value init, SoftmaxKind kind);

  SmallVector<OpFoldResult> getScoreSizes(dnn::AttentionOp op);

  /// Scales and masks the `products` of queries and keys, and takes the
  /// softmax.
  Value buildProbabilities(dnn::AttentionOp op, Value products);

  Operation *original;
  ImplicitLocOpBuilder builder;
};

int64_t getTensorRank(Value tensor);

/// The subscripts of a tensor whose dimension `order[i]` takes `logical[i]`.
Subscripts placeInOrder(const Subscripts &logical, ArrayRef<int64_t> order);

/// The element functions of reductions.
Value accumulateProduct(ScalarMath &math, ArrayRef<Value> x);
Value accumulateSum(ScalarMath &math, ArrayRef<Value> x);
Value accumulateMaximum(ScalarMath &math, ArrayRef<Value> x);

Value copyElement(ScalarMath &math, ArrayRef<Value> x);

} // namespace mlir::amp::decomposition

#endif // AMP_TRANSFORMS_FOLDING_DECOMPOSER_H
