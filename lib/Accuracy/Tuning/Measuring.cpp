//===- Measuring.cpp - Each unit's overflows, error and time --------------===//

#include "Accuracy/Tuning/TimeModel.h"
#include "Accuracy/Tuning/Tuner.h"

#include <cmath>

using namespace mlir;
using namespace mlir::amp;
using llvm::BitVector;

/// The modelled time for measuring the units, and bounds on what it buys.
constexpr double kMeasuringSeconds = 20;
constexpr double kCallSecondsPerOp = 1e-5;
constexpr size_t kMinMeasurements = 96, kMaxMeasurements = 512;
constexpr size_t kMaxProbeSamples = 4;

llvm::Expected<Verdict> Tuner::judgeSwitched(const BitVector &chosen,
                                             ArrayRef<size_t> indices,
                                             Judge::Mode mode) {
  BitVector ops = units->expand(chosen);
  return judge->judge(
      [&](ArrayRef<Array> arguments) { return switched->run(arguments, ops); },
      indices, mode);
}

llvm::Expected<double> Tuner::getDistance(const BitVector &chosen,
                                          ArrayRef<size_t> indices) {
  auto verdict = judgeSwitched(chosen, indices, Judge::Mode::Distance);
  if (!verdict)
    return verdict.takeError();
  return verdict->distance;
}

llvm::Error Tuner::findSeconds() {
  ArrayRef<ProbedOp> ops = switched->getOps();
  isTimeMeasured = options.timer || isNativeType(model->getTypeName());
  if (!isTimeMeasured) {
    llvm::append_range(seconds, llvm::map_range(ops, modelSeconds));
    return llvm::Error::success();
  }
  SmallVector<Array> arguments;
  if (llvm::Error error = samples.get(searched[0][0]).moveInto(arguments))
    return error;
  auto timer = options.timer ? options.timer : &SwitchedModel::time;
  if (llvm::Error error = timer(*switched, arguments).moveInto(seconds))
    return error;
  seconds = poolSeconds(ops, seconds);
  return llvm::Error::success();
}

/// Finds the units that overflow, even where no result shows it.
llvm::Error Tuner::observe(const SampleSet &indices) {
  for (auto [done, index] : llvm::enumerate(indices)) {
    SmallVector<Array> arguments;
    if (llvm::Error error = samples.get(index).moveInto(arguments))
      return error;
    if (llvm::Error error =
            switched->observe(arguments, statistics).takeError())
      return error;
    if (llvm::Error error = announce("observing", done + 1, indices.size()))
      return error;
  }
  for (size_t unit = 0; unit < units->size(); ++unit)
    for (size_t op : units->getOps(unit))
      if (statistics[op].operandOverflows + statistics[op].resultOverflows > 0)
        overflowing.set(unit);
  return llvm::Error::success();
}

/// Finds the units that leave results not finite in ways that observing cannot
/// see, as when several do together.
llvm::Error Tuner::isolateNonFinite() {
  worstSample = initial.worstSample;
  BitVector finite = BitVector(overflowing).flip();
  bool isSettled = searched.size() == 1 && std::isfinite(initial.distance);
  while (!isSettled) {
    auto verdict = judgeSwitched(finite, listSearched(), Judge::Mode::Distance);
    if (!verdict)
      return verdict.takeError();
    worstSample = verdict->worstSample;
    size_t before = finite.count();
    if (std::isinf(verdict->distance))
      if (llvm::Error error =
              removeNonFinite(finite, [&](const BitVector &set) {
                return getDistance(set, worstSample);
              }))
        return error;
    isSettled = finite.count() == before;
  }
  overflowing = finite.flip();
  return llvm::Error::success();
}

llvm::Error Tuner::measureUnits() {
  BitVector finite = BitVector(overflowing).flip();
  std::vector<double> estimates(units->size()), gains(units->size());
  for (size_t unit = 0; unit < units->size(); ++unit) {
    for (size_t op : units->getOps(unit)) {
      double relative = statistics[op].errorSquares / statistics[op].squares;
      estimates[unit] += std::isfinite(relative) ? relative : 0;
      gains[unit] += getGain(seconds[op]);
    }
  }

  double callSeconds = kCallSecondsPerOp;
  for (const ProbedOp &op : switched->getOps())
    callSeconds += modelSeconds(op).wide + kCallSecondsPerOp;
  auto affordable = static_cast<size_t>(kMeasuringSeconds / callSeconds);
  size_t calls =
      std::min<size_t>(finite.count(), std::clamp(affordable, kMinMeasurements,
                                                  kMaxMeasurements));
  SampleSet probes = {worstSample};
  for (size_t index : listSearched())
    if (index != probes[0] && probes.size() < kMaxProbeSamples &&
        (probes.size() + 1) * calls <= affordable)
      probes.push_back(index);

  size_t done = 0;
  llvm::Expected<std::vector<double>> squares = measureSquares(
      finite, estimates, calls,
      [&](const BitVector &chosen) -> llvm::Expected<double> {
        if (llvm::Error error = announce("measuring", done++, calls))
          return error;
        return getDistance(chosen, probes);
      });
  if (!squares)
    return squares.takeError();
  search.emplace(std::move(*squares), std::move(gains));
  return announce("measuring", calls, calls);
}
