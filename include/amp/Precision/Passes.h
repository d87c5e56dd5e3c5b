//===- Passes.h - Passes that choose precision ------------------*- C++ -*-===//

#ifndef AMP_PRECISION_PASSES_H
#define AMP_PRECISION_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir::amp {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "amp/Precision/Passes.h.inc"

} // namespace mlir::amp

#endif // AMP_PRECISION_PASSES_H
