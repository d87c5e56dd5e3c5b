//===- OpObserver.h - Statistics of what probes show ------------*- C++ -*-===//

#ifndef AMP_ACCURACY_OPOBSERVER_H
#define AMP_ACCURACY_OPOBSERVER_H

#include "Accuracy/SwitchedModel.h"
#include "amp/Runtime/Probe.h"

namespace mlir::amp {

/// Adds what the probes of one call show to the statistics of their ops.
class OpObserver {
public:
  explicit OpObserver(MutableArrayRef<OpStatistics> statistics)
      : statistics(statistics), hasCountedWeights(statistics.size()) {}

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
  llvm::BitVector hasCountedWeights;
  /// The first `keptCount` wait for the f32 results of their op.
  std::vector<KeptResult> kept;
  size_t keptCount = 0;
};

} // namespace mlir::amp

#endif // AMP_ACCURACY_OPOBSERVER_H
