//===- ModelRegistry.h - Finding the model of an op -------------*- C++ -*-===//

#ifndef AMP_LIB_PRECISION_MODELREGISTRY_H
#define AMP_LIB_PRECISION_MODELREGISTRY_H

#include "amp/Precision/OpModel.h"

namespace mlir::amp {

/// The model that an embedder registered for `name`, or else the built-in one,
/// or else null.
const OpModel *lookupOpModel(OperationName name);

/// Says that `op` may do anything with its operands, as one without a model.
void describeUnknownOp(Operation *op, OpDescriber &describer);

} // namespace mlir::amp

#endif // AMP_LIB_PRECISION_MODELREGISTRY_H
