//===- DnnOps.td - Ops of the dnn dialect ------------------*- tablegen -*-===//

#ifndef AMP_DIALECT_DNN_DNNOPS_TD
#define AMP_DIALECT_DNN_DNNOPS_TD

include "amp/Dialect/Dnn/DnnBase.td"
include "amp/Dialect/Dnn/DnnInterfaces.td"
include "mlir/Interfaces/DestinationStyleOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class Dnn_Op<string mnemonic, list<Trait> traits = []>
    : Op<Dnn_Dialect, mnemonic,
         traits # [DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let hasVerifier = 1;
}

// An op whose last operand, `init`, is its destination.
class Dnn_PrimitiveOp<string mnemonic, list<Trait> traits = []>
    : Dnn_Op<mnemonic, traits # [DestinationStyleOpInterface]> {
  let results = (outs Optional<RankedTensorOf<[Dnn_Float]>>:$result);

  code primitiveDeclaration = [{
    ::mlir::MutableOperandRange getDpsInitsMutable() {
      return getInitMutable();
    }
  }];
  let extraClassDeclaration = primitiveDeclaration;
  let extraClassDefinition = [{
    void $cppClass::getEffects(
        ::llvm::SmallVectorImpl<::mlir::MemoryEffects::EffectInstance> &effects) {
      getPrimitiveEffects(*this, effects);
    }
  }];

  string sourceFormat = " `ins` `(` $source `:` type($source) `)` ";
  string initFormat = " `outs` `(` $init `:` type($init) `)` ";
  string resultFormat = " attr-dict (`->` type($result)^)? ";
}

defvar Dnn_ContractionFormat = [{
  `ins` `(` $source `,` $weights `:` type($source) `,` type($weights) `)`
  (`bias` `(` $bias^ `:` type($bias) `)`)?
  `outs` `(` $init `:` type($init) `)`
  (`post_ops` custom<PostOps>($post_ops)^)?
  attr-dict (`->` type($result)^)?
}];

defvar Dnn_WindowArguments = (ins
  ConfinedAttr<DenseI64ArrayAttr,
               [DenseArrayStrictlyPositive<DenseI64ArrayAttr>]>:$strides,
  ConfinedAttr<DenseI64ArrayAttr,
               [DenseArrayStrictlyPositive<DenseI64ArrayAttr>]>:$dilations,
  ConfinedAttr<DenseI64ArrayAttr,
               [DenseArrayNonNegative<DenseI64ArrayAttr>]>:$pads_begin,
  ConfinedAttr<DenseI64ArrayAttr,
               [DenseArrayNonNegative<DenseI64ArrayAttr>]>:$pads_end);

def Dnn_ConvolutionOp
    : Dnn_PrimitiveOp<"convolution", [Dnn_ContractionOpInterface]> {
  let summary = "Convolution in one to three dimensions";
  let description = [{
    The weights are `[O, I / groups, window…]` in either layout, and the bias is
    `[O]`. Padding is zero. Along each spatial dimension the result has
    `floor((size + pads - (window - 1) * dilation - 1) / stride) + 1` positions.

    ```mlir
    %y = dnn.convolution <channels_last>
        ins(%x, %w : tensor<1x8x8x3xbf16>, tensor<4x3x3x3xbf16>)
        bias(%b : tensor<4xf32>) outs(%skip : tensor<1x8x8x4xbf16>)
        post_ops [sum, relu]
        {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>,
         pads_begin = array<i64: 1, 1>, pads_end = array<i64: 1, 1>}
        -> tensor<1x8x8x4xbf16>
    ```
  }];
  let arguments = !con(
    (ins Dnn_Array:$source, Dnn_Weights:$weights, Optional<Dnn_Array>:$bias,
         Dnn_Array:$init, Dnn_LayoutAttr:$layout),
    Dnn_WindowArguments,
    (ins DefaultValuedAttr<ConfinedAttr<I64Attr, [IntPositive]>, "1">:$groups,
         OptionalAttr<Dnn_PostOpsAttr>:$post_ops));
  let assemblyFormat = !strconcat("$layout", Dnn_ContractionFormat);
  let extraClassDeclaration = primitiveDeclaration # [{
    int64_t getBiasDimension() {
      return getChannelDimension(getLayout(), getInit().getType().getRank());
    }
  }];
}

def Dnn_MatmulOp : Dnn_PrimitiveOp<"matmul", [Dnn_ContractionOpInterface]> {
  let summary = "Matrix product, batched or not";
  let description = [{
    Multiplies `[batch…, M, K]` by `[K, N]` or `[batch…, K, N]` to give
    `[batch…, M, N]`. A batch dimension of the weights whose static size is 1 is
    broadcast. The bias is `[N]`.

    An operand with a permutation is used as if through `linalg.transpose`:
    dimension `i` of the shapes above is its dimension `permutation[i]`. The
    primitive does that by strides, and moves no data.

    ```mlir
    %y = dnn.matmul ins(%x, %w : tensor<8x16xbf16>, tensor<4x16xbf16>)
        outs(%init : tensor<8x4xf32>) post_ops [gelu_erf]
        {weights_permutation = array<i64: 1, 0>} -> tensor<8x4xf32>
    ```
  }];
  let arguments = (ins
    Dnn_Array:$source, Dnn_Weights:$weights, Optional<Dnn_Array>:$bias,
    Dnn_Array:$init,
    OptionalAttr<DenseI64ArrayAttr>:$source_permutation,
    OptionalAttr<DenseI64ArrayAttr>:$weights_permutation,
    OptionalAttr<DenseI64ArrayAttr>:$result_permutation,
    OptionalAttr<Dnn_PostOpsAttr>:$post_ops);
  let assemblyFormat = Dnn_ContractionFormat;
  let extraClassDeclaration = primitiveDeclaration # [{
    /// Each operand's permutation, which is the identity if none is written.
    ::llvm::SmallVector<int64_t> getSourceOrder();
    ::llvm::SmallVector<int64_t> getWeightsOrder();
    ::llvm::SmallVector<int64_t> getResultOrder();

    int64_t getBiasDimension() { return getResultOrder().back(); }
  }];
}

def Dnn_PoolOp : Dnn_PrimitiveOp<"pool"> {
  let summary = "Max or average pooling in one to three dimensions";
  let description = [{
    `max` ignores padding. `average` counts it as zeros, and
    `average_exclude_padding` divides by the number of real elements. Each pad is
    smaller than the dilated window. The result's size is as for a convolution.

    ```mlir
    %y = dnn.pool <max> <channels_first> ins(%x : tensor<1x3x8x8xf32>)
        outs(%init : tensor<1x3x4x4xf32>)
        {window = array<i64: 2, 2>, strides = array<i64: 2, 2>,
         dilations = array<i64: 1, 1>, pads_begin = array<i64: 0, 0>,
         pads_end = array<i64: 0, 0>} -> tensor<1x3x4x4xf32>
    ```
  }];
  let arguments = !con(
    (ins Dnn_Array:$source, Dnn_Array:$init, Dnn_PoolKindAttr:$kind,
         Dnn_LayoutAttr:$layout,
         ConfinedAttr<DenseI64ArrayAttr,
                      [DenseArrayStrictlyPositive<DenseI64ArrayAttr>]>:$window),
    Dnn_WindowArguments);
  let assemblyFormat =
    "$kind $layout" # sourceFormat # initFormat # resultFormat;
}

def Dnn_BatchNormOp : Dnn_PrimitiveOp<"batch_norm"> {
  let summary = "Batch normalization with given statistics";
  let description = [{
    Computes `(source - mean) / sqrt(variance + epsilon) * scale + shift`, with
    one value of each vector per channel.

    ```mlir
    %y = dnn.batch_norm <channels_first> ins(%x : tensor<1x3x8x8xf32>)
        affine(%scale, %shift : tensor<3xf32>, tensor<3xf32>)
        statistics(%mean, %variance : tensor<3xf32>, tensor<3xf32>)
        outs(%init : tensor<1x3x8x8xf32>) {epsilon = 1.0e-5 : f32}
        -> tensor<1x3x8x8xf32>
    ```
  }];
  let arguments = (ins
    Dnn_Array:$source, Dnn_F32Array:$scale, Dnn_F32Array:$shift,
    Dnn_F32Array:$mean, Dnn_F32Array:$variance, Dnn_Array:$init,
    Dnn_LayoutAttr:$layout, F32Attr:$epsilon);
  let assemblyFormat = "$layout" # sourceFormat # [{
    `affine` `(` $scale `,` $shift `:` type($scale) `,` type($shift) `)`
    `statistics` `(` $mean `,` $variance `:` type($mean) `,` type($variance) `)`
  }] # initFormat # resultFormat;
}

def Dnn_LayerNormOp
    : Dnn_PrimitiveOp<"layer_norm", [AttrSizedOperandSegments]> {
  let summary = "Layer or RMS normalization over the last dimension";
  let description = [{
    With `x = source + addend`, which is not rounded, and `d = x - mean(x)`,
    computes `d / sqrt(mean(d * d) + epsilon) * scale + shift`. With `rms`, `d`
    is `x` itself. The addend has the source's shape, and the scale and the
    shift have one value per element of a row. All three are optional.

    `rounded` is a second destination, for the same elements in another type.

    ```mlir
    %y = dnn.layer_norm ins(%x : tensor<2x8xbf16>)
        addend(%skip : tensor<2x8xf32>) scale(%scale : tensor<8xf32>)
        shift(%shift : tensor<8xf32>) outs(%init : tensor<2x8xbf16>)
        {epsilon = 1.0e-5 : f32} -> tensor<2x8xbf16>
    ```
  }];
  let arguments = (ins
    Dnn_Array:$source, Optional<Dnn_Array>:$addend,
    Optional<Dnn_F32Array>:$scale, Optional<Dnn_F32Array>:$shift,
    Dnn_Array:$init, Optional<Dnn_Array>:$rounded, F32Attr:$epsilon,
    UnitAttr:$rms);
  let results = (outs Variadic<RankedTensorOf<[Dnn_Float]>>:$results);
  let assemblyFormat = sourceFormat # [{
    (`addend` `(` $addend^ `:` type($addend) `)`)?
    (`scale` `(` $scale^ `:` type($scale) `)`)?
    (`shift` `(` $shift^ `:` type($shift) `)`)?
  }] # initFormat # [{
    (`rounded` `(` $rounded^ `:` type($rounded) `)`)?
    attr-dict (`->` type($results)^)?
  }];
  let extraClassDeclaration = [{
    ::mlir::MutableOperandRange getDpsInitsMutable() {
      return {getOperation(), getInitMutable().getOperandNumber(),
              getRounded() ? 2u : 1u};
    }
  }];
}

def Dnn_Mask : AnyTypeOf<
  [RankedTensorOf<[Dnn_Float, I1]>, StridedMemRefOf<[Dnn_Float, I1]>],
  "tensor or memref of f32, bf16, f16 or i1", "::mlir::ShapedType">;

def Dnn_AttentionOp : Dnn_PrimitiveOp<"attention"> {
  let summary = "Scaled dot-product attention";
  let description = [{
    Takes a query `[batch…, Lq, D]`, a key `[batch…, Lk, D]` and a value
    `[batch…, Lk, Dv]` of rank 2 to 5, and gives `[batch…, Lq, Dv]`:
    `softmax(query * transpose(key) * scale + mask) * value`. The scores and
    their softmax are f32. The probabilities are rounded to the value's type for
    the second product.

    A batch dimension of the key or the value whose static size is 1 is
    broadcast, which is how groups of queries share them. The mask is
    `[batch…, Lq, Lk]`, and any dimension of it whose static size is 1 is
    broadcast. A float mask is added. An `i1` mask makes a score -inf where it
    is false, and `causal` does so for key `j` and query `i` where `j > i`.

    A row of scores that are all -inf gives NaN, or 0 with `zero_masked_rows`.
    Permutations are as in `dnn.matmul`; the mask has none.

    ```mlir
    %y = dnn.attention
        ins(%q, %k, %v : tensor<8x2x4xbf16>, tensor<2x6x4xbf16>, tensor<2x6x5xbf16>)
        mask(%keep : tensor<1x1x6xi1>) outs(%init : tensor<2x8x5xf32>)
        {scale = 0.5 : f32, query_permutation = array<i64: 1, 0, 2>}
        -> tensor<2x8x5xf32>
    ```
  }];
  let arguments = (ins
    Dnn_Array:$query, Dnn_Array:$key, Dnn_Array:$value,
    Optional<Dnn_Mask>:$mask, Dnn_Array:$init,
    F32Attr:$scale, UnitAttr:$causal, UnitAttr:$zero_masked_rows,
    OptionalAttr<DenseI64ArrayAttr>:$query_permutation,
    OptionalAttr<DenseI64ArrayAttr>:$key_permutation,
    OptionalAttr<DenseI64ArrayAttr>:$value_permutation,
    OptionalAttr<DenseI64ArrayAttr>:$result_permutation);
  let assemblyFormat = [{
    `ins` `(` $query `,` $key `,` $value `:`
              type($query) `,` type($key) `,` type($value) `)`
    (`mask` `(` $mask^ `:` type($mask) `)`)?
  }] # initFormat # resultFormat;
  let extraClassDeclaration = primitiveDeclaration # [{
    /// Each operand's permutation, which is the identity if none is written.
    ::llvm::SmallVector<int64_t> getQueryOrder();
    ::llvm::SmallVector<int64_t> getKeyOrder();
    ::llvm::SmallVector<int64_t> getValueOrder();
    ::llvm::SmallVector<int64_t> getResultOrder();
  }];
}

def Dnn_SoftmaxOp : Dnn_PrimitiveOp<"softmax"> {
  let summary = "Softmax or log-softmax along one dimension";
  let description = [{
    The maximum is subtracted first, so large inputs do not overflow.

    ```mlir
    %y = dnn.softmax ins(%x : tensor<2x8xf32>) outs(%init : tensor<2x8xf32>)
        {axis = 1 : i64, log} -> tensor<2x8xf32>
    ```
  }];
  let arguments = (ins Dnn_Array:$source, Dnn_Array:$init,
                       ConfinedAttr<I64Attr, [IntNonNegative]>:$axis,
                       UnitAttr:$log);
  let assemblyFormat = sourceFormat # initFormat # resultFormat;
}

def Dnn_ReorderOp : Dnn_PrimitiveOp<"reorder"> {
  let summary = "Transpose and cast in one pass over the data";
  let description = [{
    Dimension `i` of the result is dimension `permutation[i]` of the source, as
    in `linalg.transpose`. Narrowing rounds to nearest even.

    ```mlir
    %y = dnn.reorder ins(%x : tensor<1x3x8x8xf32>)
        outs(%init : tensor<1x8x8x3xbf16>)
        {permutation = array<i64: 0, 2, 3, 1>} -> tensor<1x8x8x3xbf16>
    ```
  }];
  let arguments = (ins Dnn_Array:$source, Dnn_Array:$init,
                       DenseI64ArrayAttr:$permutation);
  let assemblyFormat = sourceFormat # initFormat # resultFormat;
}

def Dnn_PackOp : Dnn_Op<"pack"> {
  let summary = "Hand weights to the runtime, to be laid out for a primitive";
  let description = [{
    Copies the weights, permuted as by `linalg.transpose` if there is a
    `permutation`. f32 weights may be rounded to a narrow type on the way. The
    runtime owns the copy.

    ```mlir
    %packed = dnn.pack %w {permutation = array<i64: 1, 0>}
        : tensor<4x16xbf16> -> !dnn.packed<16x4xbf16>
    ```
  }];
  let arguments = (ins Dnn_Array:$source,
                       OptionalAttr<DenseI64ArrayAttr>:$permutation);
  let results = (outs Dnn_PackedType:$result);
  let assemblyFormat = [{
    $source attr-dict `:` type($source) `->` qualified(type($result))
  }];
  let extraClassDeclaration = [{
    /// The permutation, which is the identity if none is written.
    ::llvm::SmallVector<int64_t> getSourceOrder();
  }];
}

include "amp/Dialect/Dnn/DnnTrainingOps.td"

#endif // AMP_DIALECT_DNN_DNNOPS_TD
