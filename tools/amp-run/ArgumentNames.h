//===- ArgumentNames.h - What the source calls the arguments ----*- C++ -*-===//

#ifndef TOOLS_AMP_RUN_ARGUMENTNAMES_H
#define TOOLS_AMP_RUN_ARGUMENTNAMES_H

#include "mlir/Support/LLVM.h"
#include "llvm/Support/MemoryBufferRef.h"

#include <string>
#include <vector>

namespace mlir::amp {

/// For each argument of a function that has compiled: the name in its location,
/// or else what follows its `%` in the text, or else nothing. Compiled code
/// keeps neither, so this parses the source again.
std::vector<std::string> readArgumentNames(llvm::MemoryBufferRef source,
                                           StringRef entry);

} // namespace mlir::amp

#endif // TOOLS_AMP_RUN_ARGUMENTNAMES_H
