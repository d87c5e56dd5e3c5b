//===- Weights.h - Scaling a convolution's weights --------------*- C++ -*-===//

#ifndef AMP_LIB_TRANSFORMS_FOLDING_WEIGHTS_H
#define AMP_LIB_TRANSFORMS_FOLDING_WEIGHTS_H

#include "Support/Constants.h"
#include "Transforms/Folding/FoldingModel.h"

namespace mlir::amp::folding {

/// Weights that are a constant, perhaps behind reshapes, transposes and slices.
class ConstantWeights {
public:
  static std::optional<ConstantWeights> get(Value weights);

  /// The weights times the scale of their channel, which `dimensions` count.
  /// Null if a product is not finite in the weights' type.
  TypedAttr scale(ArrayRef<int64_t> dimensions, ArrayRef<double> scales) const;

private:
  /// The size of a dimension, and its stride in another tensor.
  struct Axis {
    int64_t size;
    int64_t stride;
  };
  /// Where a transpose or a slice finds its elements in its source.
  struct View {
    SmallVector<Axis> axes;
    int64_t start = 0;
  };

  ConstantWeights(FloatConstant constant, ShapedType type,
                  SmallVector<View> views)
      : constant(constant), type(type), views(std::move(views)) {}

  /// Maps a row-major position in `axes` through their strides.
  static int64_t mapOffset(ArrayRef<Axis> axes, int64_t offset);

  FloatConstant constant;
  ShapedType type;
  /// From the weights back to the constant.
  SmallVector<View> views;
};

/// Builds the op that multiplies `weights` by `scales`, which has just their
/// channel `dimensions`.
Value buildScaledWeights(OpBuilder &builder, Location loc, Value weights,
                         ArrayRef<int64_t> dimensions, Value scales);

/// The largest finite value of f32 or f64.
double getLargestValue(Type type);

} // namespace mlir::amp::folding

#endif // AMP_LIB_TRANSFORMS_FOLDING_WEIGHTS_H
