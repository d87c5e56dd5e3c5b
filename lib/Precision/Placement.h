//===- Placement.h - The cheapest set of narrow groups ----------*- C++ -*-===//

#ifndef AMP_LIB_PRECISION_PLACEMENT_H
#define AMP_LIB_PRECISION_PLACEMENT_H

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/SmallVector.h"

#include <cstdint>
#include <vector>

namespace mlir::amp {

/// A choice between narrow and wide for each of some numbered groups.
struct PlacementProblem {
  /// A tensor, with what it costs in bytes.
  struct Tensor {
    unsigned producer;
    llvm::SmallVector<unsigned, 2> readers;
    /// Paid if the producer is wide.
    int64_t extraStorage;
    /// Paid once if the producer is wide and any reader is narrow.
    int64_t narrowingCost;
    /// Paid once if the producer is narrow and any reader is wide.
    int64_t wideningCost;
  };

  /// The groups that must be wide. Its size is the number of groups.
  llvm::BitVector wide;
  /// Groups that are to be narrow at any cost in bytes.
  std::vector<unsigned> preferred;
  /// If the first group of a pair is narrow, the second must be.
  std::vector<std::pair<unsigned, unsigned>> implications;
  std::vector<Tensor> tensors;
};

/// The narrow groups of the cheapest solution that has the fewest of them.
llvm::BitVector solvePlacement(const PlacementProblem &problem);

} // namespace mlir::amp

#endif // AMP_LIB_PRECISION_PLACEMENT_H
