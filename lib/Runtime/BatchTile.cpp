//===- BatchTile.cpp - How many images a chain of ops takes at a time -----===//

#include "Parallel.h"
#include "Simd/Matrix.h"
#include "amp/Runtime/Ops.h"

using namespace mlir::amp::runtime;

int64_t ampChooseBatchTile(int64_t batch, int64_t imageBytes,
                           int64_t weightBytes) {
  // Measured: about a core's second-level cache and its part of the third.
  constexpr int64_t bytesPerThread = 2 << 20;
  if (batch <= 1)
    return 1;
  // Each tile reads all the weights, which must not outweigh its images.
  int64_t threads = getThreadCount();
  int64_t bytes = std::max(threads * bytesPerThread, weightBytes / 2);
  int64_t images = std::max(bytes / std::max<int64_t>(imageBytes, 1), threads);
  // Even the tiles out. With whole images, a thread reads what it wrote itself.
  images = divideUp(batch, divideUp(batch, images));
  return std::min(roundUp(images, threads), batch);
}
