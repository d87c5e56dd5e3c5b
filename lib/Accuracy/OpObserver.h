//===- OpObserver.h - Statistics of what probes show ------------*- C++ -*-===//

#ifndef AMP_ACCURACY_OPOBSERVER_H
#define AMP_ACCURACY_OPOBSERVER_H

#include "Accuracy/SwitchedModel.h"
#include "amp/Runtime/Probe.h"

#include "llvm/ADT/DenseMap.h"

namespace mlir::amp {

/// What an op's narrow version loses of some of its operands.
struct OperandLosses {
  /// From the values of a `start` or `weights` probe.
  static OperandLosses count(ArrayRef<AmpProbed> values);

  void addTo(OpStatistics &op) const;

  int64_t overflows = 0, underflows = 0;
  double magnitude = 0;
};

/// By op.
using WeightLosses = DenseMap<size_t, OperandLosses>;

/// Adds what the probes of one call show to the statistics of their ops.
class OpObserver {
public:
  /// `weights` count once for each op that runs.
  OpObserver(MutableArrayRef<OpStatistics> statistics,
             const WeightLosses &weights)
      : statistics(statistics), weights(weights),
        hasCountedWeights(statistics.size()) {}

  void observe(size_t op, AmpProbeStep step, ArrayRef<AmpProbed> values);

private:
  struct KeptResult {
    int64_t type = AMP_PROBED_F32;
    std::vector<char> bytes;
  };

  void addOperands(size_t op, ArrayRef<AmpProbed> values);
  void keepNarrowResults(ArrayRef<AmpProbed> values);
  void addResults(OpStatistics &op, ArrayRef<AmpProbed> values);

  MutableArrayRef<OpStatistics> statistics;
  const WeightLosses &weights;
  llvm::BitVector hasCountedWeights;
  /// The first `keptCount` wait for the f32 results of their op.
  std::vector<KeptResult> kept;
  size_t keptCount = 0;
};

} // namespace mlir::amp

#endif // AMP_ACCURACY_OPOBSERVER_H
