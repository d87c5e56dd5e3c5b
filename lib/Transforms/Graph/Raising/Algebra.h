//===- Algebra.h - Formulas, however they are spelled -----------*- C++ -*-===//

#ifndef AMP_TRANSFORMS_GRAPH_RAISING_ALGEBRA_H
#define AMP_TRANSFORMS_GRAPH_RAISING_ALGEBRA_H

#include "Transforms/Graph/Raising/Expression.h"

namespace mlir::amp {

/// A constant times powers of terms.
struct Product {
  struct Factor {
    Term base;
    double exponent;
  };

  /// Takes `term` apart through multiplications, divisions, roots and powers.
  /// What is read twice stays whole, and so the input of a layer always does.
  /// That rule applies to `term` itself only if `isInner`.
  static Product factorize(Expression &expression, const Term &term,
                           bool isInner = false);

  /// Removes the first factor with `exponent`, and returns its base.
  std::optional<Term> take(double exponent);

  /// `x`, if the factors amount to `x`, or to `x * x`.
  std::optional<Term> getOnlyFactor() const;
  std::optional<Term> getSquared(Expression &expression) const;

  double coefficient = 1;
  SmallVector<Factor, 3> factors;
};

/// A sum from 0, perhaps taken one axis at a time, with constant factors inside
/// or outside. They are all in the coefficient of `summand`.
struct ScaledSum {
  static std::optional<ScaledSum> match(Expression &expression,
                                        const Term &term);

  /// Whether the coefficient is 1 over the number of summands.
  bool isMean(const AxisTable &axes) const;

  Product summand;
  Reduction reduction;
};

/// A term, and the constant that it is combined with.
struct TermAndConstant {
  Term term;
  double constant;
};

/// Matches one of the commutative `Ops` with a constant on either side.
template <typename... Ops>
std::optional<TermAndConstant> matchWithConstant(Expression &expression,
                                                 const Term &term) {
  if (auto operands = expression.match<Ops...>(term))
    for (unsigned side : {1, 0})
      if (auto constant = evaluateUniformValue((*operands)[side].value))
        return TermAndConstant{(*operands)[1 - side], *constant};
  return std::nullopt;
}

/// Strips the negations off `condition`, and says whether their number is odd.
bool stripNegations(Expression &expression, Term &condition);

} // namespace mlir::amp

#endif // AMP_TRANSFORMS_GRAPH_RAISING_ALGEBRA_H
