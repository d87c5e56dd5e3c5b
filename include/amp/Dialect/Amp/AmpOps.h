//===- AmpOps.h - The ops and attributes of training ------------*- C++ -*-===//

#ifndef AMP_DIALECT_AMP_AMPOPS_H
#define AMP_DIALECT_AMP_AMPOPS_H

#include "amp/Dialect/Amp/AmpDialect.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace mlir::amp {

constexpr StringLiteral kStateAttrName = "amp.state";
constexpr StringLiteral kInitialAttrName = "amp.initial";
constexpr StringLiteral kStatusAttrName = "amp.status";
constexpr StringLiteral kScalerAttrName = "amp.scaler";
constexpr StringLiteral kSavedAttrName = "amp.saved";

/// The result that `argument` is tied to, if it is marked `amp.state`.
std::optional<unsigned> getStateResult(BlockArgument argument);

/// Registers the models that One-Shot Bufferize needs.
void registerBufferizableOpInterfaceExternalModels(DialectRegistry &registry);

} // namespace mlir::amp

#define GET_OP_CLASSES
#include "amp/Dialect/Amp/AmpOps.h.inc"

#endif // AMP_DIALECT_AMP_AMPOPS_H
