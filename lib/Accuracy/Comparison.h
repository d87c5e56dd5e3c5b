//===- Comparison.h - Where a model's error comes from ----------*- C++ -*-===//

#ifndef AMP_ACCURACY_COMPARISON_H
#define AMP_ACCURACY_COMPARISON_H

#include "Accuracy/Samples.h"
#include "Accuracy/SwitchedModel.h"

namespace mlir::amp {

/// The distance of a result from its f32 value, summed over samples.
struct ResultError {
  /// An element that is NaN in both, or the same infinity, has no error. Any
  /// other that is not finite has an infinite one.
  void add(const Array &result, const Array &reference);

  /// The L2 norm of the difference, over that of the f32 value.
  double getRelative() const;

  double maxAbsolute = 0, errorSquares = 0, referenceSquares = 0;
  int64_t nonFinite = 0, referenceNonFinite = 0;
};

struct OpComparison {
  ProbedOp op;
  OpStatistics statistics;
  OpSeconds seconds;
  /// The relative error that the op adds to its own result.
  double addedError = 0;
  /// Its part of the squared error at the function's results, from 0 to 1.
  double share = 0;
  /// If false, the share was measured for a group of ops, and then divided.
  bool isShareMeasured = false;
};

struct Comparison {
  /// The format is versioned, and described in docs/accuracy.md.
  std::string toJson() const;

  std::string type;
  size_t sampleCount = 0;
  /// Those of the model as it is really compiled.
  std::vector<ResultError> results;
  std::vector<OpComparison> ops;
  /// The first of `ops` to overflow, whether or not a result shows it.
  std::optional<size_t> firstOverflow;
};

/// `model` is `source` compiled with `options`.
llvm::Expected<Comparison> compareWithF32(Model &model,
                                          llvm::MemoryBufferRef source,
                                          const CompileOptions &options,
                                          const Samples &samples,
                                          const ProgressHandler &progress);

} // namespace mlir::amp

#endif // AMP_ACCURACY_COMPARISON_H
