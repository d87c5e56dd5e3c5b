//===- Jit.h - Machine code in this process ---------------------*- C++ -*-===//

#ifndef AMP_LIB_ENGINE_JIT_H
#define AMP_LIB_ENGINE_JIT_H

#include "Engine/CompiledCode.h"
#include "amp/Runtime/Runtime.h"

#include "llvm/Support/Error.h"

namespace llvm::orc {
class LLJIT;
} // namespace llvm::orc

namespace mlir::amp {

/// An object file, loaded and linked to the runtime.
class Jit {
public:
  /// Takes the object and the constants out of `code`.
  static llvm::Expected<std::unique_ptr<Jit>> create(CompiledCode &code);

  ~Jit();

  llvm::Expected<AmpEntryPoint> lookUp(StringRef name);

  /// Frees the constants that only the prepare function reads. It may not be
  /// called afterwards.
  void dropConstantsOfPrepare();

private:
  Jit();

  llvm::Error link(std::unique_ptr<llvm::MemoryBuffer> object);

  std::vector<ExternalConstant> constants;
  std::unique_ptr<llvm::orc::LLJIT> jit;
};

} // namespace mlir::amp

#endif // AMP_LIB_ENGINE_JIT_H
