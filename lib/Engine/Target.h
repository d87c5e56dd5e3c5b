//===- Target.h - The CPU that a library is compiled for --------*- C++ -*-===//

#ifndef AMP_ENGINE_TARGET_H
#define AMP_ENGINE_TARGET_H

#include "amp/Runtime/Library.h"

#include "mlir/Support/LLVM.h"
#include "llvm/Support/Error.h"

#include <vector>

namespace mlir::amp {

/// Code for a target uses baseline x86-64 and the listed features alone, so a
/// check of that list is complete.
struct Target {
  /// `name` is LLVM's name for a CPU, or "native".
  static llvm::Expected<Target> find(StringRef name);

  bool has(StringRef feature) const;

  /// What `ampQueryBestType` would say on that CPU.
  AmpFloatType getBestType() const;

  std::string cpu = "x86-64";
  std::vector<AmpCpuFeature> features;
};

} // namespace mlir::amp

#endif // AMP_ENGINE_TARGET_H
