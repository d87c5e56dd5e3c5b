//===- FuseUpdates.cpp - One loop for each parameter's update -------------===//
//
// Ordinary fusion stops at a value with two users, such as a new moment, and at
// the `scf.if`, outside which lies all that does not depend on a gradient.
//
//===----------------------------------------------------------------------===//

#include "Transforms/Graph/Access.h"
#include "Transforms/Graph/Tensors.h"
#include "Transforms/Training/Updates.h"
#include "amp/Dialect/Amp/AmpOps.h"
#include "amp/Transforms/TrainingPasses.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/EquivalenceClasses.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::amp {
#define GEN_PASS_DEF_FUSEUPDATESPASS
#include "amp/Transforms/TrainingPasses.h.inc"
} // namespace mlir::amp

using namespace mlir;
using namespace mlir::amp;
using linalg::LinalgOp;

std::optional<GuardedUpdate> GuardedUpdate::find(func::FuncOp function) {
  if (!function.getBody().hasOneBlock())
    return std::nullopt;
  GuardedUpdate update;
  for (BlockArgument argument : function.getArguments()) {
    std::optional<unsigned> position = getStateResult(argument);
    if (!position || !isa<RankedTensorType>(argument.getType()))
      continue;
    Value value = function.front().getTerminator()->getOperand(*position);
    auto guard = value.getDefiningOp<scf::IfOp>();
    if (!guard || !value.hasOneUse() || (update.guard && update.guard != guard))
      continue;
    unsigned result = cast<OpResult>(value).getResultNumber();
    if (guard.elseYield().getOperand(result) != argument)
      continue;
    update.guard = guard;
    update.states.resize(guard.getNumResults());
    update.states[result] = argument;
  }
  return update.guard ? std::optional(update) : std::nullopt;
}

BlockArgument GuardedUpdate::getState(OpOperand &use) const {
  return use.getOwner() == scf::IfOp(guard).thenYield()
             ? states[use.getOperandNumber()]
             : BlockArgument();
}

/// Whether an elementwise op reads `operand` at the index that it writes.
static bool isReadInStep(OpOperand &operand) {
  ArrayRef<int64_t> shape =
      getTensorType(operand.getOwner()->getResult(0)).getShape();
  if (!isa<RankedTensorType>(operand.get().getType()))
    return false;
  std::optional<Access> access = Access::get(operand);
  return access && access->isIdentity(shape);
}

/// Scalars stay out, since all parameters share them.
static bool mayJoinUpdate(Operation *op) {
  if (!isElementwiseLinalgOp(op) || op->use_empty())
    return false;
  RankedTensorType type = getTensorType(op->getResult(0));
  return type.hasStaticShape() && type.getRank() > 0 &&
         !cast<LinalgOp>(op).hasIndexSemantics();
}

/// The ops of each update, producers first.
static SmallVector<SmallVector<LinalgOp>>
findUpdateClusters(const GuardedUpdate &update) {
  scf::IfOp guard = update.guard;
  SmallVector<Operation *> ops;
  for (Block *block : {guard->getBlock(), guard.thenBlock()})
    llvm::append_range(ops, llvm::make_pointer_range(*block));

  llvm::EquivalenceClasses<Operation *> joined;
  for (Operation *op : llvm::reverse(ops)) {
    auto feedsUpdate = [&](OpOperand &use) {
      return update.getState(use) ||
             (joined.contains(use.getOwner()) && isReadInStep(use));
    };
    if (!mayJoinUpdate(op) || !llvm::all_of(op->getUses(), feedsUpdate))
      continue;
    joined.insert(op);
    for (Operation *user : op->getUsers())
      if (joined.contains(user))
        joined.unionSets(user, op);
  }

  llvm::MapVector<Operation *, SmallVector<LinalgOp>> clusters;
  for (Operation *op : ops)
    if (joined.contains(op))
      clusters[joined.getLeaderValue(op)].push_back(cast<LinalgOp>(op));
  return llvm::to_vector(llvm::make_second_range(clusters));
}

namespace {
/// Builds the loops at the end of the guarded block.
class UpdateFuser {
public:
  explicit UpdateFuser(const GuardedUpdate &update)
      : update(update), builder(scf::IfOp(update.guard).thenYield()) {}

  void fuse(ArrayRef<LinalgOp> ops);

private:
  Value read(OpOperand &operand);

  const GuardedUpdate &update;
  OpBuilder builder;
  /// A number read before the loop cannot alias what the loop writes.
  DenseMap<Value, Value> numbers;

  /// Of the loop being built: its body, its inputs with their arguments there,
  /// and the current element of each tensor that it computes or overwrites.
  Block *body = nullptr;
  llvm::MapVector<std::pair<Value, AffineMap>, Value> inputs;
  DenseMap<Value, Value> elements;
};
} // namespace

Value UpdateFuser::read(OpOperand &operand) {
  auto op = cast<LinalgOp>(operand.getOwner());
  Value value = operand.get();
  AffineMap map = op.getMatchingIndexingMap(&operand).compose(
      inversePermutation(op.getIndexingMapsArray().back()));
  if (isReadInStep(operand)) {
    if (Value element = elements.lookup(value))
      return element;
    map = builder.getMultiDimIdentityMap(map.getNumDims());
  } else if (isa<TensorType>(value.getType()) && map.getNumResults() == 0) {
    Value &number = numbers[value];
    if (!number)
      number = tensor::ExtractOp::create(builder, value.getLoc(), value,
                                         ValueRange());
    value = number;
  }
  Value &argument = inputs[{value, map}];
  if (!argument)
    argument = body->insertArgument(static_cast<unsigned>(inputs.size() - 1),
                                    getElementTypeOrSelf(value), op.getLoc());
  return argument;
}

void UpdateFuser::fuse(ArrayRef<LinalgOp> ops) {
  SmallVector<OpOperand *> yields;
  for (LinalgOp op : ops)
    for (OpOperand &use : op->getUses())
      if (update.getState(use))
        yields.push_back(&use);
  llvm::sort(yields, [](OpOperand *left, OpOperand *right) {
    return left->getOperandNumber() < right->getOperandNumber();
  });

  Location loc = ops.back()->getLoc();
  Region region;
  body = &region.emplaceBlock();
  inputs.clear();
  elements.clear();
  SmallVector<Value> states;
  for (OpOperand *yield : yields) {
    Value state = states.emplace_back(update.getState(*yield));
    elements[state] = body->addArgument(getElementTypeOrSelf(state), loc);
  }
  OpBuilder nested(builder.getContext());
  nested.setInsertionPointToEnd(body);
  for (LinalgOp op : ops) {
    IRMapping mapping;
    for (auto [operand, argument] : llvm::zip(op.getOpOperandsMatchingBBargs(),
                                              op.getBlock()->getArguments()))
      if (!argument.use_empty())
        mapping.map(argument, read(*operand));
    for (Operation &scalar : op.getBlock()->without_terminator())
      nested.clone(scalar, mapping);
    elements[op->getResult(0)] = mapping.lookupOrDefault(getYieldedValue(op));
  }
  linalg::YieldOp::create(nested, loc,
                          llvm::map_to_vector(yields, [&](OpOperand *yield) {
                            return elements.lookup(yield->get());
                          }));

  SmallVector<Value> values;
  SmallVector<AffineMap> maps;
  for (auto [value, map] : llvm::make_first_range(inputs)) {
    values.push_back(value);
    maps.push_back(map);
  }
  unsigned rank = getTensorType(states.front()).getRank();
  maps.append(states.size(), builder.getMultiDimIdentityMap(rank));
  SmallVector<utils::IteratorType> loops(rank, utils::IteratorType::parallel);
  auto fused = linalg::GenericOp::create(builder, loc, TypeRange(states),
                                         values, states, maps, loops);
  fused.getRegion().takeBody(region);
  for (auto [yield, result] : llvm::zip_equal(yields, fused.getResults()))
    yield->set(result);
  for (LinalgOp op : llvm::reverse(ops)) {
    copyPin(op, fused);
    op->erase();
  }
}

unsigned mlir::amp::fuseUpdates(const GuardedUpdate &update) {
  SmallVector<SmallVector<LinalgOp>> clusters = findUpdateClusters(update);
  UpdateFuser fuser(update);
  for (ArrayRef<LinalgOp> ops : clusters)
    fuser.fuse(ops);
  eraseDeadOps(update.guard->getParentOp());
  return clusters.size();
}

namespace {
struct FuseUpdates : amp::impl::FuseUpdatesPassBase<FuseUpdates> {
  void runOnOperation() override {
    if (auto update = GuardedUpdate::find(getOperation()))
      numLoops += fuseUpdates(*update);
  }
};
} // namespace
