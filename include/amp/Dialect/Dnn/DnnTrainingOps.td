//===- DnnTrainingOps.td - The dnn ops of training ---------*- tablegen -*-===//
//
// Included by DnnOps.td. `gradient` is that of the forward op's result.
//
//===----------------------------------------------------------------------===//

// An op whose last `inits` operands are its destinations.
class Dnn_TrainingOp<string mnemonic, string inits, list<Trait> traits = []>
    : Dnn_PrimitiveOp<mnemonic, traits> {
  let results = (outs Variadic<RankedTensorOf<[Dnn_Float]>>:$results);
  let primitiveDeclaration = [{
    ::mlir::MutableOperandRange getDpsInitsMutable() {
      unsigned count = }] # inits # [{;
      return {getOperation(), getOperation()->getNumOperands() - count, count};
    }
  }];
  let resultFormat = " attr-dict (`->` type($results)^)? ";
  let extraClassDeclaration = primitiveDeclaration;

  string gradientFormat = [{
    `ins` `(` $gradient `,` $source `:` type($gradient) `,` type($source) `)`
  }];
  string normBackwardFormat = [{
    `statistics` `(` $mean `,` $inverse_deviation `:`
                     type($mean) `,` type($inverse_deviation) `)`
    `outs` `(` $init `,` $scale_init `,` $shift_init `:`
               type($init) `,` type($scale_init) `,` type($shift_init) `)`
  }];
  code imagesAreNoVectors = [{
    bool isImage(::mlir::OpOperand &operand) {
      auto type = ::mlir::cast<::mlir::ShapedType>(operand.get().getType());
      return type.getRank() > 1;
    }
  }];
}

defvar Dnn_GroupsArgument = (ins
  DefaultValuedAttr<ConfinedAttr<I64Attr, [IntPositive]>, "1">:$groups);

def Dnn_ConvolutionBackwardDataOp
    : Dnn_TrainingOp<"convolution_backward_data", "1", [Dnn_ImageOpInterface]> {
  let summary = "The gradient of a convolution's source";
  let description = [{
    The weights and the attributes are the forward op's, and `outs` has the
    shape of its source.

    ```mlir
    %dx = dnn.convolution_backward_data <channels_last>
        ins(%dy, %w : tensor<1x8x8x4xbf16>, tensor<4x3x3x3xbf16>)
        outs(%init : tensor<1x8x8x3xbf16>)
        {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>,
         pads_begin = array<i64: 1, 1>, pads_end = array<i64: 1, 1>}
        -> tensor<1x8x8x3xbf16>
    ```
  }];
  let arguments = !con(
    (ins Dnn_Array:$gradient, Dnn_Array:$weights, Dnn_Array:$init,
         Dnn_LayoutAttr:$layout),
    Dnn_WindowArguments, Dnn_GroupsArgument);
  let assemblyFormat = [{
    $layout `ins` `(` $gradient `,` $weights `:`
                      type($gradient) `,` type($weights) `)`
  }] # initFormat # resultFormat;
  let extraClassDeclaration = primitiveDeclaration # [{
    bool isImage(::mlir::OpOperand &operand) {
      return &operand != &getWeightsMutable();
    }
  }];
}

def Dnn_ConvolutionBackwardWeightsOp
    : Dnn_TrainingOp<"convolution_backward_weights", "getBiasInit() ? 2 : 1",
                     [Dnn_ImageOpInterface]> {
  let summary = "The gradients of a convolution's weights and bias";
  let description = [{
    `outs` has the shape of the forward op's weights. `bias` is a second,
    optional destination.

    ```mlir
    %dw, %db = dnn.convolution_backward_weights <channels_last>
        ins(%dy, %x : tensor<1x8x8x4xbf16>, tensor<1x8x8x3xbf16>)
        outs(%init : tensor<4x3x3x3xf32>) bias(%vector : tensor<4xf32>)
        {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>,
         pads_begin = array<i64: 1, 1>, pads_end = array<i64: 1, 1>}
        -> tensor<4x3x3x3xf32>, tensor<4xf32>
    ```
  }];
  let arguments = !con(
    (ins Dnn_Array:$gradient, Dnn_Array:$source, Dnn_Array:$init,
         Optional<Dnn_F32Array>:$bias_init, Dnn_LayoutAttr:$layout),
    Dnn_WindowArguments, Dnn_GroupsArgument);
  let assemblyFormat = "$layout" # gradientFormat # initFormat #
    "(`bias` `(` $bias_init^ `:` type($bias_init) `)`)?" # resultFormat;
  let extraClassDeclaration = primitiveDeclaration # [{
    bool isImage(::mlir::OpOperand &operand) {
      return &operand == &getGradientMutable() ||
             &operand == &getSourceMutable();
    }
  }];
}

def Dnn_PoolBackwardOp
    : Dnn_TrainingOp<"pool_backward", "1", [Dnn_ImageOpInterface]> {
  let summary = "The gradient of a pooling's source";
  let description = [{
    The attributes are the forward op's. `max`, and only `max`, takes that op's
    source, and sends each gradient to the first greatest element of its window.

    ```mlir
    %dx = dnn.pool_backward <max> <channels_first>
        ins(%dy : tensor<1x3x4x4xf32>) source(%x : tensor<1x3x8x8xf32>)
        outs(%init : tensor<1x3x8x8xf32>)
        {window = array<i64: 2, 2>, strides = array<i64: 2, 2>,
         dilations = array<i64: 1, 1>, pads_begin = array<i64: 0, 0>,
         pads_end = array<i64: 0, 0>} -> tensor<1x3x8x8xf32>
    ```
  }];
  let arguments = !con(
    (ins Dnn_Array:$gradient, Optional<Dnn_Array>:$source, Dnn_Array:$init,
         Dnn_PoolKindAttr:$kind, Dnn_LayoutAttr:$layout,
         ConfinedAttr<DenseI64ArrayAttr,
                      [DenseArrayStrictlyPositive<DenseI64ArrayAttr>]>:$window),
    Dnn_WindowArguments);
  let assemblyFormat = [{
    $kind $layout `ins` `(` $gradient `:` type($gradient) `)`
    (`source` `(` $source^ `:` type($source) `)`)?
  }] # initFormat # resultFormat;
  let extraClassDeclaration = primitiveDeclaration # [{
    bool isImage(::mlir::OpOperand &) { return true; }
  }];
}

def Dnn_BatchNormTrainingOp
    : Dnn_TrainingOp<"batch_norm_training", "3", [Dnn_ImageOpInterface]> {
  let summary = "Batch normalization with the statistics of the batch";
  let description = [{
    Is `dnn.batch_norm` with each channel's own mean and biased variance, which
    are its second and third results. The optional addend, and then `relu`,
    apply before the first is rounded. This `relu` keeps a NaN.

    ```mlir
    %y, %mean, %variance = dnn.batch_norm_training <channels_first>
        ins(%x : tensor<2x3x8xf32>)
        affine(%scale, %shift : tensor<3xf32>, tensor<3xf32>)
        outs(%init, %v, %v : tensor<2x3x8xf32>, tensor<3xf32>, tensor<3xf32>)
        {epsilon = 1.0e-5 : f32, relu}
        -> tensor<2x3x8xf32>, tensor<3xf32>, tensor<3xf32>
    ```
  }];
  let arguments = (ins
    Dnn_Array:$source, Optional<Dnn_Array>:$addend, Dnn_F32Array:$scale,
    Dnn_F32Array:$shift, Dnn_Array:$init, Dnn_F32Array:$mean_init,
    Dnn_F32Array:$variance_init, Dnn_LayoutAttr:$layout, F32Attr:$epsilon,
    UnitAttr:$relu);
  let assemblyFormat = "$layout" # sourceFormat # [{
    (`addend` `(` $addend^ `:` type($addend) `)`)?
    `affine` `(` $scale `,` $shift `:` type($scale) `,` type($shift) `)`
    `outs` `(` $init `,` $mean_init `,` $variance_init `:`
               type($init) `,` type($mean_init) `,` type($variance_init) `)`
  }] # resultFormat;
  let extraClassDeclaration = primitiveDeclaration # imagesAreNoVectors;
}

def Dnn_BatchNormBackwardOp
    : Dnn_TrainingOp<"batch_norm_backward", "3", [Dnn_ImageOpInterface]> {
  let summary = "The gradients of a batch norm's source, scale and shift";
  let description = [{
    The statistics are the mean and `1 / sqrt(variance + epsilon)`. They are
    those of the source, or with `fixed_statistics` do not depend on it. The
    optional gate is the result of a relu after the norm: where it is at most 0,
    the gradient counts as 0.

    ```mlir
    %dx, %dscale, %dshift = dnn.batch_norm_backward <channels_first>
        ins(%dy, %x : tensor<2x3x8xf32>, tensor<2x3x8xf32>)
        scale(%scale : tensor<3xf32>)
        statistics(%mean, %inverse : tensor<3xf32>, tensor<3xf32>)
        outs(%init, %v, %v : tensor<2x3x8xf32>, tensor<3xf32>, tensor<3xf32>)
        -> tensor<2x3x8xf32>, tensor<3xf32>, tensor<3xf32>
    ```
  }];
  let arguments = (ins
    Dnn_Array:$gradient, Dnn_Array:$source, Optional<Dnn_Array>:$gate,
    Dnn_F32Array:$scale, Dnn_F32Array:$mean, Dnn_F32Array:$inverse_deviation,
    Dnn_Array:$init, Dnn_F32Array:$scale_init, Dnn_F32Array:$shift_init,
    Dnn_LayoutAttr:$layout, UnitAttr:$fixed_statistics);
  let assemblyFormat = "$layout" # gradientFormat # [{
    (`gate` `(` $gate^ `:` type($gate) `)`)?
    `scale` `(` $scale `:` type($scale) `)`
  }] # normBackwardFormat # resultFormat;
  let extraClassDeclaration = primitiveDeclaration # imagesAreNoVectors;
}

def Dnn_LayerNormBackwardOp : Dnn_TrainingOp<"layer_norm_backward", "3"> {
  let summary = "The gradients of a layer norm's source, scale and shift";
  let description = [{
    The statistics are each row's mean and `1 / sqrt(variance + epsilon)`, in
    the source's shape without its last dimension. With `rms`, the mean is not
    read.

    ```mlir
    %dx, %dscale, %dshift = dnn.layer_norm_backward
        ins(%dy, %x : tensor<2x8xbf16>, tensor<2x8xf32>)
        scale(%scale : tensor<8xf32>)
        statistics(%mean, %inverse : tensor<2xf32>, tensor<2xf32>)
        outs(%init, %v, %v : tensor<2x8xf32>, tensor<8xf32>, tensor<8xf32>)
        -> tensor<2x8xf32>, tensor<8xf32>, tensor<8xf32>
    ```
  }];
  let arguments = (ins
    Dnn_Array:$gradient, Dnn_Array:$source, Optional<Dnn_F32Array>:$scale,
    Dnn_F32Array:$mean, Dnn_F32Array:$inverse_deviation, Dnn_Array:$init,
    Dnn_F32Array:$scale_init, Dnn_F32Array:$shift_init, UnitAttr:$rms);
  let assemblyFormat = gradientFormat #
    "(`scale` `(` $scale^ `:` type($scale) `)`)?" # normBackwardFormat #
    resultFormat;
}
