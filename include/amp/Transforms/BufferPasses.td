//===- BufferPasses.td - Preparing weights and buffers -----*- tablegen -*-===//

#ifndef AMP_TRANSFORMS_BUFFERPASSES_TD
#define AMP_TRANSFORMS_BUFFERPASSES_TD

include "mlir/Pass/PassBase.td"

#endif // AMP_TRANSFORMS_BUFFERPASSES_TD
