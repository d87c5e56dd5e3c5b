//===- FenceCommit.cpp - Let nothing stop a call that writes state --------===//

#include "Conversion/Outlining.h"
#include "Transforms/Buffers/Buffers.h"
#include "amp/Conversion/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Dominance.h"

namespace mlir::amp {
#define GEN_PASS_DEF_FENCECOMMITPASS
#include "amp/Conversion/Passes.h.inc"
} // namespace mlir::amp

using namespace mlir;
using namespace mlir::amp;

/// The first op of `block` that writes state, or holds one that does.
static Operation *findFirstStateWrite(func::FuncOp function, Block &block) {
  Operation *first = nullptr;
  for (BlockArgument state : function.getArguments()) {
    if (!function.getArgAttr(state.getArgNumber(), kExclusiveAttrName))
      continue;
    SmallVector<Value> views = {state};
    while (!views.empty()) {
      Value view = views.pop_back_val();
      for (Operation *user : view.getUsers()) {
        if (isa<ViewLikeOpInterface>(user))
          views.push_back(user->getResult(0));
        Operation *op = block.findAncestorOpInBlock(*user);
        if (op && hasEffect<MemoryEffects::Write>(user, view) &&
            (!first || op->isBeforeInBlock(first)))
          first = op;
      }
    }
  }
  return first;
}

/// Moves `op` before `fence`, with the arithmetic that gives it its sizes.
static bool hoistAboveFence(Operation *op, Operation *fence,
                            const DominanceInfo &dominance) {
  for (Value operand : op->getOperands()) {
    if (dominance.properlyDominates(operand, fence))
      continue;
    Operation *producer = operand.getDefiningOp();
    if (!producer || producer->getNumRegions() != 0 || !isPure(producer) ||
        !hoistAboveFence(producer, fence, dominance))
      return false;
  }
  op->moveBefore(fence);
  return true;
}

static void hoistAllocations(Operation *fence) {
  SmallVector<memref::AllocOp> allocs;
  for (Operation *op = fence; op; op = op->getNextNode())
    op->walk([&](memref::AllocOp alloc) {
      if (!isRepeatedAllocation(alloc))
        allocs.push_back(alloc);
    });
  // One that a branch leaves unused is released with the call.
  DominanceInfo dominance;
  for (memref::AllocOp alloc : allocs)
    hoistAboveFence(alloc, fence, dominance);
}

namespace {
struct FenceCommit : amp::impl::FenceCommitPassBase<FenceCommit> {
  void runOnOperation() override {
    SmallVector<Operation *> writes;
    for (auto function : getOperation().getOps<func::FuncOp>())
      for (Block &block : function)
        if (Operation *write = findFirstStateWrite(function, block))
          writes.push_back(write);
    if (writes.empty())
      return;

    func::FuncOp begin =
        declareRuntimeFunction(getOperation(), "ampBeginCommit", {});
    for (Operation *write : writes) {
      hoistAllocations(OpBuilder(write).create<func::CallOp>(
          write->getLoc(), begin, ValueRange()));
    }
  }
};
} // namespace
