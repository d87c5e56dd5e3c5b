//===- WidthFolding.h - Convolutions of very few channels -------*- C++ -*-===//

#ifndef AMP_RUNTIME_PRIMITIVES_WIDTHFOLDING_H
#define AMP_RUNTIME_PRIMITIVES_WIDTHFOLDING_H

#include "Primitives/Window.h"

namespace mlir::amp::runtime {

/// A kernel's innermost loop runs over channels, and three make a poor loop. So
/// where it pays, this restates the convolution with each row of the window as
/// the channels of one pixel, and a window of width 1.
void foldWidthIntoChannels(Problem &problem, Window &window);

} // namespace mlir::amp::runtime

#endif // AMP_RUNTIME_PRIMITIVES_WIDTHFOLDING_H
