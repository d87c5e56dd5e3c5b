//===- LargeStack.h - Work that needs a stack of a known size ---*- C++ -*-===//

#ifndef AMP_LIB_SUPPORT_LARGESTACK_H
#define AMP_LIB_SUPPORT_LARGESTACK_H

#include "mlir/Support/LLVM.h"
#include "llvm/Support/Error.h"

namespace mlir::amp {

/// Enough for any input that is within the limits, in a sanitizer's build too.
constexpr size_t kCompilerStackBytes = size_t{64} << 20;

/// Runs `work` on a new thread and waits for it, calling `whileWaiting` every
/// few milliseconds. Fails if the thread cannot start, or if `work` runs out of
/// memory. It is then abandoned, and what it had allocated is lost.
llvm::Error runOnLargeStack(size_t stackBytes, function_ref<void()> work,
                            function_ref<void()> whileWaiting = nullptr);

} // namespace mlir::amp

#endif // AMP_LIB_SUPPORT_LARGESTACK_H
