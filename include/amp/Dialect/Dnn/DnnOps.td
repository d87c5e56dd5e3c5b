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
    `permutation`. The runtime owns the copy.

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

#endif // AMP_DIALECT_DNN_DNNOPS_TD
