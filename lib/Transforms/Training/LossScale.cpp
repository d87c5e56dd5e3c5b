//===- LossScale.cpp - From a plain step to one that survives overflow ----===//

#include "Dialect/Amp/Scaler.h"
#include "Support/TypeNames.h"
#include "amp/Dialect/Amp/AmpOps.h"
#include "amp/Transforms/TrainingPasses.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace mlir::amp {
#define GEN_PASS_DEF_LOSSSCALEPASS
#include "amp/Transforms/TrainingPasses.h.inc"
} // namespace mlir::amp

using namespace mlir;
using namespace mlir::amp;

/// The ops that depend on `gradients` and feed only `states`, which are
/// operands of the function's terminator, but not `condition`. They come in
/// their order.
static SmallVector<Operation *> findUpdate(Operation *gradients,
                                           Value condition,
                                           ArrayRef<OpOperand *> states) {
  Block *block = gradients->getBlock();
  auto getUser = [&](OpOperand &use) {
    return block->findAncestorOpInBlock(*use.getOwner());
  };
  DenseSet<Operation *> dependent = {gradients};
  for (Operation &op : *block)
    if (dependent.contains(&op))
      for (OpOperand &use : op.getUses())
        dependent.insert(getUser(use));

  DenseSet<OpOperand *> stateUses(states.begin(), states.end());
  SetVector<Operation *> update;
  for (Operation &op : llvm::reverse(block->without_terminator())) {
    auto feedsState = [&](OpOperand &use) {
      return stateUses.contains(&use) || update.contains(getUser(use));
    };
    if (&op != gradients && &op != condition.getDefiningOp() &&
        dependent.contains(&op) && llvm::all_of(op.getUses(), feedsState))
      update.insert(&op);
  }
  return llvm::to_vector(llvm::reverse(update));
}

namespace {
/// Rewrites one function.
class StepRewriter {
public:
  StepRewriter(func::FuncOp function, DictionaryAttr settings, float initial)
      : function(function), terminator(function.front().getTerminator()),
        builder(function.getLoc(), function.getContext()), settings(settings) {
    scale = appendArgument(RankedTensorType::get({}, builder.getF32Type()),
                           builder.getF32FloatAttr(initial));
  }

  void scaleSeed(LossSeedOp seed);
  void guardUpdate(GradientsOp gradients);

private:
  BlockArgument appendArgument(Type type, Attribute initial);
  unsigned appendResult(Value value);
  Value checkLosses();
  void commitIf(Value condition, Operation *unscale);

  func::FuncOp function;
  Operation *terminator;
  ImplicitLocOpBuilder builder;
  DictionaryAttr settings;
  BlockArgument scale;
  SmallVector<Value> losses;
};
} // namespace

BlockArgument StepRewriter::appendArgument(Type type, Attribute initial) {
  unsigned position = function.getNumArguments();
  (void)function.insertArgument(position, type,
                                builder.getDictionaryAttr(builder.getNamedAttr(
                                    kInitialAttrName, initial)),
                                function.getLoc());
  return function.getArgument(position);
}

unsigned StepRewriter::appendResult(Value value) {
  unsigned position = function.getNumResults();
  (void)function.insertResult(position, value.getType(), {});
  terminator->insertOperands(position, value);
  return position;
}

void StepRewriter::scaleSeed(LossSeedOp seed) {
  builder.setInsertionPoint(seed);
  losses.push_back(seed.getLoss());
  seed->replaceAllUsesWith(ScaleOp::create(
      builder, seed.getLoc(), seed.getType(), seed.getSeed(), scale));
  seed.erase();
}

Value StepRewriter::checkLosses() {
  Value infinity = builder.create<arith::ConstantOp>(
      builder.getF32FloatAttr(std::numeric_limits<float>::infinity()));
  Value all = builder.create<arith::ConstantOp>(builder.getBoolAttr(true));
  for (Value loss : losses) {
    Value size =
        builder.create<math::AbsFOp>(builder.create<tensor::ExtractOp>(loss));
    all = builder.createOrFold<arith::AndIOp>(
        builder.create<arith::CmpFOp>(arith::CmpFPredicate::OLT, size,
                                      infinity),
        all);
  }
  return all;
}

/// Makes all state so far keep its value unless `condition` holds.
void StepRewriter::commitIf(Value condition, Operation *unscale) {
  SmallVector<OpOperand *> states;
  SmallVector<Value> before, after;
  for (BlockArgument argument : function.getArguments()) {
    std::optional<unsigned> result = getStateResult(argument);
    if (!result || terminator->getOperand(*result) == argument)
      continue;
    states.push_back(&terminator->getOpOperand(*result));
    before.push_back(argument);
    after.push_back(states.back()->get());
  }
  if (states.empty())
    return;

  SmallVector<Operation *> update = findUpdate(unscale, condition, states);
  auto commit = builder.create<scf::IfOp>(TypeRange(before), condition,
                                          /*withElseRegion=*/true);
  for (Operation *op : update)
    op->moveBefore(commit.thenBlock(), commit.thenBlock()->end());
  commit.getThenBodyBuilder().create<scf::YieldOp>(commit.getLoc(), after);
  commit.getElseBodyBuilder().create<scf::YieldOp>(commit.getLoc(), before);
  for (auto [state, result] : llvm::zip_equal(states, commit.getResults()))
    state->set(result);
}

void StepRewriter::guardUpdate(GradientsOp gradients) {
  builder.setInsertionPoint(gradients);
  builder.setLoc(gradients.getLoc());
  SmallVector<Value> values = gradients.getValues();
  if (gradients.getAllReduce()) {
    // What is not finite on one rank is so in the mean, so all ranks agree.
    values.append(losses);
    auto mean = builder.create<AllReduceOp>(TypeRange(values), values);
    values = mean.getUpdated().drop_back(losses.size());
    losses = mean.getUpdated().take_back(losses.size());
  }
  auto unscale =
      builder.create<UnscaleOp>(TypeRange(values), builder.getI1Type(),
                                builder.getI64Type(), values, scale);
  ArrayAttr names = gradients.getNamesAttr();
  gradients->replaceAllUsesWith(unscale.getUpdated());
  gradients.erase();

  builder.setInsertionPoint(terminator);
  Value lossIsFinite = checkLosses();
  Value isClean =
      builder.create<arith::AndIOp>(unscale.getFinite(), lossIsFinite);
  // The scaler's own state changes whatever happens, so it is tied afterwards.
  commitIf(isClean, unscale);

  BlockArgument counters = appendArgument(
      RankedTensorType::get(kScalerCounters, builder.getI64Type()),
      builder.getI64IntegerAttr(0));
  SmallVector<Value> own = {scale, counters};
  auto update = builder.create<UpdateScaleOp>(
      TypeRange(own), builder.getI32Type(), own, unscale.getCulprit(),
      lossIsFinite, settings, names);
  for (auto [argument, result] : llvm::zip_equal(own, update.getUpdated()))
    function.setArgAttr(cast<BlockArgument>(argument).getArgNumber(),
                        kStateAttrName,
                        builder.getI64IntegerAttr(appendResult(result)));
  Value status = builder.create<tensor::FromElementsOp>(
      RankedTensorType::get({}, builder.getI32Type()), update.getStatus());
  function.setResultAttr(appendResult(status), kStatusAttrName,
                         builder.getUnitAttr());
}

static LogicalResult checkMarks(func::FuncOp function,
                                ArrayRef<LossSeedOp> seeds,
                                ArrayRef<GradientsOp> gradients) {
  if (!function.getBody().hasOneBlock())
    return function.emitError("a training step must have a single block");
  if (function->hasAttr(kPrepareAttrName))
    return function.emitError("loss scaling must come before preparation");
  if (!SymbolTable::symbolKnownUseEmpty(function, function->getParentOp()))
    return function.emitError(
        "a training step gains arguments, so no function may call it");
  if (gradients.size() > 1)
    return gradients[1]->emitOpError("must be the only one in its function");
  if (seeds.empty())
    return gradients[0]->emitOpError("needs an 'amp.loss_seed'");
  SmallVector<Operation *> marks(seeds);
  llvm::append_range(marks, gradients);
  for (Operation *mark : marks)
    if (mark->getParentOp() != function)
      return mark->emitOpError("must lie directly in its function");
  if (!gradients.empty() && gradients[0]->isBeforeInBlock(seeds.back()))
    return gradients[0]->emitOpError("must come after each 'amp.loss_seed'");
  return success();
}

static LogicalResult scaleLoss(func::FuncOp function, FloatType type) {
  SmallVector<LossSeedOp> seeds;
  SmallVector<GradientsOp> gradients;
  function.walk([&](Operation *op) {
    if (auto seed = dyn_cast<LossSeedOp>(op))
      seeds.push_back(seed);
    else if (auto mark = dyn_cast<GradientsOp>(op))
      gradients.push_back(mark);
  });
  if (seeds.empty() && gradients.empty())
    return success();
  if (failed(checkMarks(function, seeds, gradients)))
    return failure();

  MLIRContext *context = function.getContext();
  NamedAttrList settings(
      cast_if_present<DictionaryAttr>(function->removeAttr(kScalerAttrName)));
  if (!settings.get("kind")) {
    bool wantsScale = type.isF16() || settings.get("initial");
    settings.set("kind",
                 StringAttr::get(context, wantsScale ? "dynamic" : "none"));
  }
  DictionaryAttr dictionary = settings.getDictionary(context);
  FailureOr<Scaler> scaler = Scaler::parse(dictionary, function);
  if (failed(scaler))
    return failure();

  StepRewriter rewriter(function, dictionary, scaler->initial);
  for (LossSeedOp seed : seeds)
    rewriter.scaleSeed(seed);
  if (!gradients.empty())
    rewriter.guardUpdate(gradients.front());
  return success();
}

namespace {
struct LossScale : amp::impl::LossScalePassBase<LossScale> {
  using LossScalePassBase::LossScalePassBase;

  void runOnOperation() override {
    FailureOr<FloatType> narrowType = parseTypeName(&getContext(), type);
    if (failed(narrowType))
      return signalPassFailure();
    WalkResult result =
        getOperation().walk([&](func::FuncOp function) -> WalkResult {
          return scaleLoss(function, *narrowType);
        });
    if (result.wasInterrupted())
      signalPassFailure();
  }
};
} // namespace
