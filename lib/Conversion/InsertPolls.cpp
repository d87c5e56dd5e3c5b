//===- InsertPolls.cpp - Let the host stop loops and recursion ------------===//

#include "Conversion/Outlining.h"
#include "Conversion/Tasks.h"
#include "amp/Conversion/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::amp {
#define GEN_PASS_DEF_INSERTPOLLSPASS
#include "amp/Conversion/Passes.h.inc"
} // namespace mlir::amp

using namespace mlir;
using namespace mlir::amp;

/// A power of two.
constexpr int64_t kIterationsPerPoll = 4096;

namespace {
struct InsertPolls : amp::impl::InsertPollsPassBase<InsertPolls> {
  void runOnOperation() override;

private:
  void emitPoll(ImplicitLocOpBuilder &builder, StringRef name);
  void pollInLoops(func::FuncOp function, bool isTask);

  llvm::StringMap<func::FuncOp> declarations;
};
} // namespace

void InsertPolls::emitPoll(ImplicitLocOpBuilder &builder, StringRef name) {
  func::FuncOp &poll = declarations[name];
  if (!poll)
    poll = declareRuntimeFunction(getOperation(), name, builder.getI32Type());
  Value status = builder.create<func::CallOp>(poll, ValueRange()).getResult(0);
  Value isOk = builder.create<arith::CmpIOp>(
      arith::CmpIPredicate::eq, status,
      builder.create<arith::ConstantIntOp>(0, 32));
  // The call keeps its first failure, so nobody sees this message.
  builder.create<cf::AssertOp>(isOk, "stopped");
}

void InsertPolls::pollInLoops(func::FuncOp function, bool isTask) {
  SmallVector<Operation *> loops;
  function.walk([&](Operation *op) {
    if (isa<scf::WhileOp, scf::ParallelOp, scf::ForallOp>(op) ||
        (isa<scf::ForOp>(op) && (!isTask || op->hasAttr(kLongLoopAttrName))))
      loops.push_back(op);
  });
  if (loops.empty())
    return;

  // LLVM keeps the counter in a register.
  auto builder =
      ImplicitLocOpBuilder::atBlockBegin(function.getLoc(), &function.front());
  auto constant = [&](int64_t value) -> Value {
    return builder.create<arith::ConstantIntOp>(value, 64);
  };
  Value counter = builder.create<memref::AllocaOp>(
      MemRefType::get({}, builder.getI64Type()));
  builder.create<memref::StoreOp>(constant(0), counter);
  for (Operation *loop : loops) {
    builder.setLoc(loop->getLoc());
    builder.setInsertionPointToStart(&loop->getRegion(0).front());
    Value count = builder.create<arith::AddIOp>(
        builder.create<memref::LoadOp>(counter), constant(1));
    builder.create<memref::StoreOp>(count, counter);
    Value phase =
        builder.create<arith::AndIOp>(count, constant(kIterationsPerPoll - 1));
    Value isDue = builder.create<arith::CmpIOp>(arith::CmpIPredicate::eq, phase,
                                                constant(0));
    builder.setInsertionPointToStart(
        builder.create<scf::IfOp>(isDue, /*withElseRegion=*/false).thenBlock());
    emitPoll(builder, "ampPoll");
  }
}

void InsertPolls::runOnOperation() {
  declarations.clear();
  DenseSet<StringRef> tasks, called;
  getOperation().walk([&](Operation *op) {
    if (auto call = dyn_cast<func::CallOp>(op))
      (call->hasAttr(kTaskAttrName) ? tasks : called).insert(call.getCallee());
    else if (auto address = dyn_cast<func::ConstantOp>(op))
      called.insert(address.getValue());
  });
  for (auto function : llvm::to_vector(getOperation().getOps<func::FuncOp>())) {
    if (function.isExternal())
      continue;
    pollInLoops(function, tasks.contains(function.getName()));
    if (!called.contains(function.getName()))
      continue;
    auto builder = ImplicitLocOpBuilder::atBlockBegin(function.getLoc(),
                                                      &function.front());
    // An allocation on the stack must stay in the first block.
    if (auto counters = function.front().getOps<memref::AllocaOp>();
        !counters.empty())
      builder.setInsertionPointAfter(*counters.begin());
    emitPoll(builder, "ampEnterFunction");
  }
}
