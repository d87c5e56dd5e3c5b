//===- Cancellation.h - A compilation that its host can stop ----*- C++ -*-===//

#ifndef AMP_LIB_ENGINE_CANCELLATION_H
#define AMP_LIB_ENGINE_CANCELLATION_H

#include "mlir/Support/LLVM.h"
#include "llvm/Support/Error.h"

namespace llvm {
class LLVMContext;
} // namespace llvm

namespace mlir {
class MLIRContext;
} // namespace mlir

namespace mlir::amp {

/// Runs `compile` on a thread with a large stack, whatever the host's is. Once
/// this thread's `AmpCancelHandler` says so, `ampQueryCancelled` holds on that
/// one, and the result is an error.
llvm::Error runCompilation(function_ref<llvm::Error()> compile);

/// Makes `context` skip its passes and patterns once the compilation is
/// cancelled. That counts as success, so ask `ampQueryCancelled` after a run.
void skipWorkIfCancelled(MLIRContext &context);

/// The same for LLVM's optimizations.
void skipWorkIfCancelled(llvm::LLVMContext &context);

} // namespace mlir::amp

#endif // AMP_LIB_ENGINE_CANCELLATION_H
