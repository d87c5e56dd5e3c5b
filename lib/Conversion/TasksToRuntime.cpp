//===- TasksToRuntime.cpp - Run tasks on the runtime's threads ------------===//

#include "Conversion/RuntimeLowering.h"
#include "Conversion/Tasks.h"

using namespace mlir;
using namespace mlir::amp;

/// Adds the `AmpTask` that unpacks a struct of arguments and calls `function`.
static LLVM::LLVMFuncOp addTrampoline(LLVM::LLVMFuncOp function,
                                      RuntimeBuilder &builder) {
  Type pointer = builder.getPointerType();
  if (function->removeAttr(kDisjointAttrName))
    for (auto [index, type] : llvm::enumerate(function.getArgumentTypes()))
      if (type == pointer)
        function.setArgAttr(index, LLVM::LLVMDialect::getNoAliasAttrName(),
                            builder.getUnitAttr());

  OpBuilder::InsertionGuard guard(builder);
  Type index = builder.getI64Type();
  LLVM::LLVMFuncOp trampoline =
      builder.startFunction(function.getName() + ".unpack",
                            {pointer, index, index}, LLVM::Linkage::Internal);
  ArrayRef<Type> fields =
      function.getArgumentTypes().drop_front(kNumTaskRangeArguments);
  Value packed = builder.emit<LLVM::LoadOp>(builder.getStructType(fields),
                                            trampoline.getArgument(0));
  // The function does not read the number of iterations.
  SmallVector<Value> arguments = {trampoline.getArgument(1),
                                  trampoline.getArgument(2),
                                  builder.emitInteger(0)};
  for (int64_t field : llvm::seq<int64_t>(fields.size()))
    arguments.push_back(builder.emit<LLVM::ExtractValueOp>(packed, field));
  builder.emit<LLVM::CallOp>(function, arguments);
  builder.emit<LLVM::ReturnOp>(ValueRange());
  return trampoline;
}

/// Emits the `AmpLoopInfo` that `task` describes.
static Value emitLoopInfo(DictionaryAttr task, RuntimeBuilder &builder) {
  auto emitText = [&](StringRef key) {
    auto text = task.getAs<StringAttr>(key);
    return builder.emitString(text ? text.getValue() : "");
  };
  auto flops = task.getAs<IntegerAttr>("flops");
  // Slot 1, since a task's arguments in slot 0 may have the same type.
  return builder.emitStackStruct(
      {emitText("op"), builder.emitLocation(), emitText("types"),
       emitText("shape"), builder.emitInteger(flops ? flops.getInt() : 0)},
      /*slot=*/1);
}

void mlir::amp::lowerTaskCalls(ModuleOp module, RuntimeBuilder &builder) {
  SmallVector<LLVM::CallOp> calls;
  module.walk([&](LLVM::CallOp call) {
    if (call->hasAttrOfType<DictionaryAttr>(kTaskAttrName))
      calls.push_back(call);
  });

  SymbolTable symbols(module);
  DenseMap<Operation *, LLVM::LLVMFuncOp> trampolines;
  for (LLVM::CallOp call : calls) {
    builder.moveTo(call);
    auto function =
        symbols.lookup<LLVM::LLVMFuncOp>(call.getCallee().value_or(""));
    LLVM::LLVMFuncOp &trampoline = trampolines[function];
    if (!trampoline)
      trampoline = addTrampoline(function, builder);

    OperandRange operands = call.getArgOperands();
    builder.emitCheckedCall(
        "ampParallelFor",
        {emitLoopInfo(call->getAttrOfType<DictionaryAttr>(kTaskAttrName),
                      builder),
         builder.emit<LLVM::AddressOfOp>(trampoline),
         builder.emitStackStruct(operands.drop_front(kNumTaskRangeArguments)),
         operands[1], operands[2]});
    call.erase();
  }
}
