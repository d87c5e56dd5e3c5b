//===- Classification.h - The class of each op ------------------*- C++ -*-===//

#ifndef AMP_LIB_PRECISION_CLASSIFICATION_H
#define AMP_LIB_PRECISION_CLASSIFICATION_H

#include "Precision/Policy.h"
#include "Precision/PortGraph.h"

namespace mlir::amp {

struct OpSummary {
  OpClass opClass = OpClass::Follow;
  /// Whether the op computes nothing, so that it cannot hide a rounding.
  bool onlyMoves = true;
  bool contracts = false;
};

/// Sums up the steps of each op of `graph`. An op is allowed if one of its
/// steps is, and otherwise denied if a denied step reaches a result unbounded:
/// a sigmoid follows, though it holds an exp.
std::vector<OpSummary> classifyOps(const PortGraph &graph,
                                   const Policy &policy);

/// Whether `port` is one that an allowed op is to read narrow. A bias or an
/// addend is not.
bool isAllowedOperand(const PortGraph &graph, ArrayRef<OpSummary> summaries,
                      PortId port);

} // namespace mlir::amp

#endif // AMP_LIB_PRECISION_CLASSIFICATION_H
