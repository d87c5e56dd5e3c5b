//===- PlacementTest.cpp - The cut against brute force --------------------===//

#include "Precision/Placement.h"
#include "BruteForce.h"
#include "Precision/MinCut.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/bit.h"
#include "gtest/gtest.h"

#include <random>

using namespace mlir::amp;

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

TEST(Placement, MatchesBruteForce) {
  for (unsigned seed : llvm::seq(3000U)) {
    PlacementProblem problem = makeProblem(seed);
    ASSERT_EQ(getScore(problem, toMask(solvePlacement(problem))),
              findBestScore(problem))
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
