//===- Accumulation.h - Bodies and accumulators of reductions ---*- C++ -*-===//

#ifndef AMP_LIB_TRANSFORMS_GRAPH_RAISING_ACCUMULATION_H
#define AMP_LIB_TRANSFORMS_GRAPH_RAISING_ACCUMULATION_H

#include "Transforms/Graph/Raising/Regrouping.h"

namespace mlir::amp {

/// What the body of a reduction does: `outs = combiner(outs, term)`.
struct Accumulation {
  /// Matches an op with two inputs, no empty loop, and one result that each
  /// parallel loop indexes once.
  static std::optional<Accumulation> match(Operation *op);

  /// Whether `value` is an element of input `index`, of a type that dnn ops
  /// take, and perhaps widened.
  bool isInput(Value value, unsigned index) const;

  /// Whether the op sums the products of its two inputs.
  bool isSumOfProducts() const;

  linalg::LinalgOp op;
  IndexedTensor init;
  Operation *combiner;
  Value term;
};

/// The operands with which a dnn contraction starts from a linalg op's `outs`.
struct Accumulator {
  /// The bias runs along `biasGroup` of `regrouping`.
  static Accumulator create(OpBuilder &builder, Location location, Value outs,
                            const Regrouping &regrouping, size_t biasGroup);

  Value bias;
  Value init;
  ArrayAttr postOps;
};

/// A `tensor.empty` with the type of `outs` once regrouped.
Value createRegroupedEmpty(OpBuilder &builder, Location location, Value outs,
                           const Regrouping &regrouping);

} // namespace mlir::amp

#endif // AMP_LIB_TRANSFORMS_GRAPH_RAISING_ACCUMULATION_H
