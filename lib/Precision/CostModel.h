//===- CostModel.h - What storing and casting a tensor costs ----*- C++ -*-===//

#ifndef AMP_LIB_PRECISION_COSTMODEL_H
#define AMP_LIB_PRECISION_COSTMODEL_H

#include "Precision/PortGraph.h"

#include "llvm/ADT/DenseSet.h"

namespace mlir::amp {

/// Bytes that narrowing saves in storing an element.
constexpr int64_t kBytesSaved = 2;

/// Bytes that a cast reads and writes for an element.
constexpr int64_t kBytesCast = 6;

/// `size`, or a nominal one if it is dynamic.
int64_t estimateSize(int64_t size);

int64_t estimateElements(RankedTensorType type);

/// Estimates how many elements a value has, over all the times it is computed.
class CostModel {
public:
  explicit CostModel(const PortGraph &graph);

  int64_t countElements(Value value);

  /// How often the ops in `region` run.
  int64_t countRuns(Region *region) { return countRuns(&region->front()); }

private:
  int64_t countRuns(Block *block);

  /// How often `block` runs in one call of its function.
  int64_t countTrips(Block *block) const;

  /// How often a function runs, going by its direct callers.
  int64_t countCalls(Operation *function);

  const PortGraph &graph;
  DenseMap<Operation *, int64_t> calls;
  /// The blocks that branches come back to.
  DenseSet<Block *> repeated;
};

} // namespace mlir::amp

#endif // AMP_LIB_PRECISION_COSTMODEL_H
