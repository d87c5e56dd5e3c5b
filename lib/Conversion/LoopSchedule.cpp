//===- LoopSchedule.cpp - How a linalg op's loops are run -----------------===//

#include "Conversion/LoopSchedule.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::amp;

std::optional<int64_t> mlir::amp::getCoefficient(AffineExpr expression,
                                                 unsigned loop) {
  if (!expression.isFunctionOfDim(loop))
    return 0;
  auto binary = dyn_cast<AffineBinaryOpExpr>(expression);
  if (!binary)
    return 1;
  std::optional<int64_t> left = getCoefficient(binary.getLHS(), loop);
  std::optional<int64_t> right = getCoefficient(binary.getRHS(), loop);
  if (binary.getKind() == AffineExprKind::Add && left && right)
    return *left + *right;
  auto factor = dyn_cast<AffineConstantExpr>(binary.getRHS());
  if (binary.getKind() == AffineExprKind::Mul && left && factor)
    return *left * factor.getValue();
  return std::nullopt;
}

static int64_t getStaticSize(linalg::LinalgOp op, unsigned loop) {
  SmallVector<std::pair<Value, unsigned>> dimensions;
  op.mapIterationSpaceDimToAllOperandDims(loop, dimensions);
  for (auto [operand, dimension] : dimensions) {
    int64_t size = cast<ShapedType>(operand.getType()).getDimSize(dimension);
    if (!ShapedType::isDynamic(size))
      return size;
  }
  return op.getStaticLoopRanges()[loop];
}

SmallVector<OpFoldResult> mlir::amp::createLoopSizes(OpBuilder &builder,
                                                     linalg::LinalgOp op) {
  SmallVector<OpFoldResult> operandSizes =
      op.createFlatListOfOperandDims(builder, op.getLoc());
  SmallVector<OpFoldResult> sizes;
  for (auto [loop, source] :
       llvm::enumerate(op.getShapesToLoopsMap().getResults())) {
    int64_t size = getStaticSize(op, loop);
    sizes.push_back(
        ShapedType::isDynamic(size)
            ? operandSizes[cast<AffineDimExpr>(source).getPosition()]
            : OpFoldResult(builder.getIndexAttr(size)));
  }
  return sizes;
}

namespace {
struct LoopFacts {
  LoopSchedule::Loop loop;
  int64_t size;
  /// Whether its iterations write disjoint elements.
  bool independent;
  /// Whether the body reads its index.
  bool indexed;
  /// For each operand, the elements between two iterations, if that is fixed.
  SmallVector<std::optional<int64_t>> steps;
};
} // namespace

static std::optional<int64_t> getStep(linalg::LinalgOp op, OpOperand &operand,
                                      unsigned loop) {
  auto type = dyn_cast<MemRefType>(operand.get().getType());
  if (!type)
    return 0;
  int64_t step = 0;
  SmallVector<int64_t> strides = type.getStridesAndOffset().first;
  for (auto [expression, stride] : llvm::zip_equal(
           op.getMatchingIndexingMap(&operand).getResults(), strides)) {
    std::optional<int64_t> coefficient = getCoefficient(expression, loop);
    if (coefficient == 0)
      continue;
    if (!coefficient || ShapedType::isDynamic(stride))
      return std::nullopt;
    step += *coefficient * stride;
  }
  return step;
}

/// Whether the body may write to memory. A failed assertion does not count.
static bool bodyWrites(linalg::LinalgOp op) {
  auto visit = [](Operation *nested) {
    bool harmless = nested->hasTrait<OpTrait::HasRecursiveMemoryEffects>() ||
                    isMemoryEffectFree(nested) ||
                    isa<memref::LoadOp, cf::AssertOp>(nested);
    return harmless ? WalkResult::advance() : WalkResult::interrupt();
  };
  return op.getBlock()->walk(visit).wasInterrupted();
}

static SmallVector<LoopFacts> gatherFacts(linalg::LinalgOp op) {
  bool writes = bodyWrites(op);
  SmallVector<LoopFacts> loops;
  for (auto [index, kind] : llvm::enumerate(op.getIteratorTypesArray())) {
    auto loop = static_cast<unsigned>(index);
    LoopFacts &facts = loops.emplace_back();
    facts.loop.position = loop;
    facts.size = getStaticSize(op, loop);
    facts.independent =
        kind == utils::IteratorType::parallel && !writes &&
        llvm::all_of(op.getDpsInitsMutable(), [&](OpOperand &init) {
          return llvm::is_contained(
              op.getMatchingIndexingMap(&init).getResults(),
              getAffineDimExpr(loop, op.getContext()));
        });
    facts.indexed = false;
    for (OpOperand &operand : op->getOpOperands())
      facts.steps.push_back(getStep(op, operand, loop));
  }
  op.getBlock()->walk([&](linalg::IndexOp index) {
    if (index->getParentOfType<linalg::LinalgOp>() == op)
      loops[index.getDim()].indexed = true;
  });
  llvm::erase_if(loops, [](const LoopFacts &facts) { return facts.size == 1; });
  return loops;
}

/// Whether one step of `outer` lands where `inner` ends, in every operand.
static bool continues(const LoopFacts &outer, const LoopFacts &inner) {
  if (outer.indexed || inner.indexed || ShapedType::isDynamic(inner.size))
    return false;
  return llvm::all_of_zip(outer.steps, inner.steps, [&](auto wide, auto tight) {
    return wide && tight && *wide == *tight * inner.size;
  });
}

static SmallVector<LoopFacts> mergeContiguous(ArrayRef<LoopFacts> loops) {
  SmallVector<LoopFacts> result;
  for (const LoopFacts &outer : llvm::reverse(loops)) {
    if (result.empty() || !continues(outer, result.back())) {
      result.push_back(outer);
      continue;
    }
    LoopFacts &inner = result.back();
    inner.loop.merged.push_back(outer.loop.position);
    inner.size = ShapedType::isDynamic(outer.size) ? ShapedType::kDynamic
                                                   : inner.size * outer.size;
  }
  std::reverse(result.begin(), result.end());
  return result;
}

/// Higher for a loop that vectorises better. A scattered store costs more than
/// a scattered load.
static int64_t scoreAsInnermost(const LoopFacts &facts, int64_t numInputs) {
  int64_t score = 0;
  for (auto [operand, step] : llvm::enumerate(facts.steps))
    if (!step || std::abs(*step) > 1)
      score -= static_cast<int64_t>(operand) < numInputs ? 2 : 3;
  return score;
}

LoopSchedule LoopSchedule::compute(linalg::LinalgOp op) {
  SmallVector<LoopFacts> independent, sequential;
  for (LoopFacts &facts : gatherFacts(op))
    (facts.independent ? independent : sequential).push_back(facts);

  // Independent loops may run in any order, so take the first result's.
  int64_t numInputs = op.getNumDpsInputs();
  if (op.getNumDpsInits() > 0) {
    auto stepInResult = [&](const LoopFacts &facts) {
      return facts.steps[numInputs].value_or(INT64_MAX);
    };
    llvm::stable_sort(independent, [&](const auto &left, const auto &right) {
      return stepInResult(left) > stepInResult(right);
    });
  }
  independent = mergeContiguous(independent);
  sequential = mergeContiguous(sequential);

  LoopSchedule schedule;
  const LoopFacts *innermost = nullptr;
  auto consider = [&](const LoopFacts &facts) {
    if (!innermost || scoreAsInnermost(facts, numInputs) >=
                          scoreAsInnermost(*innermost, numInputs))
      innermost = &facts;
  };
  llvm::for_each(independent, consider);
  if (!sequential.empty())
    consider(sequential.back());

  for (const LoopFacts &facts : independent) {
    if (&facts == innermost)
      schedule.inner = facts.loop;
    else
      schedule.outer.push_back(facts.loop);
  }
  schedule.accumulatesInRegisters = !schedule.inner && !bodyWrites(op);
  for (const LoopFacts &facts : sequential) {
    schedule.sequential.push_back(facts.loop);
    schedule.accumulatesInRegisters &=
        llvm::all_of(llvm::drop_begin(facts.steps, numInputs),
                     [](std::optional<int64_t> step) { return step == 0; });
  }
  return schedule;
}
