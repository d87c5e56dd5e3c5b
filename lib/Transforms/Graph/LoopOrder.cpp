//===- LoopOrder.cpp - Loops that walk tensors as they are stored ---------===//

#include "Transforms/Graph/LoopOrder.h"
#include "Transforms/Graph/Access.h"
#include "Transforms/Graph/Tensors.h"

using namespace mlir;
using namespace mlir::amp;

/// Whether `op` folds elements into its one result with a commutative op.
static bool isCommutativeReduction(linalg::LinalgOp op) {
  if (op->getNumResults() != 1)
    return false;
  Value accumulator = op.getRegionOutputArgs().front();
  Operation *combiner = getYieldedValue(op).getDefiningOp();
  return combiner && combiner->hasTrait<OpTrait::IsCommutative>() &&
         accumulator.hasOneUse() && *accumulator.user_begin() == combiner;
}

std::optional<SmallVector<int64_t>>
mlir::amp::chooseLoopOrder(const LayoutMap &layouts, linalg::LinalgOp op) {
  SmallVector<int64_t> ranges = op.getStaticLoopRanges();
  for (OpOperand &operand : op->getOpOperands()) {
    if (!layouts.isReplaced(operand.get()))
      continue;
    AffineMap map = op.getMatchingIndexingMap(&operand);
    SmallVector<int64_t> loops;
    for (int64_t loop : llvm::seq<int64_t>(op.getNumLoops()))
      if (!map.isFunctionOfDim(loop))
        loops.push_back(loop);
    if (llvm::any_of(loops, [&](int64_t loop) { return ranges[loop] != 1; }))
      continue;
    for (int64_t dimension : layouts.getOrder(operand.get()))
      if (auto loop = dyn_cast<AffineDimExpr>(map.getResult(dimension)))
        loops.push_back(loop.getPosition());

    SmallVector<utils::IteratorType> kinds = op.getIteratorTypesArray();
    auto reductions = llvm::filter_to_vector(loops, [&](int64_t loop) {
      return kinds[loop] == utils::IteratorType::reduction;
    });
    if (llvm::is_sorted(reductions) || isCommutativeReduction(op))
      return loops;
  }
  return std::nullopt;
}

DimensionOrder mlir::amp::getWalkOrder(AffineMap map,
                                       ArrayRef<int64_t> depths) {
  auto order = llvm::to_vector(llvm::seq<int64_t>(map.getNumResults()));
  auto getDepth = [&](int64_t dimension) {
    auto loop = dyn_cast<AffineDimExpr>(map.getResult(dimension));
    return loop ? depths[loop.getPosition()] : -1;
  };
  llvm::stable_sort(order, [&](int64_t lhs, int64_t rhs) {
    return getDepth(lhs) < getDepth(rhs);
  });
  return order;
}
