//===- Buffers.h - What the passes on buffers share -------------*- C++ -*-===//

#ifndef AMP_LIB_TRANSFORMS_BUFFERS_BUFFERS_H
#define AMP_LIB_TRANSFORMS_BUFFERS_BUFFERS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

namespace mlir::amp {

/// Marks an argument that overlaps no other: state, once it is a buffer.
constexpr StringLiteral kExclusiveAttrName = "llvm.noalias";

/// Whether each run of a loop or of a linalg op's body makes a new buffer.
inline bool isRepeatedAllocation(Operation *alloc) {
  Operation *parent = alloc->getParentOp();
  while (isa<RegionBranchOpInterface>(parent) &&
         !isa<LoopLikeOpInterface>(parent))
    parent = parent->getParentOp();
  return !isa<func::FuncOp>(parent);
}

/// A copy of `buffer` in a new, dense one of `type`.
Value copyToNewBuffer(OpBuilder &builder, Location loc, Value buffer,
                      MemRefType type);

/// By position, the argument that each result of `function` is written to, or
/// null. Only the host's functions have state: a private one stays pure.
SmallVector<BlockArgument> getStateOfResults(func::FuncOp function);

} // namespace mlir::amp

#endif // AMP_LIB_TRANSFORMS_BUFFERS_BUFFERS_H
