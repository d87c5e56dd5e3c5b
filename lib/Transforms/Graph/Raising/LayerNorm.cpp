//===- LayerNorm.cpp - Raising layer norm and RMS norm --------------------===//

#include "Transforms/Graph/Raising/Algebra.h"
#include "Transforms/Graph/Raising/Layer.h"
#include "Transforms/Graph/Raising/Matchers.h"
#include "Transforms/Graph/Tensors.h"
#include "amp/Dialect/Dnn/DnnOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;
using namespace mlir::amp;

namespace {
/// A scale or a shift: a term that should vary along the row alone, or a
/// number.
struct RowParameter {
  std::optional<Term> term;
  double uniform;
};

/// `(source - mean) / sqrt(variance + epsilon) * scale + shift`, where an RMS
/// norm has no mean.
struct NormTerms {
  Term source;
  std::optional<Term> mean;
  AxisList row;
  double epsilon = 0;
  RowParameter scale{std::nullopt, 1};
  RowParameter shift{std::nullopt, 0};
};

class NormRaising {
public:
  NormRaising(OpBuilder &builder, Expression &expression)
      : builder(builder), expression(expression), axes(expression.getAxes()) {}

  bool run();

private:
  bool isMeanOver(const ScaledSum &sum, ArrayRef<Axis> row);
  bool isMeanOfSource(const Term &term, const NormTerms &norm);
  bool isCenteredSource(const Term &term, const NormTerms &norm);
  Term stripVarianceGuards(Term variance);
  bool matchVariance(const Term &term, NormTerms &norm);
  bool matchInverseDeviation(Product product, NormTerms &norm);
  bool raiseScaled(const Term &term, const NormTerms &shifted);
  bool raiseDistributed(const Term &scaled, const Term &offset);

  bool raise(NormTerms norm);
  bool raiseFrom(ArrayRef<Term> summands, const NormTerms &norm,
                 ArrayRef<Axis> dimensions);
  Value createParameter(const Layer &layer, const RowParameter &parameter,
                        double neutral, Axis row);

  OpBuilder &builder;
  Expression &expression;
  AxisTable &axes;
};
} // namespace

//===----------------------------------------------------------------------===//
// Statistics
//===----------------------------------------------------------------------===//

bool NormRaising::isMeanOver(const ScaledSum &sum, ArrayRef<Axis> row) {
  return sum.isMean(axes) && expression.reducesOver(sum.reduction, row);
}

bool NormRaising::isMeanOfSource(const Term &term, const NormTerms &norm) {
  std::optional<ScaledSum> sum = ScaledSum::match(expression, term);
  std::optional<Term> x = sum ? sum->summand.getOnlyFactor() : std::nullopt;
  return x && expression.unify(*x, norm.source) && isMeanOver(*sum, norm.row);
}

bool NormRaising::isCenteredSource(const Term &term, const NormTerms &norm) {
  auto sides = expression.match<arith::SubFOp>(term);
  return sides && expression.unify((*sides)[0], norm.source) &&
         isMeanOfSource((*sides)[1], norm);
}

/// Strips a select on a constant, and a clamp at 0, which only hides rounding.
Term NormRaising::stripVarianceGuards(Term variance) {
  if (auto choice = expression.match<arith::SelectOp>(variance))
    if (std::optional<double> condition =
            evaluateUniformValue((*choice)[0].value))
      variance = (*choice)[*condition != 0 ? 1 : 2];
  auto clamp = matchWithConstant<arith::MaximumFOp, arith::MaxNumFOp>(
      expression, variance);
  return clamp && clamp->constant == 0 ? clamp->term : variance;
}

/// Matches `E[(x - E[x])²]` or `E[x²] - E[x]²`, or `E[x²]` if `norm` has no
/// mean, and sets the row.
bool NormRaising::matchVariance(const Term &term, NormTerms &norm) {
  auto moments = expression.match<arith::SubFOp>(term);
  std::optional<ScaledSum> sum =
      ScaledSum::match(expression, moments ? moments->front() : term);
  std::optional<Term> squared =
      sum ? sum->summand.getSquared(expression) : std::nullopt;
  if (!squared || (moments && !norm.mean))
    return false;
  norm.row = sum->reduction.axes;
  bool isCentered = norm.mean && !moments;
  if (!(isCentered ? isCenteredSource(*squared, norm)
                   : expression.unify(*squared, norm.source)) ||
      !isMeanOver(*sum, norm.row))
    return false;
  if (!moments)
    return true;
  Product correction = Product::factorize(expression, moments->back());
  std::optional<Term> mean = correction.getSquared(expression);
  return mean && correction.coefficient == 1 && isMeanOfSource(*mean, norm);
}

/// Matches `scale / sqrt(variance + epsilon)`, for the source and the mean that
/// `norm` already has.
bool NormRaising::matchInverseDeviation(Product product, NormTerms &norm) {
  std::optional<Term> variance = product.take(-0.5);
  norm.scale = {product.take(1), product.coefficient};
  if (!variance || !product.factors.empty() ||
      (norm.scale.term && product.coefficient != 1))
    return false;
  if (auto guarded = matchWithConstant<arith::AddFOp>(expression, *variance)) {
    variance = guarded->term;
    norm.epsilon = guarded->constant;
  }
  return norm.epsilon >= 0 && std::isfinite(static_cast<float>(norm.epsilon)) &&
         matchVariance(stripVarianceGuards(*variance), norm) &&
         (!norm.mean || isMeanOfSource(*norm.mean, norm));
}

//===----------------------------------------------------------------------===//
// The whole formula
//===----------------------------------------------------------------------===//

static RowParameter getShiftParameter(const Term &term) {
  if (std::optional<double> uniform = evaluateUniformValue(term.value))
    return {std::nullopt, *uniform};
  return {term, 0};
}

/// Raises a norm of which `term` is all but the shift.
bool NormRaising::raiseScaled(const Term &term, const NormTerms &shifted) {
  if (!expression.match<arith::MulFOp, arith::DivFOp>(term))
    return false;
  Product product = Product::factorize(expression, term);
  for (auto [position, data] : llvm::enumerate(product.factors)) {
    if (data.exponent != 1)
      continue;
    Product rest = product;
    rest.factors.erase(rest.factors.begin() + position);
    if (auto sides = expression.match<arith::SubFOp>(data.base)) {
      NormTerms centered = shifted;
      centered.source = (*sides)[0];
      centered.mean = (*sides)[1];
      if (matchInverseDeviation(rest, centered))
        return raise(centered);
    }
    NormTerms rms = shifted;
    rms.source = data.base;
    if (matchInverseDeviation(rest, rms))
      return raise(rms);
  }
  return false;
}

/// Raises `x * factor + (shift - mean * factor)`, as TensorFlow writes it.
bool NormRaising::raiseDistributed(const Term &scaled, const Term &offset) {
  auto left = expression.match<arith::MulFOp>(scaled);
  auto difference =
      left ? expression.match<arith::SubFOp>(offset) : std::nullopt;
  auto right = difference ? expression.match<arith::MulFOp>(difference->back())
                          : std::nullopt;
  if (!right)
    return false;
  for (unsigned order : llvm::seq(4U)) {
    const Term &factor = (*left)[order % 2];
    NormTerms norm;
    norm.source = (*left)[1 - order % 2];
    norm.mean = (*right)[1 - order / 2];
    norm.shift = getShiftParameter(difference->front());
    if (expression.unify(factor, (*right)[order / 2]) &&
        matchInverseDeviation(Product::factorize(expression, factor), norm))
      return raise(norm);
  }
  return false;
}

bool NormRaising::run() {
  auto addends = expression.match<arith::AddFOp>(expression.getRoot());
  if (!addends)
    return raiseScaled(expression.getRoot(), {});
  return llvm::any_of(llvm::seq(2U), [&](unsigned side) {
    const Term &scaled = (*addends)[side], &offset = (*addends)[1 - side];
    NormTerms shifted;
    shifted.shift = getShiftParameter(offset);
    return raiseScaled(scaled, shifted) || raiseDistributed(scaled, offset);
  });
}

//===----------------------------------------------------------------------===//
// Rewriting
//===----------------------------------------------------------------------===//

bool NormRaising::raise(NormTerms norm) {
  std::optional<RowLayout> layout = RowLayout::get(expression, norm.row);
  if (!layout)
    return false;
  ArrayRef<Axis> all = layout->dimensions;
  ArrayRef<Axis> dimensions = all.take_front(layout->rowPosition + 1);
  if (!axes.isPermutation(dimensions, all))
    return false;
  for (RowParameter *parameter : {&norm.scale, &norm.shift}) {
    if (!parameter->term)
      continue;
    parameter->term =
        findTensorOver(expression, *parameter->term, dimensions.back());
    if (!parameter->term)
      return false;
  }

  // The op does not round the sum, so that must be in f32 already.
  auto summands = expression.match<arith::AddFOp>(norm.source);
  return (summands && getElementTypeOrSelf(summands->front().value).isF32() &&
          raiseFrom(*summands, norm, dimensions)) ||
         raiseFrom(norm.source, norm, dimensions);
}

/// Builds the op, with a source and perhaps an addend.
bool NormRaising::raiseFrom(ArrayRef<Term> summands, const NormTerms &norm,
                            ArrayRef<Axis> dimensions) {
  SmallVector<Term> inputs;
  for (const Term &summand : summands) {
    std::optional<Term> tensor =
        findTensorOver(expression, summand, dimensions);
    // A bias is better left to the op before.
    if (!tensor ||
        (summands.size() > 1 &&
         !axes.isPermutation(expression.getTensors(summand).back().index,
                             dimensions)))
      return false;
    inputs.push_back(*tensor);
  }
  for (const RowParameter *parameter : {&norm.scale, &norm.shift})
    if (parameter->term)
      inputs.push_back(*parameter->term);
  std::optional<Layer> layer = Layer::get(expression, inputs);
  if (!layer)
    return false;

  Location location = layer->getLocation();
  Value source = layer->arrange(builder, inputs[0], dimensions);
  Value addend = summands.size() > 1
                     ? layer->arrange(builder, inputs[1], dimensions)
                     : nullptr;
  Value scale = createParameter(*layer, norm.scale, 1, dimensions.back());
  Value shift = createParameter(*layer, norm.shift, 0, dimensions.back());
  Value init =
      createEmptyLike(builder, location, source,
                      getElementTypeOrSelf(expression.getRoot().value));
  auto raised = dnn::LayerNormOp::create(
      builder, location, init.getType(), source, addend, scale, shift, init,
      /*rounded=*/Value(), APFloat(static_cast<float>(norm.epsilon)),
      /*rms=*/!norm.mean);
  layer->replaceWith(builder, raised, dimensions);
  return true;
}

/// An f32 vector, or null for the `neutral` value.
Value NormRaising::createParameter(const Layer &layer,
                                   const RowParameter &parameter,
                                   double neutral, Axis row) {
  Location location = expression.getRootOp()->getLoc();
  if (!parameter.term)
    return parameter.uniform == neutral
               ? nullptr
               : createUniformVector(builder, location, axes.getSize(row),
                                     parameter.uniform);
  Value vector = layer.arrange(builder, *parameter.term, row);
  RankedTensorType type = getTensorType(vector).clone(builder.getF32Type());
  if (vector.getType() == type)
    return vector;
  return arith::ExtFOp::create(builder, location, type, vector);
}

bool mlir::amp::raiseLayerNorm(OpBuilder &builder, Expression &expression) {
  return NormRaising(builder, expression).run();
}
