//===- Window.h - The geometry of convolution and pooling -------*- C++ -*-===//

#ifndef AMP_LIB_RUNTIME_PRIMITIVES_WINDOW_H
#define AMP_LIB_RUNTIME_PRIMITIVES_WINDOW_H

#include "Invocation.h"

namespace mlir::amp::runtime {

/// A validated sliding window, in oneDNN's terms.
struct Window {
  /// `windowSizes` has an entry for each spatial dimension of `source`.
  Window(const AmpWindow &window, const Layout &source,
         const int64_t *windowSizes);

  /// Checks that `destination` has the sizes that sliding over `source` gives.
  void requireResult(const Layout &source, int64_t channels,
                     const Layout &destination) const;

  /// How many elements the dilated window covers in a spatial dimension.
  int64_t getSpan(size_t i) const { return (sizes[i] - 1) * (gaps[i] + 1) + 1; }

  /// `gaps` counts the elements that a dilated window skips.
  dnnl::memory::dims sizes, strides, gaps, padsBegin, padsEnd;
};

/// Checks that the operands of a convolution fit each other.
Window getConvolutionWindow(const AmpConvolutionParams &params,
                            const Layout &source, const Layout &weights,
                            const Layout &destination);

/// Checks that the source is a batch of images, and returns its spatial rank.
int getSpatialRank(int sourceRank);

/// Adds the entries of `window` that are in use to the key.
void addWindowKey(Invocation &invocation, const AmpWindow &window,
                  int spatialRank);

} // namespace mlir::amp::runtime

#endif // AMP_LIB_RUNTIME_PRIMITIVES_WINDOW_H
