//===- Algebra.cpp - Formulas, however they are spelled -------------------===//

#include "Transforms/Graph/Raising/Algebra.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;
using namespace mlir::amp;

/// Bounds each rewriting of a formula, which keeps raising linear.
constexpr unsigned kMaxAlgebraSteps = 12;

/// The factors that one op multiplies, or none if it does something else.
static SmallVector<Product::Factor, 2> getFactorsOfOp(Expression &expression,
                                                      const Term &term) {
  Term resolved = expression.resolve(term);
  Operation *op = expression.getProducer(resolved);
  if (!isa_and_present<arith::MulFOp, arith::DivFOp, math::SqrtOp,
                       math::RsqrtOp, math::PowFOp, math::FPowIOp>(op))
    return {};
  SmallVector<Term> operands = Expression::getOperands(resolved);
  if (isa<arith::MulFOp, arith::DivFOp>(op))
    return {{operands[0], 1}, {operands[1], isa<arith::MulFOp>(op) ? 1. : -1.}};
  if (isa<math::SqrtOp, math::RsqrtOp>(op))
    return {{operands[0], isa<math::SqrtOp>(op) ? 0.5 : -0.5}};
  std::optional<double> exponent = evaluateUniformValue(operands[1].value);
  if (exponent && llvm::is_contained({0.5, 1.0, 2.0}, std::abs(*exponent)))
    return {{operands[0], *exponent}};
  return {};
}

Product Product::factorize(Expression &expression, const Term &term,
                           bool isInner) {
  Product product;
  SmallVector<Factor> pending{{term, 1}};
  for (unsigned step = 0; !pending.empty(); ++step) {
    Factor factor = pending.pop_back_val();
    if (std::optional<double> constant =
            evaluateUniformValue(factor.base.value)) {
      product.coefficient *= std::pow(*constant, factor.exponent);
      continue;
    }
    // Roots and squares do not distribute: they lose signs.
    SmallVector<Factor, 2> parts;
    if (step < kMaxAlgebraSteps && std::abs(factor.exponent) == 1 &&
        ((step == 0 && !isInner) || expression.isReadOnce(factor.base)))
      parts = getFactorsOfOp(expression, factor.base);
    if (parts.empty())
      product.factors.push_back(factor);
    for (const Factor &part : llvm::reverse(parts))
      pending.push_back({part.base, part.exponent * factor.exponent});
  }
  return product;
}

std::optional<Term> Product::take(double exponent) {
  Factor *found = llvm::find_if(
      factors, [&](const Factor &each) { return each.exponent == exponent; });
  if (found == factors.end())
    return std::nullopt;
  Term base = found->base;
  factors.erase(found);
  return base;
}

std::optional<Term> Product::getOnlyFactor() const {
  if (factors.size() != 1 || factors[0].exponent != 1)
    return std::nullopt;
  return factors[0].base;
}

std::optional<Term> Product::getSquared(Expression &expression) const {
  if (factors.size() == 1 && factors[0].exponent == 2)
    return factors[0].base;
  if (factors.size() == 2 && factors[0].exponent == 1 &&
      factors[1].exponent == 1 &&
      expression.unify(factors[0].base, factors[1].base))
    return factors[0].base;
  return std::nullopt;
}

std::optional<ScaledSum> ScaledSum::match(Expression &expression,
                                          const Term &term) {
  Product summand = Product::factorize(expression, term);
  std::optional<Reduction> total;
  for (unsigned step = 0; step < kMaxAlgebraSteps; ++step) {
    std::optional<Term> factor = summand.getOnlyFactor();
    if (!factor || (total && !expression.isReadOnce(*factor)))
      break;
    std::optional<Reduction> sum = expression.matchReduction(*factor);
    if (!sum || sum->kind != Reduction::Kind::Sum || sum->start != 0)
      break;
    double outside = summand.coefficient;
    summand = Product::factorize(expression, sum->term, /*isInner=*/true);
    summand.coefficient *= outside;
    if (total) {
      total->axes.append(sum->axes);
      total->term = sum->term;
    } else {
      total = sum;
    }
  }
  if (!total)
    return std::nullopt;
  return ScaledSum{summand, *total};
}

bool ScaledSum::isMean(const AxisTable &axes) const {
  SmallVector<int64_t> shape = axes.getShape(reduction.axes);
  if (ShapedType::isDynamicShape(shape))
    return false;
  // A rounded reciprocal must pass, and an unbiased variance must not.
  auto count = static_cast<double>(ShapedType::getNumElements(shape));
  return std::abs(summand.coefficient * count - 1) <
         std::min(1e-6, 0.5 / count);
}

bool mlir::amp::stripNegations(Expression &expression, Term &condition) {
  bool isNegated = false;
  for (unsigned step = 0; step < kMaxAlgebraSteps; ++step) {
    if (auto flip = matchWithConstant<arith::XOrIOp>(expression, condition)) {
      isNegated ^= flip->constant != 0;
      condition = flip->term;
      continue;
    }
    // torch-mlir negates by converting to a float and comparing that with 0.
    auto compare = dyn_cast_if_present<arith::CmpFOp>(
        expression.getProducer(expression.resolve(condition)));
    if (!compare || compare.getPredicate() != arith::CmpFPredicate::OEQ)
      break;
    auto sides = matchWithConstant<arith::CmpFOp>(expression, condition);
    auto converted = sides && sides->constant == 0
                         ? expression.match<arith::UIToFPOp>(sides->term)
                         : std::nullopt;
    if (!converted ||
        !getElementTypeOrSelf(converted->front().value).isInteger(1))
      break;
    isNegated = !isNegated;
    condition = converted->front();
  }
  return isNegated;
}
