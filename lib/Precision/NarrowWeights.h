//===- NarrowWeights.h - Weights that are worth storing in bf16 -*- C++ -*-===//

#ifndef AMP_LIB_PRECISION_NARROWWEIGHTS_H
#define AMP_LIB_PRECISION_NARROWWEIGHTS_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::amp {

/// The operands that `--amp-narrow-weights` casts.
FailureOr<SmallVector<OpOperand *>> findWeightsToNarrow(ModuleOp module);

} // namespace mlir::amp

#endif // AMP_LIB_PRECISION_NARROWWEIGHTS_H
