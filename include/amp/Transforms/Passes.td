//===- Passes.td - Passes that rewrite the graph -----------*- tablegen -*-===//

#ifndef AMP_TRANSFORMS_PASSES_TD
#define AMP_TRANSFORMS_PASSES_TD

include "amp/Transforms/BufferPasses.td"
include "amp/Transforms/FoldingPasses.td"
include "amp/Transforms/GraphPasses.td"

#endif // AMP_TRANSFORMS_PASSES_TD
