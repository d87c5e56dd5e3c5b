//===- Expression.h - A tensor as a formula for one element -----*- C++ -*-===//
//
// Producers spread a layer over generics, named ops and ops on whole tensors,
// with broadcasts, transposes and reshapes between them. An expression shows
// what is left without all that: scalar arithmetic and reductions over elements
// at symbolic indices. It is unfolded on demand, from the result upwards.
//
//===----------------------------------------------------------------------===//

#ifndef AMP_TRANSFORMS_GRAPH_RAISING_EXPRESSION_H
#define AMP_TRANSFORMS_GRAPH_RAISING_EXPRESSION_H

#include "Transforms/Graph/Access.h"
#include "Transforms/Graph/Raising/Axes.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace mlir::amp {

/// One element of a tensor, or a scalar in one iteration of a linalg op.
struct Term {
  Value value;
  /// An axis for each dimension of the tensor, or for each loop of the op.
  AxisList index;
};

/// `start`, combined with `term` at each position along `axes`.
struct Reduction {
  enum class Kind { Sum, Max, All, Any };

  Kind kind;
  double start;
  Term term;
  /// Variables, until `term` is unified with something outside the reduction.
  AxisList axes;
  /// The axes on which the result depends.
  AxisList index;
};

class Expression {
public:
  /// Nothing unless `op` has one result, a tensor of a type that dnn ops take
  /// that is not known to be empty, and is computed in that type.
  static std::optional<Expression> get(Operation *op);

  Operation *getRootOp() const { return root.value.getDefiningOp(); }
  const Term &getRoot() const { return root; }
  AxisTable &getAxes() { return axes; }

  /// `term`, and then its other names, up to where it is computed. They differ
  /// by data movement, by widening, or by narrowing from f64 to f32. The trail
  /// never leaves the root's block, nor crosses a pin or a clone.
  SmallVector<Term> getTrail(const Term &term);

  /// The terms of the trail that are elements of tensors.
  SmallVector<Term> getTensors(const Term &term);

  Term resolve(const Term &term) { return getTrail(term).back(); }

  /// Whether no value on the trail has a second use.
  bool isReadOnce(const Term &term);

  /// The op that computes a resolved term, or null if it is out of reach.
  Operation *getProducer(const Term &resolved) const;

  /// The operands of the elementwise op that computes a resolved term.
  static SmallVector<Term> getOperands(const Term &resolved);

  /// The operands of `term`, if one of the elementwise `Ops` computes it.
  template <typename... Ops>
  std::optional<SmallVector<Term>> match(const Term &term) {
    Term resolved = resolve(term);
    if (!isa_and_present<Ops...>(getProducer(resolved)))
      return std::nullopt;
    return getOperands(resolved);
  }

  /// Each match makes new variables.
  std::optional<Reduction> matchReduction(const Term &term);

  /// Whether both are one element, once the variables of `inner` are renamed.
  bool unify(const Term &inner, const Term &outer);

  /// Whether `reduction`, after unification, runs over `row` and nothing else.
  bool reducesOver(const Reduction &reduction, ArrayRef<Axis> row) const;

private:
  explicit Expression(Operation *op);

  bool mayEnter(Operation *op) const;
  std::optional<Term> stepUp(const Term &term);
  std::optional<Term> stepThroughReshape(Operation *reshape, const Term &term);
  std::optional<AxisList> getLoops(linalg::LinalgOp op, const Term &result);
  std::optional<Term> read(OpOperand &operand, ArrayRef<Axis> loops);

  AxisTable axes;
  Term root;
  bool isRootPinned;
};

/// Whether `op` only reshapes, transposes, broadcasts or casts a tensor.
bool isDataMovement(Operation *op);

} // namespace mlir::amp

#endif // AMP_TRANSFORMS_GRAPH_RAISING_EXPRESSION_H
