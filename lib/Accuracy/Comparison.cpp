//===- Comparison.cpp - Where a model's error comes from ------------------===//

#include "Accuracy/Comparison.h"
#include "Accuracy/Shares.h"
#include "Engine/StateCopies.h"

#include <cmath>

using namespace mlir;
using namespace mlir::amp;

static bool hasOverflowed(const OpStatistics &statistics) {
  return statistics.operandOverflows > 0 || statistics.resultOverflows > 0;
}

bool OpComparison::overflows() const { return hasOverflowed(statistics); }

int64_t Comparison::countNewNonFinite() const {
  int64_t count = 0;
  for (const ResultError &result : results)
    count += result.newNonFinite;
  return count;
}

namespace {
struct Comparer {
  llvm::Error compareResults(Model &model, const ComparisonOptions &how);
  llvm::Error observeOps(SwitchedModel &model);
  llvm::Error analyzeOps(bool measuresTime);

  llvm::MemoryBufferRef source;
  CompileOptions options;
  Samples samples;
  ProgressHandler progress;

  Comparison comparison = {};
  /// Those of one call, at the sizes of the first sample.
  double flops = 0;
  /// The samples that first showed the overflow, and non-finite results.
  SmallVector<size_t> suspects = {};
};
} // namespace

static llvm::Expected<double> countCallFlops(Model &model,
                                             ArrayRef<Array> arguments) {
  auto copies = cloneState(model, arguments);
  if (!copies)
    return copies.takeError();
  double flops = 0;
  auto results = model.run(
      *copies, [&](const AmpProfileEvent &event) { flops += event.flops; });
  if (!results)
    return results.takeError();
  return flops;
}

llvm::Error Comparer::compareResults(Model &model,
                                     const ComparisonOptions &how) {
  if (llvm::Error error = progress("compiling in f32", 0, 1))
    return error;
  CompileOptions wide = options;
  wide.type = "f32";
  wide.policyFile.clear();
  auto reference =
      Model::compile(llvm::MemoryBuffer::getMemBuffer(source), std::move(wide));
  if (!reference)
    return reference.takeError();

  comparison.results.resize(model.getResultTypes().size());
  for (size_t index = 0; index < samples.count; ++index) {
    if (llvm::Error error = progress("comparing results", index, samples.count))
      return error;
    SmallVector<Array> arguments, results, references;
    if (llvm::Error error = samples.get(index).moveInto(arguments))
      return error;
    auto call = [&](Model &callee, SmallVector<Array> &into) -> llvm::Error {
      llvm::Error error = (how.call ? how.call(callee, index, arguments)
                                    : runOnStateCopy(callee, arguments))
                              .moveInto(into);
      if (!error || samples.count == 1)
        return error;
      return llvm::createStringError("sample " + Twine(index) + ": " +
                                     toString(std::move(error)));
    };
    if (llvm::Error error = call(model, results))
      return error;
    if (llvm::Error error = call(**reference, references))
      return error;
    for (auto [error, result, expected] :
         llvm::zip_equal(comparison.results, results, references))
      error.add(result, expected);
    if (suspects.empty() && comparison.countNewNonFinite() > 0)
      suspects.push_back(index);
    if (index == 0)
      if (llvm::Error error =
              countCallFlops(**reference, arguments).moveInto(flops))
        return error;
  }
  return progress("comparing results", samples.count, samples.count);
}

static double getAddedError(const OpStatistics &statistics) {
  if (statistics.errorSquares == 0 && statistics.resultOverflows == 0)
    return 0;
  double error = std::sqrt(statistics.errorSquares / statistics.squares);
  return std::isnan(error) || statistics.resultOverflows > 0 ? INFINITY : error;
}

llvm::Error Comparer::observeOps(SwitchedModel &model) {
  std::vector<OpStatistics> statistics(model.getOps().size());
  for (size_t index = 0; index < samples.count; ++index) {
    if (llvm::Error error = progress("observing ops", index, samples.count))
      return error;
    auto arguments = samples.get(index);
    if (!arguments)
      return arguments.takeError();
    if (llvm::Error error = model.observe(*arguments, statistics).takeError())
      return error;
    size_t first =
        llvm::find_if(statistics, hasOverflowed) - statistics.begin();
    if (first < comparison.firstOverflow.value_or(statistics.size())) {
      comparison.firstOverflow = first;
      comparison.firstOverflowSample = index;
    }
  }
  if (comparison.firstOverflow)
    suspects.insert(suspects.begin(), comparison.firstOverflowSample);

  for (auto [index, op, seen] : llvm::enumerate(model.getOps(), statistics)) {
    comparison.ops.push_back({op, seen, {}, getAddedError(seen)});
    if (seen.nonFinite > 0 && !comparison.firstNonFiniteInF32)
      comparison.firstNonFiniteInF32 = index;
  }
  return progress("observing ops", samples.count, samples.count);
}

llvm::Error Comparer::analyzeOps(bool measuresTime) {
  if (llvm::Error error = progress("compiling both versions of each op", 0, 1))
    return error;
  auto model = SwitchedModel::compile(source, options);
  if (!model)
    return model.takeError();
  if (llvm::Error error = observeOps(**model))
    return error;
  if (llvm::Error error = measureShares(**model, samples, suspects, flops,
                                        progress, comparison))
    return error;
  if (!measuresTime)
    return llvm::Error::success();

  if (llvm::Error error = progress("timing ops", 0, 1))
    return error;
  auto arguments = samples.get(0);
  if (!arguments)
    return arguments.takeError();
  auto times = (*model)->time(*arguments);
  if (!times)
    return times.takeError();
  for (auto [op, seconds] : llvm::zip_equal(comparison.ops, *times))
    op.seconds = seconds;
  return progress("timing ops", 1, 1);
}

llvm::Expected<Comparison>
mlir::amp::compareWithF32(Model &model, llvm::MemoryBufferRef source,
                          const CompileOptions &options, const Samples &samples,
                          const ProgressHandler &progress,
                          const ComparisonOptions &how) {
  if (samples.count == 0)
    return llvm::createStringError("there are no samples");

  // The caller's errors end the comparison, and the analysis's own do not.
  bool hasCallerFailed = false;
  auto getSample = [&](size_t index) {
    auto arguments = samples.get(index);
    hasCallerFailed = !arguments;
    return arguments;
  };
  auto tellProgress = [&](StringRef stage, size_t done, size_t total) {
    llvm::Error error =
        progress ? progress(stage, done, total) : llvm::Error::success();
    hasCallerFailed = static_cast<bool>(error);
    return error;
  };
  Comparer comparer{source, options, {samples.count, getSample}, tellProgress};
  comparer.options.makeReport = false;
  // The first compilation has said what there is to say about this IR.
  comparer.options.onNotice = [](StringRef) {};
  comparer.comparison.type = model.getTypeName();
  comparer.comparison.sampleCount = samples.count;
  if (llvm::Error error = comparer.compareResults(model, how))
    return error;

  comparer.samples.get = [&](size_t index) {
    auto arguments = getSample(index);
    if (!arguments)
      return arguments;
    return settleLossScale(model, std::move(*arguments));
  };
  Comparison resultsOnly = comparer.comparison;
  llvm::Error error = comparer.analyzeOps(how.measuresTime);
  if (!error)
    return std::move(comparer.comparison);
  if (hasCallerFailed)
    return error;
  resultsOnly.whyNoOps = StringRef(toString(std::move(error))).rtrim();
  return resultsOnly;
}
