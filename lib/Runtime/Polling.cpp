//===- Polling.cpp - Stopping work that is cancelled or too deep ----------===//

#include "Call.h"
#include "amp/Runtime/Ops.h"

#include <algorithm>
#include <pthread.h>
#include <utility>

/// What an op may need of the stack, oneDNN's generation of code included.
constexpr uintptr_t reservedStackBytes = uintptr_t{256} << 10;

static thread_local AmpCancelHandler cancelHandler = {nullptr, nullptr};

AmpCancelHandler ampSetCancelHandler(AmpCancelHandler handler) {
  return std::exchange(cancelHandler, handler);
}

int32_t ampQueryCancelled() {
  return cancelHandler.function &&
         cancelHandler.function(cancelHandler.userData) != 0;
}

AmpStatus ampPoll() {
  AmpCall *call = AmpCall::getCurrent();
  if (!call)
    return AMP_STATUS_INVALID_ARGUMENT;
  if (call->status == AMP_STATUS_OK && !call->isCommitting &&
      ampQueryCancelled())
    call->fail(AMP_STATUS_CANCELLED, nullptr, nullptr,
               "the call was cancelled");
  return call->status;
}

void ampBeginCommit() {
  if (AmpCall *call = AmpCall::getCurrent())
    call->isCommitting = true;
}

/// The addresses at the end of this thread's stack that are left to ops.
static std::pair<uintptr_t, uintptr_t> findStackReserve() {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0)
    return {0, 0};
  void *lowest = nullptr;
  size_t size = 0;
  pthread_attr_getstack(&attributes, &lowest, &size);
  pthread_attr_destroy(&attributes);
  auto begin = reinterpret_cast<uintptr_t>(lowest);
  return {begin, begin + std::min<uintptr_t>(reservedStackBytes, size / 2)};
}

AmpStatus ampEnterFunction() {
  static thread_local const auto reserve = findStackReserve();
  // A fiber's stack lies elsewhere, and cannot be checked.
  auto frame = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  if (frame >= reserve.first && frame < reserve.second)
    ampFail(nullptr, "calls are nested too deeply for this thread's stack");
  return ampPoll();
}
