//===- Unpacked.cpp - Products of matrices as they lie --------------------===//
//
// The source is cut into slabs that stay in the last-level cache while every
// panel meets them. A slab is copied if tiles cannot read it as it is.
//
//===----------------------------------------------------------------------===//

#include "Panels/Panels.h"
#include "Parallel.h"

namespace mlir::amp::runtime {

constexpr int64_t maxSlabSteps = 8 * maxChunkSteps;
constexpr int64_t maxSlabBytes = 7 << 20;

/// The length of the fewest equal parts of `size` that are at most `limit`.
static int64_t getPartSize(int64_t size, int64_t limit) {
  return divideUp(size, divideUp(size, limit));
}

static void packSlab(const Matrix &from, int64_t rows, int64_t terms,
                     const Matrix &to) {
  // A task reads long runs, and writes whole cache lines.
  const bool isByRows = from.hasDenseRows();
  const int64_t taskRows = isByRows ? 16 : 256;
  const int64_t taskTerms = isByRows ? terms : 64;
  const int64_t down = divideUp(rows, taskRows);
  const int64_t across = divideUp(terms, taskTerms);
  parallelFor(down * across, rows * terms, [&](int64_t begin, int64_t end) {
    for (int64_t task = begin; task < end; ++task) {
      int64_t row = task / across * taskRows, term = task % across * taskTerms;
      packRows(from.from(row, term), std::min(taskRows, rows - row),
               std::min(taskTerms, terms - term), to.from(row, term));
    }
  });
}

void multiplyUnpacked(const PanelProduct &product, BufferPool &pool) {
  const AmpFloatType type = product.weights.type;
  const int64_t bytes = product.weights.getElementBytes();
  const int64_t depth = product.weights.depth;
  const int64_t slabTerms = getPartSize(depth, maxSlabSteps * 4 / bytes);
  const int64_t rowBytes = getPackedRowBytes(slabTerms, type);
  const bool copies =
      product.source.type != type || !product.source.hasDenseRows();
  const bool isDeep = slabTerms < depth;
  const int64_t slabRows =
      copies || isDeep ? getPartSize(product.rows, maxSlabBytes / rowBytes)
                       : product.rows;

  Buffer copy, partial;
  if (copies)
    copy = pool.allocate(roundUp(slabRows, 16) * rowBytes);
  // Each slab along the depth takes the f32 sums so far as its bias.
  const int64_t partialStride = roundUp(product.weights.columns, panelColumns);
  if (isDeep)
    partial = pool.allocate(slabRows * partialStride * 4);

  for (int64_t row = 0; row < product.rows; row += slabRows) {
    for (int64_t term = 0; term < depth; term += slabTerms) {
      PanelProduct slab = product;
      slab.rows = std::min(slabRows, product.rows - row);
      slab.weights.depth = std::min(slabTerms, depth - term);
      slab.source = product.source.from(row, term);
      slab.unpacked = product.unpacked.from(term);
      slab.result = product.result.from(row);
      if (copies) {
        Matrix to = {static_cast<char *>(copy.get()), rowBytes, bytes, type};
        packSlab(slab.source, slab.rows, slab.weights.depth, to);
        slab.source = to;
      }
      if (term > 0) {
        slab.bias = static_cast<float *>(partial.get());
        slab.biasStride = partialStride;
      }
      if (term + slabTerms < depth) {
        slab.result = {static_cast<char *>(partial.get()), partialStride * 4, 4,
                       AMP_F32};
        slab.postOps = {};
      }
      multiplyPanels(slab, pool);
    }
  }
}

} // namespace mlir::amp::runtime
