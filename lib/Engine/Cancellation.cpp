//===- Cancellation.cpp - A compilation that its host can stop ------------===//

#include "Engine/Cancellation.h"
#include "Support/LargeStack.h"
#include "amp/Runtime/Runtime.h"

#include "mlir/IR/Action.h"
#include "mlir/IR/MLIRContext.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/OptBisect.h"

#include <atomic>

using namespace mlir;

llvm::Error mlir::amp::runCompilation(function_ref<llvm::Error()> compile) {
  std::atomic<bool> isCancelled = false;
  auto poll = [&] { isCancelled = isCancelled || ampQueryCancelled(); };
  std::optional<llvm::Error> outcome;
  auto work = [&] {
    ampSetCancelHandler({[](void *flag) -> int32_t {
                           return *static_cast<std::atomic<bool> *>(flag);
                         },
                         &isCancelled});
    outcome.emplace(compile());
  };
  poll();
  if (llvm::Error error = runOnLargeStack(kCompilerStackBytes, work, poll))
    return error;
  llvm::Error error = outcome ? std::move(*outcome) : llvm::Error::success();
  if (!isCancelled)
    return error;
  llvm::consumeError(std::move(error));
  return llvm::createStringError("the compilation was cancelled");
}

void mlir::amp::skipWorkIfCancelled(MLIRContext &context) {
  context.registerActionHandler(
      [](function_ref<void()> work, const tracing::Action &action) {
        if (!ampQueryCancelled() || (action.getTag() != "pass-execution" &&
                                     action.getTag() != "apply-pattern"))
          work();
      });
}

namespace {
struct CancellationGate final : llvm::OptPassGate {
  bool shouldRunPass(StringRef, StringRef) const override {
    return !ampQueryCancelled();
  }
  bool isEnabled() const override { return true; }
};
} // namespace

void mlir::amp::skipWorkIfCancelled(llvm::LLVMContext &context) {
  static CancellationGate gate;
  context.setOptPassGate(gate);
}
