//===- Explanation.h - An assignment, for people ----------------*- C++ -*-===//

#ifndef AMP_PRECISION_EXPLANATION_H
#define AMP_PRECISION_EXPLANATION_H

#include "Precision/Assignment.h"
#include "Support/Report.h"

namespace mlir::amp {

/// What an assignment costs and saves, by the cost model's estimates.
struct AssignmentTotals {
  /// Those of contractions, and of the ones that read narrow operands.
  double flops = 0, narrowFlops = 0;
  /// Contractions whose model does not tell their size.
  int64_t uncountedOps = 0;
  /// Casts in each call, and the bytes that they read and write.
  int64_t casts = 0, castBytes = 0;
  /// Casts of frozen arguments, which can be done ahead of time.
  int64_t weightCasts = 0;
  int64_t tensorBytesSaved = 0, weightBytesSaved = 0;

  double getNarrowShare() const { return flops > 0 ? narrowFlops / flops : 0; }
};

AssignmentTotals computeTotals(const PortGraph &graph,
                               const Assignment &assignment);

/// The entries that a report has for `ops`, or would have.
llvm::json::Array describeOps(const PortGraph &graph,
                              const Assignment &assignment, ArrayRef<OpId> ops);

/// Gives `reporter` each op's types and reason, and the totals. `type` is the
/// type that was asked for.
void explainAssignment(const PortGraph &graph, const Assignment &assignment,
                       const AssignmentTotals &totals, FloatType type,
                       Reporter &reporter);

} // namespace mlir::amp

#endif // AMP_PRECISION_EXPLANATION_H
