//===- Weights.cpp - Scaling a convolution's weights ----------------------===//

#include "Transforms/Folding/Weights.h"
#include "Support/Limits.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

#include <cmath>

using namespace mlir;
using namespace mlir::amp;
using namespace mlir::amp::folding;

double folding::getLargestValue(Type type) {
  return APFloat::getLargest(cast<FloatType>(type).getFloatSemantics())
      .convertToDouble();
}

std::optional<ConstantWeights> ConstantWeights::get(Value weights) {
  auto type = cast<ShapedType>(weights.getType());
  SmallVector<View> views;
  DenseSet<Value> visited;
  while (weights.getDefiningOp() && visited.insert(weights).second) {
    if (std::optional<FloatConstant> constant = FloatConstant::get(weights)) {
      // At run time, a lack of memory for it is an ordinary failure.
      if (constant->isSplat() && type.getNumElements() > kMaxExpandedSplat)
        break;
      return ConstantWeights(*constant, type, std::move(views));
    }
    Operation *producer = weights.getDefiningOp();
    const FoldingModel &model = FoldingModel::get(producer);
    if (std::optional<SmallVector<int64_t>> offsets =
            model.matchSlice(producer)) {
      auto block = cast<ShapedType>(weights.getType());
      weights = producer->getOperand(0);
      SmallVector<int64_t> strides =
          computeStrides(cast<ShapedType>(weights.getType()).getShape());
      views.push_back({{}, linearize(*offsets, strides)});
      for (auto [size, stride] : llvm::zip_equal(block.getShape(), strides))
        views.back().axes.push_back({size, stride});
      continue;
    }
    std::optional<Rearrangement> view = model.matchRearrangement(producer);
    if (!view)
      break;
    weights = view->source;
    auto source = cast<ShapedType>(weights.getType());
    if (!source.hasStaticShape())
      break;
    if (!view->permutation || isIdentityPermutation(*view->permutation))
      continue;
    SmallVector<int64_t> strides = computeStrides(source.getShape());
    views.emplace_back();
    for (int64_t dimension : *view->permutation)
      views.back().axes.push_back(
          {source.getDimSize(dimension), strides[dimension]});
  }
  return std::nullopt;
}

int64_t ConstantWeights::mapOffset(ArrayRef<Axis> axes, int64_t offset) {
  int64_t mapped = 0;
  for (auto [size, stride] : llvm::reverse(axes)) {
    mapped += offset % size * stride;
    offset /= size;
  }
  return mapped;
}

TypedAttr ConstantWeights::scale(ArrayRef<int64_t> dimensions,
                                 ArrayRef<double> scales) const {
  SmallVector<Axis> channelAxes = llvm::map_to_vector(
      type.getShape(), [](int64_t size) { return Axis{size, 0}; });
  int64_t stride = 1;
  for (int64_t dimension : llvm::reverse(dimensions)) {
    channelAxes[dimension].stride = stride;
    stride *= type.getDimSize(dimension);
  }
  // Division is slow, so the channel is found once for each run that shares it.
  int64_t runLength = 1;
  while (!channelAxes.empty() && channelAxes.back().stride == 0)
    runLength *= channelAxes.pop_back_val().size;
  int64_t runBegin = -runLength;
  double runScale = 0;

  double largest = getLargestValue(type.getElementType());
  bool finite = true;
  TypedAttr scaled = constant.derive(type, [&](int64_t offset) {
    if (offset < runBegin || offset >= runBegin + runLength) {
      int64_t run = offset / runLength;
      runBegin = run * runLength;
      runScale = scales[mapOffset(channelAxes, run)];
    }
    for (const View &view : views)
      offset = view.start + mapOffset(view.axes, offset);
    double product = constant[offset] * runScale;
    finite &= std::abs(product) <= largest;
    return product;
  });
  return finite ? scaled : nullptr;
}

Value folding::buildScaledWeights(OpBuilder &builder, Location loc,
                                  Value weights, ArrayRef<int64_t> dimensions,
                                  Value scales) {
  auto type = cast<RankedTensorType>(weights.getType());
  AffineMap identity = builder.getMultiDimIdentityMap(type.getRank());
  AffineMap channel =
      identity.getSubMap(llvm::to_vector_of<unsigned>(dimensions));
  Value init = builder.create<tensor::EmptyOp>(loc, type, ValueRange());
  auto product = builder.create<linalg::GenericOp>(
      loc, type, ValueRange{weights, scales}, init,
      ArrayRef<AffineMap>{identity, channel, identity},
      SmallVector<utils::IteratorType>(type.getRank(),
                                       utils::IteratorType::parallel),
      [](OpBuilder &body, Location at, ValueRange arguments) {
        Value scaled =
            body.create<arith::MulFOp>(at, arguments[0], arguments[1]);
        body.create<linalg::YieldOp>(at, scaled);
      });
  pinToF32(product);
  return product.getResult(0);
}
