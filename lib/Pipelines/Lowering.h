//===- Lowering.h - From dnn on tensors to LLVM -----------------*- C++ -*-===//

#ifndef AMP_LIB_PIPELINES_LOWERING_H
#define AMP_LIB_PIPELINES_LOWERING_H

#include "mlir/Pass/PassManager.h"

namespace mlir::amp {

/// The part of `--amp-to-llvm` that follows `--amp-to-onednn`.
void addLoweringPasses(OpPassManager &pm);

} // namespace mlir::amp

#endif // AMP_LIB_PIPELINES_LOWERING_H
