//===- Passes.h - The pass that emulates block formats ----------*- C++ -*-===//

#ifndef AMP_EMULATION_PASSES_H
#define AMP_EMULATION_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir::amp {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "amp/Emulation/Passes.h.inc"

} // namespace mlir::amp

#endif // AMP_EMULATION_PASSES_H
