//===- ChannelIndex.h - Positions as functions of a channel -----*- C++ -*-===//

#ifndef AMP_LIB_TRANSFORMS_FOLDING_CHANNELINDEX_H
#define AMP_LIB_TRANSFORMS_FOLDING_CHANNELINDEX_H

#include "mlir/Dialect/Utils/ReshapeOpsUtils.h"
#include "mlir/IR/AffineMap.h"
#include "mlir/IR/BuiltinTypes.h"

namespace mlir::amp::folding {

/// The elements of a tensor, or the iterations of a loop nest, that belong to
/// one output channel of a convolution. Each position is either a function of
/// the channel's number or free, which means that it may take any value.
class ChannelIndex {
public:
  /// A null position is free.
  explicit ChannelIndex(SmallVector<AffineExpr> positions = {})
      : positions(std::move(positions)) {}

  /// The index of a tensor whose `dimensions`, of sizes `channelShape`, count
  /// the channels in row-major order.
  static ChannelIndex get(ShapedType type, ArrayRef<int64_t> dimensions,
                          ArrayRef<int64_t> channelShape);

  ArrayRef<AffineExpr> getPositions() const { return positions; }

  /// Whether each channel has exactly one element.
  bool isFixed() const;
  bool dependsOnChannel() const;

  /// The row-major position of a fixed index in a static shape.
  AffineExpr getOffset(ShapedType type) const;

  /// This index, knowing that a dimension of size 1 has only position 0.
  ChannelIndex clampTo(ShapedType type) const;

  ChannelIndex permute(ArrayRef<int64_t> permutation) const;

  /// The index in a tensor that holds this one at `offsets`.
  ChannelIndex shift(ArrayRef<int64_t> offsets) const;

  /// `groups` lists dimensions of the type with the higher rank. If it is
  /// empty, dimensions are grouped by their sizes.
  ChannelIndex reshape(ShapedType from, ShapedType to,
                       ArrayRef<ReassociationIndices> groups) const;

  /// A key under which equal indices are equal.
  AffineMap getKey(MLIRContext *context) const;

private:
  ChannelIndex regroup(ArrayRef<int64_t> from, ArrayRef<int64_t> to) const;

  SmallVector<AffineExpr> positions;
};

/// The value of `expression` for each channel.
SmallVector<int64_t> evaluateForChannels(AffineExpr expression,
                                         int64_t numChannels);

} // namespace mlir::amp::folding

#endif // AMP_LIB_TRANSFORMS_FOLDING_CHANNELINDEX_H
