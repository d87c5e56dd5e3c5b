//===- Search.cpp - Which units to narrow, within a budget ----------------===//

#include "Accuracy/Tuning/Search.h"
#include "Accuracy/ErrorGroups.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <cmath>

using namespace mlir;
using namespace mlir::amp;
using llvm::BitVector;

/// Limits on effort are counts and not seconds, so that results repeat.
constexpr size_t kMaxPackingSteps = 200000;
constexpr unsigned kPredictedTries = 5;
constexpr unsigned kFillTries = 12;
constexpr unsigned kMaxMisses = 8;
constexpr unsigned kMaxWidenings = 2;

/// A predictable error that is this near the aim leaves too little to fill.
constexpr double kNearAim = 0.98;

/// The least part of all the gain that is worth a call of the dear oracle.
constexpr double kWorthwhileGain = 0.02;

/// What no unit's squared error is below, as a part of its estimate.
constexpr double kEstimateFloor = 1e-6;

static BitVector makeUnitSet(size_t size, ArrayRef<unsigned> members) {
  BitVector set(size);
  for (unsigned member : members)
    set.set(member);
  return set;
}

static double sumOverUnits(ArrayRef<double> values, const BitVector &units) {
  double sum = 0;
  for (unsigned unit : units.set_bits())
    sum += values[unit];
  return sum;
}

llvm::Error mlir::amp::removeNonFinite(BitVector &narrow, ErrorOracle oracle) {
  // This many of the first members are known to give a finite error.
  size_t good = 0;
  while (narrow.count() > good) {
    auto members = llvm::to_vector(narrow.set_bits());
    size_t bad = members.size() + 1;
    for (size_t size = members.size(); bad - good > 1;
         size = (good + bad) / 2) {
      llvm::Expected<double> error = oracle(
          makeUnitSet(narrow.size(), ArrayRef(members).take_front(size)));
      if (!error)
        return error.takeError();
      (std::isfinite(*error) ? good : bad) = size;
    }
    if (good < members.size())
      narrow.reset(members[good]);
  }
  return llvm::Error::success();
}

llvm::Expected<std::vector<double>>
mlir::amp::measureSquares(const BitVector &candidates,
                          ArrayRef<double> estimates, size_t maxCalls,
                          ErrorOracle oracle) {
  auto members = llvm::to_vector(candidates.set_bits());
  auto groups = measureErrorGroups(
      {ArrayRef(members)},
      members.size() <= maxCalls ? maxCalls : llvm::divideCeil(maxCalls, 3),
      maxCalls, [&](ArrayRef<unsigned> part) {
        auto error = oracle(makeUnitSet(candidates.size(), part));
        if (error)
          *error *= *error;
        return error;
      });
  if (!groups)
    return groups.takeError();

  double measured = 0;
  for (const ErrorGroup &group : *groups)
    measured += std::isfinite(group.squares) ? group.squares : 0;
  double estimated = sumOverUnits(estimates, candidates);
  // A discrete result hides small errors, and then the estimates rank alone.
  double floorScale =
      kEstimateFloor *
      (measured > 0 && estimated > 0 ? measured / estimated : 1);

  std::vector<double> squares(candidates.size(), INFINITY);
  for (const ErrorGroup &group : *groups)
    if (std::isfinite(group.squares))
      for (auto [unit, part] :
           llvm::zip_equal(group.members, group.divide(estimates)))
        squares[unit] =
            std::max(group.squares * part, floorScale * estimates[unit]);
  return squares;
}

BudgetSearch::BudgetSearch(std::vector<double> unitSquares,
                           std::vector<double> unitGains)
    : squares(std::move(unitSquares)), gains(std::move(unitGains)) {
  for (double each : squares)
    usable.push_back(std::isfinite(each));
  llvm::append_range(ranking, usable.set_bits());
  llvm::stable_sort(ranking, [&](unsigned a, unsigned b) {
    return squares[a] / gains[a] < squares[b] / gains[b];
  });
}

double BudgetSearch::sumSquares(const BitVector &units) const {
  return sumOverUnits(squares, units);
}

double BudgetSearch::sumGains(const BitVector &units) const {
  return sumOverUnits(gains, units);
}

BitVector BudgetSearch::pack(double capacity) const {
  return packAmong(usable, capacity);
}

// Branch and bound, depth first, so the first solution is the greedy one.
BitVector BudgetSearch::packAmong(const BitVector &choices,
                                  double capacity) const {
  struct Taken {
    size_t position;
    double roomBefore, gainBefore;
  };
  auto order = llvm::filter_to_vector(
      ranking, [&](unsigned unit) { return choices[unit]; });
  std::vector<Taken> taken, best;
  double room = capacity, gain = 0, bestGain = 0;
  size_t next = 0;
  for (size_t steps = 0; steps < kMaxPackingSteps + order.size(); ++steps) {
    for (; next < order.size(); ++next, ++steps) {
      unsigned unit = order[next];
      if (squares[unit] <= room) {
        taken.push_back({next, room, gain});
        room -= squares[unit];
        gain += gains[unit];
      } else if (gain + (room / squares[unit] * gains[unit]) <= bestGain) {
        // No later unit gains more for its error.
        break;
      }
    }
    if (gain > bestGain) {
      bestGain = gain;
      best = taken;
    }
    if (taken.empty() || taken.size() == order.size())
      break;
    next = taken.back().position + 1;
    room = taken.back().roomBefore;
    gain = taken.back().gainBefore;
    taken.pop_back();
  }
  BitVector packed(squares.size());
  for (const Taken &each : best)
    packed.set(order[each.position]);
  return packed;
}

double BudgetSearch::findMiddle(double low, double high) const {
  SmallVector<double> between;
  double sum = 0;
  for (unsigned unit : ranking) {
    sum += squares[unit];
    if (low < sum && sum < high)
      between.push_back(sum);
  }
  // The same squares may sum to a little more in another order.
  return between.size() < 2 ? (low + high) / 2
                            : between[between.size() / 2] * (1 + 1e-9);
}

/// The capacity at which the error would be `aim`, if it is `error` at `used`.
static double rescaleCapacity(double used, double error, double aim) {
  return used * (aim / error) * (aim / error);
}

llvm::Expected<BitVector> BudgetSearch::find(ErrorBudget budget,
                                             ErrorOracle oracle) const {
  BitVector best(squares.size()), candidate = usable;
  double bestError = 0, low = 0, high = INFINITY;
  unsigned bisections = llvm::Log2_64_Ceil(ranking.size() + 1) + 3;
  for (unsigned tries = 1; candidate != best; ++tries) {
    llvm::Expected<double> error = oracle(candidate);
    if (!error)
      return error.takeError();
    double used = sumSquares(candidate);
    if (*error > budget.aim) {
      high = used;
    } else if (candidate == usable ||
               (budget.isPredictable && *error > kNearAim * budget.aim)) {
      return candidate;
    } else {
      low = used;
      best = candidate;
      bestError = *error;
    }

    bool isPredicted = budget.isPredictable && tries < kPredictedTries;
    if (budget.isPredictable && !isPredicted && best.any())
      break;
    if (tries > kPredictedTries + bisections)
      break;
    // A prediction that has missed once will be a little off again.
    double capacity = rescaleCapacity(
        used, *error, budget.aim * (tries == 1 ? 1 : (1 + kNearAim) / 2));
    if (!isPredicted || !(low < capacity && capacity < high))
      capacity = findMiddle(low, high);
    candidate = pack(capacity);
    if (sumGains(candidate) <= sumGains(best) || sumSquares(candidate) >= high)
      break;
  }
  if (llvm::Error error = fill(best, bestError, budget, oracle))
    return error;
  return best;
}

llvm::Error BudgetSearch::fill(BitVector &narrow, double error,
                               ErrorBudget budget, ErrorOracle oracle) const {
  unsigned tries = 0;
  for (unsigned unit : ranking) {
    if (narrow[unit])
      continue;
    double used = sumSquares(narrow);
    if (budget.isPredictable && used > 0 &&
        error * std::sqrt(1 + (squares[unit] / used)) > budget.aim)
      continue;
    if (tries++ == (budget.isPredictable ? kPredictedTries : kFillTries))
      break;
    llvm::Expected<double> wider = oracle(narrow.set(unit));
    if (!wider)
      return wider.takeError();
    if (*wider <= budget.aim)
      error = *wider;
    else
      narrow.reset(unit);
  }
  return llvm::Error::success();
}

llvm::Expected<BitVector> BudgetSearch::confirm(BitVector proposal,
                                                ErrorBudget budget,
                                                ErrorOracle oracle) const {
  BitVector best(squares.size());
  double high = INFINITY;
  unsigned misses = 0, widenings = 0;
  // Only this oracle may say that nothing fits.
  if (proposal.none() && !ranking.empty())
    proposal.set(*llvm::min_element(ranking, [&](unsigned a, unsigned b) {
      return squares[a] < squares[b];
    }));
  while (proposal.any()) {
    llvm::Expected<double> error = oracle(proposal);
    if (!error)
      return error.takeError();
    double used = sumSquares(proposal);
    double capacity = rescaleCapacity(used, *error, budget.aim);
    bool isPredicted = budget.isPredictable && std::isfinite(*error);

    if (*error <= budget.limit) {
      best = proposal;
      if (!isPredicted || !(used < capacity && capacity < high) ||
          widenings++ == kMaxWidenings)
        break;
      proposal = pack(capacity);
      if (sumGains(proposal) - sumGains(best) <
          kWorthwhileGain * sumGains(usable))
        break;
      continue;
    }

    if (best.any() || misses == kMaxMisses)
      break;
    high = used;
    // Each miss takes a longer step back than the one before.
    capacity = isPredicted ? capacity * std::pow(0.9, misses * misses)
                           : used * std::pow(0.6, misses + 1);
    ++misses;
    BitVector fewer = packAmong(proposal, capacity);
    if (fewer == proposal)
      break;
    proposal = fewer;
  }
  return best;
}
