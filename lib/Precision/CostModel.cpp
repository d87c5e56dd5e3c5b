//===- CostModel.cpp - What storing and casting a tensor costs ------------===//

#include "Precision/CostModel.h"

#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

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

/// How often `region` runs in one call of its function.
static int64_t countTrips(Region *region) {
  int64_t trips = 1;
  for (; region; region = region->getParentRegion())
    if (isa<LoopLikeOpInterface>(region->getParentOp()))
      trips = multiplyEstimates(trips, kNominalTripCount);
  return trips;
}

int64_t CostModel::countCalls(Operation *function) {
  auto [entry, isNew] = calls.try_emplace(function, 0);
  if (isNew)
    for (Operation *user :
         graph.symbolUsers.lookup(SymbolTable::getSymbolName(function)))
      entry->second += countTrips(user->getParentRegion());
  return std::max<int64_t>(entry->second, 1);
}

int64_t CostModel::countElements(Value value) {
  Region *region = value.getParentRegion();
  int64_t count = countTrips(region);
  if (auto function = region->getParentOfType<FunctionOpInterface>())
    count = multiplyEstimates(count, countCalls(function));
  if (auto type = dyn_cast<RankedTensorType>(value.getType()))
    for (int64_t size : type.getShape())
      count = multiplyEstimates(
          count, ShapedType::isDynamic(size) ? kNominalDimension : size);
  return count;
}
