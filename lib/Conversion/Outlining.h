//===- Outlining.h - Functions made of a part of another --------*- C++ -*-===//

#ifndef AMP_LIB_CONVERSION_OUTLINING_H
#define AMP_LIB_CONVERSION_OUTLINING_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::amp {

/// Gives `function` a copy of each constant that it uses from outside, and an
/// argument for each other such value, which is appended to `arguments`.
void captureAsArguments(func::FuncOp function, SmallVector<Value> &arguments);

/// Declares a function of the runtime that takes no arguments.
func::FuncOp declareRuntimeFunction(ModuleOp module, StringRef name,
                                    TypeRange results);

/// Text that is equal for functions that can stand in for each other.
std::string getFingerprint(func::FuncOp function);

} // namespace mlir::amp

#endif // AMP_LIB_CONVERSION_OUTLINING_H
