//===- ToolHelp.h - What --help and --version print -------------*- C++ -*-===//

#ifndef AMP_LIB_SUPPORT_TOOLHELP_H
#define AMP_LIB_SUPPORT_TOOLHELP_H

#include "mlir/Support/LLVM.h"
#include "llvm/Support/CommandLine.h"

namespace mlir::amp {

/// Call before the command line is parsed. Leaves out of --help all options so
/// far but those of `category`, and ends it with `examples`, a command on each
/// line. Makes --version print the versions of amp-mlir, MLIR and, if the tool
/// links it, oneDNN.
void describeTool(StringRef name, llvm::cl::OptionCategory &category,
                  ArrayRef<StringRef> examples);

} // namespace mlir::amp

#endif // AMP_LIB_SUPPORT_TOOLHELP_H
