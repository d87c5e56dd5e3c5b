//===- RuntimeBuilder.cpp - Emit calls to the runtime ---------------------===//

#include "Conversion/RuntimeBuilder.h"
#include "Support/Locations.h"

using namespace mlir;
using namespace mlir::amp;

Type RuntimeBuilder::getStructType(TypeRange fields) {
  return LLVM::LLVMStructType::getLiteral(getContext(),
                                          llvm::to_vector(fields));
}

Value RuntimeBuilder::emitInteger(int64_t value, unsigned width) {
  return emit<LLVM::ConstantOp>(getIntegerType(width), value);
}

Value RuntimeBuilder::emitBytes(StringRef bytes) {
  LLVM::GlobalOp &global = constants[bytes];
  if (!global) {
    global = OpBuilder(getContext())
                 .create<LLVM::GlobalOp>(
                     loc, LLVM::LLVMArrayType::get(getI8Type(), bytes.size()),
                     /*isConstant=*/true, LLVM::Linkage::Private,
                     "amp_data" + std::to_string(constants.size() - 1),
                     getStringAttr(bytes), alignof(int64_t));
    symbols.insert(global);
  }
  return emit<LLVM::AddressOfOp>(global);
}

Value RuntimeBuilder::emitLocation() {
  return emitString(describeLocation(loc));
}

Value RuntimeBuilder::emitStackStruct(ValueRange fields, unsigned slot) {
  Type type = getStructType(fields.getTypes());
  Block *entry = &getInsertionBlock()->getParent()->front();
  Value &address = stackSlots[{entry, type, slot}];
  if (!address) {
    InsertionGuard guard(*this);
    setInsertionPointToStart(entry);
    address = emit<LLVM::AllocaOp>(getPointerType(), type, emitInteger(1));
  }
  for (auto [index, field] : llvm::enumerate(fields))
    emit<LLVM::StoreOp>(
        field, emit<LLVM::GEPOp>(
                   getPointerType(), type, address,
                   ArrayRef<LLVM::GEPArg>{0, static_cast<int32_t>(index)}));
  return address;
}

Value RuntimeBuilder::emitElementAddress(Type type, Value array,
                                         int64_t index) {
  return emit<LLVM::GEPOp>(getPointerType(), type, array,
                           ArrayRef<LLVM::GEPArg>{static_cast<int32_t>(index)});
}

Value RuntimeBuilder::emitCall(StringRef name, Type resultType,
                               ValueRange arguments) {
  LLVM::LLVMFuncOp &function = declarations[name];
  if (!function) {
    auto type = LLVM::LLVMFunctionType::get(
        resultType ? resultType : LLVM::LLVMVoidType::get(getContext()),
        llvm::to_vector(arguments.getTypes()));
    function = OpBuilder(getContext())
                   .create<LLVM::LLVMFuncOp>(module.getLoc(), name, type);
    symbols.insert(function);
  }
  return emit<LLVM::CallOp>(function, arguments).getResult();
}

void RuntimeBuilder::emitCheckedCall(StringRef name, ValueRange arguments) {
  Value status = emitCall(name, getI32Type(), arguments);
  emitGuard(
      emit<LLVM::ICmpOp>(LLVM::ICmpPredicate::eq, status, emitInteger(0, 32)));
}

Value RuntimeBuilder::emitCheckedPointerCall(StringRef name,
                                             ValueRange arguments) {
  Value pointer = emitCall(name, getPointerType(), arguments);
  emitGuard(emit<LLVM::ICmpOp>(LLVM::ICmpPredicate::ne, pointer, emitNull()));
  return pointer;
}

void RuntimeBuilder::emitGuard(Value condition, StringRef message) {
  guards.push_back({emit<LLVM::AssumeOp>(condition), message.str()});
}

LLVM::LLVMFuncOp RuntimeBuilder::startFunction(const Twine &name,
                                               TypeRange arguments,
                                               LLVM::Linkage linkage) {
  auto type = LLVM::LLVMFunctionType::get(LLVM::LLVMVoidType::get(getContext()),
                                          llvm::to_vector(arguments));
  setInsertionPointToEnd(module.getBody());
  auto function = emit<LLVM::LLVMFuncOp>(name.str(), type, linkage);
  setInsertionPointToStart(function.addEntryBlock(*this));
  return function;
}

void RuntimeBuilder::finalizeGuards() {
  // From the last one back, so that each split moves only a few ops.
  DenseMap<Operation *, StringRef> messages;
  for (Guard &guard : guards)
    messages[guard.marker] = guard.message;
  SmallVector<LLVM::AssumeOp> markers;
  module.walk([&](LLVM::AssumeOp op) {
    if (messages.contains(op))
      markers.push_back(op);
  });

  // Results may be hundreds of words, and exits as many. So one block returns
  // zeros for all. Its call stops LLVM from copying it into each exit.
  DenseMap<Operation *, Block *> sharedReturns;
  auto emitFailureReturn = [&](LLVM::LLVMFuncOp function) {
    if (function.getResultTypes().empty()) {
      emit<LLVM::ReturnOp>(ValueRange());
      return;
    }
    Block *&shared = sharedReturns[function];
    if (!shared) {
      InsertionGuard guard(*this);
      shared = createBlock(&function.getBody(), function.end());
      emitCall("ampCurrentStatus", getI32Type(), {});
      Value zeros = emit<LLVM::ZeroOp>(function.getResultTypes().front());
      emit<LLVM::ReturnOp>(zeros);
    }
    emit<LLVM::BrOp>(ValueRange(), shared);
  };

  for (LLVM::AssumeOp marker : llvm::reverse(markers)) {
    auto function = marker->getParentOfType<LLVM::LLVMFuncOp>();
    Block *block = marker->getBlock();
    Block *rest = block->splitBlock(marker);
    loc = marker.getLoc();

    Block *exit = createBlock(&function.getBody(), function.end());
    if (StringRef message = messages[marker]; !message.empty())
      emitCall("ampFail", nullptr, {emitLocation(), emitString(message)});
    emitFailureReturn(function);

    setInsertionPointToEnd(block);
    emit<LLVM::CondBrOp>(marker.getCond(), rest, exit);
    marker.erase();
  }
  guards.clear();
}
