//===- Tuning.h - The fastest policy within an error budget -----*- C++ -*-===//

#ifndef AMP_ACCURACY_TUNING_H
#define AMP_ACCURACY_TUNING_H

#include "Accuracy/Samples.h"
#include "Accuracy/SwitchedModel.h"

namespace mlir::amp {

struct TuningOptions {
  double maxError = 0;

  /// The error of one sample's results; that of a set of samples is the mean.
  /// If empty, a set's error is the greatest relative L2 error of any result,
  /// over its samples together.
  std::function<llvm::Expected<double>(size_t sample, ArrayRef<Array> results,
                                       ArrayRef<Array> references)>
      metric;

  ProgressHandler progress;

  /// The source compiled with the options and `makeReport`, if the caller has
  /// it. That saves a compilation.
  Model *model = nullptr;

  /// Times the ops in one call. If empty, this CPU does if it has the type, and
  /// otherwise times are modelled.
  std::function<llvm::Expected<std::vector<OpSeconds>>(
      SwitchedModel &model, ArrayRef<Array> arguments)>
      timer;
};

struct Tuning {
  /// The fields, in a versioned format that docs/accuracy.md describes.
  std::string toJson() const;

  /// A few lines for a person.
  std::string describe() const;

  /// The text of a policy file, which keeps what the starting policy said.
  std::string policy;
  std::string type;
  double maxError = 0;

  /// The errors of the model as it is really compiled: with the starting
  /// policy, with the new one, and with that on samples the search did not use.
  double initialError = 0, error = 0;
  std::optional<double> heldOutError;
  size_t searchSamples = 0, heldOutSamples = 0;
  bool isWithinBudget = false;
  /// Whether no narrow op fits the budget.
  bool isOnlyF32 = false;
  /// Whether the starting policy needed no change.
  bool isUnchanged = false;
  /// The number of samples whose f32 results are not all finite.
  size_t nonFiniteSamples = 0;

  /// The locations that the new policy keeps in f32.
  std::vector<std::string> denied;
  /// Those of them that overflow in the narrow type.
  std::vector<std::string> overflowing;
  double totalFlops = 0, narrowFlops = 0;
  /// Whether times were measured, or else modelled from FLOPs and bytes.
  bool isTimeMeasured = false;
  /// Over f32.
  double speedup = 1;
};

/// Starts from the policy in `options`, and keeps more ops in f32.
llvm::Expected<Tuning> tune(llvm::MemoryBufferRef source,
                            const CompileOptions &options,
                            const Samples &samples,
                            const TuningOptions &tuning);

} // namespace mlir::amp

#endif // AMP_ACCURACY_TUNING_H
