//===- Softmax.cpp - Raising softmax --------------------------------------===//

#include "Transforms/Graph/Raising/Algebra.h"
#include "Transforms/Graph/Raising/Layer.h"
#include "Transforms/Graph/Raising/Matchers.h"
#include "Transforms/Graph/Tensors.h"
#include "amp/Dialect/Amp/AmpDialect.h"
#include "amp/Dialect/Dnn/DnnOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::amp;

bool mlir::amp::raiseSoftmax(OpBuilder &builder, Operation *op) {
  auto softmax = dyn_cast<linalg::SoftmaxOp>(op);
  if (!softmax || softmax.getInputOperandRank() > dnn::kMaxRank ||
      !dnn::isSupportedElementType(getElementTypeOrSelf(softmax.getInput())) ||
      softmax.getOutput().getType() != op->getResult(0).getType())
    return false;
  Value init = createEmptyLike(builder, op->getLoc(), softmax.getOutput(),
                               getElementTypeOrSelf(softmax.getOutput()));
  auto raised =
      dnn::SoftmaxOp::create(builder, op->getLoc(), init.getType(),
                             softmax.getInput(), init, softmax.getDimension());
  copyPin(op, raised);
  op->replaceAllUsesWith(raised);
  return true;
}

namespace {
struct SoftmaxTerms {
  Term source;
  AxisList row;
  bool isLog;
};
} // namespace

/// Whether no finite value of the type of `term` is below `bound`.
static bool isLowestOf(double bound, const Term &term) {
  auto type = cast<FloatType>(getElementTypeOrSelf(term.value));
  return type.getWidth() <= 64 &&
         bound <= APFloat::getLargest(type.getFloatSemantics(), true)
                      .convertToDouble();
}

/// The row, if `term` is the maximum of `x` along one.
static std::optional<AxisList> matchRowMaximum(Expression &expression,
                                               Term term, const Term &x) {
  auto floor =
      matchWithConstant<arith::MaximumFOp, arith::MaxNumFOp>(expression, term);
  if (floor && isLowestOf(floor->constant, x))
    term = floor->term;
  std::optional<Reduction> maximum = expression.matchReduction(term);
  if (!maximum || maximum->kind != Reduction::Kind::Max ||
      !isLowestOf(maximum->start, x) || !expression.unify(maximum->term, x) ||
      !expression.reducesOver(*maximum, maximum->axes))
    return std::nullopt;
  return maximum->axes;
}

/// `x`, if `term` is `x` less its maximum along `row`, or else `term`. Any
/// other offset stays where it is, as part of the source.
static Term stripRowMaximum(Expression &expression, const Term &term,
                            ArrayRef<Axis> row) {
  if (auto sides = expression.match<arith::SubFOp>(term))
    if (auto along = matchRowMaximum(expression, (*sides)[1], (*sides)[0]))
      if (expression.getAxes().isPermutation(*along, row))
        return (*sides)[0];
  return term;
}

/// Whether `inner` is `outer`, or is the same difference computed again.
static bool isSameExponent(Expression &expression, const Term &inner,
                           const Term &outer) {
  if (expression.unify(inner, outer))
    return true;
  auto left = expression.match<arith::SubFOp>(inner);
  auto right = expression.match<arith::SubFOp>(outer);
  return left && right && expression.unify((*left)[0], (*right)[0]) &&
         expression.unify((*left)[1], (*right)[1]);
}

/// The row, if `term` is a sum along one of `exp(e)`, and `accepts(e)`.
static std::optional<AxisList>
matchSumOfExponentials(Expression &expression, const Term &term,
                       function_ref<bool(const Term &)> accepts) {
  std::optional<ScaledSum> sum = ScaledSum::match(expression, term);
  std::optional<Term> summand = sum && sum->summand.coefficient == 1
                                    ? sum->summand.getOnlyFactor()
                                    : std::nullopt;
  auto exponent =
      summand ? expression.match<math::ExpOp>(*summand) : std::nullopt;
  if (!exponent || !accepts(exponent->front()) ||
      !expression.reducesOver(sum->reduction, sum->reduction.axes))
    return std::nullopt;
  return sum->reduction.axes;
}

/// Completes a match whose `total` should be the sum of `exp(shifted)`.
static std::optional<SoftmaxTerms> matchNormalizer(Expression &expression,
                                                   const Term &total,
                                                   const Term &shifted,
                                                   bool isLog) {
  auto row = matchSumOfExponentials(expression, total, [&](const Term &inner) {
    return isSameExponent(expression, inner, shifted);
  });
  if (!row)
    return std::nullopt;
  return SoftmaxTerms{stripRowMaximum(expression, shifted, *row), *row, isLog};
}

/// `exp(z) / sum(exp(z))`
static std::optional<SoftmaxTerms>
matchSoftmaxQuotient(Expression &expression) {
  if (!expression.match<arith::MulFOp, arith::DivFOp>(expression.getRoot()))
    return std::nullopt;
  Product product = Product::factorize(expression, expression.getRoot());
  std::optional<Term> total = product.take(-1);
  std::optional<Term> numerator = product.getOnlyFactor();
  if (!total || !numerator || product.coefficient != 1)
    return std::nullopt;
  auto exponent = expression.match<math::ExpOp>(*numerator);
  if (!exponent)
    return std::nullopt;
  return matchNormalizer(expression, *total, exponent->front(), false);
}

/// `z - log(sum(exp(z)))`, or `x - (max + log(sum(exp(x - max))))`. The
/// logarithm of a quotient is not one of them, since it underflows to -inf.
static std::optional<SoftmaxTerms> matchLogSoftmax(Expression &expression) {
  auto sides = expression.match<arith::SubFOp>(expression.getRoot());
  if (!sides)
    return std::nullopt;
  const Term &x = (*sides)[0];
  if (auto total = expression.match<math::LogOp>((*sides)[1]))
    return matchNormalizer(expression, total->front(), x, true);

  auto addends = expression.match<arith::AddFOp>((*sides)[1]);
  if (!addends)
    return std::nullopt;
  for (unsigned side : {0, 1}) {
    const Term &maximum = (*addends)[1 - side];
    auto isShifted = [&](const Term &inner) {
      auto parts = expression.match<arith::SubFOp>(inner);
      return parts && expression.unify((*parts)[0], x) &&
             expression.unify((*parts)[1], maximum);
    };
    auto total = expression.match<math::LogOp>((*addends)[side]);
    if (!total)
      continue;
    auto row = matchSumOfExponentials(expression, total->front(), isShifted);
    auto along = matchRowMaximum(expression, maximum, x);
    if (row && along && expression.getAxes().isPermutation(*row, *along))
      return SoftmaxTerms{x, *row, true};
  }
  return std::nullopt;
}

bool mlir::amp::raiseDecomposedSoftmax(OpBuilder &builder,
                                       Expression &expression) {
  std::optional<SoftmaxTerms> terms = matchSoftmaxQuotient(expression);
  if (!terms)
    terms = matchLogSoftmax(expression);
  if (!terms)
    return false;
  std::optional<Term> source =
      findTensorOver(expression, terms->source, expression.getRoot().index);
  std::optional<RowLayout> layout = RowLayout::get(expression, terms->row);
  std::optional<Layer> layer = Layer::get(expression, terms->source);
  if (!source || !layout || !layer)
    return false;

  Location location = layer->getLocation();
  Value input = layer->arrange(builder, *source, layout->dimensions);
  Value init =
      createEmptyLike(builder, location, input,
                      getElementTypeOrSelf(expression.getRoot().value));
  auto raised = dnn::SoftmaxOp::create(builder, location, init.getType(), input,
                                       init, layout->rowPosition, terms->isLog);
  layer->replaceWith(builder, raised, layout->dimensions);
  return true;
}
