//===- Pooling.cpp - Raising max and average pooling ----------------------===//

#include "Transforms/Graph/Raising/Accumulation.h"
#include "Transforms/Graph/Raising/Divisor.h"
#include "Transforms/Graph/Raising/Matchers.h"
#include "Transforms/Graph/Raising/SlidingWindow.h"
#include "Transforms/Graph/ScalarProgram.h"
#include "Transforms/Graph/Tensors.h"
#include "amp/Dialect/Amp/AmpDialect.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace mlir::amp;

namespace {
/// The only user of a sum, which does no more than divide or multiply it.
struct SumScaling {
  static std::optional<SumScaling> match(Value sum);

  bool dividesBy(int64_t count) const {
    auto divisor = static_cast<float>(count);
    return getUniformValue(operand) == (divides ? divisor : 1 / divisor);
  }

  Operation *op;
  Value operand;
  bool divides;
};
} // namespace

std::optional<SumScaling> SumScaling::match(Value sum) {
  if (!llvm::all_equal(sum.getUsers()))
    return std::nullopt;
  Operation *user = *sum.user_begin();
  ScalarProgram program(sum);
  if (isPinned(user) != isPinned(sum.getDefiningOp()) ||
      failed(program.append(user)))
    return std::nullopt;

  Operation *mean = program.resolve(user->getResult(0)).getDefiningOp();
  if (!isa_and_present<arith::DivFOp, arith::MulFOp>(mean))
    return std::nullopt;
  bool divides = isa<arith::DivFOp>(mean);
  for (unsigned side : llvm::seq(divides ? 1U : 2U))
    if (program.resolve(mean->getOperand(side)) == sum)
      return SumScaling{user, mean->getOperand(1 - side), divides};
  return std::nullopt;
}

/// Whether `scaling` divides by the number of each window's elements that are
/// in `source`, and not in its padding.
static bool dividesByRealElements(const SumScaling &scaling,
                                  const SlidingWindow &sliding,
                                  const SlidingWindow::Source &source,
                                  const IndexedTensor &result) {
  auto division = dyn_cast<linalg::LinalgOp>(scaling.op);
  if (!division || !scaling.divides || !division.hasIndexSemantics())
    return false;
  RankedTensorType image = getTensorType(source.tensor);
  SmallVector<int64_t> order =
      dnn::getImageOrder(sliding.getLayout(), image.getRank());
  SmallVector<SmallVector<int64_t>> counts(result.loops.size());
  for (auto [index, loop] : llvm::enumerate(sliding.positions)) {
    size_t dimension = llvm::find(result.loops, loop) - result.loops.begin();
    int64_t numPositions = getTensorType(result.tensor).getShape()[dimension];
    int64_t size = image.getDimSize(order[index + 2]);
    if (ShapedType::isDynamicShape({numPositions, size}))
      return false;
    for (int64_t position : llvm::seq(numPositions)) {
      int64_t start =
          position * sliding.strides[index] - source.padsBegin[index];
      int64_t dilation = sliding.dilations[index];
      counts[dimension].push_back(
          llvm::count_if(llvm::seq(sliding.window[index]), [&](int64_t offset) {
            int64_t element = start + offset * dilation;
            return element >= 0 && element < size;
          }));
    }
  }
  return isProductOfFactors(division, scaling.operand, counts);
}

/// Whether a maximum may start from `start`. TOSA's lowering writes -inf as the
/// lowest finite value, and oneDNN's pooling does not tell the two apart.
static bool isLowestValue(double start, Type type) {
  APFloat lowest = APFloat::getLargest(
      cast<FloatType>(type).getFloatSemantics(), /*Negative=*/true);
  return start <= lowest.convertToDouble();
}

bool mlir::amp::raisePooling(OpBuilder &builder, Operation *op) {
  std::optional<Accumulation> body = Accumulation::match(op);
  if (!body || !body->isInput(body->term, 0))
    return false;
  const IndexedTensor &result = body->init;
  std::optional<SlidingWindow> sliding =
      SlidingWindow::match(op->getOpOperand(0), result);
  if (!sliding ||
      !std::is_permutation(result.loops.begin(), result.loops.end(),
                           sliding->image.loops.begin(),
                           sliding->image.loops.end()) ||
      body->op.getNumReductionLoops() != sliding->offsets.size())
    return false;

  bool isMax = isa<arith::MaximumFOp, arith::MaxNumFOp>(body->combiner);
  std::optional<double> start = getUniformValue(result.tensor);
  if (!start || !(isMax ? isLowestValue(*start, body->term.getType())
                        : isa<arith::AddFOp>(body->combiner) && *start == 0))
    return false;
  std::optional<SumScaling> scaling =
      isMax ? std::nullopt : SumScaling::match(op->getResult(0));
  if (!isMax && !scaling)
    return false;
  Operation *last = scaling ? scaling->op : op;

  // Any dimension that does not slide can serve as the channels.
  LoopList batch = sliding->getFixedLoops(), channels;
  if (!batch.empty())
    channels.push_back(batch.pop_back_val());
  SmallVector<LoopList> groups = sliding->getGroups(batch, channels);
  Regrouping ofSource(sliding->image, groups), ofResult(result, groups);
  if (!ofResult.canUndo())
    return false;

  Location location = builder.getFusedLoc({op->getLoc(), last->getLoc()});
  Value init = createRegroupedEmpty(builder, location, result.tensor, ofResult);
  SlidingWindow::Source source = sliding->createSource(
      builder, location, ofSource.apply(builder, location, op->getOperand(0)),
      init, *start, /*isPool=*/true);
  dnn::PoolKind kind = dnn::PoolKind::Max;
  if (scaling) {
    if (scaling->dividesBy(ShapedType::getNumElements(sliding->window)))
      kind = dnn::PoolKind::Average;
    else if (dividesByRealElements(*scaling, *sliding, source, result))
      kind = dnn::PoolKind::AverageExcludePadding;
    else
      return false;
  }
  auto raised = dnn::PoolOp::create(
      builder, location, init.getType(), source.tensor, init, kind,
      sliding->getLayout(), sliding->window, sliding->strides,
      sliding->dilations, source.padsBegin, source.padsEnd);
  copyPin(op, raised);
  last->getResult(0).replaceAllUsesWith(
      ofResult.undo(builder, location, raised.getResult()));
  return true;
}
