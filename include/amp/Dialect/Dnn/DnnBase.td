//===- DnnBase.td - Dialect, attributes and types ----------*- tablegen -*-===//

#ifndef AMP_DIALECT_DNN_DNNBASE_TD
#define AMP_DIALECT_DNN_DNNBASE_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/BuiltinTypeInterfaces.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"

def Dnn_Dialect : Dialect {
  let name = "dnn";
  let cppNamespace = "::mlir::dnn";
  let summary = "Ops with the meaning of oneDNN primitives";
  let description = [{
    Each op is in destination-passing style, on tensors or on strided memrefs.
    Its operands and its result are f32, bf16 or f16, each independently. It
    widens what it reads, computes in f32, and rounds once to the result's type.

    `outs` gives the result's shape. It is read only by a `sum` post-op.

    A layout is a permuted shape: `channels_first` images are `[N, C, spatial…]`
    and `channels_last` ones `[N, spatial…, C]`.

    Post-ops apply in order, in f32, after the bias:

    | Post-op | Result for `x` |
    |---|---|
    | `sum` | `x + outs`; at most once |
    | `relu`, `relu(slope)` | `x > 0 ? x : slope * x` |
    | `clip(low, high)` | `min(max(x, low), high)` |
    | `gelu_erf`, `gelu_tanh` | GELU, exact or by the tanh approximation |
    | `sigmoid`, `tanh` | the function of that name |
    | `silu` | `x * sigmoid(x)` |
    | `hardswish` | `x * min(max(x / 6 + 1 / 2, 0), 1)` |

    `--amp-decompose-dnn` gives the reference meaning of each op of inference in
    `linalg`. Those of training are tested against PyTorch.
  }];

  let useDefaultAttributePrinterParser = 1;
  let useDefaultTypePrinterParser = 1;
}

class Dnn_Enum<string name, string summary, list<I32EnumAttrCase> cases>
    : I32EnumAttr<name, summary, cases> {
  let cppNamespace = "::mlir::dnn";
  let genSpecializedAttr = 0;
}

def Dnn_Layout : Dnn_Enum<"Layout", "position of an image's channels", [
  I32EnumAttrCase<"ChannelsFirst", 0, "channels_first">,
  I32EnumAttrCase<"ChannelsLast", 1, "channels_last">]>;
def Dnn_LayoutAttr : EnumAttr<Dnn_Dialect, Dnn_Layout, "layout"> {
  let assemblyFormat = "`<` $value `>`";
}

def Dnn_PoolKind : Dnn_Enum<"PoolKind", "reduction over a window", [
  I32EnumAttrCase<"Max", 0, "max">,
  I32EnumAttrCase<"Average", 1, "average">,
  I32EnumAttrCase<"AverageExcludePadding", 2, "average_exclude_padding">]>;
def Dnn_PoolKindAttr : EnumAttr<Dnn_Dialect, Dnn_PoolKind, "pool_kind"> {
  let assemblyFormat = "`<` $value `>`";
}

def Dnn_PostOpKind : Dnn_Enum<"PostOpKind", "kind of post-op", [
  I32EnumAttrCase<"Sum", 0, "sum">,
  I32EnumAttrCase<"Relu", 1, "relu">,
  I32EnumAttrCase<"Clip", 2, "clip">,
  I32EnumAttrCase<"GeluErf", 3, "gelu_erf">,
  I32EnumAttrCase<"GeluTanh", 4, "gelu_tanh">,
  I32EnumAttrCase<"Sigmoid", 5, "sigmoid">,
  I32EnumAttrCase<"Tanh", 6, "tanh">,
  I32EnumAttrCase<"Silu", 7, "silu">,
  I32EnumAttrCase<"Hardswish", 8, "hardswish">]>;

def Dnn_PostOpAttr : AttrDef<Dnn_Dialect, "PostOp"> {
  let mnemonic = "post_op";
  let summary = "An elementwise step that a primitive applies to its result";
  let parameters = (ins
    EnumParameter<Dnn_PostOpKind>:$kind,
    ArrayRefParameter<"::mlir::FloatAttr", "f32 parameters">:$parameters);
  let builders = [
    AttrBuilder<(ins "PostOpKind":$kind,
                     CArg<"::llvm::ArrayRef<float>", "{}">:$values)>
  ];
  let extraClassDeclaration = [{
    /// The slope of `relu` or the lower bound of `clip`, otherwise 0.
    float getAlpha() const;
    /// The upper bound of `clip`, otherwise 0.
    float getBeta() const;
  }];
  let genVerifyDecl = 1;
  let hasCustomAssemblyFormat = 1;
}

def Dnn_PostOpsAttr : TypedArrayAttrBase<Dnn_PostOpAttr, "array of post-ops">;

def Dnn_Float : AnyTypeOf<[F32, BF16, F16]>;

def Dnn_PackedType : TypeDef<Dnn_Dialect, "Packed", [ShapedTypeInterface]> {
  let mnemonic = "packed";
  let summary = "weights in a layout that the runtime chooses";
  let description = [{
    An opaque handle, written with its logical shape and element type:
    `!dnn.packed<64x3x7x7xbf16>`.
  }];
  let parameters = (ins ArrayRefParameter<"int64_t">:$shape,
                        Dnn_Float:$elementType);
  let extraClassDeclaration = [{
    bool hasRank() const { return true; }
    ::mlir::ShapedType cloneWith(std::optional<::llvm::ArrayRef<int64_t>> shape,
                                 ::mlir::Type elementType) const {
      return get(getContext(), shape.value_or(getShape()), elementType);
    }
  }];
  let hasCustomAssemblyFormat = 1;
}

def Dnn_Array : AnyTypeOf<
  [RankedTensorOf<[Dnn_Float]>, StridedMemRefOf<[Dnn_Float]>],
  "tensor or memref of f32, bf16 or f16", "::mlir::ShapedType">;
def Dnn_F32Array : AnyTypeOf<[RankedTensorOf<[F32]>, StridedMemRefOf<[F32]>],
  "tensor or memref of f32", "::mlir::ShapedType">;
def Dnn_Weights : AnyTypeOf<[Dnn_Array, Dnn_PackedType],
  "tensor, memref or packed weights of f32, bf16 or f16", "::mlir::ShapedType">;

#endif // AMP_DIALECT_DNN_DNNBASE_TD
