//===- Shares.h - Each op's part of the error at the results ----*- C++ -*-===//

#ifndef AMP_ACCURACY_SHARES_H
#define AMP_ACCURACY_SHARES_H

#include "Accuracy/Comparison.h"

namespace mlir::amp {

/// Fills in the shares of `comparison.ops`, whose statistics must be there, by
/// running ops narrow on their own. The number of calls depends on the work in
/// one, of which `flops` is a part, and not on any clock. The samples at
/// `suspects` are used before any other.
llvm::Error measureShares(SwitchedModel &model, const Samples &samples,
                          ArrayRef<size_t> suspects, double flops,
                          const ProgressHandler &progress,
                          Comparison &comparison);

} // namespace mlir::amp

#endif // AMP_ACCURACY_SHARES_H
