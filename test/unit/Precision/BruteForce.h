//===- BruteForce.h - Placement by trying everything ------------*- C++ -*-===//

#ifndef AMP_TEST_UNIT_PRECISION_BRUTEFORCE_H
#define AMP_TEST_UNIT_PRECISION_BRUTEFORCE_H

#include "Precision/Placement.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/bit.h"

#include <optional>
#include <tuple>

namespace mlir::amp {

/// A set of at most 64 vertices or groups.
using Mask = uint64_t;

inline Mask toMask(const llvm::BitVector &bits) {
  Mask mask = 0;
  for (unsigned bit : bits.set_bits())
    mask |= Mask{1} << bit;
  return mask;
}

/// Preferred groups left wide, then bytes, then narrow groups: less is better.
using Score = std::tuple<int64_t, int64_t, int>;

/// Nothing if `narrow` is no solution.
inline std::optional<Score> getScore(const PlacementProblem &problem,
                                     Mask narrow) {
  auto isNarrow = [&](unsigned group) { return (narrow >> group & 1) != 0; };
  auto isWide = [&](unsigned group) { return !isNarrow(group); };
  if (narrow & toMask(problem.wide))
    return std::nullopt;
  for (auto [from, to] : problem.implications)
    if (isNarrow(from) && isWide(to))
      return std::nullopt;

  int64_t bytes = 0;
  for (const PlacementProblem::Tensor &tensor : problem.tensors) {
    if (isNarrow(tensor.producer))
      bytes += llvm::any_of(tensor.readers, isWide) ? tensor.wideningCost : 0;
    else
      bytes +=
          tensor.extraStorage +
          (llvm::any_of(tensor.readers, isNarrow) ? tensor.narrowingCost : 0);
  }
  return Score(llvm::count_if(problem.preferred, isWide), bytes,
               llvm::popcount(narrow));
}

/// The best score of all subsets of the groups that need not be wide.
inline std::optional<Score> findBestScore(const PlacementProblem &problem) {
  Mask open = toMask(llvm::BitVector(problem.wide).flip());
  std::optional<Score> best = getScore(problem, 0);
  for (Mask narrow = open; narrow != 0; narrow = (narrow - 1) & open)
    if (std::optional<Score> score = getScore(problem, narrow))
      best = std::min(*score, best.value_or(*score));
  return best;
}

} // namespace mlir::amp

#endif // AMP_TEST_UNIT_PRECISION_BRUTEFORCE_H
