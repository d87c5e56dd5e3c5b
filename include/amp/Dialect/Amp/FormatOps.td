//===- FormatOps.td - The op that emulates block formats ---*- tablegen -*-===//

#ifndef AMP_DIALECT_AMP_FORMATOPS_TD
#define AMP_DIALECT_AMP_FORMATOPS_TD

include "amp/Dialect/Amp/AmpOps.td"

def Amp_FloatTensor : RankedTensorOf<[F32, BF16, F16]>;
def Amp_FloatBuffer : StridedMemRefOf<[F32, BF16, F16]>;

def Amp_FakeQuantOp : Amp_Op<"fake_quant", [
    AlwaysSpeculatableImplTrait, ConditionallySpeculatable,
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "Rounds to a block format, and gives ordinary floats";
  let description = [{
    Each block of `block_size` values along `axis`, by default the last, shares
    a power of two. The last block may be short. With `groups`, the axis has
    that many equal parts, and blocks start anew in each. `format` and the other
    options are those of [`amp_mlir.fake_quant`](../formats.md).

    The op computes in f32, and rounds to the result's type, which is the
    source's unless one is written. On memrefs it writes to a second one.
    `role` says what `--amp-emulate` took the source for, and has no effect.

    ```mlir
    %y = amp.fake_quant %x {format = "mxfp4"} : tensor<8x64xf32>
    %z = amp.fake_quant %x {format = "msfp12", axis = 0, block_size = 4}
        : tensor<8x64xf32> -> tensor<8x64xbf16>
    amp.fake_quant %a {format = "mxint8"} : memref<64xf32> into %b : memref<64xf32>
    ```
  }];
  let arguments = (ins
    AnyTypeOf<[Amp_FloatTensor, Amp_FloatBuffer],
              "tensor or memref of f32, bf16 or f16", "::mlir::ShapedType">:$source,
    Optional<Amp_FloatBuffer>:$destination,
    StrAttr:$format, OptionalAttr<I64Attr>:$axis,
    OptionalAttr<ConfinedAttr<I64Attr, [IntPositive]>>:$groups,
    OptionalAttr<I64Attr>:$block_size, OptionalAttr<StrAttr>:$rounding,
    OptionalAttr<StrAttr>:$scale_rule, OptionalAttr<I64Attr>:$exponent_bits,
    OptionalAttr<I64Attr>:$mantissa_bits, OptionalAttr<I64Attr>:$bias,
    OptionalAttr<F64Attr>:$maximum, OptionalAttr<StrAttr>:$role);
  let results = (outs Optional<Amp_FloatTensor>:$result);
  let assemblyFormat = [{
    $source attr-dict `:` type($source)
    (`into` $destination^ `:` type($destination))?
    `` custom<QuantizedType>(ref(type($source)), type($result))
  }];
  let extraClassDeclaration = [{
    /// The axis, counted from the first.
    int64_t getBlockedAxis();
    int64_t getNumGroups();
    AmpBlockFormat getBlockFormat();
  }];
  let hasVerifier = 1;
}

#endif // AMP_DIALECT_AMP_FORMATOPS_TD
