//===- TrainingPasses.td - Passes on training steps --------*- tablegen -*-===//

#ifndef AMP_TRANSFORMS_TRAININGPASSES_TD
#define AMP_TRANSFORMS_TRAININGPASSES_TD

include "mlir/Pass/PassBase.td"

def FuseLookupsPass : Pass<"amp-fuse-lookups", "::mlir::func::FuncOp"> {
  let summary = "Do without the dense tensors around gathers and scatters";
  let description = [{
    A log-softmax from which a loss picks elements becomes two reductions of its
    rows. Its users then compute what they need from the logits.

    The sum of a tensor and a scatter-add or a slice written over zeros, as in
    the gradient of a tied embedding, becomes an update of that tensor.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::linalg::LinalgDialect",
    "::mlir::math::MathDialect", "::mlir::tensor::TensorDialect"
  ];
}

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

def FuseUpdatesPass : Pass<"amp-fuse-updates", "::mlir::func::FuncOp"> {
  let summary = "Make each parameter's update one loop";
  let description = [{
    Works on the `scf.if` in which a step commits its state. Elementwise ops that
    feed only new state, and one another, become one `linalg.generic` with a
    result for each state: a weight and its moments are then read and written
    once, in place. Tensors of rank 0 are read before the loop.
  }];
  let statistics = [Statistic<"numLoops", "loops", "Update loops made">];
  let dependentDialects = [
    "::mlir::linalg::LinalgDialect", "::mlir::tensor::TensorDialect"
  ];
}

def GroupParametersPass : Pass<"amp-group-parameters", "::mlir::ModuleOp"> {
  let summary = "Order parameters by precision into flat buffers";
  let description = [{
    Runs after casts are inserted, and starts as `--amp-fuse-updates` does.
    Updates of f32 state with one body and the same numbers form a group, if
    their parameters are all cast to one narrow type, or none is. Each kind of
    state in a group moves into one flat buffer, and one loop updates it all.
    In a narrow group that loop also writes a narrow copy, which is state too,
    and replaces the casts.

    The flat buffers become the function's first arguments and results, narrow
    groups first. `amp.members` lists the former arguments in each, at multiples
    of 32 elements; the gaps mean nothing. `amp.copy_of` marks a narrow copy,
    which the caller must make equal to the cast of that argument.
  }];
  let options = [
    Option<"maxElements", "max-elements", "int64_t", "1 << 22",
           "The size at which a group is full, or 0 for none. Its gradients all "
           "take memory from when the first is computed">,
    Option<"onlyMarked", "only-marked", "bool", "false",
           "Leave alone each function without the attribute amp.group">
  ];
  let statistics = [Statistic<"numGroups", "groups", "Groups made">];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::linalg::LinalgDialect",
    "::mlir::tensor::TensorDialect"
  ];
}

def PlaceGradientsPass : Pass<"amp-place-gradients", "::mlir::func::FuncOp"> {
  let summary = "Compute a group's gradients right in their flat buffer";
  let description = [{
    Runs after bufferization, which copies each gradient into the buffer that
    its group's loop reads. A gradient that is not needed afterwards becomes a
    view of that buffer instead.
  }];
  let statistics = [Statistic<"numPlaced", "placed", "Copies saved">];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

def CommitStatePass : Pass<"amp-commit-state", "::mlir::ModuleOp"> {
  let summary = "Write the new state of a function over the old";
  let description = [{
    Runs after bufferization. Each public function stores the results that
    `amp.state` names in their arguments, and no longer returns them. Where an
    `scf.if` or an `arith.select` keeps the old value, nothing is written.

    An elementwise op writes the argument directly if nothing after it needs the
    old value or can fail, and moves towards the end to make that so. Other state
    is copied as the function returns.
  }];
  let statistics = [
    Statistic<"numDirect", "direct", "Arguments that a loop writes directly">,
    Statistic<"numCopied", "copied", "Arguments that are copied to">
  ];
  let dependentDialects = [
    "::mlir::memref::MemRefDialect", "::mlir::scf::SCFDialect"
  ];
}

def SaveAsStoredPass : Pass<"amp-save-as-stored", "::mlir::ModuleOp"> {
  let summary = "Hand saved values over in the layouts that they have";
  let description = [{
    Assigns the layouts of each function that has results marked `amp.saved`.
    A transpose that serves only such a result then moves to the start of the
    functions that take it, where `--amp-assign-layouts` can cancel it. So a saved
    image is channels-last in both signatures.
  }];
  let statistics = [
    Statistic<"numMoved", "moved", "Transposes moved out of a function">
  ];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::dnn::DnnDialect",
    "::mlir::linalg::LinalgDialect", "::mlir::tensor::TensorDialect"
  ];
}

def FuseBatchNormPass : Pass<"amp-fuse-batch-norm", "::mlir::func::FuncOp"> {
  let summary = "Fuse residual sums and relus into batch norm in training";
  let description = [{
    `dnn.batch_norm_training` absorbs a sum and then a relu, if each is the sole
    user of an f32 result and the addend is computed before the norm.

    `dnn.batch_norm_backward` absorbs a relu's gradient, `y <= 0 ? 0 : dy`, as its
    gate, unless another op needs it too or a loop that computes `dy` can take it
    in. Nothing fuses across a pin.
  }];
  let statistics = [Statistic<"numFused", "num-fused", "Ops absorbed">];
}

#endif // AMP_TRANSFORMS_TRAININGPASSES_TD
