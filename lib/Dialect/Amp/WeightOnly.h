//===- WeightOnly.h - What depends on weights alone -------------*- C++ -*-===//

#ifndef AMP_DIALECT_AMP_WEIGHTONLY_H
#define AMP_DIALECT_AMP_WEIGHTONLY_H

#include "mlir/IR/Operation.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::amp {

/// The operands of `op`, and the values that its regions capture.
SetVector<Value> getValuesRead(Operation *op);

/// Whether a prepare function could run `op`, given the earlier ops for which
/// `isKnown` says so. A linalg op may check its elements with `cf.assert`.
bool dependsOnWeightsAlone(Operation *op,
                           function_ref<bool(Operation *)> isKnown);

} // namespace mlir::amp

#endif // AMP_DIALECT_AMP_WEIGHTONLY_H
