//===- BatchTile.cpp - How many images a chain of ops takes at a time -----===//

#include "Parallel.h"
#include "Simd/Matrix.h"
#include "amp/Runtime/Ops.h"

using namespace mlir::amp::runtime;

int64_t ampChooseBatchTile(int64_t batch, int64_t imageBytes,
                           int64_t weightBytes) {
  // About a core's second-level cache.
  constexpr int64_t bytesPerThread = 1 << 20;
  if (batch <= 1)
    return 1;
  // Each tile reads all the weights, which must not outweigh its images.
  int64_t threads = getThreadCount();
  int64_t bytes = std::max(threads * bytesPerThread, weightBytes / 2);
  int64_t images =
      std::clamp<int64_t>(bytes / std::max<int64_t>(imageBytes, 1), 1, batch);
  // Tiles of equal size need fewer kernels, and threads like whole images.
  images = divideUp(batch, divideUp(batch, images));
  return images > threads ? std::min(roundUp(images, threads), batch) : images;
}
