//===- RuntimeLowering.h - The steps of lowering to LLVM --------*- C++ -*-===//

#ifndef AMP_LIB_CONVERSION_RUNTIMELOWERING_H
#define AMP_LIB_CONVERSION_RUNTIMELOWERING_H

#include "Conversion/RuntimeBuilder.h"

#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::amp {

/// Whether `op` is on buffers and outside structured control flow.
LogicalResult checkReadyForRuntime(Operation *op);

/// Replaces the amp ops of `module` by runtime calls.
LogicalResult lowerAmpOps(ModuleOp module, RuntimeBuilder &builder,
                          const LLVMTypeConverter &converter);

/// Replaces the dnn ops of `module`, which are on buffers, by runtime calls.
/// Comes before the conversion of functions, whose attributes it reads.
LogicalResult lowerDnnOps(ModuleOp module, RuntimeBuilder &builder,
                          const LLVMTypeConverter &converter);

/// Replaces converted calls of task functions by `ampParallelFor`.
void lowerTaskCalls(ModuleOp module, RuntimeBuilder &builder);

/// Adds an `AmpEntryPoint` called `name`. It takes the place of `function`,
/// unless that has other callers.
void addEntryPoint(StringRef name, func::FuncOp function, bool isCalled,
                   RuntimeBuilder &builder, const LLVMTypeConverter &converter);

} // namespace mlir::amp

#endif // AMP_LIB_CONVERSION_RUNTIMELOWERING_H
