//===- TrainingPasses.td - Passes on training steps --------*- tablegen -*-===//

#ifndef AMP_TRANSFORMS_TRAININGPASSES_TD
#define AMP_TRANSFORMS_TRAININGPASSES_TD

include "mlir/Pass/PassBase.td"

def LossScalePass : Pass<"amp-loss-scale", "::mlir::ModuleOp"> {
  let summary = "Scale the loss of a training step, and guard its update";
  let description = [{
    Rewrites each function that has `amp.loss_seed` and `amp.gradients`. The seed
    is scaled, and the gradients are unscaled and checked. All state then commits
    inside one `scf.if`, which holds the update, and `amp.update_scale` follows.

    The function gains two arguments of state, the scale and its counters, and
    three results: those two and the status. Its `amp.scaler` has the settings.
    Where that gives no kind, the scaler is dynamic for f16 or if it has an
    initial scale, and otherwise only checks.

    A function with a seed and no gradients is a micro-batch, which adds scaled
    gradients to its own state. It gains only the scale, as a plain argument.
  }];
  let options = [
    Option<"type", "type", "std::string", "\"f16\"",
           "The type that the step will compute in">
  ];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::math::MathDialect",
    "::mlir::scf::SCFDialect", "::mlir::tensor::TensorDialect"
  ];
}

#endif // AMP_TRANSFORMS_TRAININGPASSES_TD
