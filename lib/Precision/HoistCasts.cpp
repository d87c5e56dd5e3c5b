//===- HoistCasts.cpp - Moving casts out of loops -------------------------===//
//
// A cast follows its value's definition, which is inside a loop if the value is
// carried unchanged, or is passed to a callee. Mostly the argument itself turns
// narrow. This is for when it cannot, because it is also read in f32.
//
//===----------------------------------------------------------------------===//

#include "Precision/HoistCasts.h"

#include "mlir/Interfaces/CallInterfaces.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "llvm/ADT/SetVector.h"

#include <deque>

using namespace mlir;
using namespace mlir::amp;

namespace {

class CastHoister {
public:
  explicit CastHoister(const PortGraph &graph)
      : graph(graph), builder(graph.narrowType.getContext()) {}

  int run(ArrayRef<Narrowing> casts);

private:
  Value getInvariantSource(Value value) const;
  bool isInvariantInLoop(Value value, Operation *user) const;

  /// The calls of `function`, if they are its only users and can be changed.
  SmallVector<CallOpInterface> findCalls(FunctionOpInterface function) const;
  void findInvariantParameters();

  /// A narrow copy of `value` that `user` can see, made as far out as can be.
  Value getNarrow(Value value, Operation *user, const OpModel *model);
  Value addParameter(BlockArgument wide, const OpModel *model);
  void eraseCast(Operation *cast);

  const PortGraph &graph;
  OpBuilder builder;
  DenseMap<Operation *, SmallVector<CallOpInterface>> calls;
  /// The arguments of functions to which some loop passes an invariant.
  llvm::SetVector<Value> invariantParameters;
  DenseMap<Value, Value> narrowed;
  /// The arguments whose narrow copy the calls have yet to pass, in order.
  std::deque<std::pair<BlockArgument, const OpModel *>> unpassed;
  int growth = 0;
};

} // namespace

Value CastHoister::getInvariantSource(Value value) const {
  auto argument = dyn_cast<BlockArgument>(value);
  const OpModel *model =
      argument ? graph.getModel(argument.getOwner()->getParentOp()) : nullptr;
  return model ? model->getInvariantSource(argument) : Value();
}

bool CastHoister::isInvariantInLoop(Value value, Operation *user) const {
  for (Region *region = user->getParentRegion();
       region && region != value.getParentRegion();
       region = region->getParentRegion())
    if (graph.isLoop(region->getParentOp()))
      return true;
  return static_cast<bool>(getInvariantSource(value));
}

SmallVector<CallOpInterface>
CastHoister::findCalls(FunctionOpInterface function) const {
  if (!function.isPrivate() || function.isExternal() ||
      function->hasAttr(kPrepareAttrName))
    return {};
  SmallVector<CallOpInterface> found;
  for (Operation *user : graph.symbolUsers.lookup(function.getNameAttr())) {
    auto call = dyn_cast<CallOpInterface>(user);
    if (!call || call.getArgAttrsAttr() || isPinned(call) ||
        dyn_cast<SymbolRefAttr>(call.getCallableForCallee()) !=
            FlatSymbolRefAttr::get(function.getNameAttr()) ||
        call->getParentWithTrait<OpTrait::SymbolTable>() !=
            function->getParentOp())
      return {};
    found.push_back(call);
  }
  return found;
}

void CastHoister::findInvariantParameters() {
  DenseMap<Value, SmallVector<Value>> passedTo;
  for (const OpInfo &info : graph.ops) {
    auto function = dyn_cast<FunctionOpInterface>(info.op);
    if (!function)
      continue;
    calls[function] = findCalls(function);
    for (CallOpInterface call : calls[function]) {
      for (auto [operand, parameter] :
           llvm::zip(call.getArgOperands(), function.getArguments())) {
        passedTo[operand].push_back(parameter);
        if (isInvariantInLoop(operand, call))
          invariantParameters.insert(parameter);
      }
    }
  }
  for (size_t next = 0; next < invariantParameters.size(); ++next)
    invariantParameters.insert_range(
        passedTo.lookup(invariantParameters[next]));
}

Value CastHoister::addParameter(BlockArgument wide, const OpModel *model) {
  auto function = cast<FunctionOpInterface>(wide.getOwner()->getParentOp());
  auto shaped = dyn_cast<ShapedType>(wide.getType());
  Type type = graph.narrowType;
  if (shaped)
    type = shaped.clone(type);
  if (failed(function.insertArgument(function.getNumArguments(), type, {},
                                     wide.getLoc())))
    return {};
  unpassed.emplace_back(wide, model);
  return function.getArguments().back();
}

Value CastHoister::getNarrow(Value value, Operation *user,
                             const OpModel *model) {
  while (Value source = getInvariantSource(value)) {
    user = value.getParentBlock()->getParentOp();
    value = source;
  }
  if (Value known = narrowed.lookup(value))
    return known;
  if (invariantParameters.contains(value))
    if (Value added = addParameter(cast<BlockArgument>(value), model))
      return narrowed[value] = added;

  // Nothing can follow a terminator, so each user of its results has its own.
  Operation *producer = value.getDefiningOp();
  bool isShared = !producer || producer->getNextNode();
  if (isShared)
    builder.setInsertionPointAfterValue(value);
  else
    builder.setInsertionPoint(user);
  auto found = graph.opIds.find(producer);
  Value result;
  if (found != graph.opIds.end() && graph.ops[found->second].rebuildable) {
    result =
        graph.getModel(producer)->rebuild(producer, graph.narrowType, builder);
  } else {
    result =
        model->createCast(value, graph.narrowType, user->getLoc(), builder);
    ++growth;
  }
  if (isShared)
    narrowed[value] = result;
  return result;
}

/// A cast may come with ops that make its destination.
void CastHoister::eraseCast(Operation *cast) {
  llvm::SetVector<Operation *> dead;
  dead.insert(cast);
  while (!dead.empty()) {
    Operation *op = dead.pop_back_val();
    SmallVector<Operation *> producers;
    for (Value operand : op->getOperands())
      if (Operation *producer = operand.getDefiningOp())
        producers.push_back(producer);
    op->erase();
    dead.insert_range(llvm::make_filter_range(producers, isOpTriviallyDead));
  }
  --growth;
}

int CastHoister::run(ArrayRef<Narrowing> casts) {
  findInvariantParameters();
  SmallVector<Narrowing> movable;
  for (const Narrowing &cast : casts) {
    if (getInvariantSource(cast.source) ||
        invariantParameters.contains(cast.source))
      movable.push_back(cast);
    else
      narrowed[cast.source] = cast.result;
  }

  for (auto [source, result, model] : movable) {
    Operation *cast = result.getDefiningOp();
    result.replaceAllUsesWith(getNarrow(source, cast, model));
    eraseCast(cast);
  }
  for (; !unpassed.empty(); unpassed.pop_front()) {
    auto [wide, model] = unpassed.front();
    for (CallOpInterface call : calls.at(wide.getOwner()->getParentOp())) {
      Value passed = call.getArgOperands()[wide.getArgNumber()];
      call.getArgOperandsMutable().append(getNarrow(passed, call, model));
    }
  }
  return growth;
}

int mlir::amp::hoistCasts(const PortGraph &graph, ArrayRef<Narrowing> casts) {
  return CastHoister(graph).run(casts);
}
