//===- Scf.cpp - Models of scf ops ----------------------------------------===//

#include "Precision/Models/Models.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::amp;

static void describeRegionEdges(OperandRange from, const RegionSuccessor &to,
                                OpDescriber &describer) {
  for (auto [index, input] : llvm::enumerate(to.getSuccessorInputs()))
    describeEdge(from.getBase()[index], input, describer);
}

namespace {

struct RegionBranchModel : OpModel {
  bool castsLikeNeighbors() const override { return true; }

  void describe(Operation *op, OpDescriber &describer) const override {
    auto branch = cast<RegionBranchOpInterface>(op);
    SmallVector<RegionSuccessor> successors;
    branch.getSuccessorRegions(RegionBranchPoint::parent(), successors);
    for (const RegionSuccessor &successor : successors)
      if (!successor.getSuccessorInputs().empty())
        describeRegionEdges(branch.getEntrySuccessorOperands(successor),
                            successor, describer);

    for (Region &region : op->getRegions()) {
      successors.clear();
      branch.getSuccessorRegions(region, successors);
      for (Block &block : region)
        if (auto exit =
                dyn_cast<RegionBranchTerminatorOpInterface>(block.back()))
          for (const RegionSuccessor &successor : successors)
            describeRegionEdges(exit.getSuccessorOperands(successor), successor,
                                describer);
    }

    if (auto loop = dyn_cast<scf::ForOp>(op))
      describer.define(
          loop.getInductionVar(),
          describer.apply(OpKind::Index,
                          {describer.read(loop.getLowerBoundMutable()),
                           describer.read(loop.getUpperBoundMutable()),
                           describer.read(loop.getStepMutable())}));
  }
};

} // namespace

void mlir::amp::addScfModels(ModelTable &models) {
  addModel<scf::ForOp, scf::IfOp, scf::WhileOp, scf::IndexSwitchOp,
           scf::ExecuteRegionOp>(models, std::make_shared<RegionBranchModel>());
  addModel<scf::YieldOp, scf::ConditionOp>(models,
                                           std::make_shared<SilentModel>());
}
