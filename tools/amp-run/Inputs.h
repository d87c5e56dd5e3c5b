//===- Inputs.h - Arguments from files or at random -------------*- C++ -*-===//

#ifndef TOOLS_AMP_RUN_INPUTS_H
#define TOOLS_AMP_RUN_INPUTS_H

#include "Engine/Model.h"

namespace mlir::amp {

/// An array for each argument. The first come from the .npy files at `paths`,
/// and the rest have their `amp.initial` or are random. Says on standard error
/// which sizes it chose.
llvm::Expected<SmallVector<Array>>
getInputs(const Model &model, ArrayRef<std::string> paths, uint64_t seed);

} // namespace mlir::amp

#endif // TOOLS_AMP_RUN_INPUTS_H
