//===- LargeStack.cpp - Work that needs a stack of a known size -----------===//

#include "Support/LargeStack.h"

#include "llvm/Support/ErrorHandling.h"

#include <cstdio>
#include <future>
#include <pthread.h>

using namespace mlir;

static thread_local bool catchesBadAlloc = false;

/// LLVM would abort, as this does on threads that are not ours.
static void throwBadAlloc(void *, const char *reason, bool) {
  if (catchesBadAlloc)
    throw std::bad_alloc();
  std::fprintf(stderr, "LLVM ERROR: out of memory\n%s\n", reason);
  std::abort();
}

llvm::Error mlir::amp::runOnLargeStack(size_t stackBytes,
                                       function_ref<void()> work,
                                       function_ref<void()> whileWaiting) {
  std::promise<void> promise;
  std::future<void> done = promise.get_future();
  static std::once_flag installed;
  std::call_once(installed, [] {
    llvm::remove_bad_alloc_error_handler();
    llvm::install_bad_alloc_error_handler(throwBadAlloc);
  });
  bool lacksMemory = false;
  auto body = [&] {
    // The frames in between are built without exceptions, and destroy nothing.
    try {
      catchesBadAlloc = true;
      work();
    } catch (const std::bad_alloc &) {
      lacksMemory = true;
    }
    catchesBadAlloc = false;
    promise.set_value();
  };
  auto start = [](void *erased) -> void * {
    (*static_cast<decltype(body) *>(erased))();
    return nullptr;
  };

  // LLVM's and the standard library's threads abort or throw if they fail.
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stackBytes);
  pthread_t thread;
  int error = pthread_create(&thread, &attributes, start, &body);
  pthread_attr_destroy(&attributes);
  if (error != 0)
    return llvm::createStringError(
        "out of memory or threads: the compiler's thread cannot start");

  constexpr std::chrono::milliseconds interval(10);
  while (whileWaiting && done.wait_for(interval) != std::future_status::ready)
    whileWaiting();
  pthread_join(thread, nullptr);
  if (lacksMemory)
    return llvm::createStringError("the compiler ran out of memory");
  return llvm::Error::success();
}
