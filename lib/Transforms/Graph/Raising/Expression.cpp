//===- Expression.cpp - A tensor as a formula for one element -------------===//

#include "Transforms/Graph/Raising/Expression.h"
#include "Transforms/Graph/Access.h"
#include "Transforms/Graph/Tensors.h"
#include "amp/Dialect/Amp/AmpDialect.h"
#include "amp/Dialect/Dnn/DnnOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::amp;

/// Bounds each walk up the graph, which keeps raising linear.
constexpr size_t kMaxTrailLength = 32;

static bool isCollapseOrExpand(Operation *op) {
  return isa_and_present<tensor::CollapseShapeOp, tensor::ExpandShapeOp>(op);
}

bool mlir::amp::isDataMovement(Operation *op) {
  return isCollapseOrExpand(op) || isPlainFloatCast(op) || Move::match(op);
}

//===----------------------------------------------------------------------===//
// Trails
//===----------------------------------------------------------------------===//

Expression::Expression(Operation *op)
    : root{op->getResult(0), {}}, isRootPinned(isPinned(op)) {
  for (int64_t size : getTensorType(root.value).getShape())
    root.index.push_back(axes.create(size));
}

std::optional<Expression> Expression::get(Operation *op) {
  auto type = op->getNumResults() == 1
                  ? dyn_cast<RankedTensorType>(op->getResult(0).getType())
                  : nullptr;
  if (!type || !dnn::isSupportedElementType(type.getElementType()) ||
      llvm::is_contained(type.getShape(), 0))
    return std::nullopt;
  Expression expression(op);
  if (!expression.mayEnter(op) ||
      getElementTypeOrSelf(expression.resolve(expression.root).value) !=
          type.getElementType())
    return std::nullopt;
  return expression;
}

bool Expression::mayEnter(Operation *op) const {
  if (op->getBlock() != getRootOp()->getBlock() || !isOnPlainTensors(op) ||
      isCloneOp(op) || !isMemoryEffectFree(op))
    return false;
  // Pinned ops may have data movement between them that nobody pinned.
  return isPinned(op) == isRootPinned || (isRootPinned && isDataMovement(op));
}

/// The axis of each loop that computes `result`. Reduced ones are variables.
std::optional<AxisList> Expression::getLoops(linalg::LinalgOp op,
                                             const Term &result) {
  AffineMap map = op.getIndexingMapMatchingResult(cast<OpResult>(result.value));
  SmallVector<std::optional<Axis>> written(op.getNumLoops());
  for (auto [position, axis] :
       llvm::zip_equal(map.getResults(), result.index)) {
    auto loop = dyn_cast<AffineDimExpr>(position);
    if (loop ? std::exchange(written[loop.getPosition()], axis).has_value()
             : position != 0 || axes.getSize(axis) != 1)
      return std::nullopt;
  }

  AxisList loops;
  for (auto [axis, range, kind] : llvm::zip_equal(
           written, op.getStaticLoopRanges(), op.getIteratorTypesArray())) {
    bool isReduced = kind == utils::IteratorType::reduction;
    if (range == 0 || (range != 1 && isReduced == axis.has_value()))
      return std::nullopt;
    loops.push_back(axis ? *axis : axes.create(range, /*isVariable=*/true));
  }
  return loops;
}

std::optional<Term> Expression::read(OpOperand &operand, ArrayRef<Axis> loops) {
  auto op = cast<linalg::LinalgOp>(operand.getOwner());
  Term element{operand.get(), {}};
  for (auto [position, size] :
       llvm::zip_equal(op.getMatchingIndexingMap(&operand).getResults(),
                       op.getShape(&operand))) {
    auto loop = dyn_cast<AffineDimExpr>(position);
    if (!loop && position != 0)
      return std::nullopt;
    element.index.push_back(loop ? loops[loop.getPosition()] : axes.create(1));
    if (axes.getSize(element.index.back()) != size)
      return std::nullopt;
  }
  return element;
}

std::optional<Term> Expression::stepThroughReshape(Operation *reshape,
                                                   const Term &term) {
  Term source{reshape->getOperand(0), {}};
  ArrayRef<int64_t> shape = getTensorType(source.value).getShape();
  if (auto expand = dyn_cast<tensor::ExpandShapeOp>(reshape)) {
    for (const ReassociationIndices &group : expand.getReassociationIndices()) {
      std::optional<Axis> joined =
          axes.join(ArrayRef(term.index).slice(group.front(), group.size()));
      if (!joined)
        return std::nullopt;
      source.index.push_back(*joined);
    }
  } else {
    auto collapse = cast<tensor::CollapseShapeOp>(reshape);
    for (auto [group, axis] :
         llvm::zip_equal(collapse.getReassociationIndices(), term.index)) {
      std::optional<AxisList> pieces =
          axes.split(axis, shape.slice(group.front(), group.size()));
      if (!pieces)
        return std::nullopt;
      source.index.append(*pieces);
    }
    // A collapse to rank 0 has no groups.
    source.index.resize(shape.size(), axes.create(1));
  }
  if (!llvm::equal(axes.getShape(source.index), shape))
    return std::nullopt;
  return source;
}

/// `value` as the body of a linalg op sees it: what it captures has no index.
static Term getTermInBody(Value value, Block *body, const AxisList &loops) {
  return {value, value.getParentBlock() == body ? loops : AxisList()};
}

std::optional<Term> Expression::stepUp(const Term &term) {
  if (OpOperand *operand = getOperandBehind(term.value)) {
    auto op = cast<linalg::LinalgOp>(operand->getOwner());
    if (op->getBlock() != getRootOp()->getBlock() ||
        (op.isDpsInit(operand) && op.getNumReductionLoops() != 0))
      return std::nullopt;
    return read(*operand, term.index);
  }

  Operation *op = getProducer(term);
  if (isCollapseOrExpand(op))
    return stepThroughReshape(op, term);
  // PyTorch takes the variance of f32 values in f64.
  if (isPlainFloatCast(op) &&
      (isa<arith::ExtFOp>(op) || getElementTypeOrSelf(term.value).isF32()))
    return getOperands(term).front();

  auto linalgOp = dyn_cast_if_present<linalg::LinalgOp>(op);
  if (!linalgOp || linalgOp.getNumReductionLoops() != 0)
    return std::nullopt;
  std::optional<AxisList> loops = getLoops(linalgOp, term);
  if (!loops)
    return std::nullopt;
  Block *body = linalgOp.getBlock();
  unsigned result = cast<OpResult>(term.value).getResultNumber();
  return getTermInBody(body->getTerminator()->getOperand(result), body, *loops);
}

SmallVector<Term> Expression::getTrail(const Term &term) {
  SmallVector<Term> trail{term};
  while (trail.size() < kMaxTrailLength) {
    std::optional<Term> next = stepUp(trail.back());
    if (!next)
      break;
    trail.push_back(std::move(*next));
  }
  return trail;
}

SmallVector<Term> Expression::getTensors(const Term &term) {
  SmallVector<Term> trail = getTrail(term);
  llvm::erase_if(trail, [](const Term &each) {
    return !isa<RankedTensorType>(each.value.getType());
  });
  return trail;
}

bool Expression::isReadOnce(const Term &term) {
  return llvm::all_of(getTrail(term),
                      [](const Term &each) { return each.value.hasOneUse(); });
}

Operation *Expression::getProducer(const Term &resolved) const {
  Operation *op = resolved.value.getDefiningOp();
  bool isTensor = isa<TensorType>(resolved.value.getType());
  return op && isTensor && !mayEnter(op) ? nullptr : op;
}

SmallVector<Term> Expression::getOperands(const Term &resolved) {
  Operation *op = resolved.value.getDefiningOp();
  SmallVector<Term> operands;
  for (Value operand : op->getOperands()) {
    if (!isa<TensorType>(resolved.value.getType()))
      operands.push_back(
          getTermInBody(operand, op->getBlock(), resolved.index));
    else if (isa<TensorType>(operand.getType()))
      operands.push_back({operand, resolved.index});
    else
      operands.push_back({operand, {}});
  }
  return operands;
}

bool Expression::unify(const Term &inner, const Term &outer) {
  Term left = resolve(inner), right = resolve(outer);
  return left.value == right.value &&
         llvm::equal(left.index, right.index,
                     [&](Axis lhs, Axis rhs) { return axes.unify(lhs, rhs); });
}

//===----------------------------------------------------------------------===//
// Reductions
//===----------------------------------------------------------------------===//

/// Whether `op` selects the larger of the two values that it compares.
static bool selectsLarger(Operation *op) {
  using Predicate = arith::CmpFPredicate;
  auto select = dyn_cast<arith::SelectOp>(op);
  auto compare =
      select ? select.getCondition().getDefiningOp<arith::CmpFOp>() : nullptr;
  if (!compare)
    return false;
  Value larger = compare.getLhs(), smaller = compare.getRhs();
  if (llvm::is_contained(
          {Predicate::OLT, Predicate::OLE, Predicate::ULT, Predicate::ULE},
          compare.getPredicate()))
    std::swap(larger, smaller);
  else if (!llvm::is_contained(
               {Predicate::OGT, Predicate::OGE, Predicate::UGT, Predicate::UGE},
               compare.getPredicate()))
    return false;
  return select.getTrueValue() == larger && select.getFalseValue() == smaller;
}

static std::optional<Reduction::Kind> getReductionKind(Operation *combiner) {
  if (isa<arith::AddFOp>(combiner))
    return Reduction::Kind::Sum;
  if (isa<arith::MaximumFOp, arith::MaxNumFOp>(combiner) ||
      selectsLarger(combiner))
    return Reduction::Kind::Max;
  if (isa<arith::AndIOp, arith::OrIOp>(combiner) &&
      combiner->getResult(0).getType().isInteger(1))
    return isa<arith::AndIOp>(combiner) ? Reduction::Kind::All
                                        : Reduction::Kind::Any;
  return std::nullopt;
}

std::optional<Reduction> Expression::matchReduction(const Term &term) {
  Term resolved = resolve(term);
  auto op = dyn_cast_if_present<linalg::LinalgOp>(getProducer(resolved));
  if (!op || op.getNumReductionLoops() == 0)
    return std::nullopt;
  unsigned result = cast<OpResult>(resolved.value).getResultNumber();
  Block *body = op.getBlock();
  Operation *combiner =
      body->getTerminator()->getOperand(result).getDefiningOp();
  std::optional<Reduction::Kind> kind =
      combiner ? getReductionKind(combiner) : std::nullopt;
  if (!kind)
    return std::nullopt;

  Value accumulator = op.getRegionOutputArgs()[result];
  ValueRange sides = combiner->getOperands().take_back(2);
  std::optional<double> start = evaluateUniformValue(op.getDpsInits()[result]);
  std::optional<AxisList> loops = getLoops(op, resolved);
  if (llvm::count(sides, accumulator) != 1 || !start || !loops)
    return std::nullopt;
  Value combined = sides[sides[0] == accumulator ? 1 : 0];
  Reduction reduction{
      *kind, *start, getTermInBody(combined, body, *loops), {}, resolved.index};
  for (auto [loop, type] : llvm::zip_equal(*loops, op.getIteratorTypesArray()))
    if (type == utils::IteratorType::reduction)
      reduction.axes.push_back(loop);
  return reduction;
}

bool Expression::reducesOver(const Reduction &reduction,
                             ArrayRef<Axis> row) const {
  return axes.isPermutation(reduction.axes, row) &&
         !axes.overlaps(reduction.index, row);
}
