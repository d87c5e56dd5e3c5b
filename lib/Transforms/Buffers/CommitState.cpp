//===- CommitState.cpp - Write new state over the old ---------------------===//
//
// Bufferization writes no argument, so new state arrives in buffers of its own.
// To copy those as the function returns is always right. This pass does that,
// except where it can show that a loop may write the argument directly.
//
//===----------------------------------------------------------------------===//

#include "Transforms/Buffers/Buffers.h"
#include "amp/Dialect/Amp/AmpOps.h"
#include "amp/Dialect/Dnn/DnnOps.h"
#include "amp/Transforms/TrainingPasses.h"

#include "mlir/Dialect/Bufferization/Transforms/BufferViewFlowAnalysis.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::amp {
#define GEN_PASS_DEF_COMMITSTATEPASS
#include "amp/Transforms/TrainingPasses.h.inc"
} // namespace mlir::amp

using namespace mlir;
using namespace mlir::amp;

SmallVector<BlockArgument> mlir::amp::getStateOfResults(func::FuncOp function) {
  SmallVector<BlockArgument> states(function.getNumResults());
  if (function.isPublic() && !function.isExternal())
    for (BlockArgument argument : function.getArguments())
      if (std::optional<unsigned> result = getStateResult(argument))
        states[*result] = argument;
  return states;
}

static Value skipBufferCasts(Value buffer) {
  while (auto cast = buffer.getDefiningOp<memref::CastOp>())
    buffer = cast.getSource();
  return buffer;
}

static bool mayWriteThrough(OpOperand &use) {
  Operation *op = use.getOwner();
  if (auto loop = dyn_cast<linalg::LinalgOp>(op))
    return loop.isDpsInit(&use);
  auto effects = getEffectsRecursively(op);
  return !effects || llvm::any_of(*effects, [&](const auto &effect) {
    return isa<MemoryEffects::Write, MemoryEffects::Free>(effect.getEffect()) &&
           (!effect.getValue() || effect.getValue() == use.get());
  });
}

/// Whether `op` can fail a call. `--amp-fence-commit` moves other allocations.
static bool mayFailCall(Operation &op) {
  auto check = [](Operation *nested) {
    auto alloc = dyn_cast<memref::AllocOp>(nested);
    bool fails =
        isa<cf::AssertOp, CallOpInterface>(nested) ||
        (alloc &&
         (!alloc.getType().hasStaticShape() || isRepeatedAllocation(alloc))) ||
        isa_and_present<AmpDialect, dnn::DnnDialect>(nested->getDialect());
    return fails ? WalkResult::interrupt() : WalkResult::advance();
  };
  return op.walk(check).wasInterrupted();
}

/// Whether `op` follows `point`, or an op around it, in that op's block.
static bool runsAfter(Operation *op, Operation *point) {
  for (; !isa<func::FuncOp>(point); point = point->getParentOp())
    if (Operation *sibling = point->getBlock()->findAncestorOpInBlock(*op))
      return point->isBeforeInBlock(sibling);
  return false;
}

namespace {
/// How one argument gets its new value.
struct StateCommit {
  StateCommit(BlockArgument state, OpOperand &result);

  BlockArgument state;
  /// The terminator's operand.
  OpOperand *result;
  /// The new value: `result`, or one side of a choice between it and the old.
  OpOperand *fresh;
  /// If there is a choice: its result, and what makes it take the new value.
  Value choice, condition;
  bool whenTrue = true;
};

/// Rewrites the state that one terminator returns.
class StateCommitter {
public:
  StateCommitter(func::ReturnOp terminator, ArrayRef<BlockArgument> states);

  /// Returns for how many arguments it succeeded.
  unsigned writeDirectly();
  /// Returns the number of copies.
  unsigned copyTheRest();

private:
  void preserveOldValues(ArrayRef<BlockArgument> states);
  SmallVector<OpOperand *> getUsesOfMemory(Value buffer) const;
  OpOperand *findLastLoop(const StateCommit &commit) const;
  void delay(Operation *op);
  bool isOldValueDead(const StateCommit &commit, OpOperand &init) const;
  bool redirect(const StateCommit &commit, OpOperand &init);

  func::ReturnOp terminator;
  BufferViewFlowAnalysis flow;
  SmallVector<StateCommit> commits;
  DenseSet<Operation *> delayed;
};
} // namespace

StateCommit::StateCommit(BlockArgument state, OpOperand &result)
    : state(state), result(&result), fresh(&result) {
  auto value = dyn_cast<OpResult>(skipBufferCasts(result.get()));
  if (!value || value.getOwner()->getBlock() != result.getOwner()->getBlock())
    return;
  Operation *op = value.getOwner();
  SmallVector<OpOperand *, 2> sides;
  // Canonicalization makes a select of what a branch only passes on.
  if (isa<arith::SelectOp>(op))
    sides = {&op->getOpOperand(1), &op->getOpOperand(2)};
  else if (auto branch = dyn_cast<scf::IfOp>(op))
    for (scf::YieldOp yield : {branch.thenYield(), branch.elseYield()})
      sides.push_back(&yield->getOpOperand(value.getResultNumber()));
  for (auto [index, side] : llvm::enumerate(sides)) {
    if (skipBufferCasts(side->get()) != state)
      continue;
    fresh = sides[1 - index];
    choice = value;
    condition = op->getOperand(0);
    whenTrue = index == 1;
  }
}

StateCommitter::StateCommitter(func::ReturnOp terminator,
                               ArrayRef<BlockArgument> states)
    : terminator(terminator), flow(terminator->getParentOp()) {
  for (auto [state, result] :
       llvm::zip_equal(states, terminator->getOpOperands()))
    if (state && skipBufferCasts(result.get()) != state)
      commits.emplace_back(state, result);
  preserveOldValues(states);
}

/// Copies each result that may lie in state, which is about to change.
void StateCommitter::preserveOldValues(ArrayRef<BlockArgument> states) {
  DenseSet<Value> inState;
  for (const StateCommit &commit : commits)
    inState.insert_range(flow.resolve(commit.state));
  OpBuilder builder(terminator);
  auto preserve = [&](OpOperand &result) {
    result.set(copyToNewBuffer(builder, terminator.getLoc(), result.get(),
                               cast<MemRefType>(result.get().getType())));
  };
  for (auto [state, result] :
       llvm::zip_equal(states, terminator->getOpOperands()))
    if (!state && inState.contains(result.get()))
      preserve(result);
  for (StateCommit &commit : commits) {
    if (!inState.contains(commit.fresh->get()))
      continue;
    preserve(*commit.result);
    commit.fresh = commit.result;
  }
}

/// The uses of all that may share memory with `buffer`.
SmallVector<OpOperand *> StateCommitter::getUsesOfMemory(Value buffer) const {
  DenseSet<Value> aliases;
  for (Value origin : flow.resolveReverse(buffer))
    aliases.insert_range(flow.resolve(origin));
  SmallVector<OpOperand *> uses;
  for (Value alias : aliases)
    llvm::append_range(uses, llvm::make_pointer_range(alias.getUses()));
  return uses;
}

/// The destination of the loop that last writes the new value, if it writes
/// each element once, and runs exactly when the state commits.
OpOperand *StateCommitter::findLastLoop(const StateCommit &commit) const {
  Value buffer = commit.fresh->get();
  Operation *user = commit.fresh->getOwner();
  if (!buffer.getDefiningOp<memref::AllocOp>() ||
      buffer.getType() != commit.state.getType() ||
      (commit.choice && !isa<scf::YieldOp>(user)))
    return nullptr;
  OpOperand *last = nullptr;
  for (OpOperand &use : buffer.getUses())
    if (use.getOwner()->getBlock() == user->getBlock() &&
        mayWriteThrough(use) &&
        (!last || runsAfter(use.getOwner(), last->getOwner())))
      last = &use;
  auto loop = last ? dyn_cast<linalg::LinalgOp>(last->getOwner()) : nullptr;
  if (!loop || !loop.getMatchingIndexingMap(last).isPermutation())
    return nullptr;

  // Later readers can follow it to the argument, but not through an older view.
  auto canFollow = [&](OpOperand &use) {
    if (use.get() == buffer)
      return loop->getBlock()->findAncestorOpInBlock(*use.getOwner()) !=
             nullptr;
    Operation *view = use.get().getDefiningOp();
    return view && (view == loop->getParentOp() || runsAfter(view, loop));
  };
  for (OpOperand *use : getUsesOfMemory(buffer)) {
    if (runsAfter(use->getOwner(), loop) &&
        (mayWriteThrough(*use) || !canFollow(*use)))
      return nullptr;
  }
  return last;
}

/// Moves `op` as far towards the terminator as its data allows.
void StateCommitter::delay(Operation *op) {
  if (!delayed.insert(op).second)
    return;
  Block *block = op->getBlock();
  Operation *limit = terminator;
  auto stopAt = [&](OpOperand &use, bool ifItReads) {
    Operation *other = block->findAncestorOpInBlock(*use.getOwner());
    if (op->isBeforeInBlock(other) && other->isBeforeInBlock(limit) &&
        (ifItReads || mayWriteThrough(use)))
      limit = other;
  };
  for (OpOperand &use : op->getUses())
    stopAt(use, /*ifItReads=*/true);
  bool hasOtherEffects = false;
  op->walk([&](Operation *nested) {
    hasOtherEffects |= isa<CallOpInterface>(nested);
    for (OpOperand &operand : nested->getOpOperands()) {
      if (!isa<BaseMemRefType>(operand.get().getType()))
        continue;
      bool writes = mayWriteThrough(operand);
      for (OpOperand *use : getUsesOfMemory(operand.get()))
        stopAt(*use, /*ifItReads=*/writes);
    }
  });
  if (!hasOtherEffects)
    op->moveBefore(limit);
}

/// Whether the old value has no use once the loop of `init` writes an element.
bool StateCommitter::isOldValueDead(const StateCommit &commit,
                                    OpOperand &init) const {
  auto loop = cast<linalg::LinalgOp>(init.getOwner());
  // A call that fails must leave the old value.
  for (Operation *op = loop; !isa<func::FuncOp>(op); op = op->getParentOp()) {
    auto first = op == loop ? op->getIterator() : std::next(op->getIterator());
    if (std::any_of(first, op->getBlock()->end(), mayFailCall))
      return false;
  }
  BufferViewFlowAnalysis::ValueSetT chosen;
  if (commit.choice)
    chosen = flow.resolve(commit.choice);
  for (Value alias : flow.resolve(commit.state)) {
    if (chosen.contains(alias))
      continue;
    for (OpOperand &use : alias.getUses()) {
      bool isSameElement = use.getOwner() == loop && alias == commit.state &&
                           loop.getMatchingIndexingMap(&use) ==
                               loop.getMatchingIndexingMap(&init);
      if (!isSameElement &&
          (loop->isAncestor(use.getOwner()) || runsAfter(use.getOwner(), loop)))
        return false;
    }
  }
  return true;
}

/// Makes the loop of `init` write the argument, and later ops read that.
bool StateCommitter::redirect(const StateCommit &commit, OpOperand &init) {
  auto loop = cast<linalg::LinalgOp>(init.getOwner());
  Value buffer = init.get();
  if (loop.payloadUsesValueFromOperand(&init)) {
    // It accumulates, which is fine if it starts from a copy of the old value.
    SmallVector<Operation *> earlier;
    for (OpOperand &use : buffer.getUses())
      if (&use != &init && !runsAfter(use.getOwner(), loop))
        earlier.push_back(use.getOwner());
    auto copy =
        earlier.size() == 1 ? dyn_cast<memref::CopyOp>(earlier[0]) : nullptr;
    if (!copy || copy.getSource() != commit.state ||
        copy->getBlock() != loop->getBlock())
      return false;
    copy.erase();
  }
  init.set(commit.state);
  buffer.replaceUsesWithIf(commit.state, [&](OpOperand &use) {
    return runsAfter(use.getOwner(), loop);
  });
  commit.result->set(commit.state);
  return true;
}

unsigned StateCommitter::writeDirectly() {
  SmallVector<std::pair<const StateCommit *, OpOperand *>> loops;
  for (const StateCommit &commit : commits)
    if (OpOperand *init = findLastLoop(commit))
      loops.emplace_back(&commit, init);
  // The last goes first, and so makes way for those that feed it.
  auto getAnchor = [&](const auto &loop) {
    return terminator->getBlock()->findAncestorOpInBlock(
        *loop.second->getOwner());
  };
  llvm::stable_sort(loops, [&](const auto &left, const auto &right) {
    return getAnchor(right)->isBeforeInBlock(getAnchor(left));
  });
  for (const auto &loop : loops)
    delay(getAnchor(loop));

  unsigned count = 0;
  for (auto [commit, init] : loops)
    // Two arguments may have one new value, which only the first can hold.
    if (!isa<BlockArgument>(init->get()) && isOldValueDead(*commit, *init) &&
        redirect(*commit, *init))
      ++count;
  return count;
}

unsigned StateCommitter::copyTheRest() {
  Location loc = terminator.getLoc();
  DenseMap<Value, scf::IfOp> guards;
  unsigned count = 0;
  for (const StateCommit &commit : commits) {
    if (commit.result->get() == commit.state)
      continue;
    OpBuilder builder(terminator);
    if (commit.condition) {
      scf::IfOp &guard = guards[commit.condition];
      if (!guard)
        guard = builder.create<scf::IfOp>(loc, commit.condition,
                                          /*withElseRegion=*/true);
      builder.setInsertionPoint(commit.whenTrue ? guard.thenYield()
                                                : guard.elseYield());
    }
    // What a branch yields is visible only as its result.
    OpOperand *source = isa<scf::YieldOp>(commit.fresh->getOwner())
                            ? commit.result
                            : commit.fresh;
    builder.create<memref::CopyOp>(loc, source->get(), commit.state);
    ++count;
  }
  return count;
}

namespace {
struct CommitState : amp::impl::CommitStatePassBase<CommitState> {
  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (failed(commit(function)))
        return signalPassFailure();
  }

private:
  LogicalResult commit(func::FuncOp function);
};
} // namespace

LogicalResult CommitState::commit(func::FuncOp function) {
  SmallVector<BlockArgument> states = getStateOfResults(function);
  BitVector isState(states.size());
  for (auto [index, state] : llvm::enumerate(states)) {
    if (state && !isa<MemRefType>(state.getType()))
      return function.emitError("state must be bufferized before it commits");
    isState[index] = state != nullptr;
  }
  if (isState.none())
    return success();
  if (!function.symbolKnownUseEmpty(getOperation()))
    return function.emitError(
        "a public function with state writes its arguments, so no function "
        "may call it");

  for (auto terminator : function.getOps<func::ReturnOp>()) {
    StateCommitter committer(terminator, states);
    if (function.getBody().hasOneBlock())
      numDirect += committer.writeDirectly();
    numCopied += committer.copyTheRest();
    terminator->eraseOperands(isState);
  }
  for (unsigned result : isState.set_bits()) {
    unsigned position = states[result].getArgNumber();
    function.removeArgAttr(position, kStateAttrName);
    function.setArgAttr(position, kExclusiveAttrName,
                        UnitAttr::get(&getContext()));
  }
  if (failed(function.eraseResults(isState)))
    return failure();
  // A sole result would keep its mark in LLVM, where it is no longer a tensor.
  for (unsigned result : llvm::seq(function.getNumResults()))
    function.removeResultAttr(result,
                              StringAttr::get(&getContext(), kStatusAttrName));

  // Drops the results of branches, and the buffers, that are now unused.
  RewritePatternSet patterns(&getContext());
  scf::IfOp::getCanonicalizationPatterns(patterns, &getContext());
  (void)applyPatternsGreedily(function, std::move(patterns));
  return success();
}
