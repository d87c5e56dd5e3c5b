//===- ScalarProgram.h - Elementwise ops as one computation -----*- C++ -*-===//

#ifndef AMP_LIB_TRANSFORMS_GRAPH_SCALARPROGRAM_H
#define AMP_LIB_TRANSFORMS_GRAPH_SCALARPROGRAM_H

#include "Transforms/Graph/Access.h"

namespace mlir::amp {

/// What a run of elementwise ops computes from each element of a root tensor,
/// as one list of scalar ops. Matchers that read it need not care how the steps
/// are spread over ops. An `arith` or `math` op on tensors counts as scalar.
class ScalarProgram {
public:
  /// `root` stands for its own element.
  explicit ScalarProgram(Value root);

  /// Adds `op`, which must come after those added so far. Fails unless it is
  /// elementwise and keeps each of the program's elements in its place.
  LogicalResult append(Operation *op);

  Value getRoot() const { return root; }
  ArrayRef<Operation *> getOps() const { return ops; }

  /// The one name of what a tensor or a body's argument holds.
  Value resolve(Value value) const;

  /// The tensor from outside the program of which `value` is an element,
  /// perhaps widened.
  std::optional<Access> getRead(Value value) const;

private:
  LogicalResult appendBody(linalg::LinalgOp op);

  Value root;
  SmallVector<Operation *> ops;
  DenseMap<Value, Value> elements;
  DenseMap<Value, Access> reads;
};

} // namespace mlir::amp

#endif // AMP_LIB_TRANSFORMS_GRAPH_SCALARPROGRAM_H
