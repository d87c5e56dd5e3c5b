//===- Depthwise.h - Depthwise convolution ----------------------*- C++ -*-===//

#ifndef AMP_RUNTIME_PRIMITIVES_DEPTHWISE_H
#define AMP_RUNTIME_PRIMITIVES_DEPTHWISE_H

#include "Primitives/Window.h"

namespace mlir::amp::runtime {

/// Gives `problem` the runtime's own kernel, if it is a depthwise convolution
/// that has one. Its sizes are checked, and its weights not split into groups.
bool offerDepthwise(Problem &problem, const Window &window, int64_t groups);

} // namespace mlir::amp::runtime

#endif // AMP_RUNTIME_PRIMITIVES_DEPTHWISE_H
