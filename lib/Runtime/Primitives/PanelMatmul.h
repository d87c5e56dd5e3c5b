//===- PanelMatmul.h - Matmul by weights that are held as panels -*- C++
//-*-===//

#ifndef AMP_RUNTIME_PRIMITIVES_PANELMATMUL_H
#define AMP_RUNTIME_PRIMITIVES_PANELMATMUL_H

#include "Problem.h"

namespace mlir::amp::runtime {

/// Completes a matmul whose sizes, bias and post-ops have been checked.
void describePanelMatmul(Problem &problem);

} // namespace mlir::amp::runtime

#endif // AMP_RUNTIME_PRIMITIVES_PANELMATMUL_H
