//===- BufferPool.cpp - Reused, aligned memory ----------------------------===//

#include "BufferPool.h"
#include "Error.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>
#include <utility>

namespace mlir::amp::runtime {

constexpr int64_t hugePageBytes = int64_t(2) << 20;
constexpr int64_t sharedSlabBytes = int64_t(16) << 20;
constexpr int64_t maxSharedBlockBytes = sharedSlabBytes / 4;
constexpr int64_t maxIdleBytes = int64_t(64) << 20;
/// What this many of the latest calls used is kept, whatever its size.
constexpr int64_t sparedCallCount = 4;
/// From this size, a request may get a buffer that is up to twice as large.
constexpr int64_t minBorrowingBytes = int64_t(64) << 10;
constexpr int borrowedClasses = 4;

/// One mapping, which is unmapped with its last user.
struct Slab {
  void *mapping;
  int64_t mappedBytes;
  char *next;
  char *end;
  int64_t users = 0;
};

/// Four classes to each doubling: at most a fifth of a buffer is unused.
static int64_t getCapacity(int sizeClass) {
  return int64_t(4 + sizeClass % 4) * 64 << (sizeClass / 4);
}

static int getSizeClass(int64_t bytes) {
  int sizeClass = 0;
  while (getCapacity(sizeClass + 4) < bytes)
    sizeClass += 4;
  while (getCapacity(sizeClass) < bytes)
    ++sizeClass;
  return sizeClass;
}

static char *alignDown(char *address, int64_t alignment) {
  return address - reinterpret_cast<uintptr_t>(address) % alignment;
}

static char *alignUp(char *address, int64_t alignment) {
  return alignDown(address + alignment - 1, alignment);
}

static Error outOfMemory(int64_t bytes) {
  return {AMP_STATUS_OUT_OF_MEMORY, concat("no memory for ", bytes, " bytes")};
}

static Slab *mapSlab(int64_t bytes) {
  auto slab = std::make_unique<Slab>();
  slab->mappedBytes = bytes + hugePageBytes;
  slab->mapping = mmap(nullptr, slab->mappedBytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (slab->mapping == MAP_FAILED)
    throw outOfMemory(bytes);
  slab->next = alignUp(static_cast<char *>(slab->mapping), hugePageBytes);
  slab->end = slab->next + bytes;
#ifdef MADV_HUGEPAGE
  madvise(slab->next, bytes, MADV_HUGEPAGE);
#endif
  return slab.release();
}

static void dropSlab(Slab *slab) {
  if (!slab || --slab->users > 0)
    return;
  munmap(slab->mapping, slab->mappedBytes);
  delete slab;
}

/// Gives a block's pages back at once, though others may keep its slab mapped.
static void discard(Block *block) {
  static const int64_t pageBytes = sysconf(_SC_PAGESIZE);
  char *buffer = static_cast<char *>(block->getBuffer());
  char *begin = alignUp(buffer, pageBytes);
  char *end = alignDown(buffer + getCapacity(block->sizeClass), pageBytes);
  if (begin < end)
    madvise(begin, end - begin, MADV_DONTNEED);
  dropSlab(block->slab);
}

void BlockList::push(Block *block) {
  block->newer = nullptr;
  block->older = newest;
  (newest ? newest->newer : oldest) = block;
  newest = block;
}

void BlockList::remove(Block *block) {
  (block->newer ? block->newer->older : newest) = block->older;
  (block->older ? block->older->newer : oldest) = block->newer;
}

BufferPool::BufferPool() {
  // A child of fork must not inherit the lock from a thread that it lacks.
  [[maybe_unused]] static const int registered = pthread_atfork(
      [] { mutex.lock(); }, [] { mutex.unlock(); }, [] { mutex.unlock(); });
}

Block *BufferPool::carve(int sizeClass, bool isPassing) {
  int64_t bytes = getCapacity(sizeClass) + int64_t(sizeof(Block));
  Slab *&open = isPassing ? openPassingSlab : openSlab;
  Slab *slab = open;
  if (bytes > maxSharedBlockBytes) {
    slab = mapSlab(bytes);
  } else if (!slab || slab->end - slab->next < bytes) {
    slab = mapSlab(sharedSlabBytes);
    ++slab->users;
    dropSlab(std::exchange(open, slab));
  }
  auto *block = new (slab->next) Block;
  block->slab = slab;
  block->sizeClass = block->servedClass = short(sizeClass);
  block->isPassing = isPassing;
  slab->next += bytes;
  ++slab->users;
  ++systemAllocations;
  return block;
}

void BufferPool::takeIdle(Block *block) {
  idle[block->sizeClass].remove(block);
  block->pool->idleBytes -= getCapacity(block->sizeClass);
}

/// Without larger buffers, varied shapes would fill every class. But a buffer
/// serves one class for a whole call, so that the same call again finds all
/// that it needs.
Block *BufferPool::findIdle(int sizeClass, Lifetime lifetime) const {
  bool borrows = lifetime == Lifetime::Recurring &&
                 getCapacity(sizeClass) >= minBorrowingBytes;
  int last =
      std::min(sizeClass + (borrows ? borrowedClasses : 0), sizeClassCount - 1);
  Block *spare = nullptr;
  for (int i = sizeClass; i <= last; ++i) {
    for (Block *block = idle[i].newest; block; block = block->older) {
      if (block->isPassing != (lifetime == Lifetime::Passing))
        continue;
      if (block->servedClass == sizeClass)
        return block;
      if (!spare && (block->pool != this || block->idleSince < endedCalls))
        spare = block;
    }
  }
  return spare;
}

/// Scratch is back before another op asks, so it may have any buffer that this
/// call has used. Then ops need the most that one needs, not the sum.
Block *BufferPool::findScratch(int sizeClass) const {
  for (int i = sizeClass; i < sizeClassCount; ++i)
    for (Block *block = idle[i].newest; block; block = block->older)
      if (!block->isPassing &&
          (i <= sizeClass + borrowedClasses ||
           (block->pool == this && block->idleSince == endedCalls)))
        return block;
  return nullptr;
}

Buffer BufferPool::allocate(int64_t bytes, Lifetime lifetime) {
  require(bytes >= 0, "cannot allocate ", bytes, " bytes");
  if (bytes > getCapacity(sizeClassCount - 1))
    throw outOfMemory(bytes);
  int sizeClass = getSizeClass(bytes);
  std::lock_guard lock(mutex);
  bool isLent = lifetime == Lifetime::Scratch && bytes >= minBorrowingBytes;
  Block *block =
      isLent ? findScratch(sizeClass) : findIdle(sizeClass, lifetime);
  if (block)
    takeIdle(block);
  else
    block = carve(sizeClass, lifetime == Lifetime::Passing);
  block->pool = this;
  if (!isLent)
    block->servedClass = short(sizeClass);
  ++liveCount;
  return Buffer(block->getBuffer());
}

static thread_local int discardDepth = 0;

BufferPool::DiscardScope::DiscardScope() { ++discardDepth; }

BufferPool::DiscardScope::~DiscardScope() { --discardDepth; }

void BufferPool::release(void *buffer) noexcept {
  Block *block = Block::of(buffer);
  if (block->finalize)
    block->finalize(buffer);
  block->finalize = nullptr;

  BufferPool *pool = block->pool;
  std::unique_lock lock(mutex);
  --pool->liveCount;
  if (!pool->closed && discardDepth == 0) {
    block->idleSince = pool->endedCalls;
    pool->hasIdlePassing |= block->isPassing;
    idle[block->sizeClass].push(block);
    pool->idleBytes += getCapacity(block->sizeClass);
    return;
  }
  discard(block);
  if (pool->closed && pool->liveCount == 0) {
    lock.unlock();
    delete pool;
  }
}

/// Visits this pool's blocks, the largest and then the oldest first.
template <typename Predicate>
void BufferPool::discardIdleIf(Predicate predicate) {
  for (int i = sizeClassCount - 1; i >= 0; --i) {
    for (Block *next = idle[i].oldest; next;) {
      Block *block = std::exchange(next, next->newer);
      if (block->pool == this && predicate(*block)) {
        takeIdle(block);
        discard(block);
      }
    }
  }
}

void BufferPool::discardPassing() {
  if (std::exchange(hasIdlePassing, false))
    discardIdleIf([](const Block &block) { return block.isPassing; });
  dropSlab(std::exchange(openPassingSlab, nullptr));
}

void BufferPool::noteCallEnded() noexcept {
  std::lock_guard lock(mutex);
  discardPassing();
  int64_t firstSpared = ++endedCalls - sparedCallCount;
  if (idleBytes > maxIdleBytes)
    discardIdleIf([&](const Block &block) {
      return block.idleSince < firstSpared && idleBytes > maxIdleBytes;
    });
}

void BufferPool::trim() noexcept {
  std::lock_guard lock(mutex);
  discardIdleIf([](const Block &) { return true; });
}

void BufferPool::close() noexcept {
  std::unique_lock lock(mutex);
  closed = true;
  discardIdleIf([](const Block &) { return true; });
  dropSlab(openPassingSlab);
  dropSlab(openSlab);
  if (liveCount == 0) {
    lock.unlock();
    delete this;
  }
}

} // namespace mlir::amp::runtime
