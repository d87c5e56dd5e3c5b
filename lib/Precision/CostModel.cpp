//===- CostModel.cpp - What storing and casting a tensor costs ------------===//

#include "Precision/CostModel.h"

#include "mlir/IR/RegionGraphTraits.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/SCCIterator.h"

using namespace mlir;
using namespace mlir::amp;

constexpr int64_t kNominalDimension = 16;
constexpr int64_t kNominalTripCount = 16;

/// Low enough that the costs of millions of tensors add up within 62 bits.
constexpr uint64_t kLargestEstimate = uint64_t{1} << 36;

static int64_t multiplyEstimates(int64_t left, int64_t right) {
  return static_cast<int64_t>(std::min(
      llvm::SaturatingMultiply<uint64_t>(left, right), kLargestEstimate));
}

CostModel::CostModel(const PortGraph &graph) : graph(graph) {
  for (const OpInfo &info : graph.ops)
    for (Region &region : info.op->getRegions())
      if (llvm::hasNItemsOrMore(region, 2))
        for (auto blocks = llvm::scc_begin(&region); !blocks.isAtEnd();
             ++blocks)
          if (blocks.hasCycle())
            repeated.insert_range(*blocks);
}

int64_t CostModel::countTrips(Block *block) const {
  int64_t trips = 1;
  for (; block; block = block->getParentOp()->getBlock())
    if (repeated.contains(block) || graph.isLoop(block->getParentOp()))
      trips = multiplyEstimates(trips, kNominalTripCount);
  return trips;
}

int64_t CostModel::countCalls(Operation *function) {
  auto [entry, isNew] = calls.try_emplace(function, 0);
  if (isNew)
    for (Operation *user :
         graph.symbolUsers.lookup(SymbolTable::getSymbolName(function)))
      entry->second += countTrips(user->getBlock());
  return std::max<int64_t>(entry->second, 1);
}

int64_t CostModel::countRuns(Block *block) {
  int64_t count = countTrips(block);
  if (auto function =
          block->getParent()->getParentOfType<FunctionOpInterface>())
    count = multiplyEstimates(count, countCalls(function));
  return count;
}

int64_t mlir::amp::estimateSize(int64_t size) {
  return ShapedType::isDynamic(size) ? kNominalDimension : size;
}

int64_t mlir::amp::estimateElements(RankedTensorType type) {
  int64_t count = 1;
  for (int64_t size : type.getShape())
    count = multiplyEstimates(count, estimateSize(size));
  return count;
}

int64_t CostModel::countElements(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  return multiplyEstimates(countRuns(value.getParentBlock()),
                           type ? estimateElements(type) : 1);
}
