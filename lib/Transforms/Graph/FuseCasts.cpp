//===- FuseCasts.cpp - Casts that their producers do as they write --------===//

#include "Transforms/Graph/Access.h"
#include "Transforms/Graph/Tensors.h"
#include "amp/Dialect/Amp/AmpDialect.h"
#include "amp/Dialect/Dnn/DnnOps.h"
#include "amp/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/RegionKindInterface.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::amp {
#define GEN_PASS_DEF_FUSECASTSPASS
#include "amp/Transforms/Passes.h.inc"
} // namespace mlir::amp

using namespace mlir;
using namespace mlir::amp;

/// Replaces `op` with a norm that also gives its result in `type`.
static dnn::LayerNormOp addRoundedResult(dnn::LayerNormOp op, Type type) {
  OpBuilder builder(op);
  Value init = createEmptyLike(builder, op.getLoc(), op.getInit(), type);
  auto both = dnn::LayerNormOp::create(
      builder, op.getLoc(), TypeRange{op.getInit().getType(), init.getType()},
      op.getSource(), op.getAddend(), op.getScale(), op.getShift(),
      op.getInit(), init, op.getEpsilonAttr(), op.getRmsAttr());
  both->setDiscardableAttrs(op->getDiscardableAttrDictionary());
  op->getResult(0).replaceAllUsesWith(both->getResult(0));
  op.erase();
  return both;
}

/// Whether `op` is a loop that computes its result and could round it. Moves
/// are left in the forms that layouts and matmuls know.
static bool canRoundItself(Operation *op) {
  auto loop = dyn_cast<linalg::GenericOp>(op);
  return loop && isElementwiseLinalgOp(loop) && !Move::match(loop) &&
         !isPinned(loop) &&
         !loop.payloadUsesValueFromOperand(loop.getDpsInitOperand(0));
}

/// The result of a copy of `loop` that rounds to `type` as it writes.
static Value createRoundingLoop(linalg::GenericOp loop, Type type) {
  OpBuilder builder(loop);
  Value init =
      createEmptyLike(builder, loop.getLoc(), loop.getDpsInits()[0], type);
  linalg::GenericOp narrow = createGenericLike(
      builder, loop, loop.getDpsInputs(), init, loop.getIndexingMapsArray(),
      loop.getIteratorTypesArray());
  narrow.getRegionOutputArgs().front().setType(type);
  Operation *yield = narrow.getBody()->getTerminator();
  builder.setInsertionPoint(yield);
  yield->setOperand(0, arith::TruncFOp::create(builder, loop.getLoc(), type,
                                               yield->getOperand(0)));
  return narrow.getResult(0);
}

/// Has the op that computes `wide` give it in `type` too, if it can. Attention
/// and loops have only one result, and so must have no other reader.
static Value getRoundedByProducer(Value wide, Type type, bool isReadOnce) {
  Operation *op = wide.getDefiningOp();
  if (!op || !isOnPlainTensors(op) || mayBeGraphRegion(*op->getParentRegion()))
    return {};
  if (isReadOnce && canRoundItself(op))
    return createRoundingLoop(cast<linalg::GenericOp>(op), type);
  if (auto attention = dyn_cast<dnn::AttentionOp>(op);
      attention && isReadOnce) {
    OpBuilder builder(op);
    Value init =
        createEmptyLike(builder, op->getLoc(), attention.getInit(), type);
    auto narrow = cast<dnn::AttentionOp>(builder.clone(*op));
    narrow.getInitMutable().set(init);
    narrow.getResult().setType(getTensorType(init));
    return narrow.getResult();
  }
  auto norm = dyn_cast<dnn::LayerNormOp>(op);
  if (!norm)
    return {};
  if (!norm.getRounded())
    norm = addRoundedResult(norm, type);
  Value rounded = norm->getResult(1);
  return getElementTypeOrSelf(rounded) == type ? rounded : Value();
}

/// Does without `narrow`, if it is a cast of such a result, perhaps reshaped.
static bool fuseNarrowing(Value narrow) {
  Value wide = matchNarrowing(narrow);
  if (!wide)
    return false;
  SmallVector<Operation *> reshapes;
  bool isReadOnce = wide.hasOneUse();
  while (isa_and_present<tensor::CollapseShapeOp, tensor::ExpandShapeOp>(
      wide.getDefiningOp())) {
    reshapes.push_back(wide.getDefiningOp());
    wide = reshapes.back()->getOperand(0);
    isReadOnce &= wide.hasOneUse();
  }
  Type type = getElementTypeOrSelf(narrow);
  Value rounded = getRoundedByProducer(wide, type, isReadOnce);
  if (!rounded)
    return false;

  OpBuilder builder(narrow.getDefiningOp());
  for (Operation *reshape : llvm::reverse(reshapes)) {
    Operation *copy = builder.clone(*reshape);
    copy->setOperand(0, rounded);
    rounded = copy->getResult(0);
    rounded.setType(getTensorType(rounded).clone(type));
  }
  narrow.replaceAllUsesWith(rounded);
  return true;
}

namespace {
struct FuseCasts : amp::impl::FuseCastsPassBase<FuseCasts> {
  void runOnOperation() override {
    bypassDimensionQueries(getOperation());
    // Only norms are erased along the way, and each comes before its casts.
    getOperation().walk([&](Operation *op) {
      if (op->getNumResults() == 1 && fuseNarrowing(op->getResult(0)))
        ++numFused;
    });
    eraseDeadOps(getOperation());
  }
};
} // namespace
