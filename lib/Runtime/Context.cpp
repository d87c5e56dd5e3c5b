//===- Context.cpp - The caches of one model ------------------------------===//

#include "Context.h"
#include "Capabilities.h"

#include <cstdio>

AmpContext::AmpContext()
    : pool(new BufferPool), forceNarrow(mlir::amp::runtime::isNarrowForced()) {}

void AmpContext::notify(const std::string &message) {
  std::unique_lock lock(noticeMutex);
  if (!givenNotices.insert(message).second)
    return;
  AmpNoticeHandler handler = noticeHandler;
  void *userData = noticeUserData;
  // The handler may wait for a lock of the host's, such as Python's.
  lock.unlock();
  if (handler)
    handler(message.c_str(), userData);
  else
    std::fprintf(stderr, "amp: note: %s\n", message.c_str());
}

void AmpContext::setNoticeHandler(AmpNoticeHandler handler, void *userData) {
  std::lock_guard lock(noticeMutex);
  noticeHandler = handler;
  noticeUserData = userData;
}

AmpContext *ampContextCreate() {
  try {
    return new AmpContext;
  } catch (const std::bad_alloc &) {
    return nullptr;
  }
}

void ampContextDestroy(AmpContext *context) { delete context; }

void ampContextTrim(AmpContext *context) { context->pool->trim(); }

void ampContextSetNoticeHandler(AmpContext *context, AmpNoticeHandler handler,
                                void *userData) {
  context->setNoticeHandler(handler, userData);
}

int64_t ampContextCount(const AmpContext *context, AmpCounter counter) {
  switch (counter) {
  case AMP_COUNTER_PRIMITIVES_CREATED:
    return context->primitivesCreated;
  case AMP_COUNTER_WEIGHTS_PACKED:
    return context->weightsPacked;
  case AMP_COUNTER_SYSTEM_ALLOCATIONS:
    return context->pool->getSystemAllocationCount();
  }
  return 0;
}
