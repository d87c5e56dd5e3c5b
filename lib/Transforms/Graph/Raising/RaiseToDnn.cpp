//===- RaiseToDnn.cpp - Raising linalg ops to dnn ops ---------------------===//

#include "Transforms/Graph/Access.h"
#include "Transforms/Graph/Raising/Expression.h"
#include "Transforms/Graph/Raising/Matchers.h"
#include "Transforms/Graph/Tensors.h"
#include "amp/Dialect/Dnn/DnnOps.h"
#include "amp/Transforms/Passes.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/RegionKindInterface.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::amp {
#define GEN_PASS_DEF_RAISETODNNPASS
#include "amp/Transforms/Passes.h.inc"
} // namespace mlir::amp

using namespace mlir;
using namespace mlir::amp;

static bool mayBeRaised(Operation *op) {
  return isa<linalg::LinalgOp, linalg::SoftmaxOp>(op) &&
         op->getNumResults() == 1 && isOnPlainTensors(op) &&
         dnn::isSupportedElementType(getElementTypeOrSelf(op->getResult(0))) &&
         wouldOpBeTriviallyDead(op) &&
         !mayBeGraphRegion(*op->getParentRegion());
}

/// The size that `query` asks of a reshape's result, without that result.
static Value getSizeBeforeReshape(tensor::DimOp query) {
  Operation *reshape = query.getSource().getDefiningOp();
  std::optional<int64_t> index = query.getConstantIndex();
  if (!isa_and_present<tensor::CollapseShapeOp, tensor::ExpandShapeOp>(
          reshape) ||
      !index || *index < 0 ||
      *index >= getTensorType(query.getSource()).getRank())
    return {};
  OpBuilder builder(query);
  Location location = query.getLoc();
  if (auto expand = dyn_cast<tensor::ExpandShapeOp>(reshape))
    return getValueOrCreateConstantIndexOp(
        builder, location, expand.getMixedOutputShape()[*index]);
  auto collapse = cast<tensor::CollapseShapeOp>(reshape);
  ReassociationIndices group = collapse.getReassociationIndices()[*index];
  Value size =
      arith::ConstantOp::create(builder, location, builder.getIndexAttr(1));
  for (int64_t dimension : group) {
    Value part = builder.createOrFold<tensor::DimOp>(
        location, collapse.getSrc(), dimension);
    size = builder.createOrFold<arith::MulIOp>(location, part, size);
  }
  return size;
}

/// Keeps `tensor.dim` from counting as a user of what a layer computes.
static void bypassSizeQueries(Operation *root) {
  constexpr int kMaxReshapes = 4;
  bool changed = true;
  for (int round = 0; changed && round < kMaxReshapes; ++round) {
    bypassDimensionQueries(root);
    changed = false;
    root->walk([&](tensor::DimOp query) {
      if (Value size = getSizeBeforeReshape(query)) {
        query.replaceAllUsesWith(size);
        query.erase();
        changed = true;
      }
    });
  }
}

static bool mayEndNormOrSoftmax(Operation *op) {
  return (isElementwiseLinalgOp(op) || op->hasTrait<OpTrait::Elementwise>()) &&
         !isDataMovement(op);
}

/// Attention takes in the moves after it, which merge its heads.
static bool mayEndAttention(Operation *op) {
  return isa<dnn::MatmulOp>(op) || isDataMovement(op);
}

namespace {
struct RaiseToDnn : amp::impl::RaiseToDnnPassBase<RaiseToDnn> {
  using LayerMatcher = bool (*)(OpBuilder &, Expression &);

  void runOnOperation() override {
    // The end of a layer norm may look like a batch norm.
    raiseLayers(mayEndNormOrSoftmax, {raiseDecomposedSoftmax, raiseLayerNorm});
    raiseSingleOps();
    raiseLayers(mayEndAttention, {raiseAttention});
    bypassDimensionQueries(getOperation());
    eraseDeadOps(getOperation());
  }

  void raiseSingleOps() {
    OpBuilder builder(&getContext());
    getOperation().walk([&](Operation *op) {
      if (op->use_empty() || !mayBeRaised(op))
        return;
      builder.setInsertionPoint(op);
      for (auto *raise : {raiseBatchNorm, raiseConvolution, raiseMatmul,
                          raisePooling, raiseSoftmax}) {
        if (raise(builder, op)) {
          ++numRaised;
          return;
        }
      }
    });
  }

  /// Goes backwards, so that a layer is matched whole before a part of it is.
  void raiseLayers(function_ref<bool(Operation *)> mayEndLayer,
                   ArrayRef<LayerMatcher> matchers) {
    func::FuncOp function = getOperation();
    bypassSizeQueries(function);
    eraseDeadOps(function);
    function->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
      if (!op->use_empty() && isOnPlainTensors(op) &&
          !mayBeGraphRegion(*op->getParentRegion()) && mayEndLayer(op) &&
          raiseLayer(op, matchers))
        ++numRaised;
      if (op != function && isOpTriviallyDead(op))
        op->erase();
    });
  }

  static bool raiseLayer(Operation *op, ArrayRef<LayerMatcher> matchers) {
    OpBuilder builder(op);
    std::optional<Expression> expression = Expression::get(op);
    return expression && llvm::any_of(matchers, [&](LayerMatcher raise) {
             return raise(builder, *expression);
           });
  }
};
} // namespace
