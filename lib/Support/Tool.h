//===- Tool.h - How a tool starts and ends ----------------------*- C++ -*-===//

#ifndef AMP_LIB_SUPPORT_TOOL_H
#define AMP_LIB_SUPPORT_TOOL_H

#include "mlir/Support/LLVM.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/InitLLVM.h"

#include <optional>

namespace mlir::amp {

/// Sets up LLVM and the signals for as long as `main` runs.
class Tool {
public:
  Tool(StringRef name, int &argc, char **&argv);

  /// Prints `error`, if it is one, and returns the exit status.
  int finish(llvm::Error error) const;

private:
  StringRef name;
  std::optional<llvm::InitLLVM> init;
};

} // namespace mlir::amp

#endif // AMP_LIB_SUPPORT_TOOL_H
