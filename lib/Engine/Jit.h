//===- Jit.h - Machine code in this process ---------------------*- C++ -*-===//

#ifndef AMP_LIB_ENGINE_JIT_H
#define AMP_LIB_ENGINE_JIT_H

#include "amp/Runtime/Runtime.h"

#include "mlir/IR/BuiltinOps.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/MemoryBuffer.h"

namespace llvm::orc {
class LLJIT;
} // namespace llvm::orc

namespace mlir::amp {

/// A module of the LLVM dialect, compiled for this CPU and linked to the
/// runtime. It needs nothing of the module's context afterwards.
class Jit {
public:
  /// Takes the data of large constants out of `module`.
  static llvm::Expected<std::unique_ptr<Jit>> create(ModuleOp module);

  /// Registers what `create` needs to translate a module.
  static void registerTranslations(DialectRegistry &registry);

  ~Jit();

  llvm::Expected<AmpEntryPoint> lookUp(StringRef name);

  /// Frees the constants that the code of `entryPoint` cannot reach. No other
  /// entry point may be called afterwards.
  void keepOnlyConstantsOf(ModuleOp module, StringRef entryPoint);

private:
  Jit();

  llvm::Error takeConstants(ModuleOp module);
  llvm::Error link(std::unique_ptr<llvm::MemoryBuffer> object);

  llvm::StringMap<std::unique_ptr<llvm::MemoryBuffer>> constants;
  std::unique_ptr<llvm::orc::LLJIT> jit;
};

} // namespace mlir::amp

#endif // AMP_LIB_ENGINE_JIT_H
