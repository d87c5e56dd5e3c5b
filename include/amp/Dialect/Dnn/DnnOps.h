//===- DnnOps.h - Ops with oneDNN's meaning ---------------------*- C++ -*-===//

#ifndef AMP_DIALECT_DNN_DNNOPS_H
#define AMP_DIALECT_DNN_DNNOPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "amp/Dialect/Dnn/DnnDialect.h.inc"
#include "amp/Dialect/Dnn/DnnEnums.h.inc"

#define GET_ATTRDEF_CLASSES
#include "amp/Dialect/Dnn/DnnAttributes.h.inc"

#define GET_TYPEDEF_CLASSES
#include "amp/Dialect/Dnn/DnnTypes.h.inc"

#include "amp/Dialect/Dnn/DnnInterfaces.h.inc"

namespace mlir::dnn {

/// The most post-ops that one op may carry.
constexpr unsigned kMaxPostOps = 8;

/// The highest rank of an operand.
constexpr int64_t kMaxRank = 12;

/// Whether dnn ops take elements of `type`.
bool isSupportedElementType(Type type);

/// Where an image of `rank` dimensions has its channels.
int64_t getChannelDimension(Layout layout, int64_t rank);

/// Where such an image has N, C and each spatial dimension, in that order.
SmallVector<int64_t> getImageOrder(Layout layout, int64_t rank);

/// Registers the models that One-Shot Bufferize needs.
void registerBufferizableOpInterfaceExternalModels(DialectRegistry &registry);

} // namespace mlir::dnn

#define GET_OP_CLASSES
#include "amp/Dialect/Dnn/DnnOps.h.inc"

#endif // AMP_DIALECT_DNN_DNNOPS_H
