//===- Layer.h - Replacing the ops of a decomposed layer --------*- C++ -*-===//

#ifndef AMP_TRANSFORMS_GRAPH_RAISING_LAYER_H
#define AMP_TRANSFORMS_GRAPH_RAISING_LAYER_H

#include "Transforms/Graph/Raising/Expression.h"

namespace mlir::amp {

/// The ops that compute an expression's root from some inputs.
class Layer {
public:
  /// Nothing if a value computed on the way has a user outside the layer.
  static std::optional<Layer> get(Expression &expression,
                                  ArrayRef<Term> inputs);

  /// The locations of all the ops, fused.
  Location getLocation() const;

  /// The tensor of which `term` is an element, with `dimensions`.
  Value arrange(OpBuilder &builder, const Term &term,
                ArrayRef<Axis> dimensions) const;

  /// Pins `raised` if the ops are pinned, and gives the root's users its
  /// result, which has `dimensions`.
  void replaceWith(OpBuilder &builder, Operation *raised,
                   ArrayRef<Axis> dimensions) const;

private:
  Layer(Expression &expression, SmallVector<Operation *> ops)
      : expression(&expression), ops(std::move(ops)) {}

  Expression *expression;
  SmallVector<Operation *> ops;
};

/// The root's dimensions, regrouped so that one of them is a given row.
struct RowLayout {
  /// Nothing unless the atoms of `row` are neighbours in the root.
  static std::optional<RowLayout> get(Expression &expression,
                                      ArrayRef<Axis> row);

  AxisList dimensions;
  size_t rowPosition;
};

/// A tensor on the trail of `term` that a dnn op can read, with the atoms of
/// `dimensions` and no others. One that needs no transpose comes first.
std::optional<Term> findTensorOver(Expression &expression, const Term &term,
                                   ArrayRef<Axis> dimensions);

} // namespace mlir::amp

#endif // AMP_TRANSFORMS_GRAPH_RAISING_LAYER_H
