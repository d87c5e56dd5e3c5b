//===- PanelWeightsGradient.h - Weight gradients on panels ------*- C++ -*-===//

#ifndef AMP_RUNTIME_PRIMITIVES_PANELWEIGHTSGRADIENT_H
#define AMP_RUNTIME_PRIMITIVES_PANELWEIGHTSGRADIENT_H

#include "Primitives/Window.h"

namespace mlir::amp::runtime {

/// Has the panel kernel compute the gradients of an ungrouped convolution's
/// weights and bias, if it suits them. No operand is empty.
bool offerPanelWeightsGradient(Problem &problem, const Window &window);

} // namespace mlir::amp::runtime

#endif // AMP_RUNTIME_PRIMITIVES_PANELWEIGHTSGRADIENT_H
