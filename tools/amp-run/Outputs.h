//===- Outputs.h - Results written to files ---------------------*- C++ -*-===//

#ifndef TOOLS_AMP_RUN_OUTPUTS_H
#define TOOLS_AMP_RUN_OUTPUTS_H

#include "Engine/Array.h"

#include "llvm/Support/Error.h"

namespace mlir::amp {

/// Checks that `paths` name different files that can be written. Changes none.
llvm::Error checkOutputPaths(ArrayRef<std::string> paths);

/// Writes each result as a .npy file. If one cannot be written, every file
/// stays as it was. A pipe, a device or `-` is written in place.
llvm::Error writeOutputs(ArrayRef<std::string> paths, ArrayRef<Array> results);

} // namespace mlir::amp

#endif // TOOLS_AMP_RUN_OUTPUTS_H
