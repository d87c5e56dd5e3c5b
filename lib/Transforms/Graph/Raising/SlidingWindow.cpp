//===- SlidingWindow.cpp - What convolutions and pools share --------------===//

#include "Transforms/Graph/Raising/SlidingWindow.h"
#include "Transforms/Graph/Access.h"
#include "Transforms/Graph/Tensors.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/SmallSet.h"

using namespace mlir;
using namespace mlir::amp;

namespace {
struct ScaledLoop {
  int64_t loop, scale;
};
} // namespace

static std::optional<ScaledLoop> matchScaledLoop(AffineExpr term) {
  int64_t scale = 1;
  if (term.getKind() == AffineExprKind::Mul) {
    auto product = cast<AffineBinaryOpExpr>(term);
    auto constant = dyn_cast<AffineConstantExpr>(product.getRHS());
    scale = constant ? constant.getValue() : 0;
    term = product.getLHS();
  }
  auto loop = dyn_cast<AffineDimExpr>(term);
  if (!loop || scale <= 0)
    return std::nullopt;
  return ScaledLoop{loop.getPosition(), scale};
}

std::optional<SlidingWindow> SlidingWindow::match(OpOperand &operand,
                                                  const IndexedTensor &result) {
  auto op = cast<linalg::LinalgOp>(operand.getOwner());
  SmallVector<int64_t> ranges = op.getStaticLoopRanges();
  SlidingWindow sliding;
  sliding.image.tensor = operand.get();
  for (AffineExpr index : op.getMatchingIndexingMap(&operand).getResults()) {
    if (auto loop = dyn_cast<AffineDimExpr>(index)) {
      sliding.image.loops.push_back(loop.getPosition());
      continue;
    }
    if (index.getKind() != AffineExprKind::Add)
      return std::nullopt;
    auto position = matchScaledLoop(cast<AffineBinaryOpExpr>(index).getLHS());
    auto offset = matchScaledLoop(cast<AffineBinaryOpExpr>(index).getRHS());
    if (!position || !offset ||
        result.uses(position->loop) == result.uses(offset->loop))
      return std::nullopt;
    if (result.uses(offset->loop))
      std::swap(position, offset);
    sliding.image.loops.push_back(position->loop);
    sliding.positions.push_back(position->loop);
    sliding.strides.push_back(position->scale);
    sliding.offsets.push_back(offset->loop);
    sliding.dilations.push_back(offset->scale);
    sliding.window.push_back(ranges[offset->loop]);
  }

  llvm::SmallSet<int64_t, 8> seen;
  for (int64_t loop :
       llvm::concat<int64_t>(sliding.image.loops, sliding.offsets))
    if (!seen.insert(loop).second)
      return std::nullopt;
  if (sliding.window.empty() || sliding.window.size() > 3 ||
      ShapedType::isDynamicShape(sliding.window))
    return std::nullopt;
  return sliding;
}

LoopList SlidingWindow::getFixedLoops() const {
  return llvm::filter_to_vector(image.loops, [&](int64_t loop) {
    return !llvm::is_contained(positions, loop);
  });
}

dnn::Layout SlidingWindow::getLayout() const {
  return image.loops.back() == positions.back() ? dnn::Layout::ChannelsFirst
                                                : dnn::Layout::ChannelsLast;
}

SmallVector<LoopList> SlidingWindow::getGroups(const LoopList &batch,
                                               const LoopList &channels) const {
  SmallVector<LoopList> groups{batch};
  for (int64_t loop : positions)
    groups.push_back({loop});
  int64_t rank = static_cast<int64_t>(groups.size()) + 1;
  groups.insert(groups.begin() + dnn::getChannelDimension(getLayout(), rank),
                channels);
  return groups;
}

std::optional<SlidingWindow::Source>
mlir::amp::matchSpatialPad(Value padded, ArrayRef<int64_t> imageOrder,
                           double value) {
  auto pad = padded.getDefiningOp<tensor::PadOp>();
  if (!pad || pad.getNofold() || !pad.getConstantPaddingValue() ||
      getUniformValue(pad.getConstantPaddingValue()) != value)
    return std::nullopt;
  SlidingWindow::Source source{pad.getSource(), {}, {}};
  SmallVector<OpFoldResult> lows = pad.getMixedLowPad();
  SmallVector<OpFoldResult> highs = pad.getMixedHighPad();
  for (auto [index, dimension] : llvm::enumerate(imageOrder)) {
    int64_t low = getConstantIntValue(lows[dimension]).value_or(-1);
    int64_t high = getConstantIntValue(highs[dimension]).value_or(-1);
    bool isSpatial = index >= 2;
    if (low < 0 || high < 0 || (!isSpatial && low + high != 0) ||
        pad.getSourceType().getDimSize(dimension) == 0)
      return std::nullopt;
    if (isSpatial) {
      source.padsBegin.push_back(low);
      source.padsEnd.push_back(high);
    }
  }
  return source;
}

SlidingWindow::Source SlidingWindow::createSource(OpBuilder &builder,
                                                  Location location,
                                                  Value regrouped, Value init,
                                                  double padValue,
                                                  bool isPool) const {
  RankedTensorType type = getTensorType(regrouped);
  SmallVector<int64_t> order = dnn::getImageOrder(getLayout(), type.getRank());
  std::optional<Source> padded = matchSpatialPad(regrouped, order, padValue);
  SmallVector<OpFoldResult> sizes =
      tensor::getMixedSizes(builder, location, regrouped);
  bool fits = true;
  for (auto [index, dimension] : llvm::enumerate(llvm::drop_begin(order, 2))) {
    if (padded && isPool &&
        std::max(padded->padsBegin[index], padded->padsEnd[index]) >=
            getSpan(index))
      padded.reset();
    // A dnn op's result has every position that fits, a linalg op's any number.
    AffineExpr count = builder.getAffineSymbolExpr(0);
    AffineMap bounds =
        AffineMap::get(0, 1,
                       {(count - 1) * strides[index] + getSpan(index),
                        builder.getAffineConstantExpr(0)},
                       builder.getContext());
    OpFoldResult needed = affine::makeComposedFoldedAffineMax(
        builder, location, bounds,
        {tensor::getMixedSize(builder, location, init, dimension)});
    std::optional<int64_t> known = getConstantIntValue(needed);
    if (known && !type.isDynamicDim(dimension) &&
        type.getDimSize(dimension) - *known < strides[index])
      continue;
    sizes[dimension] = needed;
    fits = false;
  }
  if (fits && padded)
    return *padded;

  if (!fits) {
    SmallVector<OpFoldResult> zeros(sizes.size(), builder.getIndexAttr(0));
    SmallVector<OpFoldResult> ones(sizes.size(), builder.getIndexAttr(1));
    regrouped = tensor::ExtractSliceOp::create(builder, location, regrouped,
                                               zeros, sizes, ones);
  }
  SmallVector<int64_t> none(window.size(), 0);
  return {regrouped, none, none};
}
