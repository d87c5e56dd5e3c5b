//===- Window.cpp - The geometry of convolution and pooling ---------------===//

#include "Primitives/Window.h"

namespace mlir::amp::runtime {

static int64_t requireAtLeast(int64_t least, int64_t value, const char *name) {
  // oneDNN's kernels hold these in 32 bits.
  require(value >= least && value <= INT32_MAX, "a ", name, " of ", value,
          " is out of range");
  return value;
}

Window::Window(const AmpWindow &window, const Layout &source,
               const int64_t *windowSizes) {
  for (int i = 0; i < source.rank - 2; ++i) {
    sizes.push_back(requireAtLeast(1, windowSizes[i], "window size"));
    strides.push_back(requireAtLeast(1, window.strides[i], "stride"));
    gaps.push_back(requireAtLeast(1, window.dilations[i], "dilation") - 1);
    padsBegin.push_back(requireAtLeast(0, window.padsBegin[i], "padding"));
    padsEnd.push_back(requireAtLeast(0, window.padsEnd[i], "padding"));
  }
}

void Window::requireResult(const Layout &source, int64_t channels,
                           const Layout &destination) const {
  Layout expected = source;
  expected.sizes[1] = channels;
  for (size_t i = 0; i < sizes.size(); ++i) {
    int64_t span = getSpan(i);
    int64_t slack = source.sizes[i + 2] + padsBegin[i] + padsEnd[i] - span;
    require(slack + strides[i] >= 0, "a window that spans ", span,
            " elements does not fit in a source of shape ", source);
    expected.sizes[i + 2] = (slack + strides[i]) / strides[i];
  }
  require(expected.hasSameSizes(destination), "a source of shape ", source,
          " gives a result of shape ", expected,
          ", but the destination has shape ", destination);
}

Window getConvolutionWindow(const AmpConvolutionParams &params,
                            const Layout &source, const Layout &weights,
                            const Layout &destination) {
  int64_t groups = params.groups;
  require(groups >= 1, "there cannot be ", groups, " groups");
  require(weights.rank == source.rank && weights.sizes[0] % groups == 0 &&
              source.sizes[1] % groups == 0 &&
              source.sizes[1] / groups == weights.sizes[1],
          "a source of shape ", source, " does not match weights of shape ",
          weights, " in ", groups, groups == 1 ? " group" : " groups");
  Window window(params.window, source, &weights.sizes[2]);
  window.requireResult(source, weights.sizes[0], destination);
  return window;
}

int getSpatialRank(int sourceRank) {
  require(sourceRank >= 3 && sourceRank <= AMP_MAX_SPATIAL_RANK + 2,
          "the source has rank ", sourceRank, ", but should have rank 3 to ",
          AMP_MAX_SPATIAL_RANK + 2);
  return sourceRank - 2;
}

void addWindowKey(Invocation &invocation, const AmpWindow &window,
                  int spatialRank) {
  for (const int64_t *entries :
       {window.strides, window.dilations, window.padsBegin, window.padsEnd})
    invocation.addKey(entries, spatialRank);
}

} // namespace mlir::amp::runtime
