//===- BatchTile.cpp - How many images a chain of ops takes at a time -----===//

#include "Parallel.h"
#include "amp/Runtime/Ops.h"

using namespace mlir::amp::runtime;

int64_t ampChooseBatchTile(int64_t batch, int64_t imageBytes,
                           int64_t weightBytes) {
  constexpr int64_t bytesPerThread = 1 << 19;
  int64_t threads = getThreadCount();
  int64_t images = threads * bytesPerThread / std::max<int64_t>(imageBytes, 1);
  if (images > threads)
    images -= images % threads;
  return std::clamp<int64_t>(images, 1, std::max<int64_t>(batch, 1));
}
