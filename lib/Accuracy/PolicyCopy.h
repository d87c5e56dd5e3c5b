//===- PolicyCopy.h - A policy that can be read again -----------*- C++ -*-===//

#ifndef AMP_ACCURACY_POLICYCOPY_H
#define AMP_ACCURACY_POLICYCOPY_H

#include "Engine/Model.h"

#include "llvm/Support/FileUtilities.h"

namespace mlir::amp {

/// Comparing and tuning compile several times, and a pipe can be read once.
class PolicyCopy {
public:
  /// If the policy of `options` is a pipe or a device, replaces it with a file
  /// that lasts as long as this.
  llvm::Error applyTo(CompileOptions &options);

private:
  llvm::FileRemover remover;
};

} // namespace mlir::amp

#endif // AMP_ACCURACY_POLICYCOPY_H
