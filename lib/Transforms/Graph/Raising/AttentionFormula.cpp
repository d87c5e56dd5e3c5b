//===- AttentionFormula.cpp - Recognising attention -----------------------===//

#include "Transforms/Graph/Raising/AttentionFormula.h"
#include "Transforms/Graph/Raising/Algebra.h"
#include "Transforms/Graph/Tensors.h"
#include "amp/Dialect/Dnn/DnnOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;
using namespace mlir::amp;

/// The most scales and masks between the scores and their softmax.
constexpr int kMaxScoreSteps = 5;

namespace {
/// One element of a `dnn.matmul`: the sum along `depth` of a product.
struct MatmulTerms {
  static std::optional<MatmulTerms> match(Expression &expression,
                                          const Term &term);

  /// The source and the weights, and the axis that each has to itself.
  std::array<Term, 2> factors;
  std::array<Axis, 2> own;
  Axis depth;
  AxisList batch;
  /// The bias, and the operand of a `sum`.
  SmallVector<Term, 2> addends;
};
} // namespace

std::optional<MatmulTerms> MatmulTerms::match(Expression &expression,
                                              const Term &term) {
  Term result = expression.resolve(term);
  auto op = dyn_cast_if_present<dnn::MatmulOp>(expression.getProducer(result));
  if (!op || !isa<RankedTensorType>(op.getWeights().getType()))
    return std::nullopt;
  AxisTable &axes = expression.getAxes();
  AxisList batch(applyPermutation(result.index, op.getResultOrder()));
  Axis columns = batch.pop_back_val(), rows = batch.pop_back_val();
  Axis depth = axes.create(
      getTensorType(op.getSource()).getDimSize(op.getSourceOrder().back()));

  auto getElement = [&](Value tensor, ArrayRef<int64_t> order,
                        ArrayRef<Axis> matrix) -> std::optional<Term> {
    ArrayRef<int64_t> shape = getTensorType(tensor).getShape();
    AxisList logical(ArrayRef(batch).take_back(shape.size() - matrix.size()));
    llvm::append_range(logical, matrix);
    Term element{tensor, AxisList(shape.size())};
    for (auto [stored, axis] : llvm::zip_equal(order, logical)) {
      // Only a batch dimension is broadcast.
      bool isBroadcast = shape[stored] == 1 && llvm::is_contained(batch, axis);
      element.index[stored] = isBroadcast ? axes.create(1) : axis;
    }
    if (!llvm::equal(axes.getShape(element.index), shape))
      return std::nullopt;
    return element;
  };
  auto source = getElement(op.getSource(), op.getSourceOrder(), {rows, depth});
  auto weights =
      getElement(op.getWeights(), op.getWeightsOrder(), {depth, columns});
  if (!source || !weights || axes.getSize(depth) == 0)
    return std::nullopt;

  MatmulTerms terms{{*source, *weights}, {rows, columns}, depth, batch, {}};
  if (Value bias = op.getBias()) {
    std::optional<Term> element = getElement(bias, 0, columns);
    if (!element)
      return std::nullopt;
    terms.addends.push_back(*element);
  }
  for (dnn::PostOpAttr postOp :
       cast<dnn::ContractionOpInterface>(*op).getPostOpList()) {
    if (postOp != dnn::PostOpAttr::get(op.getContext(), dnn::PostOpKind::Sum))
      return std::nullopt;
    terms.addends.push_back({op.getInit(), result.index});
  }
  return terms;
}

/// Moves constant factors from a query or a key into `scale`.
static Term stripOperandScale(Expression &expression, const Term &term,
                              double &scale) {
  Product product = Product::factorize(expression, term, /*isInner=*/true);
  std::optional<Term> factor = product.getOnlyFactor();
  SmallVector<Term> tensors =
      factor ? expression.getTensors(*factor) : SmallVector<Term>();
  if (tensors.empty() || getElementTypeOrSelf(tensors.front().value) !=
                             getElementTypeOrSelf(term.value))
    return term;
  scale *= product.coefficient;
  return tensors.front();
}

static void addMaskAddend(AttentionMask &mask, const Term &term, double scale) {
  if (evaluateUniformValue(term.value) != 0.0)
    mask.steps.push_back({AttentionMask::Step::Kind::Add, term, scale});
}

static bool matchFirstProduct(Expression &expression,
                              const MatmulTerms &product, double scale,
                              AttentionFormula &formula) {
  AxisTable &axes = expression.getAxes();
  for (unsigned side : {1, 0}) {
    if (axes.getAtoms(product.own[side]) != axes.getAtoms(formula.keys))
      continue;
    for (const Term &addend : product.addends)
      addMaskAddend(formula.mask, addend, scale);
    formula.key = stripOperandScale(expression, product.factors[side], scale);
    formula.query =
        stripOperandScale(expression, product.factors[1 - side], scale);
    formula.queries = product.own[1 - side];
    formula.depth = product.depth;
    formula.scale = scale;
    return true;
  }
  return false;
}

/// Matches scores of which the softmax sees `scale` times `term`. Changes
/// `formula` only if it succeeds.
static bool matchScores(Expression &expression, const Term &term, double scale,
                        int steps, AttentionFormula &formula) {
  if (std::optional<MatmulTerms> product = MatmulTerms::match(expression, term))
    return matchFirstProduct(expression, *product, scale, formula);
  if (steps-- == 0)
    return false;

  if (auto sides = expression.match<arith::AddFOp>(term)) {
    return llvm::any_of(llvm::seq(2U), [&](unsigned side) {
      if (!matchScores(expression, (*sides)[side], scale, steps, formula))
        return false;
      addMaskAddend(formula.mask, (*sides)[1 - side], scale);
      return true;
    });
  }
  if (auto sides = expression.match<arith::SubFOp>(term)) {
    if (!matchScores(expression, sides->front(), scale, steps, formula))
      return false;
    addMaskAddend(formula.mask, sides->back(), -scale);
    return true;
  }
  if (auto choice = expression.match<arith::SelectOp>(term)) {
    return llvm::any_of(llvm::seq(1U, 3U), [&](unsigned kept) {
      std::optional<double> other =
          evaluateUniformValue((*choice)[3 - kept].value);
      if (!other ||
          !matchScores(expression, (*choice)[kept], scale, steps, formula))
        return false;
      using Kind = AttentionMask::Step::Kind;
      formula.mask.steps.push_back(
          {kept == 1 ? Kind::KeepIfTrue : Kind::KeepIfFalse, choice->front(),
           *other * scale});
      return true;
    });
  }
  if (!expression.match<arith::MulFOp, arith::DivFOp>(term))
    return false;
  Product product = Product::factorize(expression, term);
  std::optional<Term> factor = product.getOnlyFactor();
  return factor && matchScores(expression, *factor, scale * product.coefficient,
                               steps, formula);
}

/// The scores, if `term` is their softmax along `keys`.
static std::optional<Term> matchSoftmaxAlong(Expression &expression,
                                             const Term &term, Axis keys) {
  Term result = expression.resolve(term);
  auto op = dyn_cast_if_present<dnn::SoftmaxOp>(expression.getProducer(result));
  AxisTable &axes = expression.getAxes();
  if (!op || op.getLog() || axes.getSize(keys) == 1 ||
      op.getSource().getType().getShape() !=
          getTensorType(result.value).getShape() ||
      axes.getAtoms(result.index[op.getAxis()]) != axes.getAtoms(keys))
    return std::nullopt;
  return Term{op.getSource(), result.index};
}

/// The scores, if `term` is their softmax, perhaps with masked rows set to 0.
static std::optional<Term> matchProbabilities(Expression &expression,
                                              const Term &term,
                                              AttentionFormula &formula) {
  auto choice = expression.match<arith::SelectOp>(term);
  if (!choice)
    return matchSoftmaxAlong(expression, term, formula.keys);
  formula.zeroesMaskedRows = true;
  bool isZeroIfTrue = evaluateUniformValue((*choice)[1].value) == 0.0;
  if (!isZeroIfTrue && evaluateUniformValue((*choice)[2].value) != 0.0)
    return std::nullopt;
  std::optional<Term> scores = matchSoftmaxAlong(
      expression, (*choice)[isZeroIfTrue ? 2 : 1], formula.keys);
  if (!scores || matchMaskedRowTest(expression, choice->front(), *scores,
                                    formula.keys) != isZeroIfTrue)
    return std::nullopt;
  return scores;
}

std::optional<AttentionFormula>
AttentionFormula::match(Expression &expression) {
  std::optional<MatmulTerms> product =
      MatmulTerms::match(expression, expression.getRoot());
  if (!product || !product->addends.empty())
    return std::nullopt;
  for (unsigned side : {0, 1}) {
    AttentionFormula formula;
    formula.keys = product->depth;
    formula.value = product->factors[1 - side];
    formula.features = product->own[1 - side];
    formula.outer = product->batch;
    formula.outer.push_back(product->own[side]);
    std::optional<Term> scores =
        matchProbabilities(expression, product->factors[side], formula);
    if (scores &&
        matchScores(expression, *scores, 1, kMaxScoreSteps, formula) &&
        std::isnormal(static_cast<float>(formula.scale)) &&
        formula.mask.canBeMerged())
      return formula;
  }
  return std::nullopt;
}
