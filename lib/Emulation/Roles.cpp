//===- Roles.cpp - Telling weights, activations and gradients -------------===//

#include "Emulation/Roles.h"
#include "Dialect/Amp/SavedValues.h"
#include "Precision/ModelRegistry.h"
#include "amp/Dialect/Amp/AmpOps.h"
#include "amp/Dialect/Amp/FormatOps.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/CallInterfaces.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;
using namespace mlir::amp;

static std::optional<TensorRole> findDeclaredRole(FunctionOpInterface function,
                                                  BlockArgument argument) {
  unsigned index = argument.getArgNumber();
  if (auto name = function.getArgAttrOfType<StringAttr>(index, kRoleAttrName))
    return static_cast<TensorRole>(llvm::find(kRoleNames, name.getValue()) -
                                   std::begin(kRoleNames));
  // State that holds integers is a counter or a random key.
  if (isFrozenArgument(argument) ||
      function.getArgAttr(index, kPreparedAttrName) ||
      (getStateResult(argument) &&
       isa<FloatType>(getElementTypeOrSelf(argument))))
    return TensorRole::Weights;
  return std::nullopt;
}

static bool givesOnlyShape(OpOperand &use) {
  Operation *op = use.getOwner();
  if (auto structured = dyn_cast<linalg::LinalgOp>(op))
    return use.getOperandNumber() >= structured.getBlock()->getNumArguments() ||
           !structured.payloadUsesValueFromOperand(&use);
  return isa<tensor::DimOp, tensor::EmptyOp>(op);
}

static bool carriesValuesAround(Operation *op) {
  const OpModel *model = lookupOpModel(op->getName());
  return isa<LoopLikeOpInterface>(op) || (model && model->isLoop(op));
}

TensorRoles::TensorRoles(ModuleOp module) {
  SymbolTableCollection symbols;
  SmallVector<FunctionOpInterface> functions;
  module.walk([&](Operation *op) {
    if (auto call = dyn_cast<CallOpInterface>(op)) {
      callees[op] = call.resolveCallableInTable(&symbols);
      callers[callees[op]].push_back(op);
    }
    if (auto function = dyn_cast<FunctionOpInterface>(op))
      functions.push_back(function);
    if (isa<LossSeedOp, ScaleOp>(op))
      for (Value result : op->getResults())
        raise(result, TensorRole::Gradients);
    if (isa<GradientsOp, UnscaleOp>(op))
      for (Value result : op->getResults())
        raise(result, TensorRole::Update);
  });
  for (FunctionOpInterface function : functions)
    if (!function.isExternal())
      seedArguments(function);
  for (auto &[number, saved] : findSavedValues(module))
    for (SavedPort result : saved.results)
      for (SavedPort argument : saved.arguments)
        if (!argument.function.isExternal())
          receivers[{result.function, result.index}].push_back(
              argument.function.getArgument(argument.index));

  while (!pending.empty()) {
    Value value = pending.pop_back_val();
    for (OpOperand &use : value.getUses())
      follow(use, get(value));
  }
}

void TensorRoles::raise(Value value, TensorRole role) {
  if (role <= get(value))
    return;
  roles[value] = role;
  pending.push_back(value);
}

void TensorRoles::seedArguments(FunctionOpInterface function) {
  bool isCalled = callers.contains(function) && !function.isPublic();
  bool isBackward = llvm::any_of(function.getArguments(), isSavedArgument);
  bool declaresAny = false;
  for (BlockArgument argument : function.getArguments()) {
    std::optional<TensorRole> declared = findDeclaredRole(function, argument);
    declaresAny |= declared.has_value();
    if (declared)
      raise(argument, *declared);
    else if (!isCalled && !isSavedArgument(argument))
      raise(argument,
            isBackward && isa<FloatType>(getElementTypeOrSelf(argument))
                ? TensorRole::Gradients
                : TensorRole::Activations);
  }
  if (!declaresAny && !isCalled && !isBackward)
    undeclared.insert_range(function.getArguments());
}

void TensorRoles::raiseCounterpart(OpOperand &use, ValueRange targets,
                                   TensorRole role) {
  size_t distance = use.getOwner()->getNumOperands() - use.getOperandNumber();
  if (distance > targets.size())
    return;
  if (Value target = targets[targets.size() - distance];
      target.getType() == use.get().getType())
    raise(target, role);
}

void TensorRoles::follow(OpOperand &use, TensorRole role) {
  Operation *op = use.getOwner();
  if (givesOnlyShape(use))
    return;
  auto callee = dyn_cast_if_present<FunctionOpInterface>(callees.lookup(op));
  if (callee && !callee.isExternal())
    return raiseCounterpart(use, callee.getArguments(), role);
  if (auto branch = dyn_cast<BranchOpInterface>(op)) {
    if (auto target = branch.getSuccessorBlockArgument(use.getOperandNumber()))
      raise(*target, role);
    return;
  }

  // An op of an unknown dialect cannot say that it is a terminator.
  bool isTerminator = op->getNumResults() == 0 && !op->getNextNode();
  Operation *owner = isTerminator ? op->getParentOp() : op;
  if (isa<FunctionOpInterface>(owner)) {
    for (Operation *caller : callers.lookup(owner))
      raiseCounterpart(use, caller->getResults(), role);
    for (Value receiver : receivers.lookup({owner, use.getOperandNumber()}))
      raise(receiver, role);
    return;
  }

  bool isLoop = carriesValuesAround(owner);
  if (isLoop || (isTerminator && isa<RegionBranchOpInterface>(owner))) {
    raiseCounterpart(use, owner->getResults(), role);
    for (Region &region : owner->getRegions())
      raiseCounterpart(use, region.getArguments(), role);
    return;
  }
  for (Value result : owner->getResults())
    raise(result, role);
  if (!isa<linalg::LinalgOp>(owner))
    for (Region &region : owner->getRegions())
      for (Value argument : region.getArguments())
        raise(argument, role);
}
