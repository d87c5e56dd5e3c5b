//===- Parallel.h - Loops on oneDNN's threads -------------------*- C++ -*-===//

#ifndef AMP_LIB_RUNTIME_PARALLEL_H
#define AMP_LIB_RUNTIME_PARALLEL_H

#include <algorithm>
#include <cstdint>

namespace mlir::amp::runtime {

/// The most threads that `parallel` would use.
int getThreadCount();

using TeamTask = void (*)(const void *body, int thread, int threads);
void runOnTeam(TeamTask task, const void *body);

/// Calls `body(thread, threads)`, which must not throw, on each thread of a
/// team. Use it in place of `#pragma omp parallel`.
template <typename Body>
void parallel(const Body &body) {
  runOnTeam(
      [](const void *erased, int thread, int threads) {
        (*static_cast<const Body *>(erased))(thread, threads);
      },
      &body);
}

/// Calls `body(begin, end)`, which must not throw, on disjoint ranges that
/// cover [0, count). `work` counts the innermost iterations of all of them.
template <typename Body>
void parallelFor(int64_t count, int64_t work, const Body &body) {
  // Fewer vectorised iterations than this take less time than a fork and join.
  constexpr int64_t minParallelWork = 16384;
  if (count <= 0)
    return;
  if (count == 1 || work < minParallelWork || getThreadCount() == 1)
    return body(0, count);

  parallel([&](int64_t thread, int64_t threads) {
    // Like oneDNN, use the whole team and give each thread one contiguous
    // share, so that it tends to read what it wrote in the previous op.
    int64_t share = count / threads, extra = count % threads;
    int64_t begin = thread * share + std::min(thread, extra);
    int64_t end = begin + share + (thread < extra ? 1 : 0);
    if (begin < end)
      body(begin, end);
  });
}

} // namespace mlir::amp::runtime

#endif // AMP_LIB_RUNTIME_PARALLEL_H
