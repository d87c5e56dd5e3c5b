//===- Parallel.h - Loops on oneDNN's threads -------------------*- C++ -*-===//

#ifndef AMP_LIB_RUNTIME_PARALLEL_H
#define AMP_LIB_RUNTIME_PARALLEL_H

#include <algorithm>
#include <cstdint>
#include <omp.h>

namespace mlir::amp::runtime {

inline int getThreadCount() {
  return omp_in_parallel() ? 1 : omp_get_max_threads();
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

#pragma omp parallel
  {
    // Like oneDNN, use the whole team and give each thread one contiguous
    // share, so that it tends to read what it wrote in the previous op.
    int64_t threads = omp_get_num_threads();
    int64_t thread = omp_get_thread_num();
    int64_t share = count / threads, extra = count % threads;
    int64_t begin = thread * share + std::min(thread, extra);
    int64_t end = begin + share + (thread < extra ? 1 : 0);
    if (begin < end)
      body(begin, end);
  }
}

} // namespace mlir::amp::runtime

#endif // AMP_LIB_RUNTIME_PARALLEL_H
