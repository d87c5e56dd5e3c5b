//===- Shares.cpp - Each op's part of the error at the results ------------===//

#include "Accuracy/Shares.h"
#include "Accuracy/ErrorGroups.h"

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
} // namespace

/// Integer results, such as labels, count only if there are no others.
static double sumSquaredErrors(ArrayRef<ResultError> errors) {
  auto holdsFloats = [](const ResultError &error) {
    return isFloat(error.type.elementType);
  };
  bool hasFloats = llvm::any_of(errors, holdsFloats);
  double sum = 0;
  for (const ResultError &error : errors)
    if (!hasFloats || holdsFloats(error))
      sum += std::pow(error.getDistance(), 2);
  return sum;
}

static llvm::Expected<ShareSample>
readShareSample(SwitchedModel &model, const Samples &samples, size_t index) {
  ShareSample sample;
  if (llvm::Error error = samples.get(index).moveInto(sample.arguments))
    return error;
  if (llvm::Error error =
          model.run(sample.arguments, llvm::BitVector(model.getOps().size()))
              .moveInto(sample.references))
    return error;
  return sample;
}

/// The squared error at the results when only `ops` are narrow.
static llvm::Expected<double> measureNarrowOps(SwitchedModel &model,
                                               ArrayRef<ShareSample> chosen,
                                               ArrayRef<unsigned> ops) {
  llvm::BitVector narrow(model.getOps().size());
  for (unsigned op : ops)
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
  return sumSquaredErrors(errors);
}

static size_t getShareCalls(const Comparison &comparison, double flops) {
  double work = flops;
  for (const OpComparison &op : comparison.ops)
    work += kWorkPerOp + kWorkPerByte * op.op.wideBytes +
            kWorkPerElement * static_cast<double>(op.statistics.elements) /
                static_cast<double>(comparison.sampleCount);
  return std::max(kFewestShareCalls, static_cast<size_t>(kShareWork / work));
}

static void assignShares(ArrayRef<ErrorGroup> groups,
                         MutableArrayRef<OpComparison> ops) {
  // Non-finite results count as wholly wrong, and as no better than any others.
  double ceiling = 1, total = 0;
  for (const ErrorGroup &group : groups)
    if (std::isfinite(group.squares))
      ceiling = std::max(ceiling, group.squares);
  for (const ErrorGroup &group : groups)
    total += std::min(group.squares, ceiling);

  std::vector<double> added;
  for (const OpComparison &op : ops)
    added.push_back(std::pow(std::min(op.addedError, 1.0), 2));
  for (const ErrorGroup &group : groups) {
    for (auto [index, part] :
         llvm::zip_equal(group.members, group.divide(added))) {
      OpComparison &op = ops[index];
      op.isShareMeasured = group.isSettled();
      if (part == 0 || total == 0)
        continue;
      op.errorAtResults = std::sqrt(part * group.squares);
      op.share = part * std::min(group.squares, ceiling) / total;
    }
  }
}

llvm::Error mlir::amp::measureShares(SwitchedModel &model,
                                     const Samples &samples,
                                     ArrayRef<size_t> suspects, double flops,
                                     const ProgressHandler &progress,
                                     Comparison &comparison) {
  // Ops that overflow are grouped apart, so that they drown no other's error.
  std::vector<unsigned> overflowing, others;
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

  std::vector<ShareSample> chosen;
  for (size_t index : comparison.shareSamples)
    if (llvm::Error error = readShareSample(model, samples, index)
                                .moveInto(chosen.emplace_back()))
      return error;
  size_t budget = std::min(calls, count), spent = 0;
  auto groups = measureErrorGroups(
      {ArrayRef(overflowing), ArrayRef(others)},
      count <= calls ? count : calls / 4, budget,
      [&](ArrayRef<unsigned> ops) -> llvm::Expected<double> {
        if (llvm::Error error = progress("measuring shares", spent++, budget))
          return error;
        return measureNarrowOps(model, chosen, ops);
      });
  if (!groups)
    return groups.takeError();
  assignShares(*groups, comparison.ops);
  return progress("measuring shares", budget, budget);
}
