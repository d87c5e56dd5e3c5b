//===- Passes.td - Passes that choose precision ------------*- tablegen -*-===//

#ifndef AMP_PRECISION_PASSES_TD
#define AMP_PRECISION_PASSES_TD

include "mlir/Pass/PassBase.td"

#endif // AMP_PRECISION_PASSES_TD
