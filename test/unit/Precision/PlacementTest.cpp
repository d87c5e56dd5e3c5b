//===- PlacementTest.cpp - The cut against brute force --------------------===//

#include "Precision/Placement.h"
#include "Precision/MinCut.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/bit.h"
#include "gtest/gtest.h"

#include <optional>
#include <random>
#include <tuple>

using namespace mlir::amp;

/// A set of at most 32 vertices or groups.
using Mask = uint32_t;

static Mask toMask(const llvm::BitVector &bits) {
  Mask mask = 0;
  for (unsigned bit : bits.set_bits())
    mask |= 1U << bit;
  return mask;
}

static PlacementProblem makeProblem(unsigned seed) {
  std::mt19937 random(seed);
  auto below = [&](unsigned end) -> unsigned { return random() % end; };
  unsigned numGroups = 1 + below(10);
  // Small costs make many ties, and large ones few.
  unsigned costEnd = seed % 2 ? 4 : 1000;

  PlacementProblem problem;
  for (unsigned group : llvm::seq(numGroups)) {
    problem.wide.push_back(below(4) == 0);
    if (below(5) == 0)
      problem.preferred.push_back(group);
  }
  problem.implications.resize(below(numGroups));
  for (auto &implication : problem.implications)
    implication = {below(numGroups), below(numGroups)};
  problem.tensors.resize(below(2 * numGroups));
  for (PlacementProblem::Tensor &tensor : problem.tensors) {
    tensor = {
        below(numGroups), {}, below(costEnd), below(costEnd), below(costEnd)};
    tensor.readers.resize(below(4));
    for (unsigned &reader : tensor.readers)
      reader = below(numGroups);
  }
  return problem;
}

/// Preferred groups left wide, then bytes, then narrow groups: less is better.
using Score = std::tuple<int64_t, int64_t, int>;

/// Nothing if `narrow` is no solution.
static std::optional<Score> getScore(const PlacementProblem &problem,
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

TEST(Placement, MatchesBruteForce) {
  for (unsigned seed : llvm::seq(3000U)) {
    PlacementProblem problem = makeProblem(seed);
    std::optional<Score> best;
    for (Mask narrow : llvm::seq(1U << problem.wide.size()))
      if (std::optional<Score> score = getScore(problem, narrow))
        best = std::min(*score, best.value_or(*score));
    ASSERT_EQ(getScore(problem, toMask(solvePlacement(problem))), best)
        << "seed " << seed;
  }
}

TEST(Placement, HasNoGroups) { EXPECT_TRUE(solvePlacement({}).empty()); }

// Recursion on the length of a path would exhaust the stack.
TEST(Placement, CutsALongChainAtItsSmallestTensor) {
  constexpr unsigned kLength = 200000, kSmallest = 1234;
  PlacementProblem problem;
  problem.wide.resize(kLength + 1);
  problem.wide.set(0);
  problem.preferred.push_back(kLength);
  for (unsigned group : llvm::seq(kLength))
    problem.tensors.push_back(
        {group, {group + 1}, 0, group == kSmallest ? 1 : 6, 0});

  llvm::BitVector narrow = solvePlacement(problem);
  EXPECT_EQ(narrow.find_first(), static_cast<int>(kSmallest) + 1);
  EXPECT_EQ(narrow.count(), kLength - kSmallest);
}

TEST(FlowNetwork, MatchesBruteForce) {
  constexpr unsigned kSource = 0, kSink = 1;
  for (unsigned seed : llvm::seq(2000U)) {
    std::mt19937 random(seed);
    unsigned size = 2 + random() % 8;
    FlowNetwork network(size);
    std::vector<std::array<unsigned, 3>> edges(random() % (5 * size));
    for (auto &[from, to, capacity] : edges) {
      from = random() % size;
      to = random() % size;
      capacity = random() % 8;
      network.addEdge(from, to, capacity);
    }

    auto rank = [&](Mask side) {
      unsigned total = 0;
      for (auto [from, to, capacity] : edges)
        if (side >> from & 1 && !(side >> to & 1))
          total += capacity;
      return std::pair(total, llvm::popcount(side));
    };
    Mask best = 1U << kSource;
    for (Mask side = best; side < 1U << size; side += 2U << kSink)
      if (rank(side) < rank(best))
        best = side;
    ASSERT_EQ(toMask(network.cut(kSource, kSink)), best) << "seed " << seed;
  }
}
