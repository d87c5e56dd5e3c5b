//===- AmpDialect.td - What mixed precision adds -----------*- tablegen -*-===//

#ifndef AMP_DIALECT_AMP_AMPDIALECT_TD
#define AMP_DIALECT_AMP_AMPDIALECT_TD

include "mlir/IR/OpBase.td"

def Amp_Dialect : Dialect {
  let name = "amp";
  let cppNamespace = "::mlir::amp";
  let summary = "What mixed precision adds to other dialects";
  let description = [{
    The `amp` dialect has the ops of loss scaling and of emulated formats. It
    also owns the attributes through which users steer the passes, and the
    passes talk to each other.

    | Attribute | On | Meaning |
    |---|---|---|
    | `amp.precision = "f32"` | op, function | Keep it in f32. Nothing fuses across it. |
    | `amp.frozen` | argument | A weight: it rarely changes between calls, so work on it may be done ahead. |
    | `amp.role = "weights"` | argument | Its [role](../formats.md#roles), which chooses its block format. |
    | `amp.prepare = @f` | function | `@f` takes the frozen arguments and returns the prepared ones. |
    | `amp.prepared` | argument | Receives the next result of the prepare function. Such arguments come last. |
    | `amp.narrow = {type = bf16, operands = array<i32: 0, 1>}` | op | The `operands`, `results` and block `arguments` (counted through all blocks) that are to become narrow. |
    | `amp.reason = "allowed"` | op | Why the op is to be narrow, or to stay f32. |
    | `amp.probed = 0` | op | The number by which its probes will name it. |
    | `amp.state = 0` | argument | Training state: the result at that position is its next value. |
    | `amp.initial = 0.0 : f32` | argument | What its elements hold before the first step. |
    | `amp.scaler = {kind = "dynamic"}` | function | The [settings of its loss scaler](../training-ir.md#the-scaler). |
    | `amp.status` | result | What became of the step, as `amp.update_scale` says. |
    | `amp.saved = 0` | result, argument | The forward function saves this value for the backward one. |
    | `amp.policy`, `amp.report` | module | The policy in force and the report so far, while a pipeline runs. |
  }];

  let hasOperationAttrVerify = 1;
  let hasRegionArgAttrVerify = 1;
  let hasRegionResultAttrVerify = 1;
}

#endif // AMP_DIALECT_AMP_AMPDIALECT_TD
