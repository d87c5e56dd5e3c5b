//===- RaiseToDnn.cpp - Raising linalg ops to dnn ops ---------------------===//

#include "Transforms/Graph/Raising/Matchers.h"
#include "Transforms/Graph/Tensors.h"
#include "amp/Dialect/Dnn/DnnOps.h"
#include "amp/Transforms/Passes.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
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

namespace {
struct RaiseToDnn : amp::impl::RaiseToDnnPassBase<RaiseToDnn> {
  void runOnOperation() override {
    bypassDimensionQueries(getOperation());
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
    bypassDimensionQueries(getOperation());
    eraseDeadOps(getOperation());
  }
};
} // namespace
