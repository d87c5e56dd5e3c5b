//===- Gradients.h - Which steps belong to a backward pass ------*- C++ -*-===//

#ifndef AMP_LIB_PRECISION_GRADIENTS_H
#define AMP_LIB_PRECISION_GRADIENTS_H

#include "Precision/PortGraph.h"

#include "llvm/ADT/BitVector.h"

namespace mlir::amp {

class BackwardPass {
public:
  explicit BackwardPass(const PortGraph &graph);

  /// Whether `node` is computed from the seed of a loss, or from what a
  /// function takes beside saved values.
  bool isGradient(NodeId node) const { return gradients.test(node); }

  /// Whether `node` is part of a derivative and may read rounded values, though
  /// a step of its kind in a forward pass may not. Such a step runs in f32
  /// inside its op, and a gradient that then overflows is caught by the scaler.
  bool toleratesRounding(NodeId node) const { return tolerant.test(node); }

private:
  llvm::BitVector gradients, tolerant;
};

} // namespace mlir::amp

#endif // AMP_LIB_PRECISION_GRADIENTS_H
