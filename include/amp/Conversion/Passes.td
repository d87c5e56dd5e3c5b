//===- Passes.td - Passes that lower to LLVM ---------------*- tablegen -*-===//

#ifndef AMP_CONVERSION_PASSES_TD
#define AMP_CONVERSION_PASSES_TD

include "mlir/Pass/PassBase.td"

#endif // AMP_CONVERSION_PASSES_TD
