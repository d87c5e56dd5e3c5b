//===- Judge.cpp - A model's error on some of the samples -----------------===//

#include "Accuracy/Tuning/Judge.h"
#include "Accuracy/ResultError.h"

#include <cmath>

using namespace mlir;
using namespace mlir::amp;

constexpr int64_t kMaxReferenceBytes = int64_t{64} << 20;

/// About what an array costs besides its data.
constexpr int64_t kArrayOverheadBytes = 4096;

llvm::Expected<SmallVector<Array>>
Judge::getReferences(size_t index, ArrayRef<Array> arguments) {
  if (auto found = kept.find(index); found != kept.end())
    return found->second;
  llvm::Expected<SmallVector<Array>> references =
      model.run(arguments, llvm::BitVector(model.getOps().size()));
  if (!references)
    return references;
  int64_t bytes = 0;
  for (const Array &reference : *references)
    bytes += reference.type.getByteSize() + kArrayOverheadBytes;
  if (keptBytes + bytes <= kMaxReferenceBytes) {
    keptBytes += bytes;
    kept[index] = *references;
  }
  return references;
}

static double infiniteIfNan(double error) {
  return std::isnan(error) ? INFINITY : error;
}

static double getGreatestRelative(ArrayRef<ResultError> errors) {
  double greatest = 0;
  for (const ResultError &error : errors)
    greatest = std::max(greatest, infiniteIfNan(error.getDistance()));
  return greatest;
}

llvm::Expected<Verdict> Judge::judge(Runner run, ArrayRef<size_t> indices,
                                     Mode mode) {
  Verdict verdict;
  bool usesMetric = options.metric && mode != Mode::Distance;
  SmallVector<ResultError> totals;
  double metricSum = 0, sum = 0, squares = 0, worst = -1;
  for (size_t index : indices) {
    SmallVector<Array> arguments, results, references;
    if (llvm::Error error = samples.get(index).moveInto(arguments))
      return error;
    if (llvm::Error error = run(arguments).moveInto(results))
      return error;
    if (mode == Mode::OwnReference)
      references = results;
    else if (llvm::Error error =
                 getReferences(index, arguments).moveInto(references))
      return error;

    SmallVector<ResultError> errors(results.size());
    totals.resize(results.size());
    bool isFinite = true;
    for (auto [result, reference, error, total] :
         llvm::zip_equal(results, references, errors, totals)) {
      error.add(result, reference);
      total.errorSquares += error.errorSquares;
      total.referenceSquares += error.referenceSquares;
      isFinite &= std::isfinite(error.errorSquares);
      if (error.referenceNonFinite > 0)
        nonFiniteSamples.set(index);
    }
    // No metric may excuse an overflow.
    if (!isFinite)
      return Verdict{INFINITY, INFINITY, 0, index};

    double distance = getGreatestRelative(errors);
    sum += distance;
    squares += distance * distance;
    if (distance > worst) {
      worst = distance;
      verdict.worstSample = index;
    }
    if (usesMetric) {
      llvm::Expected<double> value = options.metric(index, results, references);
      if (!value)
        return value.takeError();
      metricSum += *value;
    }
  }

  auto count = static_cast<double>(indices.size());
  verdict.distance = getGreatestRelative(totals);
  verdict.error =
      usesMetric ? infiniteIfNan(metricSum / count) : verdict.distance;
  if (sum > 0 && std::isfinite(squares))
    verdict.spread =
        std::sqrt(std::max(0.0, (count * squares / (sum * sum)) - 1));
  return verdict;
}
