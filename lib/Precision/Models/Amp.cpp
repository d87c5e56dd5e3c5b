//===- Amp.cpp - Models of amp ops ----------------------------------------===//

#include "Precision/Models/Models.h"
#include "amp/Dialect/Amp/AmpOps.h"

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
} // namespace

void mlir::amp::addAmpModels(ModelTable &models) {
  addModel<AllReduceOp, GradientsOp, LossSeedOp, ScaleOp, UnscaleOp,
           UpdateScaleOp>(models, std::make_shared<GradientBarrierModel>());
}
