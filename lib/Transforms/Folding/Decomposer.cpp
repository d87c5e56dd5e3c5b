//===- Decomposer.cpp - What all decompositions share ---------------------===//

#include "Transforms/Folding/Decomposer.h"
#include "amp/Dialect/Amp/AmpDialect.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::amp::decomposition {

int64_t getTensorRank(Value tensor) {
  return cast<ShapedType>(tensor.getType()).getRank();
}

Subscripts placeInOrder(const Subscripts &logical, ArrayRef<int64_t> order) {
  return applyPermutation(logical, invertPermutationVector(order));
}

Value accumulateProduct(ScalarMath &math, ArrayRef<Value> x) {
  return math.add(x[2], math.multiply(x[0], x[1]));
}

Value accumulateSum(ScalarMath &math, ArrayRef<Value> x) {
  return math.add(x.back(), x.front());
}

Value accumulateMaximum(ScalarMath &math, ArrayRef<Value> x) {
  return math.apply<arith::MaximumFOp>(x.back(), x.front());
}

Value copyElement(ScalarMath &, ArrayRef<Value> x) { return x.front(); }

Subscripts Decomposer::getLoops(int64_t first, int64_t count) {
  return llvm::map_to_vector(
      llvm::seq(first, first + count),
      [&](int64_t loop) { return builder.getAffineDimExpr(loop); });
}

LoopOperand Decomposer::indexInOrder(Value tensor) {
  return {tensor, getLoops(0, getTensorRank(tensor))};
}

SmallVector<OpFoldResult> Decomposer::getSizes(Value tensor) {
  return tensor::getMixedSizes(builder, builder.getLoc(), tensor);
}

Value Decomposer::buildLoops(ArrayRef<LoopOperand> inputs,
                             const LoopOperand &output,
                             ElementFunction element) {
  SmallVector<Value> tensors;
  SmallVector<ArrayRef<AffineExpr>> subscripts;
  for (const LoopOperand &input : inputs) {
    tensors.push_back(input.tensor);
    subscripts.push_back(input.subscripts);
  }
  subscripts.push_back(output.subscripts);
  SmallVector<AffineMap> maps = llvm::to_vector(
      AffineMap::inferFromExprList(subscripts, builder.getContext()));
  SmallVector<utils::IteratorType> iterators;
  for (unsigned loop : llvm::seq(maps.back().getNumDims()))
    iterators.push_back(maps.back().isFunctionOfDim(loop)
                            ? utils::IteratorType::parallel
                            : utils::IteratorType::reduction);

  auto buildBody = [&](OpBuilder &body, Location loc, ValueRange arguments) {
    ScalarMath math(body, loc);
    SmallVector<Value> widened = llvm::map_to_vector(arguments, [&](Value x) {
      return isa<FloatType>(x.getType()) ? math.convert(x, body.getF32Type())
                                         : x;
    });
    body.create<linalg::YieldOp>(
        loc, math.convert(element(math, widened), arguments.back().getType()));
    // A widening that is left over would count as a read of the output.
    if (Operation *last = widened.back().getDefiningOp();
        last && last->use_empty())
      last->erase();
  };
  auto generic = builder.create<linalg::GenericOp>(output.tensor.getType(),
                                                   tensors, output.tensor, maps,
                                                   iterators, buildBody);
  copyPin(original, generic);
  return generic.getResult(0);
}

Value Decomposer::buildFill(ArrayRef<OpFoldResult> sizes, double value) {
  Value empty = builder.create<tensor::EmptyOp>(sizes, builder.getF32Type());
  Value scalar = ScalarMath(builder, builder.getLoc()).constant(value);
  return builder.create<linalg::FillOp>(scalar, empty).getResult(0);
}

} // namespace mlir::amp::decomposition
