//===- Passes.td - The pass that emulates block formats ----*- tablegen -*-===//

#ifndef AMP_EMULATION_PASSES_TD
#define AMP_EMULATION_PASSES_TD

include "mlir/Pass/PassBase.td"

def EmulatePass : Pass<"amp-emulate", "::mlir::ModuleOp"> {
  let summary = "Round the operands of products to block formats";
  let description = [{
    Puts `amp.fake_quant` on both operands of each allowed product, in blocks
    along the axis that it sums over. An operand's format depends on whether it
    holds [weights, activations or gradients](../formats.md#emulating-a-model).
    An attention is first split into its two products.

    The overrides of a policy come first, then the options here, and then the
    policy's own `formats`. Pinned ops are left alone, and so is an operand that
    already comes from an `amp.fake_quant`.

    ```sh
    amp-opt model.mlir --amp-emulate="weights=mxfp4 activations=mxfp8_e4m3"
    ```
  }];
  let options = [
    Option<"format", "format", "std::string", [{""}],
           "The format of each role that has none of its own">,
    Option<"weights", "weights", "std::string", [{""}],
           "The format of weights, or none">,
    Option<"activations", "activations", "std::string", [{""}],
           "The format of activations, or none">,
    Option<"gradients", "gradients", "std::string", [{""}],
           "The format of gradients, or none">,
    Option<"blockSize", "block-size", "int64_t", "0",
           "The size of those formats' blocks, if not the usual one">,
    Option<"rounding", "rounding", "std::string", [{""}],
           "Their rounding: nearest-even, nearest-away or toward-zero">,
    Option<"scaleRule", "scale-rule", "std::string", [{""}],
           "For MX, how a scale is chosen: floor, ceil, rceil or even">,
    Option<"policy", "policy", "std::string", [{""}],
           "A policy to apply, in place of the one in force">,
    Option<"type", "type", "std::string", [{"f32"}],
           "The narrow type whose kinds in the policy say what is allowed">,
    Option<"isOptional", "optional", "bool", "false",
           "Do nothing, instead of failing, if no format is given">,
  ];
  let statistics = [
    Statistic<"numQuantized", "quantized", "Operands that got a format">,
  ];
  let dependentDialects = [
    "::mlir::amp::AmpDialect", "::mlir::arith::ArithDialect",
    "::mlir::linalg::LinalgDialect", "::mlir::math::MathDialect",
    "::mlir::tensor::TensorDialect",
  ];
}

#endif // AMP_EMULATION_PASSES_TD
