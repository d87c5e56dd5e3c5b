//===- Pooling.cpp - Raising max and average pooling ----------------------===//

#include "Transforms/Graph/Raising/Accumulation.h"
#include "Transforms/Graph/Raising/Matchers.h"
#include "Transforms/Graph/Raising/SlidingWindow.h"
#include "Transforms/Graph/ScalarProgram.h"
#include "amp/Dialect/Amp/AmpDialect.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

#include <limits>

using namespace mlir;
using namespace mlir::amp;

/// The only user of `sum`, if all that it does is to divide by `count`.
static Operation *findDivisionBy(Value sum, int64_t count) {
  if (!llvm::all_equal(sum.getUsers()))
    return nullptr;
  Operation *user = *sum.user_begin();
  ScalarProgram program(sum);
  if (isPinned(user) != isPinned(sum.getDefiningOp()) ||
      failed(program.append(user)))
    return nullptr;

  auto isSumAnd = [&](Value lhs, Value rhs, double constant) {
    return program.resolve(lhs) == sum && getUniformValue(rhs) == constant;
  };
  Value mean = program.resolve(user->getResult(0));
  auto divisor = static_cast<float>(count);
  if (auto divide = mean.getDefiningOp<arith::DivFOp>())
    return isSumAnd(divide.getLhs(), divide.getRhs(), divisor) ? user : nullptr;
  auto multiply = mean.getDefiningOp<arith::MulFOp>();
  if (multiply &&
      (isSumAnd(multiply.getLhs(), multiply.getRhs(), 1 / divisor) ||
       isSumAnd(multiply.getRhs(), multiply.getLhs(), 1 / divisor)))
    return user;
  return nullptr;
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
  double neutral = isMax ? -std::numeric_limits<double>::infinity() : 0;
  if ((!isMax && !isa<arith::AddFOp>(body->combiner)) ||
      getUniformValue(result.tensor) != neutral)
    return false;
  Operation *last =
      isMax ? op
            : findDivisionBy(op->getResult(0), computeProduct(sliding->window));

  // Any dimension that does not slide can serve as the channels.
  LoopList batch = sliding->getFixedLoops(), channels;
  if (!batch.empty())
    channels.push_back(batch.pop_back_val());
  SmallVector<LoopList> groups = sliding->getGroups(batch, channels);
  Regrouping ofSource(sliding->image, groups), ofResult(result, groups);
  if (!last || !ofResult.canUndo())
    return false;

  Location location = builder.getFusedLoc({op->getLoc(), last->getLoc()});
  Value init = createRegroupedEmpty(builder, location, result.tensor, ofResult);
  SlidingWindow::Source source = sliding->createSource(
      builder, location, ofSource.apply(builder, location, op->getOperand(0)),
      init, neutral, /*isPool=*/true);
  auto raised = dnn::PoolOp::create(
      builder, location, init.getType(), source.tensor, init,
      isMax ? dnn::PoolKind::Max : dnn::PoolKind::Average, sliding->getLayout(),
      sliding->window, sliding->strides, sliding->dilations, source.padsBegin,
      source.padsEnd);
  copyPin(op, raised);
  last->getResult(0).replaceAllUsesWith(
      ofResult.undo(builder, location, raised.getResult()));
  return true;
}
