//===- Search.h - Which units to narrow, within a budget --------*- C++ -*-===//
//
// The search knows nothing of models. It asks an oracle for the error of a set
// of narrow units, and predicts that their squared errors add up.
//
//===----------------------------------------------------------------------===//

#ifndef AMP_ACCURACY_TUNING_SEARCH_H
#define AMP_ACCURACY_TUNING_SEARCH_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/Support/Error.h"

#include <vector>

namespace mlir::amp {

/// The error with these units narrow. It may be infinite, but is never NaN.
using ErrorOracle =
    function_ref<llvm::Expected<double>(const llvm::BitVector &narrow)>;

/// Removes units from `narrow`, one per bisection, until its error is finite.
llvm::Error removeNonFinite(llvm::BitVector &narrow, ErrorOracle oracle);

/// The squared error that each of `candidates` causes alone, in at most
/// `maxCalls` calls. If that is too few, the groups with most error are split
/// further, and a group's error is divided as its `estimates` are.
llvm::Expected<std::vector<double>>
measureSquares(const llvm::BitVector &candidates, ArrayRef<double> estimates,
               size_t maxCalls, ErrorOracle oracle);

struct ErrorBudget {
  /// The greatest error that is accepted.
  double limit = 0;
  /// The error to try for, which leaves room for other samples.
  double aim = 0;
  /// Whether the error grows as the root of the summed squares. If not, those
  /// only rank the units.
  bool isPredictable = true;
};

class BudgetSearch {
public:
  /// By unit: its squared error, and the time that it saves, which is positive.
  /// A unit whose error is infinite is never chosen.
  BudgetSearch(std::vector<double> squares, std::vector<double> gains);

  /// The set of the greatest gain whose squares sum to at most `capacity`. It
  /// is exact unless there are so many units that one matters little.
  llvm::BitVector pack(double capacity) const;

  /// A set of great gain whose error is at most the aim, or the empty set.
  llvm::Expected<llvm::BitVector> find(ErrorBudget budget,
                                       ErrorOracle oracle) const;

  /// Corrects `proposal` in a few calls of a truer and dearer oracle. Returns
  /// the last set that this found within the limit, or else the empty set.
  llvm::Expected<llvm::BitVector> confirm(llvm::BitVector proposal,
                                          ErrorBudget budget,
                                          ErrorOracle oracle) const;

  double sumSquares(const llvm::BitVector &units) const;
  double sumGains(const llvm::BitVector &units) const;

private:
  llvm::BitVector packAmong(const llvm::BitVector &choices,
                            double capacity) const;

  /// A capacity that is halfway between two others, counted in units.
  double findMiddle(double low, double high) const;

  /// Adds single units to `narrow`, whose error is `error`, while they fit.
  llvm::Error fill(llvm::BitVector &narrow, double error, ErrorBudget budget,
                   ErrorOracle oracle) const;

  std::vector<double> squares, gains;
  /// The units of finite error, as a set and from the least error per gain.
  llvm::BitVector usable;
  std::vector<unsigned> ranking;
};

} // namespace mlir::amp

#endif // AMP_ACCURACY_TUNING_SEARCH_H
