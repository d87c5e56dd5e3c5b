//===- Convolution.cpp - Raising convolutions -----------------------------===//

#include "Transforms/Graph/Raising/Accumulation.h"
#include "Transforms/Graph/Raising/Matchers.h"
#include "Transforms/Graph/Raising/SlidingWindow.h"
#include "amp/Dialect/Amp/AmpDialect.h"

using namespace mlir;
using namespace mlir::amp;

namespace {
/// The loops of a convolution that do not slide.
struct ConvolutionLoops {
  LoopList batch, groups, inputs, outputs;
};
} // namespace

static std::optional<ConvolutionLoops>
classifyConvolutionLoops(const SlidingWindow &sliding,
                         const IndexedTensor &weights,
                         const IndexedTensor &result) {
  ConvolutionLoops loops;
  for (int64_t loop : sliding.getFixedLoops()) {
    if (weights.uses(loop))
      (result.uses(loop) ? loops.groups : loops.inputs).push_back(loop);
    else if (result.uses(loop))
      loops.batch.push_back(loop);
    else
      return std::nullopt;
  }
  for (int64_t loop : result.loops)
    if (!sliding.image.uses(loop))
      loops.outputs.push_back(loop);

  // The weights have these loops and no other.
  LoopList expected = sliding.offsets;
  for (const LoopList &each : {loops.groups, loops.outputs, loops.inputs})
    expected.append(each);
  if (!std::is_permutation(expected.begin(), expected.end(),
                           weights.loops.begin(), weights.loops.end()))
    return std::nullopt;
  return loops;
}

static LoopList joinLoops(LoopList outer, const LoopList &inner) {
  outer.append(inner);
  return outer;
}

static bool raiseConvolutionOf(OpBuilder &builder, Accumulation &body,
                               OpOperand &image, OpOperand &filter) {
  const IndexedTensor &result = body.init;
  std::optional<SlidingWindow> sliding = SlidingWindow::match(image, result);
  std::optional<IndexedTensor> weights = IndexedTensor::get(filter);
  if (!sliding || !weights)
    return false;
  std::optional<ConvolutionLoops> loops =
      classifyConvolutionLoops(*sliding, *weights, result);
  if (!loops)
    return false;
  SmallVector<int64_t> ranges = body.op.getStaticLoopRanges();
  int64_t groups = 1;
  for (int64_t loop : loops->groups) {
    if (ShapedType::isDynamic(ranges[loop]))
      return false;
    groups *= ranges[loop];
  }

  LoopList inputChannels = joinLoops(loops->groups, loops->inputs);
  LoopList outputChannels = joinLoops(loops->groups, loops->outputs);
  SmallVector<LoopList> weightsGroups{outputChannels, loops->inputs};
  for (int64_t loop : sliding->offsets)
    weightsGroups.push_back({loop});
  Regrouping ofSource(sliding->image,
                      sliding->getGroups(loops->batch, inputChannels));
  Regrouping ofResult(result, sliding->getGroups(loops->batch, outputChannels));
  if (!ofResult.canUndo())
    return false;

  Location location = body.op.getLoc();
  dnn::Layout layout = sliding->getLayout();
  auto rank = static_cast<int64_t>(weightsGroups.size());
  auto [bias, init, postOps] =
      Accumulator::create(builder, location, result.tensor, ofResult,
                          dnn::getChannelDimension(layout, rank));
  SlidingWindow::Source source = sliding->createSource(
      builder, location, ofSource.apply(builder, location, image.get()), init,
      /*padValue=*/0, /*isPool=*/false);
  Value kernel = Regrouping(*weights, weightsGroups)
                     .apply(builder, location, filter.get());
  auto raised = dnn::ConvolutionOp::create(
      builder, location, init.getType(), source.tensor, kernel, bias, init,
      layout, sliding->strides, sliding->dilations, source.padsBegin,
      source.padsEnd, groups, postOps);
  copyPin(body.op, raised);
  body.op->getResult(0).replaceAllUsesWith(
      ofResult.undo(builder, location, raised.getResult()));
  return true;
}

bool mlir::amp::raiseConvolution(OpBuilder &builder, Operation *op) {
  std::optional<Accumulation> body = Accumulation::match(op);
  if (!body || !body->isSumOfProducts())
    return false;
  OpOperand &lhs = op->getOpOperand(0), &rhs = op->getOpOperand(1);
  return raiseConvolutionOf(builder, *body, lhs, rhs) ||
         raiseConvolutionOf(builder, *body, rhs, lhs);
}
