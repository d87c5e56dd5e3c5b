//===- Multiply.cpp - A product's work, shared among threads --------------===//
//
// The result is cut into blocks of rows, and each block by panels into columns
// of tiles. Every thread has a contiguous share of the tiles in that order, and
// helps its neighbours when it has done its own.
//
//===----------------------------------------------------------------------===//

#include "Panels/Panels.h"
#include "Parallel.h"
#include "Simd/Simd.h"

#include <atomic>
#include <cstdlib>
#include <new>
#include <string_view>

namespace mlir::amp::runtime {

/// A block's source rows and two chunks of weights should fit the second cache.
constexpr int64_t maxBlockRows = 264;
/// Weights that are not packed yet are packed for each block, so it is taller.
constexpr int64_t maxPackingBlockRows = 2 * maxBlockRows;
/// They are not prefetched, so one chunk may take the room of two.
constexpr int64_t maxPackingSteps = 2 * maxChunkSteps;

namespace {

/// Rows of one panel of the result.
struct PanelPiece {
  int64_t panel, firstRow, rows;
  /// The panel that the thread is likely to need next.
  int64_t next;
};

/// What each thread has to itself.
struct PanelScratch {
  /// How many tiles of the thread's share have been claimed, by any thread.
  alignas(64) std::atomic<int64_t> claimed{0};
  alignas(64) float sums[maxPackingBlockRows * panelColumns];
  float chunk[maxPackingSteps * panelColumns];
};

} // namespace
} // namespace mlir::amp::runtime

#ifdef __x86_64__
#define AMP_SIMD_BODY "Simd/Activations.h"
#include "Simd/ForEachWideTarget.h"
#define AMP_SIMD_BODY "Panels/Tiles.h"
#include "Simd/ForEachWideTarget.h"
#define AMP_SIMD_BODY "Panels/Pieces.h"
#include "Simd/ForEachWideTarget.h"
#endif

namespace mlir::amp::runtime {
namespace {

class PanelSchedule {
public:
  PanelSchedule(const PanelProduct &product, PanelScratch *scratch)
      : product(product), scratch(scratch), panels(product.weights.getCount()),
        blocks(divideUp(product.rows, product.unpacked.data
                                          ? maxPackingBlockRows
                                          : maxBlockRows)),
        blockTiles(divideUp(divideUp(product.rows, blocks), rowsPerTile)) {}

  void work(int thread, int threads) const {
    // Looking at every other thread's share would cost more than it evens out.
    constexpr int maxShares = 4;
    for (int i = 0; i < std::min(threads, maxShares); ++i)
      drain((thread + i) % threads, threads, scratch[thread]);
  }

private:
  static constexpr int64_t rowsPerTile = portable::tileRows;

  void drain(int owner, int threads, PanelScratch &own) const {
    const int64_t total = blocks * panels * blockTiles;
    const int64_t begin = total * owner / threads;
    const int64_t size = total * (owner + 1) / threads - begin;
    // A claim that packs its weights needs more rows to repay that.
    const int64_t leastClaim = product.unpacked.data ? 48 : 3;
    std::atomic<int64_t> &claimed = scratch[owner].claimed;
    for (int64_t done = claimed; done < size;) {
      // Claims shrink towards the end, so that all threads finish together.
      int64_t left = size - done, first = begin + done;
      int64_t count = std::min({blockTiles - first % blockTiles, left,
                                std::max(left / 2, leastClaim)});
      if (!claimed.compare_exchange_weak(done, done + count))
        continue;
      multiplyTiles(first, count, own);
      done = claimed;
    }
  }

  /// The tiles lie in one block and one panel.
  void multiplyTiles(int64_t first, int64_t count, PanelScratch &own) const {
    int64_t panel = first / blockTiles % panels;
    int64_t tile =
        first / blockTiles / panels * blockTiles + first % blockTiles;
    int64_t firstRow = product.rows * tile / (blocks * blockTiles);
    int64_t endRow = product.rows * (tile + count) / (blocks * blockTiles);
    PanelPiece piece = {panel, firstRow, endRow - firstRow,
                        (panel + 1) % panels};
#ifdef __x86_64__
    static const auto multiply = hasIsa(dnnl::cpu_isa::avx512_core)
                                     ? avx512::multiplyPiece
                                     : avx2::multiplyPiece;
    multiply(product, piece, own);
#endif
  }

  const PanelProduct &product;
  PanelScratch *scratch;
  const int64_t panels, blocks, blockTiles;
};

} // namespace

bool prefersPanels(AmpFloatType type, bool isNarrowForced) {
  using Isa = dnnl::cpu_isa;
  const char *choice = std::getenv("AMP_MATMUL");
  if ((choice && std::string_view(choice) == "onednn") || !hasIsa(Isa::avx2))
    return false;
  if (type == AMP_F32)
    return true;
  if (type == AMP_BF16 && hasIsa(Isa::avx512_core_bf16))
    return !hasIsa(Isa::avx512_core_amx);
  static const std::array support = {
      ampQuerySupport(AMP_PRIMITIVE_MATMUL, AMP_BF16),
      ampQuerySupport(AMP_PRIMITIVE_MATMUL, AMP_F16)};
  return support[type == AMP_F16] <
         (isNarrowForced ? AMP_SUPPORT_EMULATED : AMP_SUPPORT_NATIVE);
}

bool multipliesPairs(AmpFloatType source, AmpFloatType weights) {
  return source == AMP_BF16 && weights == AMP_BF16 &&
         hasIsa(dnnl::cpu_isa::avx512_core_bf16);
}

void multiplyChunk(const Matrix &source, int64_t rows, const Panels &chunk,
                   float *sums, bool accumulates) {
#ifdef __x86_64__
  static const auto multiply = hasIsa(dnnl::cpu_isa::avx512_core)
                                   ? avx512::multiplyRows
                                   : avx2::multiplyRows;
  multiply(source, rows, chunk, sums, accumulates);
#endif
}

void multiplyPanels(const PanelProduct &product, BufferPool &pool) {
  // Reading a weight takes as long as multiplying a few rows by it.
  constexpr double minParallelWork = 1 << 18;
  double work = double(product.rows + 3) * double(product.weights.depth) *
                double(product.weights.columns);
  const int threads = work < minParallelWork ? 1 : getThreadCount();
  Buffer buffer = pool.allocate(threads * int64_t(sizeof(PanelScratch)));
  auto *scratch = static_cast<PanelScratch *>(buffer.get());
  for (int thread = 0; thread < threads; ++thread)
    new (scratch + thread) PanelScratch;

  PanelSchedule schedule(product, scratch);
  if (threads == 1)
    return schedule.work(0, 1);
  parallel([&](int thread, int team) { schedule.work(thread, team); });
}

} // namespace mlir::amp::runtime
