//===- Regrouping.h - From loops to a primitive's dimensions ----*- C++ -*-===//

#ifndef AMP_LIB_TRANSFORMS_GRAPH_RAISING_REGROUPING_H
#define AMP_LIB_TRANSFORMS_GRAPH_RAISING_REGROUPING_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace mlir::amp {

/// Positions of loops of a linalg op.
using LoopList = SmallVector<int64_t>;

/// A tensor and the loop that indexes each of its dimensions.
struct IndexedTensor {
  /// Nothing unless each index of `operand` is a different loop.
  static std::optional<IndexedTensor> get(OpOperand &operand);

  bool uses(int64_t loop) const { return llvm::is_contained(loops, loop); }

  Value tensor;
  LoopList loops;
};

/// The transpose and the reshapes that give a tensor one dimension for each
/// group of loops. A group with none of the tensor's loops has size 1.
class Regrouping {
public:
  /// Each of the tensor's loops must be in one group. If `mayPermute`, groups
  /// stay in the tensor's order where a matmul can read them so, by strides.
  Regrouping(const IndexedTensor &indexed, ArrayRef<LoopList> groups,
             bool mayPermute = false);

  /// Which dimension of the regrouped tensor each group is.
  ArrayRef<int64_t> getPositions() const { return positions; }

  /// The one dimension of the original tensor in `group`, if there is just one.
  std::optional<int64_t> getOriginalDimension(size_t group) const;

  /// False if one group has several dynamic sizes.
  bool canUndo() const;

  /// Regroups a value that has the tensor's type.
  Value apply(OpBuilder &builder, Location location, Value value) const;

  /// Takes a regrouped value back to the tensor's type.
  Value undo(OpBuilder &builder, Location location, Value value) const;

private:
  RankedTensorType type;
  /// The original dimensions in each dimension of the regrouped tensor.
  SmallVector<SmallVector<int64_t>> members;
  SmallVector<int64_t> positions;
  SmallVector<int64_t> permutation;
  SmallVector<ReassociationIndices> reassociation;
};

} // namespace mlir::amp

#endif // AMP_LIB_TRANSFORMS_GRAPH_RAISING_REGROUPING_H
