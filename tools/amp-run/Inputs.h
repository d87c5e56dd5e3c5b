//===- Inputs.h - Arguments from files or at random -------------*- C++ -*-===//

#ifndef TOOLS_AMP_RUN_INPUTS_H
#define TOOLS_AMP_RUN_INPUTS_H

#include "Accuracy/Samples.h"
#include "Flags.h"

namespace mlir::amp {

/// The first arguments come from the --input files, and the rest have their
/// `amp.initial` or are random. Weights and state are drawn once, and others
/// for each sample, of which there are `randomCount` unless a flag or a file
/// says otherwise. Says on standard error which sizes it chose.
llvm::Expected<Samples> getSamples(const Model &model, const Flags &flags,
                                   llvm::MemoryBufferRef source,
                                   size_t randomCount);

} // namespace mlir::amp

#endif // TOOLS_AMP_RUN_INPUTS_H
