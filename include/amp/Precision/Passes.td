//===- Passes.td - Passes that choose precision ------------*- tablegen -*-===//

#ifndef AMP_PRECISION_PASSES_TD
#define AMP_PRECISION_PASSES_TD

include "mlir/Pass/PassBase.td"

def ApplyPolicyPass : Pass<"amp-apply-policy", "::mlir::ModuleOp"> {
  let summary = "Read a policy, and mark the ops that it selects";
  let description = [{
    Run this on the IR as the user wrote it. An error in the file, or a selector
    that matches nothing, is reported at its line.

    The policy's text becomes the module's `amp.policy`, and denied ops get
    `amp.precision`. Each op's overrides and pins also go into its location,
    where they outlast inlining, conversions and fusion. To carry them through
    text, print it with `--mlir-print-debuginfo`.
  }];
  let options = [
    Option<"file", "file", "std::string", [{""}],
           "The policy; without one, only pins are marked">,
  ];
  let dependentDialects = ["::mlir::amp::AmpDialect"];
}

def RestorePinsPass : Pass<"amp-restore-pins", "::mlir::ModuleOp"> {
  let summary = "Put back the pins that other passes dropped";
  let description = [{
    Gives `amp.precision` to each op on tensors whose location comes from an op
    that `--amp-apply-policy` found pinned or denied, or from a call that was.
  }];
  let dependentDialects = ["::mlir::amp::AmpDialect"];
}

def StripPolicyPass : Pass<"amp-strip-policy", "::mlir::ModuleOp"> {
  let summary = "Remove the marks of `--amp-apply-policy`";
  let description = [{
    Removes `amp.policy`, and the overrides in locations. Pins stay.
  }];
}

def StartReportPass : Pass<"amp-start-report", "::mlir::ModuleOp"> {
  let summary = "Have the next passes record what they do";
  let description = [{
    Gives the module an `amp.report`, to which `--amp-fold-conv-bn` and
    `--amp-assign-precision` add their decisions.
  }];
  let options = [
    Option<"remarks", "remarks", "bool", "false",
           "Also have them emit each decision as a remark">,
  ];
  let dependentDialects = ["::mlir::amp::AmpDialect"];
}

def FinishReportPass : Pass<"amp-finish-report", "::mlir::ModuleOp"> {
  let summary = "Write the report as JSON";
  let description = [{
    Removes the module's `amp.report`, and replaces the file by it in one step.
  }];
  let options = [
    Option<"file", "file", "std::string", [{""}],
           "Where to write, if anywhere; %m stands for the module's name">,
  ];
}

def AssignPrecisionPass : Pass<"amp-assign-precision", "::mlir::ModuleOp"> {
  let summary = "Decide which f32 tensors become narrow";
  let description = [{
    Contractions read narrow operands and accumulate in f32. Safety analyses
    hold in f32 what would overflow, vanish or change a discrete result. The ops
    in between take the types that minimise the bytes stored and cast. Public
    signatures, ops pinned by `amp.precision` and ops without a model keep their
    types; a remark names each kind of op without a model. The classes and rules
    are those of the built-in policy, unless `--amp-apply-policy` ran before.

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
    Statistic<"totalFlops", "flops", "FLOPs of contractions">,
    Statistic<"narrowFlops", "narrow-flops", "Those on narrow operands">,
    Statistic<"castBytes", "cast-bytes", "Bytes that casts read and write">,
    Statistic<"bytesSaved", "bytes-saved", "Bytes of tensors and weights saved">,
  ];
  let dependentDialects = ["::mlir::amp::AmpDialect"];
}

def NarrowWeightsPass : Pass<"amp-narrow-weights", "::mlir::ModuleOp"> {
  let summary = "Store in bf16 the weights that bound an f32 matmul's time";
  let description = [{
    A `dnn.matmul` of few rows takes as long as it takes to read its weights.
    This pass casts those to bf16, and leaves the source, the arithmetic and the
    result in f32, which suits a CPU without bf16 instructions.

    The weights must have at least 16384 elements, and depend only on constants
    and frozen arguments. At most 32 rows may meet each, or one token of each
    sequence of a dynamic batch. Weights that `--amp-assign-precision` would keep
    in f32, for a pin, a policy or a safety rule, stay so.
  }];
  let statistics = [
    Statistic<"numNarrowed", "narrowed", "Matmuls whose weights became bf16">,
  ];
  let dependentDialects = [
    "::mlir::amp::AmpDialect", "::mlir::arith::ArithDialect",
    "::mlir::linalg::LinalgDialect", "::mlir::tensor::TensorDialect",
  ];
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

def MarkProbesPass : Pass<"amp-mark-probes", "::mlir::ModuleOp"> {
  let summary = "Number the ops whose error is to be measured";
  let description = [{
    Chooses types as `--amp-assign-precision` does, but records them only on the
    ops that compute float tensors, each of which also gets its number as
    `amp.probed`. Ops that only move data or make weights are left out. A report
    lists the ops under `probes`.
  }];
  let options = [
    Option<"type", "type", "std::string", [{"bf16"}],
           "The narrow type: bf16, f16, or f32 for none">,
    Option<"narrowWeights", "narrow-weights", "bool", "false",
           "With f32, record what --amp-narrow-weights would do">,
    Option<"entry", "entry", "std::string", [{""}],
           "The only public function to mark, or else all">,
  ];
  let dependentDialects = ["::mlir::amp::AmpDialect"];
}

def InsertSwitchesPass : Pass<"amp-insert-switches", "::mlir::ModuleOp"> {
  let summary = "Give each marked op a narrow and an f32 version";
  let description = [{
    Carries out the marks of `--amp-mark-probes`. An op with an `amp.narrow`
    record becomes two `scf.if` ops. The first casts its operands, runs it narrow
    and widens its results. The second runs it as written, and overwrites those.
    An `amp.probe` asks the host about each, and others show it operands and
    results. All values between ops keep their types. An `amp.fake_quant` with a
    `role` moves into the narrow version of its user.
  }];
  let dependentDialects = [
    "::mlir::amp::AmpDialect", "::mlir::arith::ArithDialect",
    "::mlir::bufferization::BufferizationDialect",
    "::mlir::linalg::LinalgDialect", "::mlir::scf::SCFDialect",
    "::mlir::tensor::TensorDialect",
  ];
}

#endif // AMP_PRECISION_PASSES_TD
