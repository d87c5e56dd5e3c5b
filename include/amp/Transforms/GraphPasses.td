//===- GraphPasses.td - Raising, fusion and layouts --------*- tablegen -*-===//

#ifndef AMP_TRANSFORMS_GRAPHPASSES_TD
#define AMP_TRANSFORMS_GRAPHPASSES_TD

include "mlir/Pass/PassBase.td"

def FusePostOpsPass : Pass<"amp-fuse-post-ops", "::mlir::func::FuncOp"> {
  let summary = "Fuse bias, activations and residual adds into dnn ops";
  let description = [{
    Makes each `dnn.convolution` and `dnn.matmul` with an f32 result absorb the
    elementwise ops that follow it, if nothing else reads the values between
    them. The ops may be named linalg ops, generics, or `arith` and `math` ops
    on tensors, and may come after a reshape. One op may hold several steps, and
    one step may be spread over several ops.

    | Step | Becomes |
    |---|---|
    | Adding a constant, or one value per channel | the bias, if no activation precedes it |
    | An activation, with its arithmetic in any order | that post-op |
    | Adding a tensor of the result's type | `sum`, with the tensor as `outs` |
    | A last cast to the type of the op's source | the result's type |

    `sum` overwrites its addend, so an argument, a constant or a tensor that is
    read later is added by a loop instead. Irrational constants match within one
    part in a thousand, and a clamp from 0 to the largest f32 is `relu`. A pinned
    op fuses only with other pinned ops.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::tensor::TensorDialect"];
  let statistics = [
    Statistic<"numFused", "fused", "Elementwise ops absorbed">
  ];
}

def AssignLayoutsPass : Pass<"amp-assign-layouts", "::mlir::func::FuncOp"> {
  let summary = "Keep images channels-last between convolutions";
  let description = [{
    Makes every convolution `channels_last`, and carries that order on through
    pooling, batch norm, softmax, elementwise ops, reductions, pads, slices and
    concatenations. Reshapes, other ops, results and the values that regions
    yield get the logical order back. Convolution weights keep their order.

    Each value is reordered at most once for each order and type, by a
    `dnn.reorder` right after its definition. An adjacent cast or transpose
    merges with the reorder or cancels it, so run this pass after
    `--amp-insert-casts`. Moving only dimensions of size 1 is a reshape.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::linalg::LinalgDialect",
                           "::mlir::tensor::TensorDialect"];
  let statistics = [
    Statistic<"numReorders", "reorders", "Reorders in the output">
  ];
}

#endif // AMP_TRANSFORMS_GRAPHPASSES_TD
