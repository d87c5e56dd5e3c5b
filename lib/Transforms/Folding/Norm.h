//===- Norm.h - The arithmetic after a convolution --------------*- C++ -*-===//

#ifndef AMP_LIB_TRANSFORMS_FOLDING_NORM_H
#define AMP_LIB_TRANSFORMS_FOLDING_NORM_H

#include "Transforms/Folding/FoldingModel.h"

namespace mlir::amp::folding {

/// A step, and the operand through which the convolution's result reaches it.
struct NormStep : Step {
  OpOperand *use;
};

/// Per-channel scaling and shifting of a convolution's result.
struct Norm {
  SmallVector<NormStep> steps;
  /// Why it cannot be folded, or empty if it can.
  std::string obstacle;
  /// The op that joins the result with others before the norm, if any. That is
  /// how a dialect without groups writes a grouped convolution.
  Operation *concatenation = nullptr;
};

/// Finds the longest norm that can be folded into what computes `result`, or
/// else one that cannot. A shift alone is no norm.
std::optional<Norm> findNorm(OpResult result, ChannelIndex index,
                             Tracer &tracer);

/// Why values of this origin, called `what`, cannot be folded. Empty if they
/// can.
std::string describeObstacle(StringRef what, Origin origin);

} // namespace mlir::amp::folding

#endif // AMP_LIB_TRANSFORMS_FOLDING_NORM_H
