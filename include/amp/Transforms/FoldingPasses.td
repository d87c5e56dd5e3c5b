//===- FoldingPasses.td - Folding and decomposition --------*- tablegen -*-===//

#ifndef AMP_TRANSFORMS_FOLDINGPASSES_TD
#define AMP_TRANSFORMS_FOLDINGPASSES_TD

include "mlir/Pass/PassBase.td"

def FoldConvBNPass : Pass<"amp-fold-conv-bn"> {
  let summary = "Fold batch normalization into the convolution before it";
  let description = [{
    Finds a convolution whose result is scaled and shifted channel by channel,
    and moves that arithmetic into new weights and a new bias.

    | Part | Forms |
    |---|---|
    | Convolution | `dnn.convolution` without post-ops; a named or generic `linalg` convolution of any layout, grouped or depthwise, whose `outs` may hold a bias; a TOSA convolution of any kind, or the concatenation of several that stands for groups |
    | Norm | `dnn.batch_norm`; additions, subtractions, multiplications and divisions in one or more `linalg` or TOSA ops, with reshapes and transposes between them |
    | Weights and statistics | constants, `amp.frozen` arguments, and values computed from those |

    The channel axis comes from the ops' indexing. What follows the norm in the
    same `linalg.generic`, such as an activation, stays there. A shift with no
    scale is a bias, and is left alone.

    Constants give new constants, which are computed in f64 and rounded once.
    Frozen arguments give ops on the weights and the bias, in TOSA or else in
    `linalg`. They are pinned to f32, and `--amp-hoist-prepare` takes them out
    of the steady state. Their values are not known, so they are not checked for
    being finite.

    A remark gives the reason for each fold that is skipped:

    - The convolution's result has another user.
    - The norm also applies to other parts of a concatenation.
    - Weights, bias or statistics are elided, or neither constant nor frozen.
    - The weights are packed or have a dynamic shape.
    - The convolution or the norm is narrower than f32.
    - A folded value would not be finite.
    - The convolution or the norm carries `amp.precision`, or a policy turns the
      fold off or denies only one of the two.
  }];
  let dependentDialects = [
    "::mlir::amp::AmpDialect", "::mlir::arith::ArithDialect",
    "::mlir::linalg::LinalgDialect", "::mlir::math::MathDialect",
    "::mlir::tensor::TensorDialect"
  ];
  let statistics = [
    Statistic<"numFolded", "folded", "Norms folded into a convolution">,
    Statistic<"numSkipped", "skipped", "Norms left after a convolution">
  ];
}

def DecomposeDnnPass : Pass<"amp-decompose-dnn"> {
  let summary = "Rewrite dnn ops as plain linalg, their reference meaning";
  let description = [{
    Replaces each `dnn` op on tensors by `linalg`, `tensor`, `arith` and `math`
    ops that widen the operands, compute in f32 and round once. The result runs
    on any MLIR back end, and is what the oneDNN path is tested against. It is
    not meant to be fast.

    Ops on memrefs stay, and so do ops on packed weights whose `dnn.pack` is not
    in the same function. Pins are carried over.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::linalg::LinalgDialect",
    "::mlir::math::MathDialect", "::mlir::tensor::TensorDialect"
  ];
}

#endif // AMP_TRANSFORMS_FOLDINGPASSES_TD
