//===- Run.h - A run without --tune -----------------------------*- C++ -*-===//

#ifndef TOOLS_AMP_RUN_RUN_H
#define TOOLS_AMP_RUN_RUN_H

#include "Flags.h"

namespace mlir::amp {

/// Output files come last, so that no failure leaves one behind.
llvm::Error compileAndRun(const Flags &flags, llvm::raw_fd_ostream &report);

} // namespace mlir::amp

#endif // TOOLS_AMP_RUN_RUN_H
