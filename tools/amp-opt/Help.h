//===- Help.h - What amp-opt --help shows -----------------------*- C++ -*-===//

#ifndef TOOLS_AMP_OPT_HELP_H
#define TOOLS_AMP_OPT_HELP_H

#include "mlir/IR/DialectRegistry.h"
#include "llvm/Support/CommandLine.h"

namespace mlir::amp {

/// Registers MLIR's options, and arranges --help: `category`, a few of those
/// options, and our pipelines and passes, which must be registered by now.
/// --help-hidden has the rest of MLIR's.
void arrangeHelp(llvm::cl::OptionCategory &category, DialectRegistry &registry);

} // namespace mlir::amp

#endif // TOOLS_AMP_OPT_HELP_H
