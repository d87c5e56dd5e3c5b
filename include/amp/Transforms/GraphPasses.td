//===- GraphPasses.td - Raising, fusion and layouts --------*- tablegen -*-===//

#ifndef AMP_TRANSFORMS_GRAPHPASSES_TD
#define AMP_TRANSFORMS_GRAPHPASSES_TD

include "mlir/Pass/PassBase.td"

#endif // AMP_TRANSFORMS_GRAPHPASSES_TD
