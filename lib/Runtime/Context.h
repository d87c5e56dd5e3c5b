//===- Context.h - The caches of one model ----------------------*- C++ -*-===//

#ifndef AMP_LIB_RUNTIME_CONTEXT_H
#define AMP_LIB_RUNTIME_CONTEXT_H

#include "BufferPool.h"
#include "PlanCache.h"

#include <set>

struct AmpContext {
  AmpContext();

  /// Gives a notice, unless this context has given it before.
  void notify(const std::string &message);
  void setNoticeHandler(AmpNoticeHandler handler, void *userData);

  using BufferPool = mlir::amp::runtime::BufferPool;
  const std::unique_ptr<BufferPool, BufferPool::Closer> pool;
  mlir::amp::runtime::PlanCache plans;
  const bool forceNarrow;
  std::atomic<int64_t> primitivesCreated = 0;
  std::atomic<int64_t> weightsPacked = 0;

private:
  std::mutex noticeMutex;
  std::set<std::string> givenNotices;
  AmpNoticeHandler noticeHandler = nullptr;
  void *noticeUserData = nullptr;
};

#endif // AMP_LIB_RUNTIME_CONTEXT_H
