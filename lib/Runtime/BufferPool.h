//===- BufferPool.h - Reused, aligned memory --------------------*- C++ -*-===//
//
// Buffers are reused by size class, the most recently released first, since it
// is the likeliest to be in cache. They are cut from mappings that the kernel
// may back with huge pages. Each context has a pool, but takes the idle buffers
// of any other before it maps more: one model often compiles to many functions.
//
//===----------------------------------------------------------------------===//

#ifndef AMP_LIB_RUNTIME_BUFFERPOOL_H
#define AMP_LIB_RUNTIME_BUFFERPOOL_H

#include "amp/Runtime/Runtime.h"

#include <array>
#include <atomic>
#include <memory>
#include <mutex>

namespace mlir::amp::runtime {

class BufferPool;
struct Slab;

enum class Lifetime : char {
  /// Released before the op that asks for it ends.
  Scratch,
  /// Wanted again by the next call.
  Recurring,
  /// Held for long, so it gets no buffer of a larger class.
  Lasting,
  /// A step on the way to packed weights. It lies apart from the others, and is
  /// given back to the system by the end of the call that releases it.
  Passing,
};

/// The header that lies just before every buffer.
struct alignas(64) Block {
  static Block *of(void *buffer) { return static_cast<Block *>(buffer) - 1; }
  void *getBuffer() { return this + 1; }

  /// The last to have handed it out.
  BufferPool *pool = nullptr;
  Slab *slab = nullptr;
  /// Links in the list of its owner or, while it is idle, of its class.
  Block *newer = nullptr;
  Block *older = nullptr;
  AmpCall *owner = nullptr;
  /// Destroys the object that was built in the buffer, if there is one.
  void (*finalize)(void *buffer) = nullptr;
  /// How many calls had ended when it became idle.
  int64_t idleSince = 0;
  short sizeClass = 0;
  /// The class that was last asked for, which may be smaller.
  short servedClass = 0;
  bool isPassing = false;
};

/// An intrusive list, so that releasing memory never needs any.
struct BlockList {
  void push(Block *block);
  void remove(Block *block);

  Block *newest = nullptr;
  Block *oldest = nullptr;
};

/// Thread-safe. It lives until it is closed and its last buffer is released.
class BufferPool {
public:
  struct Releaser {
    void operator()(void *buffer) const { release(buffer); }
  };
  struct Closer {
    void operator()(BufferPool *pool) const { pool->close(); }
  };
  using Buffer = std::unique_ptr<void, Releaser>;

  /// While this lives, what its thread releases goes back to the system. That
  /// includes the buffers that a released object holds.
  class DiscardScope {
  public:
    DiscardScope();
    DiscardScope(const DiscardScope &) = delete;
    DiscardScope &operator=(const DiscardScope &) = delete;
    ~DiscardScope();
  };

  BufferPool();

  Buffer allocate(int64_t bytes, Lifetime lifetime = Lifetime::Scratch);
  static void release(void *buffer) noexcept;

  /// Gives idle memory beyond a limit back to the system, sparing what the
  /// latest calls used.
  void noteCallEnded() noexcept;

  /// Gives back to the system all idle memory that this pool used last.
  void trim() noexcept;

  int64_t getSystemAllocationCount() const { return systemAllocations; }

private:
  static constexpr int sizeClassCount = 192;

  ~BufferPool() = default;
  void close() noexcept;
  Block *carve(int sizeClass, bool isPassing);
  Block *findIdle(int sizeClass, Lifetime lifetime) const;
  Block *findScratch(int sizeClass) const;
  static void takeIdle(Block *block);
  template <typename Predicate>
  void discardIdleIf(Predicate predicate);
  void discardPassing();

  /// It guards all pools.
  static inline std::mutex mutex;
  static inline std::array<BlockList, sizeClassCount> idle;
  int64_t idleBytes = 0;
  bool hasIdlePassing = false;
  int64_t liveCount = 0;
  int64_t endedCalls = 0;
  /// The slabs that small blocks are being cut from.
  Slab *openSlab = nullptr;
  Slab *openPassingSlab = nullptr;
  bool closed = false;
  std::atomic<int64_t> systemAllocations = 0;
};

using Buffer = BufferPool::Buffer;

} // namespace mlir::amp::runtime

#endif // AMP_LIB_RUNTIME_BUFFERPOOL_H
