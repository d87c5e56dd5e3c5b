//===- Amp.cpp - Models of amp ops ----------------------------------------===//

#include "Precision/Models/Models.h"
#include "amp/Dialect/Amp/AmpOps.h"
#include "amp/Dialect/Amp/FormatOps.h"

using namespace mlir;
using namespace mlir::amp;

namespace {
/// Gradients are scaled, checked and averaged in f32. The results count as new
/// data: that the update is a function's result says nothing of how exact the
/// backward pass must be.
struct GradientBarrierModel : OpModel {
  void describe(Operation *op, OpDescriber &describer) const override {
    for (OpOperand &operand : op->getOpOperands())
      if (hasFloatElements(operand.get()))
        describer.read(operand);
  }
};

/// The source is in no group, so it is rounded once, from f32. The values keep
/// their range, so the safety rules look through the op as through a move.
struct FakeQuantModel : OpModel {
  void describe(Operation *op, OpDescriber &describer) const override {
    for (Value result : op->getResults()) {
      describer.define(result, describer.read(op->getOpOperand(0)));
      describer.tie({result});
    }
  }

  bool castsLikeNeighbors() const override { return true; }
};
} // namespace

void mlir::amp::addAmpModels(ModelTable &models) {
  addModel<FakeQuantOp>(models, std::make_shared<FakeQuantModel>());
  addModel<AllReduceOp, GradientsOp, LossSeedOp, ScaleOp, UnscaleOp,
           UpdateScaleOp>(models, std::make_shared<GradientBarrierModel>());
}
