//===- LiftBranches.cpp - From branches to structured control flow --------===//

#include "amp/Conversion/Passes.h"

#include "mlir/Conversion/ControlFlowToSCF/ControlFlowToSCF.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/IR/Dominance.h"

namespace mlir::amp {
#define GEN_PASS_DEF_LIFTBRANCHESPASS
#include "amp/Conversion/Passes.h.inc"
} // namespace mlir::amp

using namespace mlir;

namespace {

/// Upstream gives poison to values that are never read, and a poison tensor
/// cannot be bufferized.
struct LiftingWithoutPoison : ControlFlowToSCFTransformation {
  Value getUndefValue(Location location, OpBuilder &builder,
                      Type type) override {
    if (type.isIntOrIndexOrFloat())
      return builder.create<arith::ConstantOp>(location,
                                               builder.getZeroAttr(type));
    auto tensor = dyn_cast<RankedTensorType>(type);
    if (!tensor)
      return ControlFlowToSCFTransformation::getUndefValue(location, builder,
                                                           type);
    SmallVector<Value> sizes(tensor.getNumDynamicDims());
    for (Value &size : sizes)
      size = builder.create<arith::ConstantIndexOp>(location, 0);
    return builder.create<tensor::EmptyOp>(location, tensor, sizes);
  }
};

struct LiftBranches : amp::impl::LiftBranchesPassBase<LiftBranches> {
  void runOnOperation() override {
    LiftingWithoutPoison lifting;
    WalkResult result = getOperation().walk([&](Region *region) -> WalkResult {
      if (!llvm::hasNItemsOrMore(*region, 2))
        return success();
      DominanceInfo dominance;
      return LogicalResult(transformCFGToSCF(*region, lifting, dominance));
    });
    if (result.wasInterrupted())
      signalPassFailure();
  }
};

} // namespace
