//===- Comparison.h - Where a model's error comes from ----------*- C++ -*-===//

#ifndef AMP_ACCURACY_COMPARISON_H
#define AMP_ACCURACY_COMPARISON_H

#include "Accuracy/ResultError.h"
#include "Accuracy/Samples.h"
#include "Accuracy/SwitchedModel.h"

namespace mlir::amp {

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
