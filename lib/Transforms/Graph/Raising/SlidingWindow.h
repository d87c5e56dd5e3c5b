//===- SlidingWindow.h - What convolutions and pools share ------*- C++ -*-===//

#ifndef AMP_LIB_TRANSFORMS_GRAPH_RAISING_SLIDINGWINDOW_H
#define AMP_LIB_TRANSFORMS_GRAPH_RAISING_SLIDINGWINDOW_H

#include "Transforms/Graph/Raising/Regrouping.h"
#include "amp/Dialect/Dnn/DnnOps.h"

namespace mlir::amp {

/// An operand with one to three indices of the form
/// `position * stride + offset * dilation`, for a parallel loop `position` and
/// a reduction loop `offset` of static size.
struct SlidingWindow {
  /// The source of a dnn op, and the padding that the op is to add.
  struct Source {
    Value tensor;
    SmallVector<int64_t> padsBegin, padsEnd;
  };

  static std::optional<SlidingWindow> match(OpOperand &operand,
                                            const IndexedTensor &result);

  /// The image's loops that do not slide, in its order.
  LoopList getFixedLoops() const;

  /// The layout that is nearest to the image's own.
  dnn::Layout getLayout() const;

  /// The loops of each dimension of an image in that layout.
  SmallVector<LoopList> getGroups(const LoopList &batch,
                                  const LoopList &channels) const;

  /// The extent of the dilated window along a spatial dimension.
  int64_t getSpan(size_t index) const {
    return (window[index] - 1) * dilations[index] + 1;
  }

  /// Makes `regrouped` the source of a dnn op whose destination is `init`. A
  /// pad by `padValue` is taken over, unless `isPool` and it is as wide as the
  /// window. Elements that a linalg op would never reach are cut off.
  Source createSource(OpBuilder &builder, Location location, Value regrouped,
                      Value init, double padValue, bool isPool) const;

  /// Spatial dimensions count as indexed by their `position` loop.
  IndexedTensor image;
  LoopList positions, offsets;
  SmallVector<int64_t> window, strides, dilations;
};

/// Matches a static pad by `value` of the spatial dimensions alone.
std::optional<SlidingWindow::Source>
matchSpatialPad(Value padded, ArrayRef<int64_t> imageOrder, double value);

} // namespace mlir::amp

#endif // AMP_LIB_TRANSFORMS_GRAPH_RAISING_SLIDINGWINDOW_H
