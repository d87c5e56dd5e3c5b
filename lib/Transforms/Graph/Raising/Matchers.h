//===- Matchers.h - What can be raised to dnn ops ---------------*- C++ -*-===//
//
// Each matcher builds what replaces the op's result, right before the op, and
// returns whether it did. The caller erases the ops that are left without
// users.
//
//===----------------------------------------------------------------------===//

#ifndef AMP_LIB_TRANSFORMS_GRAPH_RAISING_MATCHERS_H
#define AMP_LIB_TRANSFORMS_GRAPH_RAISING_MATCHERS_H

#include "mlir/IR/Builders.h"

namespace mlir::amp {

class Expression;

bool raiseBatchNorm(OpBuilder &builder, Operation *op);
bool raiseConvolution(OpBuilder &builder, Operation *op);
bool raiseMatmul(OpBuilder &builder, Operation *op);
bool raisePooling(OpBuilder &builder, Operation *op);
bool raiseSoftmax(OpBuilder &builder, Operation *op);

/// These match a layer of many ops, the last of which is the expression's root.
bool raiseAttention(OpBuilder &builder, Expression &expression);
bool raiseDecomposedSoftmax(OpBuilder &builder, Expression &expression);
bool raiseLayerNorm(OpBuilder &builder, Expression &expression);

} // namespace mlir::amp

#endif // AMP_LIB_TRANSFORMS_GRAPH_RAISING_MATCHERS_H
