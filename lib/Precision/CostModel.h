//===- CostModel.h - What storing and casting a tensor costs ----*- C++ -*-===//

#ifndef AMP_LIB_PRECISION_COSTMODEL_H
#define AMP_LIB_PRECISION_COSTMODEL_H

#include "Precision/PortGraph.h"

namespace mlir::amp {

/// Bytes that narrowing saves in storing an element.
constexpr int64_t kBytesSaved = 2;

/// Bytes that a cast reads and writes for an element.
constexpr int64_t kBytesCast = 6;

/// Estimates how many elements a value has, over all the times it is computed.
class CostModel {
public:
  explicit CostModel(const PortGraph &graph) : graph(graph) {}

  int64_t countElements(Value value);

private:
  /// How often a function runs, going by its direct callers.
  int64_t countCalls(Operation *function);

  const PortGraph &graph;
  DenseMap<Operation *, int64_t> calls;
};

} // namespace mlir::amp

#endif // AMP_LIB_PRECISION_COSTMODEL_H
