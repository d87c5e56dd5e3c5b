//===- Buffers.h - What the passes on buffers share -------------*- C++ -*-===//

#ifndef AMP_LIB_TRANSFORMS_BUFFERS_BUFFERS_H
#define AMP_LIB_TRANSFORMS_BUFFERS_BUFFERS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::amp {

/// Marks an argument that overlaps no other: state, once it is a buffer.
constexpr StringLiteral kExclusiveAttrName = "llvm.noalias";

/// A copy of `buffer` in a new, dense one of `type`.
Value copyToNewBuffer(OpBuilder &builder, Location loc, Value buffer,
                      MemRefType type);

/// By position, the argument that each result of `function` is written to, or
/// null. Only the host's functions have state: a private one stays pure.
SmallVector<BlockArgument> getStateOfResults(func::FuncOp function);

} // namespace mlir::amp

#endif // AMP_LIB_TRANSFORMS_BUFFERS_BUFFERS_H
