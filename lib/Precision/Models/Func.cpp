//===- Func.cpp - Models of func ops --------------------------------------===//
//
// The signature of a private function may change if every user is a call. All
// its calls then agree on the types. A saved value may change its type in any
// function, since the host only hands it on.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Amp/SavedValues.h"
#include "Precision/Models/Models.h"
#include "amp/Dialect/Amp/AmpOps.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;
using namespace mlir::amp;

static SmallVector<func::ReturnOp> getReturns(func::FuncOp function) {
  return llvm::to_vector(function.getOps<func::ReturnOp>());
}

/// Ties each saved result of `function` to the arguments that receive it.
static void describeSavedResults(func::FuncOp function,
                                 OpDescriber &describer) {
  if (llvm::none_of(llvm::seq(function.getNumResults()), [&](unsigned index) {
        return function.getResultAttr(index, kSavedAttrName);
      }))
    return;
  SmallVector<func::ReturnOp> returns = getReturns(function);
  for (auto &[number, value] : findSavedValues(function->getParentOp()))
    for (auto [producer, position] : value.results)
      for (auto [consumer, index] : value.arguments)
        if (producer == function.getOperation() && !consumer.isExternal())
          for (func::ReturnOp exit : returns)
            describeEdge(exit->getOpOperand(position),
                         consumer.getArgument(index), describer);
}

namespace {

struct FunctionModel : OpModel {
  bool castsLikeNeighbors() const override { return true; }

  void describe(Operation *op, OpDescriber &describer) const override {
    auto function = cast<func::FuncOp>(op);
    SmallVector<func::ReturnOp> returns = getReturns(function);
    if (returns.empty())
      return;
    describeSavedResults(function, describer);

    SmallVector<func::CallOp> calls;
    bool isInternal = function.isPrivate() && !op->hasAttr(kPrepareAttrName);
    for (Operation *user : describer.getSymbolUsers(function.getNameAttr())) {
      auto call = dyn_cast<func::CallOp>(user);
      if (!call || call.getCallee() != function.getName())
        isInternal = false;
      else if (call->getParentWithTrait<OpTrait::SymbolTable>() ==
               op->getParentOp())
        calls.push_back(call);
    }
    if (calls.empty())
      return;

    auto connect = [&](OpOperand &from, Value to) {
      if (isInternal)
        return describeEdge(from, to, describer);
      describer.define(to, describer.read(from));
    };
    for (func::CallOp call : calls) {
      for (auto [operand, argument] :
           llvm::zip_equal(call->getOpOperands(), function.getArguments()))
        connect(operand, argument);
      for (func::ReturnOp exit : returns)
        for (auto [operand, result] :
             llvm::zip_equal(exit->getOpOperands(), call.getResults()))
          connect(operand, result);
    }
    if (isInternal)
      return;

    // There are callers that cannot be seen.
    for (Value argument : function.getArguments())
      describer.define(argument, describer.apply(OpKind::Input, {}));
    for (func::ReturnOp exit : returns)
      for (OpOperand &operand : exit->getOpOperands())
        describer.apply(OpKind::Unknown, describer.read(operand));
  }

  void updateTypes(Operation *op, OpBuilder &builder) const override {
    auto function = cast<func::FuncOp>(op);
    SmallVector<func::ReturnOp> returns = getReturns(function);
    if (!returns.empty())
      function.setType(builder.getFunctionType(
          function.front().getArgumentTypes(), returns[0].getOperandTypes()));
  }
};

} // namespace

void mlir::amp::addFuncModels(ModelTable &models) {
  addModel<func::FuncOp>(models, std::make_shared<FunctionModel>());
  addModel<func::CallOp, func::ReturnOp>(models,
                                         std::make_shared<SilentModel>());
}
