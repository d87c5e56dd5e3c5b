//===- DecomposeNorms.cpp - Norms, softmax and attention in linalg --------===//

#include "Transforms/Folding/Decomposer.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

namespace mlir::amp::decomposition {

Value Decomposer::decompose(dnn::BatchNormOp op) {
  Subscripts channel = getLoops(
      dnn::getChannelDimension(op.getLayout(), getTensorRank(op.getSource())),
      1);
  return buildLoops(
      {indexInOrder(op.getSource()),
       {op.getMean(), channel},
       {op.getVariance(), channel},
       {op.getScale(), channel},
       {op.getShift(), channel}},
      indexInOrder(op.getInit()), [&](ScalarMath &math, ArrayRef<Value> x) {
        Value epsilon = math.constant(op.getEpsilon().convertToDouble());
        Value deviation = math.apply<math::SqrtOp>(math.add(x[2], epsilon));
        Value normal = math.divide(math.subtract(x[0], x[1]), deviation);
        return math.add(math.multiply(normal, x[3]), x[4]);
      });
}

SmallVector<Value> Decomposer::decompose(dnn::LayerNormOp op) {
  int64_t last = getTensorRank(op.getSource()) - 1;
  SmallVector<OpFoldResult> sizes = getSizes(op.getSource());
  Value width = builder.createOrFold<arith::SIToFPOp>(
      builder.getF32Type(),
      builder.createOrFold<arith::IndexCastOp>(
          builder.getI64Type(),
          builder.createOrFold<tensor::DimOp>(op.getSource(), last)));
  auto mapToF32 = [&](ArrayRef<LoopOperand> inputs, ElementFunction element) {
    Value empty = builder.create<tensor::EmptyOp>(sizes, builder.getF32Type());
    return indexInOrder(buildLoops(inputs, indexInOrder(empty), element));
  };
  auto sumRows = [&](ArrayRef<LoopOperand> inputs, ElementFunction element) {
    LoopOperand zeros = indexInOrder(buildFill(ArrayRef(sizes).drop_back(), 0));
    return indexInOrder(buildLoops(inputs, zeros, element));
  };

  LoopOperand values = indexInOrder(op.getSource());
  if (op.getAddend())
    values = mapToF32({values, indexInOrder(op.getAddend())},
                      [](ScalarMath &math, ArrayRef<Value> x) {
                        return math.add(x[0], x[1]);
                      });
  if (!op.getRms())
    values = mapToF32({values, sumRows(values, accumulateSum)},
                      [&](ScalarMath &math, ArrayRef<Value> x) {
                        return math.subtract(x[0], math.divide(x[1], width));
                      });
  LoopOperand squares =
      sumRows(values, [](ScalarMath &math, ArrayRef<Value> x) {
        return math.add(x[1], math.multiply(x[0], x[0]));
      });

  SmallVector<LoopOperand> inputs = {values, squares};
  for (Value vector : {op.getScale(), op.getShift()})
    if (vector)
      inputs.push_back({vector, getLoops(last, 1)});
  auto normalize = [&](ScalarMath &math, ArrayRef<Value> x) {
    Value variance = math.divide(x[1], width);
    Value epsilon = math.constant(op.getEpsilon().convertToDouble());
    Value y = math.divide(
        x[0], math.apply<math::SqrtOp>(math.add(variance, epsilon)));
    if (op.getScale())
      y = math.multiply(y, x[2]);
    return op.getShift() ? math.add(y, x[inputs.size() - 1]) : y;
  };
  SmallVector<Value> results;
  for (Value init : op.getDpsInitsMutable().getAsOperandRange())
    results.push_back(buildLoops(inputs, indexInOrder(init), normalize));
  return results;
}

/// `ifTrue` where `condition` holds, and otherwise the constant `ifFalse`.
static Value selectOrConstant(ScalarMath &math, Value condition, Value ifTrue,
                              double ifFalse) {
  return math.apply<arith::SelectOp>(condition, ifTrue, math.constant(ifFalse));
}

Value Decomposer::buildSoftmax(Value source, int64_t axis, Value init,
                               SoftmaxKind kind) {
  LoopOperand values = indexInOrder(source);
  Subscripts row = values.subscripts;
  SmallVector<OpFoldResult> rowSizes = getSizes(source);
  row.erase(row.begin() + axis);
  rowSizes.erase(rowSizes.begin() + axis);

  LoopOperand maxima = {buildLoops(values,
                                   {buildFill(rowSizes, -INFINITY), row},
                                   accumulateMaximum),
                        row};
  LoopOperand sums = {
      buildLoops({values, maxima}, {buildFill(rowSizes, 0), row},
                 [](ScalarMath &math, ArrayRef<Value> x) {
                   return math.add(x[2], math.apply<math::ExpOp>(
                                             math.subtract(x[0], x[1])));
                 }),
      row};
  return buildLoops(
      {values, maxima, sums}, indexInOrder(init),
      [&](ScalarMath &math, ArrayRef<Value> x) {
        Value shifted = math.subtract(x[0], x[1]);
        if (kind == SoftmaxKind::Logarithm)
          return math.subtract(shifted, math.apply<math::LogOp>(x[2]));
        Value share = math.divide(math.apply<math::ExpOp>(shifted), x[2]);
        if (kind == SoftmaxKind::Plain)
          return share;
        Value isVisible = math.apply<arith::CmpFOp>(
            arith::CmpFPredicate::UNE, x[1], math.constant(-INFINITY));
        return selectOrConstant(math, isVisible, share, 0);
      });
}

Value Decomposer::decompose(dnn::SoftmaxOp op) {
  return buildSoftmax(
      op.getSource(), static_cast<int64_t>(op.getAxis()), op.getInit(),
      op.getLog() ? SoftmaxKind::Logarithm : SoftmaxKind::Plain);
}

/// Indexes an operand of an attention through `order`: by the batch loops, and
/// then by `row` and `column`. Of its first `broadcast` dimensions, those of
/// size 1 are broadcast.
static LoopOperand indexMatrices(Value tensor, ArrayRef<int64_t> order,
                                 int64_t row, int64_t column,
                                 int64_t broadcast = 0) {
  auto type = cast<ShapedType>(tensor.getType());
  auto loops = llvm::to_vector(llvm::seq(type.getRank() - 2));
  loops.append({row, column});
  Subscripts logical;
  for (int64_t index : llvm::seq(type.getRank()))
    logical.push_back(index < broadcast && type.getDimSize(order[index]) == 1
                          ? getAffineConstantExpr(0, type.getContext())
                          : getAffineDimExpr(loops[index], type.getContext()));
  return {tensor, placeInOrder(logical, order)};
}

SmallVector<OpFoldResult> Decomposer::getScoreSizes(dnn::AttentionOp op) {
  int64_t rank = getTensorRank(op.getQuery());
  SmallVector<OpFoldResult> sizes =
      applyPermutation(getSizes(op.getQuery()), op.getQueryOrder());
  sizes.back() = getSizes(op.getKey())[op.getKeyOrder()[rank - 2]];
  return sizes;
}

Value Decomposer::buildProbabilities(dnn::AttentionOp op, Value products) {
  int64_t rank = getTensorRank(op.getQuery());
  int64_t queries = rank - 2, keys = rank - 1;
  SmallVector<LoopOperand> inputs = {indexInOrder(products)};
  if (op.getMask())
    inputs.push_back(indexMatrices(
        op.getMask(), llvm::to_vector(llvm::seq(rank)), queries, keys, rank));
  Value empty =
      builder.create<tensor::EmptyOp>(getSizes(products), builder.getF32Type());
  Value scores = buildLoops(
      inputs, indexInOrder(empty), [&](ScalarMath &math, ArrayRef<Value> x) {
        Value score =
            math.multiply(x[0], math.constant(op.getScale().convertToDouble()));
        if (op.getMask())
          score = x[1].getType().isInteger(1)
                      ? selectOrConstant(math, x[1], score, -INFINITY)
                      : math.add(score, x[1]);
        if (!op.getCausal())
          return score;
        Value key = math.apply<linalg::IndexOp>(keys);
        Value isVisible =
            math.apply<arith::CmpIOp>(arith::CmpIPredicate::ule, key,
                                      math.apply<linalg::IndexOp>(queries));
        return selectOrConstant(math, isVisible, score, -INFINITY);
      });
  Value rounded = builder.create<tensor::EmptyOp>(
      getSizes(scores), getElementTypeOrSelf(op.getValue()));
  return buildSoftmax(scores, rank - 1, rounded,
                      op.getZeroMaskedRows() ? SoftmaxKind::ZeroIfMasked
                                             : SoftmaxKind::Plain);
}

std::pair<dnn::MatmulOp, dnn::MatmulOp> Decomposer::split(dnn::AttentionOp op) {
  SmallVector<int64_t> keyOrder = op.getKeyOrder();
  std::swap(keyOrder[keyOrder.size() - 2], keyOrder.back());
  Value empty =
      builder.create<tensor::EmptyOp>(getScoreSizes(op), builder.getF32Type());
  auto products = builder.create<dnn::MatmulOp>(
      empty.getType(), op.getQuery(), op.getKey(), /*bias=*/nullptr, empty,
      op.getQueryPermutationAttr(), builder.getDenseI64ArrayAttr(keyOrder),
      /*result_permutation=*/nullptr, /*post_ops=*/nullptr);
  Value probabilities = buildProbabilities(op, products.getResult());
  auto sums = builder.create<dnn::MatmulOp>(
      op.getInit().getType(), probabilities, op.getValue(), /*bias=*/nullptr,
      op.getInit(), /*source_permutation=*/nullptr,
      op.getValuePermutationAttr(), op.getResultPermutationAttr(),
      /*post_ops=*/nullptr);
  return {products, sums};
}

Value Decomposer::decompose(dnn::AttentionOp op) {
  int64_t rank = getTensorRank(op.getQuery());
  int64_t queries = rank - 2, columns = rank - 1, summed = rank;
  Value products = buildLoops(
      {indexMatrices(op.getQuery(), op.getQueryOrder(), queries, summed),
       indexMatrices(op.getKey(), op.getKeyOrder(), columns, summed, rank - 2)},
      indexInOrder(buildFill(getScoreSizes(op), 0)), accumulateProduct);
  Value probabilities = buildProbabilities(op, products);

  Value zeros = buildFill(getSizes(op.getInit()), 0);
  Value sums =
      buildLoops({indexMatrices(probabilities, llvm::to_vector(llvm::seq(rank)),
                                queries, summed),
                  indexMatrices(op.getValue(), op.getValueOrder(), summed,
                                columns, rank - 2)},
                 indexMatrices(zeros, op.getResultOrder(), queries, columns),
                 accumulateProduct);
  if (sums.getType() == op.getInit().getType())
    return sums;
  return buildLoops(indexInOrder(sums), indexInOrder(op.getInit()),
                    copyElement);
}

} // namespace mlir::amp::decomposition
