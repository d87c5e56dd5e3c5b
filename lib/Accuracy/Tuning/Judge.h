//===- Judge.h - A model's error on some of the samples ---------*- C++ -*-===//

#ifndef AMP_ACCURACY_TUNING_JUDGE_H
#define AMP_ACCURACY_TUNING_JUDGE_H

#include "Accuracy/SwitchedModel.h"
#include "Accuracy/Tuning.h"

#include "llvm/ADT/DenseMap.h"

namespace mlir::amp {

struct Verdict {
  /// The greatest relative L2 error of any result, over the samples together.
  double distance = 0;
  /// The mean of the user's metric, or else the distance. Both are infinite if
  /// a result is finite in f32 alone.
  double error = 0;
  /// The standard deviation of the samples' distances, over their mean.
  double spread = 0;
  /// The sample of the greatest distance.
  size_t worstSample = 0;
};

class Judge {
public:
  using Runner =
      function_ref<llvm::Expected<SmallVector<Array>>(ArrayRef<Array>)>;

  enum class Mode : uint8_t {
    /// The user's metric is not asked.
    Distance,
    Metric,
    /// The runner computes in f32, so its results are their own reference.
    OwnReference
  };

  /// `model` gives the f32 results.
  Judge(SwitchedModel &model, const Samples &samples,
        const TuningOptions &options)
      : model(model), samples(samples), options(options) {}

  llvm::Expected<Verdict> judge(Runner run, ArrayRef<size_t> indices,
                                Mode mode);

  /// The number of samples seen whose f32 results are not all finite.
  size_t countNonFiniteSamples() const { return nonFiniteSamples.count(); }

private:
  llvm::Expected<SmallVector<Array>> getReferences(size_t index,
                                                   ArrayRef<Array> arguments);

  SwitchedModel &model;
  const Samples &samples;
  const TuningOptions &options;
  llvm::BitVector nonFiniteSamples{static_cast<unsigned>(samples.count)};
  /// The first references, up to a cap. Others are computed again.
  DenseMap<size_t, SmallVector<Array>> kept;
  int64_t keptBytes = 0;
};

} // namespace mlir::amp

#endif // AMP_ACCURACY_TUNING_JUDGE_H
