//===- AmpOps.td - The ops of loss scaling -----------------*- tablegen -*-===//

#ifndef AMP_DIALECT_AMP_AMPOPS_TD
#define AMP_DIALECT_AMP_AMPOPS_TD

include "amp/Dialect/Amp/AmpDialect.td"
include "mlir/Interfaces/DestinationStyleOpInterface.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class Amp_Op<string mnemonic, list<Trait> traits = []>
    : Op<Amp_Dialect, mnemonic, traits>;

def Amp_F32Tensor : RankedTensorOf<[F32]>;
def Amp_F32Array : AnyTypeOf<[Amp_F32Tensor, MemRefOf<[F32]>],
                             "tensor or memref of f32", "::mlir::ShapedType">;
def Amp_Scale : AnyTypeOf<[0DTensorOf<[F32]>, MemRefRankOf<[F32], [0]>],
                          "tensor<f32> or memref<f32>", "::mlir::ShapedType">;
def Amp_Counters : AnyTypeOf<[1DTensorOf<[I64]>, MemRefRankOf<[I64], [1]>],
                             "vector of i64", "::mlir::ShapedType">;

//===----------------------------------------------------------------------===//
// What a framework marks
//===----------------------------------------------------------------------===//

def Amp_LossSeedOp
    : Amp_Op<"loss_seed", [Pure, AllTypesMatch<["seed", "result"]>]> {
  let summary = "Marks where the backward pass starts";
  let description = [{
    Gives `seed`, the gradient that the backward pass starts from, which
    `--amp-loss-scale` multiplies by the scale. If `loss` is not finite, the
    forward pass has overflowed.

    ```mlir
    %seed = amp.loss_seed %one for %loss : tensor<f32>
    ```
  }];
  let arguments = (ins Amp_F32Tensor:$seed, 0DTensorOf<[F32]>:$loss);
  let results = (outs Amp_F32Tensor:$result);
  let assemblyFormat = [{
    $seed `for` $loss `` custom<ScalarTensor>(type($loss)) attr-dict `:` type($seed)
  }];
}

def Amp_GradientsOp : Amp_Op<"gradients", [Pure]> {
  let summary = "Marks where the backward pass ends";
  let description = [{
    Gives its operands, which `--amp-loss-scale` unscales and checks. `names` are
    for messages. With `all_reduce` they are first averaged over all ranks.

    ```mlir
    %g:2 = amp.gradients %dw, %db {names = ["weight", "bias"]}
        : tensor<4x8xf32>, tensor<4xf32>
    ```
  }];
  let arguments = (ins Variadic<Amp_F32Tensor>:$values,
                       OptionalAttr<StrArrayAttr>:$names, UnitAttr:$all_reduce);
  let results = (outs Variadic<Amp_F32Tensor>:$results);
  let assemblyFormat = [{
    $values attr-dict `:` type($values)
    `` custom<TensorResults>(ref(type($values)), type($results))
  }];
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// What the runtime does
//===----------------------------------------------------------------------===//

// An op that updates `values`: it returns new tensors, or overwrites memrefs.
class Amp_UpdateOp<string mnemonic>
    : Amp_Op<mnemonic, [DestinationStyleOpInterface,
                        DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    ::mlir::MutableOperandRange getDpsInitsMutable() {
      return getValuesMutable();
    }
  }];
  let extraClassDefinition = [{
    void $cppClass::getEffects(
        ::llvm::SmallVectorImpl<::mlir::MemoryEffects::EffectInstance> &effects) {
      getUpdateEffects(*this, effects);
    }
  }];
  string typesFormat = [{
    attr-dict `:` type($values)
    `` custom<TensorResults>(ref(type($values)), type($updated))
  }];
  string scaledFormat = " $values `by` `(` $scale `:` type($scale) `)` ";
}

def Amp_ScaleOp : Amp_UpdateOp<"scale"> {
  let summary = "Multiplies by the loss scale";
  let description = [{
    On memrefs, this op and those like it work in place, and want them dense.

    ```mlir
    %seed = amp.scale %one by (%scale : tensor<f32>) : tensor<f32>
    ```
  }];
  let arguments = (ins Variadic<Amp_F32Array>:$values, Amp_Scale:$scale);
  let results = (outs Variadic<Amp_F32Tensor>:$updated);
  let assemblyFormat = scaledFormat # typesFormat;
}

def Amp_UnscaleOp : Amp_UpdateOp<"unscale"> {
  let summary = "Divides by the loss scale, and looks for overflow";
  let description = [{
    Multiplies by the scale's reciprocal, rounded to f32. `finite` says whether
    all the products are finite. `culprit` is the position of the first value
    with one that is not, or -1.

    ```mlir
    %g:2, %finite, %culprit = amp.unscale %dw, %db by (%scale : tensor<f32>)
        : tensor<4x8xf32>, tensor<4xf32>
    ```
  }];
  let arguments = (ins Variadic<Amp_F32Array>:$values, Amp_Scale:$scale);
  let results = (outs Variadic<Amp_F32Tensor>:$updated, I1:$finite, I64:$culprit);
  let assemblyFormat = scaledFormat # typesFormat;
}

def Amp_AllReduceOp : Amp_UpdateOp<"all_reduce"> {
  let summary = "Averages over all ranks";
  let description = [{
    Hands the values to the host, which replaces each by its mean over the
    processes that train together. Without such a host they stay as they are.

    ```mlir
    %mean = amp.all_reduce %dw : tensor<4x8xf32>
    ```
  }];
  let arguments = (ins Variadic<Amp_F32Array>:$values);
  let results = (outs Variadic<Amp_F32Tensor>:$updated);
  let assemblyFormat = "$values" # typesFormat;
}

def Amp_UpdateScaleOp : Amp_UpdateOp<"update_scale"> {
  let summary = "Updates the loss scale, and says what became of the step";
  let description = [{
    The values are the scale and its four counters, which start at 0. `culprit`
    is that of `amp.unscale`, and `names` are those of its values. `scaler` has
    the keys of `amp.scaler`.

    The status is 0 if the step counts, 1 if it is skipped because a gradient
    overflowed, 2 if it is to be redone, and 3 if it is skipped because the loss
    is not finite. Overflow that will not go away fails the call instead.

    ```mlir
    %new:2, %status = amp.update_scale %scale, %counters
        after (%culprit, %loss_is_finite) {scaler = {kind = "dynamic"}}
        : tensor<f32>, tensor<4xi64>
    ```
  }];
  let arguments = (ins Variadic<AnyTypeOf<[Amp_Scale, Amp_Counters]>>:$values,
                       I64:$culprit, I1:$loss_is_finite, DictionaryAttr:$scaler,
                       OptionalAttr<StrArrayAttr>:$names);
  let results = (outs Variadic<AnyRankedTensor>:$updated, I32:$status);
  let assemblyFormat =
    "$values `after` `(` $culprit `,` $loss_is_finite `)`" # typesFormat;
}

//===----------------------------------------------------------------------===//
// What a host watches
//===----------------------------------------------------------------------===//

def Amp_ProbeOp
    : Amp_Op<"probe", [DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "Tells the host of a step of an op that has two versions";
  let description = [{
    Made by `--amp-insert-switches` for the op with that `number`.

    | Step | Values | Answer |
    |---|---|---|
    | `ask_narrow`, `ask_wide` | | Whether that version is to run |
    | `start` | For each operand that is narrowed: it, what is cast, and any array of the type that it is cast to | |
    | `weights` | The same for weights. This step moves into the prepare function. | |
    | `narrow_done`, `wide_done` | The version's float results | |

    ```mlir
    %unused = amp.probe %c3 "wide_done" (%y : tensor<4x8xf32>)
    ```
  }];
  let arguments = (ins I64:$number, StrAttr:$step,
                       Variadic<AnyShaped>:$values);
  let results = (outs I1:$answer);
  let assemblyFormat =
    "$number $step (` ` `(` $values^ `:` type($values) `)`)? attr-dict";
  let hasVerifier = 1;
}

#endif // AMP_DIALECT_AMP_AMPOPS_TD
