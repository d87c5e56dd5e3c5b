//===- MaskTerms.cpp - What an attention mask is made of ------------------===//

#include "Transforms/Graph/MaskTerms.h"
#include "Transforms/Graph/Tensors.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;
using namespace mlir::amp;

/// These bound each walk up the graph.
constexpr int kMaxElementSteps = 64;
constexpr int kMaxFormulaDepth = 6;

/// Beside a key that is not hidden, one with this added counts for nothing.
constexpr double kVanishingScore = -1e30;

namespace {
/// An element of a tensor, or a scalar in the body of a linalg op.
struct TracedElement {
  Value value;
  /// For each of the tensor's dimensions or the op's loops, the dimension of
  /// the mask that indexes it, or `Access::kUnit`.
  SmallVector<int64_t> dimensions;
  /// That linalg op.
  Operation *owner = nullptr;

  TracedElement getOperand(unsigned index) const {
    return {value.getDefiningOp()->getOperand(index), dimensions, owner};
  }
};

/// A sum of multiples of the mask's indices, and a constant.
struct IndexFormula {
  void add(const IndexFormula &other, int64_t sign) {
    constant += sign * other.constant;
    for (auto [dimension, factor] : other.factors) {
      factors[dimension] += sign * factor;
      if (factors[dimension] == 0)
        factors.erase(dimension);
    }
  }

  llvm::SmallDenseMap<int64_t, int64_t> factors;
  int64_t constant = 0;
};
} // namespace

/// Through a reshape that only adds or drops dimensions of size 1.
static std::optional<TracedElement>
stepThroughReshape(const TracedElement &element) {
  Value source = element.value.getDefiningOp()->getOperand(0);
  auto isVarying = [](int64_t size) { return size != 1; };
  SmallVector<int64_t> varying;
  for (auto [size, dimension] : llvm::zip_equal(
           getTensorType(element.value).getShape(), element.dimensions))
    if (isVarying(size))
      varying.push_back(dimension);
  ArrayRef<int64_t> shape = getTensorType(source).getShape();
  if (static_cast<size_t>(llvm::count_if(shape, isVarying)) != varying.size())
    return std::nullopt;
  TracedElement result{source, {}};
  const int64_t *next = varying.begin();
  for (int64_t size : shape)
    result.dimensions.push_back(isVarying(size) ? *next++ : Access::kUnit);
  return result;
}

static std::optional<TracedElement> stepOutOfBody(const TracedElement &element,
                                                  OpOperand &operand) {
  auto type = dyn_cast<RankedTensorType>(operand.get().getType());
  if (!type)
    return TracedElement{operand.get(), {}};
  auto op = cast<linalg::LinalgOp>(operand.getOwner());
  TracedElement result{operand.get(), {}};
  for (auto [index, size] : llvm::zip_equal(
           op.getMatchingIndexingMap(&operand).getResults(), type.getShape())) {
    auto loop = dyn_cast<AffineDimExpr>(index);
    if (size == 1 && (loop || index == 0))
      result.dimensions.push_back(Access::kUnit);
    else if (loop)
      result.dimensions.push_back(element.dimensions[loop.getPosition()]);
    else
      return std::nullopt;
  }
  return result;
}

/// The same element, one step closer to where it is computed.
static std::optional<TracedElement> stepToSource(const TracedElement &element) {
  Operation *op = element.value.getDefiningOp();
  if (OpOperand *operand = getOperandBehind(element.value))
    return operand->getOwner() == element.owner
               ? stepOutOfBody(element, *operand)
               : std::nullopt;
  if (isa_and_present<tensor::CollapseShapeOp, tensor::ExpandShapeOp>(op) &&
      isOnPlainTensors(op))
    return stepThroughReshape(element);
  if (!isElementwiseLinalgOp(op))
    return std::nullopt;
  auto linalgOp = cast<linalg::LinalgOp>(op);
  AffineMap map = linalgOp.getIndexingMapsArray().back();
  TracedElement result{getYieldedValue(linalgOp), element.dimensions, op};
  for (auto [index, dimension] : llvm::enumerate(element.dimensions))
    result.dimensions[map.getDimPosition(index)] = dimension;
  return result;
}

static bool isOrderedTensor(const TracedElement &element) {
  auto type = dyn_cast<RankedTensorType>(element.value.getType());
  if (!type)
    return false;
  int64_t previous = Access::kUnit;
  for (auto [size, dimension] :
       llvm::zip_equal(type.getShape(), element.dimensions))
    if (size != 1 && dimension <= std::exchange(previous, dimension))
      return false;
  return true;
}

/// Follows `element` to where it is computed. Returns the last tensor on the
/// way that has its dimensions in order.
static std::optional<Access> traceElement(TracedElement &element) {
  std::optional<Access> last;
  for (int step = 0; step < kMaxElementSteps; ++step) {
    if (isOrderedTensor(element))
      last = Access{element.value, element.dimensions};
    std::optional<TracedElement> source = stepToSource(element);
    if (!source)
      break;
    element = std::move(*source);
  }
  return last;
}

static TracedElement getAnyElement(Value tensor) {
  return {tensor, Access::getIdentity(tensor).dimensions};
}

Access mlir::amp::skipBroadcasts(Value tensor) {
  TracedElement element = getAnyElement(tensor);
  return traceElement(element).value_or(Access::getIdentity(tensor));
}

Value mlir::amp::alignForBroadcast(OpBuilder &builder, Location location,
                                   const Access &access, int64_t rank) {
  SmallVector<int64_t> shape(rank, 1);
  for (auto [size, dimension] : llvm::zip_equal(
           getTensorType(access.tensor).getShape(), access.dimensions))
    if (size != 1)
      shape[dimension] = size;
  return reshapeUnitDimensions(builder, location, access.tensor, shape);
}

/// Takes only 64-bit arithmetic on small constants, which cannot wrap.
static std::optional<IndexFormula> getIndexFormula(TracedElement element,
                                                   int depth) {
  traceElement(element);
  Type type = getElementTypeOrSelf(element.value);
  if (depth == 0 || !(type.isIndex() || type.isInteger(64)))
    return std::nullopt;
  IndexFormula formula;
  APInt constant;
  if (matchPattern(element.value, m_ConstantInt(&constant))) {
    formula.constant = constant.getSExtValue();
    return constant.isSignedIntN(32) ? std::optional(formula) : std::nullopt;
  }
  Operation *op = element.value.getDefiningOp();
  if (auto index = dyn_cast_if_present<linalg::IndexOp>(op)) {
    if (op->getParentOp() != element.owner)
      return std::nullopt;
    if (int64_t dimension = element.dimensions[index.getDim()];
        dimension != Access::kUnit)
      formula.factors[dimension] = 1;
    return formula;
  }
  if (!isa_and_present<arith::AddIOp, arith::IndexCastOp, arith::SubIOp>(op))
    return std::nullopt;
  for (unsigned index : llvm::seq(op->getNumOperands())) {
    auto term = getIndexFormula(element.getOperand(index), depth - 1);
    if (!term)
      return std::nullopt;
    formula.add(*term, index == 1 && isa<arith::SubIOp>(op) ? -1 : 1);
  }
  return formula;
}

/// A formula that is at least 0 just where the comparison `element` holds.
static std::optional<IndexFormula> getMargin(const TracedElement &element) {
  using Predicate = arith::CmpIPredicate;
  auto compare = element.value.getDefiningOp<arith::CmpIOp>();
  if (!compare)
    return std::nullopt;
  Predicate predicate = compare.getPredicate();
  bool isLess = predicate == Predicate::slt || predicate == Predicate::sle;
  if (!isLess && predicate != Predicate::sgt && predicate != Predicate::sge)
    return std::nullopt;
  auto high =
      getIndexFormula(element.getOperand(isLess ? 1 : 0), kMaxFormulaDepth);
  auto low =
      getIndexFormula(element.getOperand(isLess ? 0 : 1), kMaxFormulaDepth);
  if (!high || !low)
    return std::nullopt;
  high->add(*low, -1);
  if (predicate == Predicate::slt || predicate == Predicate::sgt)
    --high->constant;
  return high;
}

/// Adds the conditions that `element` joins with "and" to `terms`. Fails if one
/// is neither understood nor a tensor of its own.
static bool addConditions(TracedElement element, int64_t rank, int depth,
                          MaskTerms &terms) {
  std::optional<Access> tensor = traceElement(element);
  if (matchPattern(element.value, m_One()))
    return true;
  if (std::optional<IndexFormula> margin = getMargin(element)) {
    auto &factors = margin->factors;
    if (margin->constant >= 0 &&
        llvm::all_of(factors, [](auto &each) { return each.second > 0; }))
      return true;
    if (margin->constant == 0 && factors.size() == 2 &&
        factors.lookup(rank - 2) == 1 && factors.lookup(rank - 1) == -1) {
      terms.isCausal = true;
      return true;
    }
  }
  if (depth > 0 && element.value.getDefiningOp<arith::AndIOp>()) {
    size_t count = terms.tensors.size();
    if (addConditions(element.getOperand(0), rank, depth - 1, terms) &&
        addConditions(element.getOperand(1), rank, depth - 1, terms))
      return true;
    terms.tensors.truncate(count);
  }
  if (tensor)
    terms.tensors.push_back(*tensor);
  return tensor.has_value();
}

MaskTerms MaskTerms::get(Value mask) {
  int64_t rank = getTensorType(mask).getRank();
  TracedElement element = getAnyElement(mask);
  MaskTerms terms;
  if (getElementTypeOrSelf(mask).isInteger(1)) {
    addConditions(element, rank, kMaxFormulaDepth, terms);
    return terms;
  }

  if (evaluateUniformValue(mask) == 0.0)
    return terms;
  traceElement(element);
  if (auto select = element.value.getDefiningOp<arith::SelectOp>();
      select && evaluateUniformValue(select.getTrueValue()) == 0.0) {
    double hidden = evaluateUniformValue(select.getFalseValue()).value_or(0);
    // A finite score differs from -inf in a row with every key hidden, which a
    // causal mask alone does not have.
    if (hidden <= kVanishingScore &&
        addConditions(element.getOperand(0), rank, kMaxFormulaDepth, terms) &&
        terms.tensors.size() <= (std::isinf(hidden) ? 1 : 0))
      return terms;
  }
  return {/*isCausal=*/false, {skipBroadcasts(mask)}};
}
