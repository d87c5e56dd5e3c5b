//===- GroupParameters.cpp - One update loop for many parameters ----------===//

#include "Transforms/Graph/Access.h"
#include "Transforms/Graph/Tensors.h"
#include "Transforms/Training/Updates.h"
#include "amp/Dialect/Amp/AmpOps.h"
#include "amp/Dialect/Amp/Groups.h"
#include "amp/Transforms/TrainingPasses.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::amp {
#define GEN_PASS_DEF_GROUPPARAMETERSPASS
#include "amp/Transforms/TrainingPasses.h.inc"
} // namespace mlir::amp

using namespace mlir;
using namespace mlir::amp;
using linalg::GenericOp;

/// Members start at multiples of this: a cache line of narrow elements.
constexpr int64_t kMemberAlignment = 32;

namespace {
/// Parameters whose updates are one computation on different data.
struct ParameterGroup {
  bool isNarrow() const {
    return llvm::any_of(narrowTypes, [](Type type) { return bool(type); });
  }

  /// Where the next member would start.
  int64_t getNextOffset() const {
    return llvm::alignTo(size, kMemberAlignment);
  }

  /// For each state of an update, the type that it is cast to, or null.
  SmallVector<Type> narrowTypes;
  /// For each state of an update, its `amp.initial`, or null.
  SmallVector<FloatAttr> initials;
  SmallVector<GenericOp> updates;
  SmallVector<int64_t> offsets;
  int64_t size = 0;
};
} // namespace

//===----------------------------------------------------------------------===//
// Choosing groups
//===----------------------------------------------------------------------===//

SmallVector<Value> mlir::amp::findCastsOfMaster(Value master) {
  SmallVector<Value> casts, views = {master};
  while (!views.empty()) {
    Value view = views.pop_back_val();
    for (Operation *user : view.getUsers()) {
      if (user->getNumResults() != 1)
        continue;
      Value result = user->getResult(0);
      auto type = dyn_cast<RankedTensorType>(result.getType());
      if (!type || !type.hasStaticShape() || type.getEncoding())
        continue;
      if (isa<tensor::CollapseShapeOp, tensor::ExpandShapeOp>(user))
        views.push_back(result);
      else if (matchNarrowing(result) == view)
        casts.push_back(result);
    }
  }
  return casts;
}

static int64_t getUpdateSize(GenericOp op) {
  return getTensorType(op.getResult(0)).getNumElements();
}

/// Whether `op` overwrites f32 state, given numbers and computed tensors such
/// as gradients. It will run on the gaps between members too, so it must be
/// harmless whatever it reads.
static bool isGroupableUpdate(GenericOp op, const GuardedUpdate &update) {
  if (!isOnPlainTensors(op) || op.hasDynamicShape() || op.getNumLoops() == 0 ||
      op.getNumReductionLoops() != 0 || op.hasIndexSemantics() ||
      getUpdateSize(op) == 0 ||
      !llvm::all_of(op.getBody()->without_terminator(),
                    [](Operation &scalar) { return isPure(&scalar); }))
    return false;
  bool hasGradient = false;
  for (OpOperand &operand : op->getOpOperands()) {
    Value value = operand.get();
    if (!isa<TensorType>(value.getType()))
      continue;
    if (!op.getMatchingIndexingMap(&operand).isIdentity() ||
        !getElementTypeOrSelf(value).isF32())
      return false;
    if (op.isDpsInput(&operand)) {
      if (!value.getDefiningOp())
        return false;
      hasGradient = true;
      continue;
    }
    OpResult result = op.getTiedOpResult(&operand);
    if (!result.hasOneUse() || update.getState(*result.use_begin()) != value)
      return false;
  }
  return hasGradient;
}

static bool areSameUpdate(GenericOp left, GenericOp right) {
  auto match = [](Value first, Value second) {
    return first == second || (isa<TensorType>(first.getType()) &&
                               isa<TensorType>(second.getType()));
  };
  return llvm::all_of_zip(left.getInputs(), right.getInputs(), match) &&
         OperationEquivalence::isRegionEquivalentTo(
             &left.getRegion(), &right.getRegion(),
             OperationEquivalence::IgnoreLocations);
}

/// Narrow groups come first, and members in the order of their arguments.
static std::vector<ParameterGroup> chooseGroups(const GuardedUpdate &update,
                                                int64_t maxElements) {
  SmallVector<GenericOp> updates;
  for (GenericOp op : scf::IfOp(update.guard).thenBlock()->getOps<GenericOp>())
    if (isGroupableUpdate(op, update))
      updates.push_back(op);
  auto getPosition = [](GenericOp op) {
    return cast<BlockArgument>(op.getOutputs().front()).getArgNumber();
  };
  llvm::sort(updates, [&](GenericOp left, GenericOp right) {
    return getPosition(left) < getPosition(right);
  });

  std::vector<ParameterGroup> groups;
  for (GenericOp op : updates) {
    SmallVector<Type> narrowTypes;
    SmallVector<FloatAttr> initials;
    for (Value state : op.getOutputs()) {
      initials.push_back(
          op->getParentOfType<func::FuncOp>().getArgAttrOfType<FloatAttr>(
              cast<BlockArgument>(state).getArgNumber(), kInitialAttrName));
      SmallVector<Value> casts = findCastsOfMaster(state);
      narrowTypes.push_back(casts.empty() ? Type()
                                          : getElementTypeOrSelf(casts[0]));
    }
    // Only neighbours share a group, as their gradients arise together.
    auto newestFirst = llvm::reverse(groups);
    auto last = llvm::find_if(newestFirst, [&](ParameterGroup &group) {
      return group.narrowTypes == narrowTypes && group.initials == initials &&
             areSameUpdate(group.updates.front(), op);
    });
    bool fits = last != newestFirst.end() &&
                (maxElements == 0 ||
                 last->getNextOffset() + getUpdateSize(op) <= maxElements);
    ParameterGroup &group = fits ? *last : groups.emplace_back();
    group.narrowTypes = narrowTypes;
    group.initials = initials;
    group.updates.push_back(op);
    group.offsets.push_back(group.getNextOffset());
    group.size = group.offsets.back() + getUpdateSize(op);
  }
  llvm::erase_if(groups, [](const ParameterGroup &group) {
    return group.updates.size() == 1 && !group.isNarrow();
  });
  std::stable_partition(groups.begin(), groups.end(),
                        std::mem_fn(&ParameterGroup::isNarrow));
  return groups;
}

//===----------------------------------------------------------------------===//
// Rewriting
//===----------------------------------------------------------------------===//

/// The reassociation between a vector and a tensor of `rank`.
static SmallVector<ReassociationIndices> joinAllDimensions(int64_t rank) {
  if (rank == 0)
    return {};
  return {llvm::to_vector<2>(llvm::seq(rank))};
}

/// Makes the users of `value` read it from `flat`.
static void replaceWithMember(Value value, BlockArgument flat, int64_t offset) {
  if (value.use_empty())
    return;
  auto builder = OpBuilder::atBlockBegin(flat.getOwner());
  RankedTensorType type = getTensorType(value);
  auto getIndex = [&](int64_t index) -> SmallVector<OpFoldResult> {
    return {builder.getIndexAttr(index)};
  };
  Value member = tensor::ExtractSliceOp::create(
      builder, value.getLoc(), flat, getIndex(offset),
      getIndex(type.getNumElements()), getIndex(1));
  SmallVector<ReassociationIndices> all = joinAllDimensions(type.getRank());
  if (type.getRank() == 0)
    member = tensor::CollapseShapeOp::create(builder, value.getLoc(), type,
                                             member, all);
  else if (type.getRank() > 1)
    member = tensor::ExpandShapeOp::create(builder, value.getLoc(), type,
                                           member, all);
  value.replaceAllUsesWith(member);
}

/// Input `index` of all the updates, laid out as their state is.
static Value concatenateInput(OpBuilder &builder, const ParameterGroup &group,
                              unsigned index) {
  Location loc = group.updates.front()->getLoc();
  SmallVector<Value> pieces;
  int64_t end = 0;
  for (auto [op, offset] : llvm::zip_equal(group.updates, group.offsets)) {
    if (offset > end)
      pieces.push_back(tensor::EmptyOp::create(
          builder, loc, ArrayRef<int64_t>{offset - end}, builder.getF32Type()));
    Value piece = op->getOperand(index);
    if (int64_t rank = getTensorType(piece).getRank(); rank > 1)
      piece = tensor::CollapseShapeOp::create(builder, loc, piece,
                                              joinAllDimensions(rank));
    pieces.push_back(piece);
    end = offset + getUpdateSize(op);
  }
  if (pieces.size() == 1)
    return pieces.front();
  return tensor::ConcatOp::create(builder, loc, /*dim=*/0, pieces);
}

namespace {
/// Rewrites one function. Flat buffers become its first arguments and results.
class GroupRewriter {
public:
  GroupRewriter(func::FuncOp function, const GuardedUpdate &update)
      : function(function), guard(update.guard), builder(guard.thenYield()) {}

  void merge(const ParameterGroup &group);
  void finish();

private:
  BlockArgument addFlatArgument(int64_t size, Type element, FloatAttr initial,
                                NamedAttribute role);
  GenericOp createLoop(const ParameterGroup &group, ValueRange inits);
  void replaceGuard();

  func::FuncOp function;
  scf::IfOp guard;
  OpBuilder builder;
  /// The new values of the flat buffers.
  SmallVector<Value> updated;
  SmallVector<GenericOp> merged;
  /// The former arguments, with the flat buffer and the offset of each.
  SmallVector<std::tuple<BlockArgument, BlockArgument, int64_t>> members;
  unsigned numFlat = 0;
};
} // namespace

BlockArgument GroupRewriter::addFlatArgument(int64_t size, Type element,
                                             FloatAttr initial,
                                             NamedAttribute role) {
  (void)function.insertArgument(numFlat, RankedTensorType::get(size, element),
                                builder.getDictionaryAttr(role),
                                function.getLoc());
  if (initial)
    function.setArgAttr(numFlat, kInitialAttrName,
                        FloatAttr::get(element, initial.getValueAsDouble()));
  return function.getArgument(numFlat++);
}

/// `inits` are the group's states, followed by its narrow copies.
GenericOp GroupRewriter::createLoop(const ParameterGroup &group,
                                    ValueRange inits) {
  GenericOp first = group.updates.front();
  SmallVector<Value> inputs;
  SmallVector<AffineMap> maps;
  AffineMap identity = builder.getMultiDimIdentityMap(1);
  for (auto [index, input] : llvm::enumerate(first.getInputs())) {
    bool isTensor = isa<TensorType>(input.getType());
    inputs.push_back(isTensor ? concatenateInput(builder, group, index)
                              : input);
    maps.push_back(isTensor ? identity : identity.dropResult(0));
  }
  maps.append(inits.size(), identity);
  GenericOp loop = createGenericLike(builder, first, inputs, inits, maps,
                                     utils::IteratorType::parallel);
  for (GenericOp op : group.updates)
    copyPin(op, loop);
  Operation *yield = loop.getBody()->getTerminator();
  OpBuilder nested(yield);
  for (auto [index, type] : llvm::enumerate(group.narrowTypes))
    if (type)
      yield->insertOperands(yield->getNumOperands(),
                            arith::TruncFOp::create(nested, loop.getLoc(), type,
                                                    yield->getOperand(index))
                                .getResult());
  return loop;
}

void GroupRewriter::merge(const ParameterGroup &group) {
  auto getState = [](GenericOp op, size_t index) {
    return cast<BlockArgument>(op.getOutputs()[index]);
  };
  SmallVector<Value> inits;
  for (size_t index : llvm::seq(group.narrowTypes.size())) {
    SmallVector<Attribute> list;
    for (auto [op, offset] : llvm::zip_equal(group.updates, group.offsets)) {
      BlockArgument state = getState(op, index);
      list.push_back(GroupMember{state.getArgNumber() - numFlat, offset,
                                 getTensorType(state)}
                         .toAttribute());
    }
    BlockArgument flat =
        addFlatArgument(group.size, builder.getF32Type(), group.initials[index],
                        {kMembersAttrName, builder.getArrayAttr(list)});
    inits.push_back(flat);
    for (auto [op, offset] : llvm::zip_equal(group.updates, group.offsets))
      members.emplace_back(getState(op, index), flat, offset);
  }
  for (auto [index, type] : llvm::enumerate(group.narrowTypes)) {
    if (!type)
      continue;
    unsigned master = cast<BlockArgument>(inits[index]).getArgNumber();
    BlockArgument copy =
        addFlatArgument(group.size, type, group.initials[index],
                        {kCopyOfAttrName, builder.getI64IntegerAttr(master)});
    inits.push_back(copy);
    for (auto [op, offset] : llvm::zip_equal(group.updates, group.offsets))
      for (Value narrow : findCastsOfMaster(getState(op, index)))
        if (getElementTypeOrSelf(narrow) == type)
          replaceWithMember(narrow, copy, offset);
  }
  llvm::append_range(updated, createLoop(group, inits).getResults());
  merged.append(group.updates);
}

/// Makes the guard, and the function, give the flat buffers and no member.
void GroupRewriter::replaceGuard() {
  Operation *terminator = function.front().getTerminator();
  BitVector ofGuard(guard.getNumResults()), ofReturn(function.getNumResults());
  for (GenericOp op : merged)
    for (OpOperand &use : op->getUses()) {
      ofGuard.set(use.getOperandNumber());
      ofReturn.set(guard.getResult(use.getOperandNumber())
                       .use_begin()
                       ->getOperandNumber());
    }
  // The operands of the terminator are about to move.
  SmallVector<int64_t> positions;
  int64_t next = numFlat;
  for (unsigned result : llvm::seq(ofReturn.size()))
    positions.push_back(ofReturn[result] ? -1 : next++);
  for (BlockArgument argument : function.getArguments()) {
    unsigned index = argument.getArgNumber();
    std::optional<unsigned> result = getStateResult(argument);
    if (result || index < numFlat)
      function.setArgAttr(
          index, kStateAttrName,
          builder.getI64IntegerAttr(result ? positions[*result] : index));
  }

  ValueRange flats = function.getArguments().take_front(numFlat);
  guard.thenYield()->eraseOperands(ofGuard);
  guard.thenYield()->insertOperands(0, updated);
  guard.elseYield()->eraseOperands(ofGuard);
  guard.elseYield()->insertOperands(0, flats);
  builder.setInsertionPoint(guard);
  auto flatGuard = scf::IfOp::create(
      builder, guard.getLoc(), guard.thenYield().getOperandTypes(),
      guard.getCondition(), /*addThenBlock=*/false, /*addElseBlock=*/false);
  flatGuard.getThenRegion().takeBody(guard.getThenRegion());
  flatGuard.getElseRegion().takeBody(guard.getElseRegion());

  terminator->eraseOperands(ofReturn);
  terminator->insertOperands(0, flatGuard.getResults().take_front(numFlat));
  (void)function.eraseResults(ofReturn);
  for (Value flat : llvm::reverse(flats))
    (void)function.insertResult(0, flat.getType(), {});
  unsigned kept = numFlat;
  for (OpResult result : guard.getResults())
    if (!ofGuard[result.getResultNumber()])
      result.replaceAllUsesWith(flatGuard.getResult(kept++));
  guard.erase();
}

void GroupRewriter::finish() {
  replaceGuard();
  eraseDeadOps(function);
  BitVector arguments(function.getNumArguments());
  for (auto [member, flat, offset] : members) {
    replaceWithMember(member, flat, offset);
    arguments.set(member.getArgNumber());
  }
  (void)function.eraseArguments(arguments);
}

namespace {
struct GroupParameters : amp::impl::GroupParametersPassBase<GroupParameters> {
  using GroupParametersPassBase::GroupParametersPassBase;

  void runOnOperation() override {
    if (maxElements < 0) {
      emitError(getOperation().getLoc(), "max-elements must not be negative");
      return signalPassFailure();
    }
    for (auto function : getOperation().getOps<func::FuncOp>())
      if ((function->removeAttr(kGroupAttrName) || !onlyMarked) &&
          failed(group(function)))
        return signalPassFailure();
  }

  LogicalResult group(func::FuncOp function) {
    std::optional<GuardedUpdate> update = GuardedUpdate::find(function);
    if (!update || function.getArgAttr(0, kMembersAttrName))
      return success();
    if (!SymbolTable::symbolKnownUseEmpty(function, getOperation()))
      return function.emitError(
          "grouping changes a step's arguments, so no function may call it");
    fuseUpdates(*update);
    std::vector<ParameterGroup> groups = chooseGroups(*update, maxElements);
    if (groups.empty())
      return success();
    GroupRewriter rewriter(function, *update);
    for (const ParameterGroup &each : groups)
      rewriter.merge(each);
    rewriter.finish();
    numGroups += groups.size();
    return success();
  }
};
} // namespace
