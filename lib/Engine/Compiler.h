//===- Compiler.h - From IR to machine code ---------------------*- C++ -*-===//

#ifndef AMP_ENGINE_COMPILER_H
#define AMP_ENGINE_COMPILER_H

#include "Engine/CompiledCode.h"

#include "llvm/Support/Error.h"

namespace mlir::amp {

struct Target;

/// All that compiled code depends on, besides its source and the machine.
struct CodeOptions {
  /// Sets `type` and `narrowWeights` from a user's `name` for the type. "auto"
  /// is the best for `cpu`, or for this CPU if that is null.
  llvm::Error chooseType(StringRef name, const Target *cpu,
                         function_ref<void(StringRef)> onNotice);

  /// bf16, f16 or f32.
  std::string type;
  /// Whether matmuls of few rows keep their weights in bf16, under f32.
  bool narrowWeights = false;
  std::string entry;
  bool fold = true;
  std::string policyFile;
  bool makeReport = false;
  bool withSwitches = false;
  /// If set, the code is for a shared library, and not for this process.
  const Target *library = nullptr;
};

/// Remarks and warnings go to `onNotice`, and into the result.
llvm::Expected<CompiledCode>
compileToCode(std::unique_ptr<llvm::MemoryBuffer> source,
              const CodeOptions &options,
              function_ref<void(StringRef)> onNotice);

} // namespace mlir::amp

#endif // AMP_ENGINE_COMPILER_H
