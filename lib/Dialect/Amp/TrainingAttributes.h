//===- TrainingAttributes.h - Checks of a step's attributes -----*- C++ -*-===//

#ifndef AMP_LIB_DIALECT_AMP_TRAININGATTRIBUTES_H
#define AMP_LIB_DIALECT_AMP_TRAININGATTRIBUTES_H

#include "mlir/IR/Operation.h"

namespace mlir::amp {

/// These give nothing for an attribute that is not one of training.
std::optional<LogicalResult> verifyStepAttribute(Operation *op,
                                                 NamedAttribute attribute);
std::optional<LogicalResult> verifyStepArgument(Operation *op, unsigned index,
                                                NamedAttribute attribute);
std::optional<LogicalResult> verifyStepResult(Operation *op, unsigned index,
                                              NamedAttribute attribute);

} // namespace mlir::amp

#endif // AMP_LIB_DIALECT_AMP_TRAININGATTRIBUTES_H
