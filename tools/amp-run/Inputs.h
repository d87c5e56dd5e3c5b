//===- Inputs.h - Arguments from files or at random -------------*- C++ -*-===//

#ifndef TOOLS_AMP_RUN_INPUTS_H
#define TOOLS_AMP_RUN_INPUTS_H

#include "Engine/Array.h"

#include "llvm/Support/Error.h"

namespace mlir::amp {

/// An array for each of `types`. The first come from the .npy files at `paths`,
/// and the rest are random. Says on standard error which sizes it chose.
llvm::Expected<SmallVector<Array>> getInputs(ArrayRef<ArrayType> types,
                                             ArrayRef<std::string> paths,
                                             uint64_t seed);

} // namespace mlir::amp

#endif // TOOLS_AMP_RUN_INPUTS_H
