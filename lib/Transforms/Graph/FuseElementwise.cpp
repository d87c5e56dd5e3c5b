//===- FuseElementwise.cpp - Fusing chains of elementwise ops -------------===//
//
// Upstream's patterns drop attributes and keep a fused producer as a second
// result if it has other users, so this pass drives the fusion itself.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Amp/WeightOnly.h"
#include "Transforms/Graph/Access.h"
#include "Transforms/Graph/Halves.h"
#include "Transforms/Graph/Tensors.h"
#include "amp/Dialect/Amp/AmpDialect.h"
#include "amp/Dialect/Amp/AmpOps.h"
#include "amp/Transforms/Passes.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/RegionKindInterface.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Rewrite/PatternApplicator.h"

namespace mlir::amp {
#define GEN_PASS_DEF_FUSEELEMENTWISEPASS
#include "amp/Transforms/Passes.h.inc"
} // namespace mlir::amp

using namespace mlir;
using namespace mlir::amp;
using linalg::GenericOp;
using linalg::LinalgOp;

/// Each fusion copies both bodies, so unbounded ones would take quadratic time.
constexpr size_t kMaxFusedSize = 128;

/// Beyond these, to compute a value in each user costs more than to store it.
constexpr size_t kMaxRepeatedSize = 64;
constexpr unsigned kMaxRepeatedUses = 4;

namespace {
/// Knows which ops depend on weights alone, and carries that fact and pins over
/// to the ops that replace them.
class FusionListener : public RewriterBase::Listener {
public:
  void findWeightOnlyOps(Operation *root);
  bool isWeightOnly(Operation *op) const { return weightOnly.contains(op); }

  using Listener::notifyOperationReplaced;
  void notifyOperationReplaced(Operation *op, ValueRange values) override;
  void notifyOperationErased(Operation *op) override { weightOnly.erase(op); }

private:
  DenseSet<Operation *> weightOnly;
};

class ElementwiseFusion {
public:
  ElementwiseFusion(MLIRContext *context, FusionListener &listener, bool trains)
      : rewriter(context, &listener), listener(listener), trains(trains) {}

  /// Fuses producers into `consumer`, and returns how many.
  unsigned run(LinalgOp consumer);

private:
  bool mayFuse(OpOperand &operand) const;
  bool readsOnceInPlace(OpOperand &operand) const;
  bool shouldRepeat(LinalgOp producer) const;
  bool shouldFuse(OpOperand &operand) const;
  GenericOp cloneAsGeneric(LinalgOp op);
  GenericOp simplify(LinalgOp op);
  GenericOp fuse(OpOperand &operand);

  IRRewriter rewriter;
  FusionListener &listener;
  /// Whether the function has a backward pass.
  bool trains;
};
} // namespace

void FusionListener::findWeightOnlyOps(Operation *root) {
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (op->getNumRegions() != 0 && !isa<LinalgOp, tensor::PadOp>(op))
      return WalkResult::advance();
    if (dependsOnWeightsAlone(
            op, [&](Operation *each) { return isWeightOnly(each); }))
      weightOnly.insert(op);
    return WalkResult::skip();
  });
}

void FusionListener::notifyOperationReplaced(Operation *op, ValueRange values) {
  auto replacement = values.front().getDefiningOp<GenericOp>();
  if (!replacement)
    return;
  copyPin(op, replacement);
  // The conversion of an op on tensors leaves its pin on the scalar op.
  if (!isa<LinalgOp>(op))
    replacement.getBody()->front().removeAttr(kPrecisionAttrName);
  if (isWeightOnly(op))
    weightOnly.insert(replacement);
}

//===----------------------------------------------------------------------===//
// What to fuse
//===----------------------------------------------------------------------===//

/// Whether `op` is a fill or a broadcast, which is free to repeat.
static bool isBroadcastOrFill(LinalgOp op) {
  if (std::optional<Move> move = Move::match(op))
    return !move->isCast() && !move->getPermutation();
  return isa<linalg::FillOp>(op) ||
         llvm::all_of(op.getBlock()->without_terminator(), [](Operation &each) {
           return isa<arith::ConstantOp>(each);
         });
}

/// Clones, contractions and sliding windows keep their inputs.
static bool acceptsProducers(LinalgOp op) {
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  // Upstream takes a sum of squares for a contraction.
  bool contracts = linalg::isaContractionOpInterface(op) && maps[0] != maps[1];
  return !isCloneOp(op) && !contracts && llvm::all_of(maps, [](AffineMap map) {
    return map.isProjectedPermutation(/*allowZeroInResults=*/true);
  });
}

static bool readsElementsRepeatedly(OpOperand &operand) {
  auto op = cast<LinalgOp>(operand.getOwner());
  AffineMap map = op.getMatchingIndexingMap(&operand);
  for (auto [loop, range] : llvm::enumerate(op.getStaticLoopRanges()))
    if (range != 1 && !map.isFunctionOfDim(loop))
      return true;
  return false;
}

static size_t getFusionSize(LinalgOp op) {
  return op->getNumOperands() + op.getBlock()->getOperations().size();
}

/// Whether `op` takes a few vector instructions.
static bool isCheapScalarOp(Operation &op) {
  if (isa<arith::ArithDialect>(op.getDialect()))
    return !isa<arith::RemFOp, arith::DivSIOp, arith::DivUIOp, arith::RemSIOp,
                arith::RemUIOp, arith::FloorDivSIOp, arith::CeilDivSIOp,
                arith::CeilDivUIOp>(op);
  if (isa<math::AbsFOp, math::ErfOp, math::ExpOp, math::TanhOp>(op))
    return op.getResultTypes().front().isF32();
  return isa<affine::AffineApplyOp, linalg::IndexOp, linalg::YieldOp>(op);
}

bool ElementwiseFusion::mayFuse(OpOperand &operand) const {
  auto consumer = cast<LinalgOp>(operand.getOwner());
  auto producer = operand.get().getDefiningOp<LinalgOp>();
  return isElementwiseLinalgOp(producer) && !isCloneOp(producer) &&
         isPinned(producer) == isPinned(consumer) &&
         !producer.payloadUsesValueFromOperand(producer.getDpsInitOperand(0)) &&
         getFusionSize(producer) + getFusionSize(consumer) <= kMaxFusedSize;
}

/// Whether to fuse along `operand` computes each element as often as before.
bool ElementwiseFusion::readsOnceInPlace(OpOperand &operand) const {
  Operation *consumer = operand.getOwner();
  Operation *producer = operand.get().getDefiningOp();
  return producer->getBlock() == consumer->getBlock() &&
         !readsElementsRepeatedly(operand) &&
         (!listener.isWeightOnly(producer) || listener.isWeightOnly(consumer));
}

/// Whether all the users of `producer` are better off computing it. That holds
/// for a mask made from indices. It also holds for the steps of an activation,
/// which a backward pass would otherwise keep in memory beside their input.
bool ElementwiseFusion::shouldRepeat(LinalgOp producer) const {
  Value result = producer->getResult(0);
  if (result.hasNUsesOrMore(kMaxRepeatedUses + 1) ||
      getFusionSize(producer) > kMaxRepeatedSize ||
      !llvm::all_of(*producer.getBlock(), isCheapScalarOp))
    return false;
  SmallVector<Type> streamed;
  for (OpOperand *input : producer.getDpsInputOperands())
    if (!readsElementsRepeatedly(*input))
      streamed.push_back(getElementTypeOrSelf(input->get()));
  if (!streamed.empty() && !(trains && streamed.size() == 1 &&
                             streamed[0] == getElementTypeOrSelf(result)))
    return false;
  return llvm::all_of(result.getUses(), [&](OpOperand &use) {
    auto user = dyn_cast<LinalgOp>(use.getOwner());
    return user && user.isDpsInput(&use) && isOnPlainTensors(user) &&
           acceptsProducers(user) && mayFuse(use) && readsOnceInPlace(use);
  });
}

bool ElementwiseFusion::shouldFuse(OpOperand &operand) const {
  if (!mayFuse(operand))
    return false;
  auto producer = operand.get().getDefiningOp<LinalgOp>();
  if (isBroadcastOrFill(producer))
    return true;
  return operand.get().hasOneUse() ? readsOnceInPlace(operand)
                                   : shouldRepeat(producer);
}

//===----------------------------------------------------------------------===//
// Fusing
//===----------------------------------------------------------------------===//

GenericOp ElementwiseFusion::cloneAsGeneric(LinalgOp op) {
  return createGenericLike(rewriter, op, op.getDpsInputs(), op.getDpsInits(),
                           op.getIndexingMapsArray(),
                           op.getIteratorTypesArray());
}

/// Makes `op` a generic that reads no input twice and no uniform tensor.
GenericOp ElementwiseFusion::simplify(LinalgOp op) {
  auto generic = dyn_cast<GenericOp>(op.getOperation());
  if (!generic) {
    rewriter.setInsertionPoint(op);
    generic = cloneAsGeneric(op);
    rewriter.replaceOp(op, generic->getResults());
  }
  rewriter.setInsertionPointToStart(generic.getBody());
  for (BlockArgument input : generic.getRegionInputArgs()) {
    std::optional<double> uniform = getUniformValue(input);
    if (uniform && !input.use_empty())
      input.replaceAllUsesWith(arith::ConstantOp::create(
          rewriter, generic.getLoc(),
          rewriter.getFloatAttr(input.getType(), *uniform)));
  }
  rewriter.setInsertionPoint(generic);
  return linalg::deduplicateOperandsAndRemoveDeadResults(
             rewriter, generic, /*removeOutputs=*/false)
      .value_or(generic);
}

/// Returns the op that replaces the owner of `operand`, or null.
GenericOp ElementwiseFusion::fuse(OpOperand &operand) {
  auto consumer = cast<GenericOp>(operand.getOwner());
  auto producer = operand.get().getDefiningOp<LinalgOp>();
  rewriter.setInsertionPoint(consumer);
  // A copy has no other user, and so leaves no second result.
  GenericOp copy = cloneAsGeneric(producer);
  operand.set(copy.getResult(0));
  FailureOr<linalg::ElementwiseOpFusionResult> fusion = failure();
  if (linalg::areElementwiseOpsFusable(&operand) &&
      linalg::getPreservedProducerResults(copy, consumer, &operand).empty())
    fusion = linalg::fuseElementwiseOps(rewriter, &operand);
  operand.set(producer->getResult(0));
  rewriter.eraseOp(copy);
  if (failed(fusion))
    return nullptr;

  auto fused = cast<GenericOp>(fusion->fusedOp);
  fused->setLoc(rewriter.getFusedLoc({consumer.getLoc(), producer.getLoc()}));
  rewriter.replaceOp(consumer, fused->getResults());
  if (producer->use_empty() && producer->getBlock() == fused->getBlock())
    rewriter.eraseOp(producer);
  return simplify(fused);
}

unsigned ElementwiseFusion::run(LinalgOp consumer) {
  // Later passes know fills, transposes and casts best by their names.
  bool computes = !Move::match(consumer) && !isa<linalg::FillOp>(consumer);
  if (!computes &&
      llvm::none_of(consumer.getDpsInputOperands(),
                    [&](OpOperand *input) { return shouldFuse(*input); }))
    return 0;

  GenericOp generic = simplify(consumer);
  unsigned count = 0;
  for (int64_t index = 0; index < generic.getNumDpsInputs();) {
    OpOperand &input = generic->getOpOperand(index++);
    if (GenericOp fused = shouldFuse(input) ? fuse(input) : nullptr) {
      generic = fused;
      index = 0;
      ++count;
    }
  }
  return count;
}

/// A destination that is only overwritten must not count as a use.
static void detachUnreadDestination(LinalgOp op) {
  if (!isElementwiseLinalgOp(op))
    return;
  OpOperand *init = op.getDpsInitOperand(0);
  if (op.payloadUsesValueFromOperand(init) ||
      init->get().getDefiningOp<tensor::EmptyOp>())
    return;
  OpBuilder builder(op);
  init->set(createEmptyLike(builder, op.getLoc(), init->get(),
                            getTensorType(init->get()).getElementType()));
}

namespace {
struct FuseElementwise : amp::impl::FuseElementwisePassBase<FuseElementwise> {
  LogicalResult initialize(MLIRContext *context) override {
    RewritePatternSet patterns(context);
    linalg::populateElementwiseToLinalgConversionPatterns(patterns);
    toLinalg = std::move(patterns);
    return success();
  }

  void runOnOperation() override {
    func::FuncOp function = getOperation();
    FusionListener listener;
    convertToLinalg(listener);
    function.walk(detachUnreadDestination);
    bypassDimensionQueries(function);
    eraseDeadOps(function);
    listener.findWeightOnlyOps(function);

    // Only a consumer and ops above it in its block are erased along the way.
    SmallVector<LinalgOp> consumers;
    function.walk([&](LinalgOp op) {
      if (isOnPlainTensors(op) && acceptsProducers(op) &&
          !mayBeGraphRegion(*op->getParentRegion()))
        consumers.push_back(op);
    });
    bool trains = !function.getOps<ScaleOp>().empty() ||
                  !function.getOps<LossSeedOp>().empty();
    ElementwiseFusion fusion(&getContext(), listener, trains);
    for (LinalgOp consumer : consumers)
      numFused += fusion.run(consumer);
    function.walk([&](GenericOp op) {
      if (!mayBeGraphRegion(*op->getParentRegion()) && absorbHalves(op))
        ++numFused;
    });
    eraseDeadOps(function);
  }

  /// Upstream's pattern makes invalid IR of tensors with an encoding.
  void convertToLinalg(FusionListener &listener) {
    PatternApplicator applicator(toLinalg);
    applicator.applyDefaultCostModel();
    PatternRewriter rewriter(&getContext());
    rewriter.setListener(&listener);
    getOperation().walk([&](Operation *op) {
      if (isOnPlainTensors(op))
        (void)applicator.matchAndRewrite(op, rewriter);
    });
  }

  FrozenRewritePatternSet toLinalg;
};
} // namespace
