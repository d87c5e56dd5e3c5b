//===- MlirVersion.h - What differs between MLIR 21 and 22 ------*- C++ -*-===//
//
// No other source asks for MLIR's version.
//
//===----------------------------------------------------------------------===//

#ifndef AMP_SUPPORT_MLIRVERSION_H
#define AMP_SUPPORT_MLIRVERSION_H

#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Dialect/Tosa/Transforms/Passes.h"
#include "llvm/Config/llvm-config.h"

namespace mlir::amp {

/// Turns `math.fpowi` with a constant exponent into products.
inline void populateIntegerPowerPatterns(RewritePatternSet &patterns) {
#if LLVM_VERSION_MAJOR >= 22
  math::populateExpansionPatterns(patterns, {"fpowi"});
#else
  populateExpandFPowIPattern(patterns);
#endif
}

/// Registers `--tosa-validate`, and the pass that tells it the target, if any.
inline void registerTosaValidationPasses() {
  tosa::registerTosaValidation();
#if LLVM_VERSION_MAJOR >= 22
  tosa::registerTosaAttachTarget();
#endif
}

} // namespace mlir::amp

#endif // AMP_SUPPORT_MLIRVERSION_H
