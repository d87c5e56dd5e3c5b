//===- Tune.h - A run with --tune -------------------------------*- C++ -*-===//

#ifndef TOOLS_AMP_RUN_TUNE_H
#define TOOLS_AMP_RUN_TUNE_H

#include "Flags.h"

namespace mlir::amp {

/// Writes the policy that tuning finds, and prints a summary.
llvm::Error compileAndTune(const Flags &flags, llvm::raw_fd_ostream &report);

} // namespace mlir::amp

#endif // TOOLS_AMP_RUN_TUNE_H
