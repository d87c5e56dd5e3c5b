//===- FoldingPasses.td - Folding and decomposition --------*- tablegen -*-===//

#ifndef AMP_TRANSFORMS_FOLDINGPASSES_TD
#define AMP_TRANSFORMS_FOLDINGPASSES_TD

include "mlir/Pass/PassBase.td"

#endif // AMP_TRANSFORMS_FOLDINGPASSES_TD
