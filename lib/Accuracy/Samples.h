//===- Samples.h - The inputs that a model is judged on ---------*- C++ -*-===//

#ifndef AMP_ACCURACY_SAMPLES_H
#define AMP_ACCURACY_SAMPLES_H

#include "Engine/Array.h"

#include "llvm/Support/Error.h"

#include <functional>

namespace mlir::amp {

/// Samples are fetched when they are needed, in any order and more than once,
/// so that memory does not grow with their number.
struct Samples {
  size_t count = 0;
  /// All the arguments of one call. They own their data.
  std::function<llvm::Expected<SmallVector<Array>>(size_t index)> get;
};

/// Hears that `done` of `total` steps of `stage` are over. An error stops the
/// work, and is returned from it. It may be empty.
using ProgressHandler =
    std::function<llvm::Error(StringRef stage, size_t done, size_t total)>;

} // namespace mlir::amp

#endif // AMP_ACCURACY_SAMPLES_H
