//===- Comparison.h - Where a model's error comes from ----------*- C++ -*-===//

#ifndef AMP_ACCURACY_COMPARISON_H
#define AMP_ACCURACY_COMPARISON_H

#include "Accuracy/ResultError.h"
#include "Accuracy/Samples.h"
#include "Accuracy/SwitchedModel.h"

namespace mlir::amp {

struct OpComparison {
  bool overflows() const;

  /// The largest among its operands if one overflows, or else in its results.
  double getOverflowMagnitude() const;

  ProbedOp op;
  OpStatistics statistics;
  OpSeconds seconds;
  /// The relative error that the op adds to its own result.
  double addedError = 0;
  /// Its part of the squared error at the function's results, from 0 to 1.
  double share = 0;
  /// If false, the share was measured for a group of ops, and then divided.
  bool isShareMeasured = false;
  /// The relative error at the function's results if it alone is narrow.
  double errorAtResults = 0;
};

struct Comparison {
  /// The format is versioned, and described in docs/accuracy.md.
  std::string toJson() const;

  /// For a person: the results' errors, the `top` ops by share, or all if that
  /// is 0, and the first overflow.
  std::string describe(size_t top) const;

  /// The elements of results that are finite in f32 only. With none, an
  /// overflow is hidden.
  int64_t countNewNonFinite() const;

  /// The largest finite value of `type`.
  double getTypeLimit() const;

  std::string type;
  size_t sampleCount = 0;
  /// Those of the model as it is really compiled.
  std::vector<ResultError> results;
  std::vector<OpComparison> ops;
  /// The first of `ops` to overflow, whether or not a result shows it.
  std::optional<size_t> firstOverflow;
  /// The first sample on which it does.
  size_t firstOverflowSample = 0;
  /// The first of `ops` whose f32 result is not finite.
  std::optional<size_t> firstNonFiniteInF32;
  /// The samples on which shares were measured.
  std::vector<size_t> shareSamples;
  /// If not empty, what kept the ops from being analysed. There are none then.
  std::string whyNoOps;
};

struct ComparisonOptions {
  /// Gets a sample's results from the model or its f32 twin, and leaves the
  /// arguments as they are. If empty, that takes one call.
  std::function<llvm::Expected<SmallVector<Array>>(Model &, size_t sample,
                                                   ArrayRef<Array> arguments)>
      call;
  /// If false, the ops' `seconds` stay 0.
  bool measuresTime = true;
};

/// `model` is `source` compiled with `options`.
llvm::Expected<Comparison> compareWithF32(Model &model,
                                          llvm::MemoryBufferRef source,
                                          const CompileOptions &options,
                                          const Samples &samples,
                                          const ProgressHandler &progress,
                                          const ComparisonOptions &how = {});

} // namespace mlir::amp

#endif // AMP_ACCURACY_COMPARISON_H
