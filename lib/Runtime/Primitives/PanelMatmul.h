//===- PanelMatmul.h - Matmul on the panel kernel ---------------*- C++ -*-===//

#ifndef AMP_RUNTIME_PRIMITIVES_PANELMATMUL_H
#define AMP_RUNTIME_PRIMITIVES_PANELMATMUL_H

#include "Problem.h"

namespace mlir::amp::runtime {

/// Completes a matmul whose sizes, bias and post-ops have been checked.
void describePanelMatmul(Problem &problem);

/// The same for matrices that are not packed, if the kernel suits them.
bool offerUnpackedPanels(Problem &problem);

} // namespace mlir::amp::runtime

#endif // AMP_RUNTIME_PRIMITIVES_PANELMATMUL_H
