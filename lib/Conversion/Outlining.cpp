//===- Outlining.cpp - Functions made of a part of another ----------------===//

#include "Conversion/Outlining.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

void mlir::amp::captureAsArguments(func::FuncOp function,
                                   SmallVector<Value> &arguments) {
  SetVector<Value> captured;
  function.walk([&](Operation *nested) {
    for (Value operand : nested->getOperands())
      if (!function.getBody().isAncestor(operand.getParentRegion()))
        captured.insert(operand);
  });
  auto builder = OpBuilder::atBlockBegin(&function.front());
  IRMapping locals;
  for (Value value : captured) {
    if (matchPattern(value, m_Constant())) {
      builder.clone(*value.getDefiningOp(), locals);
    } else {
      locals.map(value, function.front().addArgument(value.getType(),
                                                     function.getLoc()));
      arguments.push_back(value);
    }
  }
  // A value may have far more uses outside than the function has ops.
  function.walk([&](Operation *nested) {
    for (OpOperand &operand : nested->getOpOperands())
      if (Value local = locals.lookupOrNull(operand.get()))
        operand.set(local);
  });
  function.setType(
      builder.getFunctionType(ValueRange(arguments).getTypes(), {}));
}

std::string mlir::amp::getFingerprint(func::FuncOp function) {
  // A failed assertion reports its location, so that is part of its meaning.
  bool asserts =
      function.walk([](cf::AssertOp) { return WalkResult::interrupt(); })
          .wasInterrupted();
  std::string text;
  llvm::raw_string_ostream stream(text);
  function->print(
      stream,
      OpPrintingFlags().printGenericOpForm().useLocalScope().enableDebugInfo(
          asserts));
  return text;
}

func::FuncOp mlir::amp::declareRuntimeFunction(ModuleOp module, StringRef name,
                                               TypeRange results) {
  // A function of the user's may have the name, and gives way.
  SymbolTable symbols(module);
  if (Operation *clash = symbols.lookup(name))
    (void)symbols.rename(clash, (name + ".user").str());
  auto builder = OpBuilder::atBlockEnd(module.getBody());
  auto function = builder.create<func::FuncOp>(
      module.getLoc(), name, builder.getFunctionType({}, results));
  function.setPrivate();
  return function;
}
