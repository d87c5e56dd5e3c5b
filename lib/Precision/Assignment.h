//===- Assignment.h - Choosing the type of every port -----------*- C++ -*-===//

#ifndef AMP_LIB_PRECISION_ASSIGNMENT_H
#define AMP_LIB_PRECISION_ASSIGNMENT_H

#include "Precision/Classification.h"
#include "Precision/Placement.h"
#include "Precision/Reason.h"

#include "llvm/ADT/BitVector.h"

namespace mlir::amp {

struct Assignment {
  /// The groups that become narrow.
  llvm::BitVector narrow;
  /// By op. The reason is `None` if the op had nothing to decide.
  std::vector<OpSummary> summaries;
  std::vector<Reason> reasons;
  /// What `narrow` is the cheapest solution of.
  PlacementProblem problem = {};
};

Assignment assignPrecision(const PortGraph &graph, const Policy &policy);

/// Classifies the ops, and makes no port narrow.
Assignment assignAsWritten(const PortGraph &graph, const Policy &policy);

} // namespace mlir::amp

#endif // AMP_LIB_PRECISION_ASSIGNMENT_H
