//===- Call.cpp - One invocation of compiled code -------------------------===//

#include "Call.h"
#include "Error.h"
#include "amp/Runtime/Ops.h"

#include <dnnl.hpp>
#include <utility>

using namespace mlir::amp::runtime;

static thread_local AmpCall *currentCall = nullptr;

AmpCall::~AmpCall() {
  while (Block *block = owned.oldest)
    ampRelease(block->getBuffer());
  context.pool->noteCallEnded();
}

AmpCall *AmpCall::getCurrent() { return currentCall; }

AmpCall *AmpCall::exchangeCurrent(AmpCall *call) {
  return std::exchange(currentCall, call);
}

void *AmpCall::own(Buffer buffer) {
  std::lock_guard lock(mutex);
  Block *block = Block::of(buffer.get());
  block->owner = this;
  owned.push(block);
  return buffer.release();
}

void AmpCall::disown(void *buffer) {
  std::lock_guard lock(mutex);
  Block *block = Block::of(buffer);
  if (block->owner != this)
    return;
  owned.remove(block);
  block->owner = nullptr;
}

void AmpCall::fail(AmpStatus failure, const char *location, const char *op,
                   const char *cause) noexcept {
  std::lock_guard lock(mutex);
  if (status != AMP_STATUS_OK)
    return;
  try {
    for (const char *part : {location, op, cause})
      if (part && *part)
        message.append(message.empty() ? "" : ": ").append(part);
    status = failure;
  } catch (const std::bad_alloc &) {
    status = AMP_STATUS_OUT_OF_MEMORY;
  }
}

static AmpStatus translateStatus(dnnl_status_t status) {
  if (status == dnnl_out_of_memory)
    return AMP_STATUS_OUT_OF_MEMORY;
  return status == dnnl_unimplemented ? AMP_STATUS_UNSUPPORTED
                                      : AMP_STATUS_INTERNAL;
}

AmpStatus AmpCall::failWithCurrentException(const char *location,
                                            const char *op) noexcept {
  auto record = [&](AmpStatus failure, const char *cause) {
    fail(failure, location, op, cause);
    return failure;
  };
  try {
    throw;
  } catch (const Error &error) {
    return record(error.status, error.what());
  } catch (const dnnl::error &error) {
    return record(translateStatus(error.status), error.what());
  } catch (const std::bad_alloc &) {
    return record(AMP_STATUS_OUT_OF_MEMORY, "out of memory");
  } catch (const std::exception &error) {
    return record(AMP_STATUS_INTERNAL, error.what());
  } catch (...) {
    return record(AMP_STATUS_INTERNAL, "unknown exception");
  }
}

AmpCall *ampCallBegin(AmpContext *context) {
  AmpCall *call = context ? new (std::nothrow) AmpCall(*context) : nullptr;
  if (call)
    call->enclosing = AmpCall::exchangeCurrent(call);
  return call;
}

void ampCallEnd(AmpCall *call) {
  // Calls need not end in the reverse of the order in which they began.
  AmpCall **link = &currentCall;
  while (*link && *link != call)
    link = &(*link)->enclosing;
  if (*link)
    *link = call->enclosing;
  delete call;
}

AmpStatus ampCallStatus(const AmpCall *call) { return call->status; }

const char *ampCallMessage(const AmpCall *call) {
  return call->message.c_str();
}

void ampCallDetach(AmpCall *call, void *object) {
  if (object)
    call->disown(object);
}

void ampCallSetProfileHandler(AmpCall *call, AmpProfileHandler handler,
                              void *userData) {
  call->profileHandler = handler;
  call->profileUserData = userData;
}

void ampRelease(void *object) {
  if (!object)
    return;
  if (AmpCall *owner = Block::of(object)->owner)
    owner->disown(object);
  BufferPool::release(object);
}

void ampDiscard(void *object) {
  BufferPool::DiscardScope scope;
  ampRelease(object);
}

void *ampAllocate(int64_t bytes) {
  void *buffer = nullptr;
  guard(nullptr, nullptr, [&](AmpCall &call) {
    buffer = call.own(call.context.pool->allocate(bytes, Lifetime::Recurring));
  });
  return buffer;
}

void ampFree(void *buffer) { ampRelease(buffer); }

void ampFail(const char *location, const char *message) {
  if (currentCall)
    currentCall->fail(AMP_STATUS_INVALID_ARGUMENT, location, nullptr, message);
}

AmpStatus ampCurrentStatus() {
  return currentCall ? ampCallStatus(currentCall) : AMP_STATUS_INVALID_ARGUMENT;
}
