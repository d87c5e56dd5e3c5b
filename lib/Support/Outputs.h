//===- Outputs.h - The files that a tool writes -----------------*- C++ -*-===//

#ifndef AMP_SUPPORT_OUTPUTS_H
#define AMP_SUPPORT_OUTPUTS_H

#include "mlir/Support/LLVM.h"
#include "llvm/Support/Error.h"

#include <functional>

namespace mlir::amp {

struct Output {
  /// What messages call it: "result 0", "the page".
  std::string name;
  std::string path;
  std::function<void(raw_ostream &)> write;
  /// Whether it is an array, of which several may follow each other in a pipe.
  bool isResult = false;
};

/// A file that a tool reads.
struct InputPath {
  std::string name;
  std::string path;
  /// Whether it holds arrays, which a result may replace.
  bool isArgument = false;
};

/// Checks that the paths name different files that can be written, and that
/// are none of `inputs`. Changes none.
llvm::Error checkOutputs(ArrayRef<Output> outputs, ArrayRef<InputPath> inputs);

/// If one cannot be written, every file stays as it was. A pipe, a device or
/// `-` is written in place.
llvm::Error writeOutputs(ArrayRef<Output> outputs);

/// Fails if anything that was printed has not arrived.
llvm::Error flushReport(llvm::raw_fd_ostream &report);

} // namespace mlir::amp

#endif // AMP_SUPPORT_OUTPUTS_H
