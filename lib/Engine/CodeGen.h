//===- CodeGen.h - From the LLVM dialect to machine code --------*- C++ -*-===//

#ifndef AMP_ENGINE_CODEGEN_H
#define AMP_ENGINE_CODEGEN_H

#include "Engine/CompiledCode.h"

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/Error.h"

namespace mlir::amp {

/// Registers what `emitMachineCode` needs to translate a module.
void registerTranslations(DialectRegistry &registry);

/// Makes LLVM's back end for this CPU available.
llvm::Error initializeHostTarget();

/// Compiles `module` for this CPU, into the object and the constants of `code`,
/// which has its symbols. Takes the data of large constants out of `module`.
llvm::Error emitMachineCode(ModuleOp module, CompiledCode &code);

} // namespace mlir::amp

#endif // AMP_ENGINE_CODEGEN_H
