//===- ControlFlow.cpp - Models of cf ops ---------------------------------===//

#include "Precision/Models/Models.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"

using namespace mlir;
using namespace mlir::amp;

namespace {

struct BranchModel : OpModel {
  bool castsLikeNeighbors() const override { return true; }

  void describe(Operation *op, OpDescriber &describer) const override {
    auto branch = cast<BranchOpInterface>(op);
    for (OpOperand &operand : op->getOpOperands())
      if (std::optional<BlockArgument> argument =
              branch.getSuccessorBlockArgument(operand.getOperandNumber()))
        describeEdge(operand, *argument, describer);
  }
};

} // namespace

void mlir::amp::addControlFlowModels(ModelTable &models) {
  addModel<cf::BranchOp, cf::CondBranchOp, cf::SwitchOp>(
      models, std::make_shared<BranchModel>());
}
