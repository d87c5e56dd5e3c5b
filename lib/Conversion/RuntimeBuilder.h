//===- RuntimeBuilder.h - Emit calls to the runtime -------------*- C++ -*-===//

#ifndef AMP_LIB_CONVERSION_RUNTIMEBUILDER_H
#define AMP_LIB_CONVERSION_RUNTIMEBUILDER_H

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir::amp {

/// A builder of LLVM-dialect code that calls the functions of `Runtime/Ops.h`.
class RuntimeBuilder : public OpBuilder {
public:
  explicit RuntimeBuilder(ModuleOp module)
      : OpBuilder(module.getContext()), module(module), symbols(module),
        loc(module.getLoc()) {}

  /// Goes on right before `op`, with its location.
  void moveTo(Operation *op) {
    setInsertionPoint(op);
    loc = op->getLoc();
  }

  template <typename OpType, typename... Arguments>
  OpType emit(Arguments &&...arguments) {
    return create<OpType>(loc, std::forward<Arguments>(arguments)...);
  }

  Location getLoc() const { return loc; }
  Type getPointerType() { return LLVM::LLVMPointerType::get(getContext()); }
  Type getStructType(TypeRange fields);

  Value emitInteger(int64_t value, unsigned width = 64);
  Value emitNull() { return emit<LLVM::ZeroOp>(getPointerType()); }

  /// A pointer to a constant copy of `objects`, which are plain C data.
  template <typename T>
  Value emitConstants(ArrayRef<T> objects) {
    return emitBytes({reinterpret_cast<const char *>(objects.data()),
                      objects.size() * sizeof(T)});
  }
  Value emitString(StringRef text) { return emitBytes(text.str() + '\0'); }

  /// The current location, as a string for messages and profiles.
  Value emitLocation();

  /// Stores `fields` as a struct on the stack, and returns its address. Structs
  /// of one type and `slot` share memory, which keeps the frame small.
  Value emitStackStruct(ValueRange fields, unsigned slot = 0);

  /// The address of element `index` of an array of `type`.
  Value emitElementAddress(Type type, Value array, int64_t index);

  /// Calls a function of the runtime. `resultType` is null for void.
  Value emitCall(StringRef name, Type resultType, ValueRange arguments);

  /// Calls one that returns a status, and leaves the function if it fails.
  void emitCheckedCall(StringRef name, ValueRange arguments);

  /// Calls one that returns a pointer, and leaves the function if that is null.
  Value emitCheckedPointerCall(StringRef name, ValueRange arguments);

  /// Leaves the function unless `condition` holds, and then reports `message`
  /// if there is one. The caller's call owns all that would otherwise leak.
  void emitGuard(Value condition, StringRef message = {});

  /// Adds a function at the end of the module, and moves into it.
  LLVM::LLVMFuncOp startFunction(const Twine &name, TypeRange arguments,
                                 LLVM::Linkage linkage);

  /// Turns the guards into branches. All functions must be in the LLVM dialect.
  void finalizeGuards();

private:
  Value emitBytes(StringRef bytes);

  struct Guard {
    /// Stands where the branch will go, and follows its condition's uses.
    LLVM::AssumeOp marker;
    std::string message;
  };

  ModuleOp module;
  SymbolTable symbols;
  Location loc;
  llvm::StringMap<LLVM::GlobalOp> constants;
  llvm::StringMap<LLVM::LLVMFuncOp> declarations;
  DenseMap<std::tuple<Block *, Type, unsigned>, Value> stackSlots;
  SmallVector<Guard> guards;
};

} // namespace mlir::amp

#endif // AMP_LIB_CONVERSION_RUNTIMEBUILDER_H
