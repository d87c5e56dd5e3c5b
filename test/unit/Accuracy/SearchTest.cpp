//===- SearchTest.cpp - The search of tuning, against brute force ---------===//

#include "Accuracy/Tuning/Search.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

using namespace mlir::amp;
using llvm::BitVector;
using llvm::cantFail;

namespace {

/// Units whose squared errors add up, and span several orders of magnitude.
struct Instance {
  Instance(unsigned seed, size_t size) {
    std::mt19937 random(seed);
    auto draw = [&] { return static_cast<double>(random() % 1000) / 1000; };
    for (size_t unit = 0; unit < size; ++unit) {
      squares.push_back(std::pow(10, -3 * draw()));
      gains.push_back(0.05 + draw());
    }
  }

  BitVector getAll() const { return BitVector(squares.size(), true); }

  static double sum(const std::vector<double> &values, const BitVector &set) {
    double total = 0;
    for (unsigned unit : set.set_bits())
      total += values[unit];
    return total;
  }

  double getError(const BitVector &set) const {
    return std::sqrt(sum(squares, set));
  }

  double findBestGain(double limit) const {
    double best = 0;
    for (uint32_t mask = 0; mask < 1U << squares.size(); ++mask) {
      BitVector set(squares.size());
      for (size_t unit = 0; unit < squares.size(); ++unit)
        set[unit] = (mask >> unit & 1) != 0;
      if (getError(set) <= limit)
        best = std::max(best, sum(gains, set));
    }
    return best;
  }

  std::vector<double> squares, gains;
};

} // namespace

TEST(TuningSearch, FindsTheOptimumIfErrorsAddUp) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    Instance instance(seed, 1 + (seed % 12));
    auto oracle = [&](const BitVector &set) { return instance.getError(set); };
    double limit = oracle(instance.getAll()) * (0.05 + (seed % 11 * 0.1));
    // The estimates are wrong, and must not matter.
    BudgetSearch search(
        cantFail(measureSquares(instance.getAll(), instance.gains, 12, oracle)),
        instance.gains);
    BitVector found = cantFail(search.find({limit, limit}, oracle));
    EXPECT_LE(oracle(found), limit) << seed;
    EXPECT_NEAR(search.sumGains(found), instance.findBestGain(limit), 1e-9)
        << seed;
  }
}

TEST(TuningSearch, LetsAStepFunctionDecideHowFarToGo) {
  double gain = 0, bestGain = 0;
  for (unsigned seed = 0; seed < 100; ++seed) {
    Instance instance(seed, 12);
    double step = instance.getError(instance.getAll()) * 0.4;
    auto oracle = [&](const BitVector &set) {
      return std::floor(instance.getError(set) / step);
    };
    BudgetSearch search(instance.squares, instance.gains);
    BitVector found = cantFail(search.find({0, 0, false}, oracle));
    EXPECT_EQ(oracle(found), 0) << seed;
    gain += search.sumGains(found);
    bestGain += instance.findBestGain(step);
  }
  EXPECT_GT(gain, 0.98 * bestGain);
}

TEST(TuningSearch, NeverReturnsAMissOfANoisyOracle) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    Instance instance(seed, 30);
    auto oracle = [&](const BitVector &set) {
      return instance.getError(set) *
             (1 + (0.5 * std::sin(1000 * Instance::sum(instance.gains, set))));
    };
    double limit = instance.getError(instance.getAll()) * 0.3;
    ErrorBudget budget{limit, limit, seed % 2 == 0};
    BudgetSearch search(instance.squares, instance.gains);
    for (const BitVector &found :
         {cantFail(search.find(budget, oracle)),
          cantFail(search.confirm(instance.getAll(), budget, oracle))}) {
      EXPECT_LE(oracle(found), limit) << seed;
      EXPECT_TRUE(found.any()) << seed;
    }
  }
}

TEST(TuningSearch, CorrectsABiasedProposalInFewCalls) {
  for (double bias : {0.6, 1.5}) {
    Instance instance(1, 14);
    unsigned calls = 0;
    auto oracle = [&](const BitVector &set) {
      ++calls;
      return bias * instance.getError(set);
    };
    double limit = instance.getError(instance.getAll()) * 0.3;
    BudgetSearch search(instance.squares, instance.gains);
    BitVector found = cantFail(
        search.confirm(search.pack(limit * limit), {limit, limit}, oracle));
    EXPECT_EQ(calls, 2U);
    EXPECT_NEAR(search.sumGains(found), instance.findBestGain(limit / bias),
                1e-9);
  }
}

TEST(TuningSearch, SinglesOutTheWorstOfThousandsOfUnits) {
  Instance instance(2, 5000);
  for (size_t unit : {17, 2500, 4999})
    instance.squares[unit] = 1e4;
  unsigned calls = 0;
  auto oracle = [&](const BitVector &set) {
    ++calls;
    return instance.getError(set);
  };
  BudgetSearch search(
      cantFail(measureSquares(instance.getAll(), std::vector<double>(5000, 1),
                              96, oracle)),
      instance.gains);
  EXPECT_LE(calls, 96U);
  BitVector found = cantFail(search.find({50, 50}, oracle));
  EXPECT_EQ(found, instance.getAll().reset(17).reset(2500).reset(4999));
  EXPECT_LE(calls, 110U);
}

TEST(TuningSearch, RemovesWhatOverflowsAloneOrTogether) {
  auto oracle = [](const BitVector &set) -> double {
    return set[0] || set[40] || set[99] || (set[7] && set[60]) ? INFINITY : 1;
  };
  BitVector narrow(100, true);
  cantFail(removeNonFinite(narrow, oracle));
  EXPECT_EQ(narrow,
            BitVector(100, true).reset(0).reset(40).reset(60).reset(99));
}

TEST(TuningSearch, StopsAtTheOraclesError) {
  auto oracle = [](const BitVector &) -> llvm::Expected<double> {
    return llvm::createStringError("interrupted");
  };
  EXPECT_EQ(
      llvm::toString(BudgetSearch({1}, {1}).find({1, 1}, oracle).takeError()),
      "interrupted");
}
