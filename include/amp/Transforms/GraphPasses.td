//===- GraphPasses.td - Raising, fusion and layouts --------*- tablegen -*-===//

#ifndef AMP_TRANSFORMS_GRAPHPASSES_TD
#define AMP_TRANSFORMS_GRAPHPASSES_TD

include "mlir/Pass/PassBase.td"

def RaiseToDnnPass : Pass<"amp-raise-to-dnn", "::mlir::func::FuncOp"> {
  let summary = "Raise linalg ops on tensors to dnn ops";
  let description = [{
    Matches ops by their indexing maps and bodies, so a named op and its generic
    form are raised alike. Transposes and reshapes around the new op make up for
    any order of dimensions that it lacks. Pins carry over.

    | Op | Becomes |
    |---|---|
    | A sum of products over a sliding window of static size, in one to three dimensions | `dnn.convolution` |
    | Any other sum of products that has rows or columns; not a dot product or a variance | `dnn.matmul` |
    | A maximum over a sliding window that starts from -inf or the lowest finite value | `dnn.pool <max>` |
    | A sum over a sliding window that starts from 0, and is only divided by the window's size | `dnn.pool <average>` |
    | The same, divided by the number of elements that are not padding, by any integer formula | `dnn.pool <average_exclude_padding>` |
    | One generic for `(x - mean) / sqrt(variance + epsilon) * scale + shift` | `dnn.batch_norm` |
    | `linalg.softmax` | `dnn.softmax` |
    | `exp(z) / sum(exp(z))`, `z - log(sum(exp(z)))` or `x - logsumexp(x)`, where `z` is `x` or `x - max(x)` | `dnn.softmax` |
    | `(x - mean(x)) / sqrt(variance(x) + epsilon)` or `x / sqrt(mean(x * x) + epsilon)` over the last dimensions, of static size, with any scale and shift | `dnn.layer_norm` |
    | Two matmuls around a softmax, with constant scales and with masks | `dnn.attention` |

    The last three are matched as formulas, so their steps may be spread over
    any generics, named ops, `arith` and `math` ops, broadcasts, transposes and
    reshapes. They stay as they are if a value on the way has another user or is
    cast to a narrow type, or if only some of their ops are pinned. A
    `tensor.reshape`, or a broadcast that depends on run-time sizes, hides the
    formula.

    - A softmax with no maximum gains one, and so no longer overflows.
    - The variance is the biased one, as `E[(x - E[x])²]` or `E[x²] - E[x]²`,
      and may be taken in f64. An f32 sum that only the norm reads becomes its
      source and addend.
    - Attention takes in the transposes that split and merge its heads, and the
      test with which a "safe" softmax zeroes masked rows. A mask is added, or
      selects a score of -1e9 or less; among several masks, -1e30 or less.

    The `outs` of a convolution or a matmul is dropped if it is 0, becomes the
    bias if it has one value per channel, and is otherwise added by a `sum`
    post-op. A matmul reads through transposes, and through a broadcast of its
    weights over the batch.

    Where spatial sizes are static, a `tensor.pad` of them becomes the op's own
    padding if it pads with the value from which a pool starts, or with 0 for a
    convolution.

    Ops on memrefs, on types other than f32, bf16 and f16, or with a loop of
    static size 0 stay as they are.
  }];
  let dependentDialects = ["::mlir::affine::AffineDialect",
                           "::mlir::arith::ArithDialect",
                           "::mlir::dnn::DnnDialect",
                           "::mlir::tensor::TensorDialect"];
  let statistics = [
    Statistic<"numRaised", "raised", "dnn ops created">
  ];
}

def AbsorbMovesPass : Pass<"amp-absorb-moves", "::mlir::func::FuncOp"> {
  let summary = "Absorb pads, slices and split groups into convolutions and pools";
  let description = [{
    Removes the copies with which producers spell what a `dnn.convolution` or a
    `dnn.pool` can do itself. Transposes may come between them and the op.
    Spatial sizes must be static, and for groups all sizes.

    | Form | Becomes |
    |---|---|
    | A `tensor.pad` of spatial dimensions, with -inf for max pooling or else with 0 | the op's own padding |
    | A slice that cuts off only what no window reaches | nothing |
    | A concatenation of convolutions, each of the next channels of one image by the next filters of one tensor | one grouped convolution |
    | A 1x1 convolution of a batch of one-pixel images, which is a fully connected layer | a convolution of one row of pixels |
    | A matmul's weights with a batch of size 1 | a plain matrix |
    | A transpose of the last two dimensions of a matmul's operand | the op's own permutation |
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::linalg::LinalgDialect",
                           "::mlir::tensor::TensorDialect"];
  let statistics = [
    Statistic<"numAbsorbed", "absorbed", "Pads and slices absorbed">,
    Statistic<"numMerged", "merged", "Grouped convolutions created">
  ];
}

def SimplifyAttentionPass
    : Pass<"amp-simplify-attention", "::mlir::func::FuncOp"> {
  let summary = "Give attention smaller masks, keys and values";
  let description = [{
    Follows the mask of each `dnn.attention` back through broadcasts, reshapes
    of unit dimensions and conjunctions, for static and dynamic sizes alike.

    | Form | Becomes |
    |---|---|
    | A broadcast mask | its source |
    | A mask of zeros, or a condition on indices that always holds | nothing |
    | The condition `key <= query` on indices | `causal` |
    | A choice between 0 and -inf | its condition |
    | A choice between 0 and -1e30 or less, by the two conditions above alone | the same |
    | Keys and values with each head repeated for a group of queries | a broadcast over the group |

    A mask stays whole if two or more of its conditions depend on data.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::linalg::LinalgDialect",
                           "::mlir::tensor::TensorDialect"];
  let statistics = [
    Statistic<"numMasks", "masks", "Masks replaced or dropped">,
    Statistic<"numGrouped", "grouped", "Ops that now share heads">
  ];
}

def FusePostOpsPass : Pass<"amp-fuse-post-ops", "::mlir::func::FuncOp"> {
  let summary = "Fuse bias, activations and residual adds into dnn ops";
  let description = [{
    Makes each `dnn.convolution` and `dnn.matmul` with an f32 result absorb the
    elementwise ops that follow it, if nothing else reads the values between
    them. The ops may be named linalg ops, generics, or `arith` and `math` ops
    on tensors, and may come after reshapes and transposes. One op may hold
    several steps, and one step may be spread over several ops.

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
                           "::mlir::linalg::LinalgDialect",
                           "::mlir::tensor::TensorDialect"];
  let statistics = [
    Statistic<"numFused", "fused", "Elementwise ops absorbed">
  ];
}

def FuseElementwisePass
    : Pass<"amp-fuse-elementwise", "::mlir::func::FuncOp"> {
  let summary = "Fuse chains of elementwise ops into single generics";
  let description = [{
    Turns `arith` and `math` ops on tensors into generics, and fuses each
    elementwise op into the elementwise op or reduction that is its only user,
    so that the value between them is never stored. Fills and broadcasts fuse
    into all their users. So does a concatenation of two half rows, each a slice
    and perhaps negated, as in a rotary position embedding.

    A cheap op with a few users fuses into all of them if it reads only what is
    broadcast, as a dropout mask does. In a training step it may also read one
    whole tensor, so that an activation's steps are not kept for its gradient.

    No other arithmetic is repeated: an op stays apart if its user reads each
    element several times or is in another block, and work on weights alone
    stays apart from the rest, for the prepare function. Nothing fuses into a
    contraction, a sliding window or a clone. A pinned op fuses only with other
    pinned ops.
  }];
  let dependentDialects = ["::mlir::affine::AffineDialect",
                           "::mlir::arith::ArithDialect",
                           "::mlir::linalg::LinalgDialect",
                           "::mlir::tensor::TensorDialect"];
  let statistics = [
    Statistic<"numFused", "fused", "Producers fused into a user">
  ];
}

def AssignLayoutsPass : Pass<"amp-assign-layouts", "::mlir::func::FuncOp"> {
  let summary = "Keep images channels-last between convolutions";
  let description = [{
    Makes every convolution `channels_last`, and carries that order on through
    pooling, batch norm, softmax, elementwise ops, reductions, pads, slices and
    concatenations, and through a collapse of dimensions that are neighbours in
    memory. Other ops, results and the values that regions yield get the logical
    order back. Convolution weights keep their order. Transposes around an
    attention become its permutations, also across reshapes and slices, unless
    they move the features out of the innermost dimension.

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

def FuseCastsPass : Pass<"amp-fuse-casts", "::mlir::func::FuncOp"> {
  let summary = "Let norms, attention and loops round their own results";
  let description = [{
    Replaces a cast of a `dnn.layer_norm`'s f32 result, which may come after
    reshapes, with the norm's `rounded` result. In a post-norm block, the
    residual then stays f32 without another pass over memory. A
    `dnn.attention`, or an elementwise loop that is not pinned, takes over a
    cast that is the only reader of its result.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::linalg::LinalgDialect",
                           "::mlir::tensor::TensorDialect"];
  let statistics = [
    Statistic<"numFused", "fused", "Casts absorbed">
  ];
}

def MergeMatmulsPass : Pass<"amp-merge-matmuls", "::mlir::func::FuncOp"> {
  let summary = "Merge matmuls that share a source";
  let description = [{
    Replaces matmuls of one source, such as those for queries, keys and values,
    with one matmul and slices of its result. Their weights and biases must be
    constant or frozen, so that the prepare function concatenates them.

    Siblings have the same types, permutations and post-ops, and no `sum`. They
    lie in the entry block of a public function, with no product of another
    source between them. Run this pass after `--amp-insert-casts`, so that each
    has had its precision chosen alone.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::linalg::LinalgDialect",
                           "::mlir::tensor::TensorDialect"];
  let statistics = [
    Statistic<"numMerged", "merged", "Matmuls merged with a sibling">
  ];
}

#endif // AMP_TRANSFORMS_GRAPHPASSES_TD
