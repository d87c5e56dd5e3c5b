//===- CodeGen.h - From the LLVM dialect to machine code --------*- C++ -*-===//

#ifndef AMP_ENGINE_CODEGEN_H
#define AMP_ENGINE_CODEGEN_H

#include "Engine/CompiledCode.h"
#include "Engine/Target.h"

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/Error.h"

namespace llvm {
class Module;
} // namespace llvm

namespace mlir::amp {

/// Registers what `emitMachineCode` needs to translate a module.
void registerTranslations(DialectRegistry &registry);

/// Makes LLVM's back end for this CPU available.
llvm::Error initializeHostTarget();

/// Compiles `module` into the object and the constants of `code`, which has its
/// symbols. Takes the data of large constants out of `module`. The code is for
/// this process, or else for a `library`, where symbols get new names.
llvm::Error emitMachineCode(ModuleOp module, CompiledCode &code,
                            const Target *library);

/// Compiles `unit` as it is, to an object for a library.
llvm::Expected<std::string> emitObject(llvm::Module &unit,
                                       const Target &target);

} // namespace mlir::amp

#endif // AMP_ENGINE_CODEGEN_H
