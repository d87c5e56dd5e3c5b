//===- Passes.td - Passes that choose precision ------------*- tablegen -*-===//

#ifndef AMP_PRECISION_PASSES_TD
#define AMP_PRECISION_PASSES_TD

include "mlir/Pass/PassBase.td"

def AssignPrecisionPass : Pass<"amp-assign-precision", "::mlir::ModuleOp"> {
  let summary = "Decide which f32 tensors become narrow";
  let description = [{
    Contractions read narrow operands and accumulate in f32. Safety analyses
    hold in f32 what would overflow, vanish or change a discrete result. The ops
    in between take the types that minimise the bytes stored and cast. Public
    signatures, ops pinned by `amp.precision` and ops without a model keep their
    types; a remark names each kind of op without a model.

    The pass changes no type. It records its choice on each op as `amp.narrow`
    and the cause as `amp.reason`, for `--amp-insert-casts` to carry out:

    ```mlir
    %y = linalg.matmul
        {amp.narrow = {operands = array<i32: 0, 1>, type = bf16},
         amp.reason = "allowed"} ins(%x, %w : ...) outs(%zero : ...)
    ```
  }];
  let options = [
    Option<"type", "type", "std::string", [{"bf16"}],
           "The narrow type: bf16, f16, or f32 to change nothing">,
  ];
  let statistics = [
    Statistic<"numAllowed", "allowed", "Allowed ops that read narrow operands">,
    Statistic<"numHeld", "held", "Allowed ops that are held in f32">,
    Statistic<"numFollowed", "followed", "Other ops with a narrow port">,
    Statistic<"numUnchecked", "unchecked",
              "Elided constants that are narrowed without a range check">,
  ];
  let dependentDialects = ["::mlir::amp::AmpDialect"];
}

def InsertCastsPass : Pass<"amp-insert-casts", "::mlir::ModuleOp"> {
  let summary = "Give ports the types that were chosen for them";
  let description = [{
    Carries out the `amp.narrow` records of `--amp-assign-precision`, then
    removes them and `amp.reason`.

    One cast, right after a value's definition, serves every user that needs it.
    Constants, fills and empty tensors are built anew in the narrow type, and
    `linalg.generic` and `dnn` ops convert as they read and write, so none of
    these needs a cast. Records that would make an op invalid are an error.
  }];
  let statistics = [
    Statistic<"numCasts", "casts", "Casts inserted">,
    Statistic<"numRebuilt", "rebuilt", "Constants and fills built anew">,
  ];
  let dependentDialects = [
    "::mlir::amp::AmpDialect", "::mlir::arith::ArithDialect",
    "::mlir::linalg::LinalgDialect", "::mlir::tensor::TensorDialect",
  ];
}

#endif // AMP_PRECISION_PASSES_TD
