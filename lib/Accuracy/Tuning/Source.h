//===- Source.h - The model and the policy, as written ----------*- C++ -*-===//

#ifndef AMP_ACCURACY_TUNING_SOURCE_H
#define AMP_ACCURACY_TUNING_SOURCE_H

#include "Engine/Model.h"

#include <vector>

namespace mlir::amp {

/// An op as an override sees it: before inlining, raising and fusion.
struct SourceOp {
  std::string name;
  /// As in a report.
  std::vector<std::string> places;
  /// Whether it is a function or a call, whose selection selects other ops.
  bool isContainer = false;
};

struct TuningSource {
  /// The containers, and the ops that compute with float tensors.
  std::vector<SourceOp> ops;
  /// The text of the starting policy, or nothing.
  std::string policy;
};

/// Reads the policy once, since it may be a pipe, and checks it.
llvm::Expected<TuningSource> readTuningSource(llvm::MemoryBufferRef source,
                                              const CompileOptions &options);

} // namespace mlir::amp

#endif // AMP_ACCURACY_TUNING_SOURCE_H
