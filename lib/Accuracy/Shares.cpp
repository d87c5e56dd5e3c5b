//===- Shares.cpp - Each op's part of the error at the results ------------===//
//
// Rounding errors are close to independent, so their squares add up: a group of
// ops that does little harm holds no op that does much. Where a call per op
// would take too long, the calls therefore go to halving the worst groups.
//
//===----------------------------------------------------------------------===//

#include "Accuracy/Shares.h"

#include "llvm/ADT/SetVector.h"

#include <cmath>

using namespace mlir;
using namespace mlir::amp;

/// The work of all calls together, in FLOPs: a few seconds on two cores.
constexpr double kShareWork = 5e11;
/// What takes as long as so many FLOPs: an op's start, a byte and an element.
constexpr double kWorkPerOp = 2e5, kWorkPerByte = 4, kWorkPerElement = 50;
/// Enough to follow one bad op down through 5,000.
constexpr size_t kFewestShareCalls = 32;
constexpr size_t kMostShareSamples = 8;

namespace {
struct ShareSample {
  SmallVector<Array> arguments, references;
};

/// Neighbouring ops, and the squared error at the results when they are narrow.
struct ShareGroup {
  ArrayRef<size_t> ops;
  double squaredError;

  bool isSettled() const { return ops.size() == 1 || squaredError == 0; }
};

struct ShareSearch {
  llvm::Error addSample(const Samples &samples, size_t index);
  /// Measures `ops` in `parts` groups of like size.
  llvm::Error addGroups(ArrayRef<size_t> ops, size_t parts);
  llvm::Error splitWorstGroups();

  SwitchedModel &model;
  const ProgressHandler &progress;
  /// How many groups may be measured, and how many were.
  size_t budget, spent = 0;
  std::vector<ShareSample> chosen = {};
  std::vector<ShareGroup> groups = {};
};
} // namespace

/// Integer results, such as labels, count only if there are no others.
static double sumSquaredErrors(ArrayRef<ResultError> errors) {
  auto holdsFloats = [](const ResultError &error) {
    return isFloat(error.type.elementType);
  };
  bool hasFloats = llvm::any_of(errors, holdsFloats);
  double sum = 0;
  for (const ResultError &error : errors) {
    if (hasFloats && !holdsFloats(error))
      continue;
    // A result that should be all zeros and is not is wholly wrong, but finite.
    bool lacksScale = error.referenceSquares == 0 && error.errorSquares > 0 &&
                      std::isfinite(error.errorSquares);
    sum += lacksScale ? 1 : std::pow(error.getRelative(), 2);
  }
  return sum;
}

llvm::Error ShareSearch::addSample(const Samples &samples, size_t index) {
  ShareSample &sample = chosen.emplace_back();
  if (llvm::Error error = samples.get(index).moveInto(sample.arguments))
    return error;
  return model.run(sample.arguments, llvm::BitVector(model.getOps().size()))
      .moveInto(sample.references);
}

llvm::Error ShareSearch::addGroups(ArrayRef<size_t> ops, size_t parts) {
  for (parts = std::min(parts, ops.size()); parts > 0; --parts) {
    if (llvm::Error error = progress("measuring shares", spent++, budget))
      return error;
    ArrayRef<size_t> group = ops.take_front(ops.size() / parts);
    ops = ops.drop_front(group.size());
    llvm::BitVector narrow(model.getOps().size());
    for (size_t op : group)
      narrow.set(op);
    std::vector<ResultError> errors(chosen.front().references.size());
    for (const ShareSample &sample : chosen) {
      auto results = model.run(sample.arguments, narrow);
      if (!results)
        return results.takeError();
      for (auto [error, result, reference] :
           llvm::zip_equal(errors, *results, sample.references))
        error.add(result, reference);
    }
    groups.push_back({group, sumSquaredErrors(errors)});
  }
  return llvm::Error::success();
}

llvm::Error ShareSearch::splitWorstGroups() {
  // Of equally bad groups, as non-finite ones are, the earliest goes first.
  auto getUrgency = [](const ShareGroup &group) {
    return std::tuple(!group.isSettled(), group.squaredError,
                      -static_cast<int64_t>(group.ops.front()));
  };
  while (spent + 2 <= budget) {
    auto worst = llvm::max_element(
        groups, [&](const ShareGroup &left, const ShareGroup &right) {
          return getUrgency(left) < getUrgency(right);
        });
    if (worst->isSettled())
      break;
    ArrayRef<size_t> ops = worst->ops;
    groups.erase(worst);
    if (llvm::Error error = addGroups(ops, 2))
      return error;
  }
  return llvm::Error::success();
}

static size_t getShareCalls(const Comparison &comparison, double flops) {
  double work = flops;
  for (const OpComparison &op : comparison.ops)
    work += kWorkPerOp + kWorkPerByte * op.op.wideBytes +
            kWorkPerElement * static_cast<double>(op.statistics.elements) /
                static_cast<double>(comparison.sampleCount);
  return std::max(kFewestShareCalls, static_cast<size_t>(kShareWork / work));
}

/// The part of each op in its group, by the errors that they add.
static SmallVector<double> divideGroup(const ShareGroup &group,
                                       ArrayRef<OpComparison> ops) {
  SmallVector<double> parts;
  double sum = 0;
  for (size_t op : group.ops)
    sum += parts.emplace_back(std::pow(std::min(ops[op].addedError, 1.0), 2));
  for (double &part : parts)
    part = sum > 0 ? part / sum : 1 / static_cast<double>(parts.size());
  return parts;
}

static void assignShares(ArrayRef<ShareGroup> groups,
                         MutableArrayRef<OpComparison> ops) {
  // Non-finite results count as wholly wrong, and as no better than any others.
  double ceiling = 1, total = 0;
  for (const ShareGroup &group : groups)
    if (std::isfinite(group.squaredError))
      ceiling = std::max(ceiling, group.squaredError);
  for (const ShareGroup &group : groups)
    total += std::min(group.squaredError, ceiling);

  for (const ShareGroup &group : groups) {
    for (auto [index, part] :
         llvm::zip_equal(group.ops, divideGroup(group, ops))) {
      OpComparison &op = ops[index];
      op.isShareMeasured = group.isSettled();
      if (part == 0 || total == 0)
        continue;
      op.errorAtResults = std::sqrt(part * group.squaredError);
      op.share = part * std::min(group.squaredError, ceiling) / total;
    }
  }
}

llvm::Error mlir::amp::measureShares(SwitchedModel &model,
                                     const Samples &samples,
                                     ArrayRef<size_t> suspects, double flops,
                                     const ProgressHandler &progress,
                                     Comparison &comparison) {
  // Ops that overflow are grouped apart, so that they drown no other's error.
  std::vector<size_t> overflowing, others;
  for (auto [index, op] : llvm::enumerate(comparison.ops)) {
    op.isShareMeasured = true;
    if (op.op.isSwitched)
      (op.overflows() ? overflowing : others).push_back(index);
  }
  size_t count = overflowing.size() + others.size();
  if (count == 0)
    return llvm::Error::success();

  size_t calls = getShareCalls(comparison, flops);
  size_t sampleCount = std::clamp<size_t>(
      calls / count, 1, std::min(samples.count, kMostShareSamples));
  llvm::SetVector<size_t> indices(suspects.begin(), suspects.end());
  for (size_t step = 0; step < sampleCount; ++step)
    indices.insert(step * samples.count / sampleCount);
  comparison.shareSamples.assign(indices.begin(),
                                 indices.begin() + sampleCount);
  llvm::sort(comparison.shareSamples);

  ShareSearch search{model, progress, std::min(calls, count)};
  for (size_t index : comparison.shareSamples)
    if (llvm::Error error = search.addSample(samples, index))
      return error;
  size_t parts = count <= calls ? count : calls / 4;
  for (ArrayRef<size_t> ops : {ArrayRef(overflowing), ArrayRef(others)})
    if (llvm::Error error = search.addGroups(ops, parts))
      return error;
  if (llvm::Error error = search.splitWorstGroups())
    return error;
  assignShares(search.groups, comparison.ops);
  return progress("measuring shares", search.budget, search.budget);
}
