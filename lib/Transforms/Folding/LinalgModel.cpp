//===- LinalgModel.cpp - Folding in the linalg dialect --------------------===//

#include "Transforms/Folding/FoldingModel.h"
#include "Transforms/Folding/Tracer.h"
#include "Transforms/Graph/Access.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::amp::folding;
using amp::getYieldedValue;
using linalg::LinalgOp;

/// Whether each result of `map` is a loop of its own, or zero.
static bool isPlainAccess(AffineMap map) {
  llvm::SmallDenseSet<AffineExpr> seen;
  return llvm::all_of(map.getResults(), [&](AffineExpr result) {
    return result == 0 ||
           (isa<AffineDimExpr>(result) && seen.insert(result).second);
  });
}

/// Whether the loops of `op` reach all of `operand`, by a plain access.
static bool coversOperand(LinalgOp op, OpOperand &operand) {
  AffineMap map = op.getMatchingIndexingMap(&operand);
  for (auto [result, size] :
       llvm::zip_equal(map.getResults(), op.getShape(&operand)))
    if (result == 0 && size != 1)
      return false;
  return isPlainAccess(map);
}

static LinalgOp matchSingleResult(Operation *op) {
  auto linalgOp = dyn_cast<LinalgOp>(op);
  if (!linalgOp || !linalgOp.hasPureTensorSemantics() ||
      op->getNumResults() != 1 ||
      !coversOperand(linalgOp, *linalgOp.getDpsInitOperand(0)))
    return nullptr;
  return linalgOp;
}

/// Matches an op that computes each element of its result once.
static LinalgOp matchPointwise(Operation *op) {
  LinalgOp linalgOp = matchSingleResult(op);
  if (!linalgOp || linalgOp.getNumReductionLoops() != 0)
    return nullptr;
  AffineMap map = linalgOp.getIndexingMapMatchingResult(op->getResult(0));
  for (auto [loop, size] : llvm::enumerate(linalgOp.getStaticLoopRanges()))
    if (size != 1 && !map.isFunctionOfDim(loop))
      return nullptr;
  return linalgOp;
}

/// The argument for `operand`. The body of linalg.map has none for its init.
static BlockArgument getBodyArgument(LinalgOp op, OpOperand &operand) {
  unsigned number = operand.getOperandNumber();
  Block *body = op.getBlock();
  return number < body->getNumArguments() ? body->getArgument(number) : nullptr;
}

/// The iterations that touch `index` of an operand with a plain access.
static ChannelIndex getLoopIndex(AffineMap map, const ChannelIndex &index) {
  SmallVector<AffineExpr> loops(map.getNumDims());
  for (auto [result, position] :
       llvm::zip_equal(map.getResults(), index.getPositions()))
    if (auto loop = dyn_cast<AffineDimExpr>(result))
      loops[loop.getPosition()] = position;
  return ChannelIndex(loops);
}

/// The inverse of `getLoopIndex`.
static ChannelIndex getOperandIndex(AffineMap map, const ChannelIndex &loops) {
  return ChannelIndex(llvm::map_to_vector(map.getResults(), [&](AffineExpr e) {
    auto loop = dyn_cast<AffineDimExpr>(e);
    return loop ? loops.getPositions()[loop.getPosition()] : e;
  }));
}

/// Whether the body of `op` is `out + in0 * in1`, perhaps on widened inputs.
static bool hasMultiplyAddBody(LinalgOp op) {
  Block *body = op.getBlock();
  auto add = getYieldedValue(op).getDefiningOp<arith::AddFOp>();
  if (!add || body->getNumArguments() != 3 || !isMemoryEffectFree(op) ||
      !llvm::is_contained(add.getOperands(), body->getArgument(2)))
    return false;
  auto multiply = add.getOperand(add.getLhs() == body->getArgument(2) ? 1 : 0)
                      .getDefiningOp<arith::MulFOp>();
  if (!multiply)
    return false;
  auto factors = llvm::map_to_vector(multiply.getOperands(), [](Value factor) {
    auto widening = factor.getDefiningOp<arith::ExtFOp>();
    return widening ? widening.getIn() : factor;
  });
  return llvm::is_contained(factors, body->getArgument(0)) &&
         llvm::is_contained(factors, body->getArgument(1));
}

/// Whether `map` adds loops together, as a sliding window does.
static bool slidesWindow(AffineMap map) {
  return llvm::any_of(map.getResults(), [](AffineExpr result) {
    return result.getKind() == AffineExprKind::Add;
  });
}

/// Whether each element of the result is computed from the same one of `use`.
static bool keepsShapeAndOrder(LinalgOp op, OpOperand &use) {
  OpOperand *init = op.getDpsInitOperand(0);
  if (op.getRank(&use) != op.getRank(init) ||
      !tensor::CastOp::areCastCompatible(use.get().getType(),
                                         init->get().getType()))
    return false;
  for (auto [from, to, size] : llvm::zip_equal(
           op.getMatchingIndexingMap(&use).getResults(),
           op.getMatchingIndexingMap(init).getResults(), op.getShape(init)))
    if (from != to && size != 1)
      return false;
  return true;
}

/// Appends the steps that the only user of a scalar applies to it.
static LogicalResult followScalar(OpOperand &use, const ChannelIndex &loops,
                                  Tracer &tracer,
                                  SmallVectorImpl<Step> &steps) {
  Operation *op = use.getOwner();
  Formula &formula = tracer.getFormula();
  if (isa<arith::ExtFOp, arith::TruncFOp>(op)) {
    steps.push_back({Operator::Add, formula.addLiteral(0), op->getResult(0),
                     /*changesType=*/true});
    return success();
  }
  if (isa<arith::NegFOp>(op)) {
    steps.push_back(
        {Operator::Multiply, formula.addLiteral(-1), op->getResult(0)});
    return success();
  }

  std::optional<Operator> kind = matchOperator(op);
  bool isLhs = use.getOperandNumber() == 0;
  if (!kind || !isa<arith::ArithDialect>(op->getDialect()) ||
      (kind == Operator::Divide && !isLhs))
    return failure();
  std::optional<Term> coefficient =
      tracer.traceOperand(op->getOpOperand(isLhs ? 1 : 0), loops);
  if (!coefficient)
    return failure();
  if (kind == Operator::Subtract && !isLhs) {
    steps.push_back({Operator::Multiply, formula.addLiteral(-1), nullptr});
    kind = Operator::Add;
  }
  steps.push_back({*kind, *coefficient, op->getResult(0)});
  return success();
}

/// A tensor with the shape of `init`, which does not keep its elements alive.
static Value getBlankLike(OpBuilder &builder, Location loc, Value init) {
  auto type = cast<RankedTensorType>(init.getType());
  if (type.hasStaticShape())
    return builder.create<tensor::EmptyOp>(loc, type, ValueRange());
  while (auto producer = init.getDefiningOp<DestinationStyleOpInterface>())
    init = producer.getTiedOpOperand(cast<OpResult>(init))->get();
  return init;
}

namespace {
struct LinalgFoldingModel final : FoldingModel {
  std::optional<Convolution> matchConvolution(Operation *op) const override {
    LinalgOp linalgOp = matchSingleResult(op);
    if (!linalgOp || linalgOp.getNumDpsInputs() != 2 ||
        !hasMultiplyAddBody(linalgOp))
      return std::nullopt;
    SmallVector<AffineMap> maps = linalgOp.getIndexingMapsArray();
    unsigned source = slidesWindow(maps[0]) ? 0 : 1;
    OpOperand &weights = op->getOpOperand(1 - source);
    if (!slidesWindow(maps[source]) || !coversOperand(linalgOp, weights) ||
        !isa<RankedTensorType>(weights.get().getType()))
      return std::nullopt;

    // The channels are the loops that the weights share with the result.
    Convolution match;
    match.op = op;
    match.source = op->getOperand(source);
    match.weights = &weights;
    match.bias = linalgOp.getDpsInits().front();
    for (auto [dimension, loop] : llvm::enumerate(maps[2].getResults())) {
      std::optional<unsigned> shared = maps[1 - source].getResultPosition(loop);
      if (shared && loop != 0) {
        match.weightDimensions.push_back(*shared);
        match.resultDimensions.push_back(static_cast<int64_t>(dimension));
      }
    }
    match.biasDimensions = match.resultDimensions;
    return match;
  }

  void setBias(RewriterBase &rewriter, const Convolution &convolution,
               Value bias) const override {
    auto op = cast<LinalgOp>(convolution.op);
    OpOperand *init = op.getDpsInitOperand(0);
    SmallVector<int64_t> added =
        llvm::filter_to_vector(llvm::seq(op.getRank(init)), [&](int64_t dim) {
          return !llvm::is_contained(convolution.resultDimensions, dim);
        });
    // linalg.broadcast wants the result's sizes, even where they are dynamic.
    auto biasType = cast<RankedTensorType>(bias.getType());
    bias = rewriter.createOrFold<tensor::CastOp>(
        op.getLoc(),
        biasType.clone(llvm::map_to_vector(
            convolution.resultDimensions,
            [&](int64_t dim) { return op.getShape(init)[dim]; })),
        bias);
    auto broadcast = rewriter.create<linalg::BroadcastOp>(
        op.getLoc(), bias, getBlankLike(rewriter, op.getLoc(), init->get()),
        added);
    rewriter.modifyOpInPlace(op, [&] { init->set(broadcast->getResult(0)); });
  }

  std::optional<Rearrangement>
  matchRearrangement(Operation *op) const override {
    LinalgOp linalgOp = matchPointwise(op);
    if (!linalgOp || linalgOp.getNumDpsInputs() != 1 ||
        !isa<RankedTensorType>(op->getOperand(0).getType()) ||
        getYieldedValue(linalgOp) != linalgOp.getBlock()->getArgument(0))
      return std::nullopt;
    SmallVector<AffineMap> maps = linalgOp.getIndexingMapsArray();
    if (!maps[0].isPermutation() || !maps[1].isPermutation())
      return std::nullopt;
    AffineMap order = maps[1].compose(inversePermutation(maps[0]));
    SmallVector<int64_t> permutation;
    for (unsigned dimension : llvm::seq(order.getNumResults()))
      permutation.push_back(order.getDimPosition(dimension));
    return Rearrangement{op->getOperand(0), permutation, {}};
  }

  bool readsElements(OpOperand &use) const override {
    LinalgOp op = matchPointwise(use.getOwner());
    if (!op)
      return true;
    BlockArgument argument = getBodyArgument(op, use);
    return argument && !argument.use_empty();
  }

  std::optional<Term> trace(Value value, const ChannelIndex &index,
                            Tracer &tracer) const override {
    if (auto result = dyn_cast<OpResult>(value)) {
      LinalgOp op = matchPointwise(result.getOwner());
      if (!op)
        return std::nullopt;
      return tracer.traceOperand(
          op.getBlock()->getTerminator()->getOpOperand(0),
          getLoopIndex(op.getIndexingMapMatchingResult(result), index));
    }
    auto op = dyn_cast<LinalgOp>(value.getParentBlock()->getParentOp());
    if (!op || op.getNumLoops() != index.getPositions().size())
      return std::nullopt;
    OpOperand *operand = op.getMatchingOpOperand(cast<BlockArgument>(value));
    AffineMap map = op.getMatchingIndexingMap(operand);
    if (!isPlainAccess(map))
      return std::nullopt;
    return tracer.trace(operand->get(), getOperandIndex(map, index));
  }

  std::optional<ChannelIndex>
  follow(OpOperand &use, const ChannelIndex &index, Tracer &tracer,
         SmallVectorImpl<Step> &steps) const override {
    LinalgOp op = matchPointwise(use.getOwner());
    if (!op || !coversOperand(op, use))
      return std::nullopt;
    bool removable = keepsShapeAndOrder(op, use) && isPureArithmetic(op);
    bool editable = isa<linalg::GenericOp, linalg::MapOp>(op);
    ChannelIndex loops = getLoopIndex(op.getMatchingIndexingMap(&use), index);

    SmallVector<Step> found;
    Value current = getBodyArgument(op, use);
    while (current.hasOneUse() &&
           current.use_begin()->getOwner()->getBlock() == op.getBlock() &&
           succeeded(followScalar(*current.use_begin(), loops, tracer, found)))
      current = found.back().outcome;
    bool reachesResult = current.hasOneUse() && current == getYieldedValue(op);
    OpResult result = op->getResult(0);
    if (!editable)
      for (Step &step : found)
        step.outcome = nullptr;
    if (reachesResult && removable && !found.empty())
      found.back().outcome = result;
    // Steps that must stay would be applied twice if later ones were folded.
    else if (!editable && !found.empty() && !found.back().changesType)
      return std::nullopt;
    steps.append(found);
    if (!reachesResult)
      return std::nullopt;
    return getOperandIndex(op.getIndexingMapMatchingResult(result), loops)
        .clampTo(cast<ShapedType>(result.getType()));
  }

  void bypass(RewriterBase &rewriter, OpOperand &use,
              Value outcome) const override {
    auto op = cast<LinalgOp>(use.getOwner());
    if (outcome.getDefiningOp() == op)
      return FoldingModel::bypass(rewriter, use, outcome);
    rewriter.replaceAllUsesWith(outcome, getBodyArgument(op, use));
    for (Operation &nested :
         llvm::make_early_inc_range(llvm::reverse(*op.getBlock())))
      if (isOpTriviallyDead(&nested))
        rewriter.eraseOp(&nested);
    rewriter.setInsertionPoint(op);
    if (auto generic = dyn_cast<linalg::GenericOp>(op.getOperation()))
      (void)linalg::deduplicateOperandsAndRemoveDeadResults(
          rewriter, generic, /*removeOutputs=*/false);
  }
};
} // namespace

const FoldingModel &mlir::amp::folding::getLinalgFoldingModel() {
  static const LinalgFoldingModel model;
  return model;
}
