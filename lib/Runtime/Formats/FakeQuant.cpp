//===- FakeQuant.cpp - Rounding f32 arrays to block formats ---------------===//

#include "Formats/BlockFormat.h"
#include "Formats/Grid.h"
#include "Parallel.h"
#include "Simd/WholeNumbers.h"

namespace mlir::amp::runtime {

/// A strip is some adjacent columns of the rows that one block spans. It starts
/// at a multiple of the widest vector, and is no narrower unless the rows are.
constexpr int64_t stripUnit = 16, maxStripUnits = 64;
constexpr int64_t maxStripWidth = (maxStripUnits + 1) * stripUnit;

/// An array of rows of `inner` values. Blocks start afresh every `length` rows.
struct FakeQuantJob {
  int64_t getBlocksPerAxis() const { return (length - 1) / blockSize + 1; }

  int64_t getFirstRow(int64_t block) const {
    int64_t count = getBlocksPerAxis();
    return block / count * length + block % count * blockSize;
  }

  int64_t getFirstColumn(int64_t strip) const {
    if (strip == strips)
      return inner;
    int64_t units = inner / stripUnit;
    return (units / strips * strip + std::min(strip, units % strips)) *
           stripUnit;
  }

  Grid grid;
  const float *source;
  float *result;
  int64_t blockSize, length, inner, strips = 1;
};

} // namespace mlir::amp::runtime

#define AMP_SIMD_BODY "Formats/BlockRounding.h"
#include "Simd/ForEachTarget.h"

#define AMP_SIMD_BODY "Formats/QuickRounding.h"
#include "Simd/ForEachTarget.h"

#define AMP_SIMD_BODY "Formats/FakeQuantLoops.h"
#include "Simd/ForEachTarget.h"

using namespace mlir::amp;
using namespace mlir::amp::runtime;

/// As few as fit the buffers, or more to keep each thread equally busy.
static int64_t countStrips(int64_t inner, int64_t blockRows) {
  int64_t units = std::max<int64_t>(inner / stripUnit, 1);
  int64_t strips = (units - 1) / maxStripUnits + 1, threads = getThreadCount();
  if (blockRows * strips < 4 * threads)
    strips = (strips + threads - 1) / threads * threads;
  return std::min(strips, units);
}

static void runFakeQuant(const AmpBlockFormat &format, const float *source,
                         float *result, int64_t outer, int64_t length,
                         int64_t inner) {
  int64_t size = outer * length * inner;
  int64_t blockSize = std::min<int64_t>(format.blockSize, length);
  FakeQuantJob job = {Grid(format), source, result, blockSize, length, inner};
  if (blockSize == 1) {
    // With a scale for each value, the shape does not matter.
    outer = job.length = 1;
    job.inner = size;
  } else if (length % blockSize == 0) {
    job.length *= std::exchange(outer, 1);
  }

  int64_t blockRows = outer * job.getBlocksPerAxis();
  job.strips = countStrips(job.inner, blockRows);
  auto round = job.inner == 1 ? AMP_SELECT_TARGET(roundRows)
                              : AMP_SELECT_TARGET(roundStrips);
  parallelFor(blockRows * job.strips, size, [&](int64_t begin, int64_t end) {
    StandardArithmetic arithmetic;
    round(job, begin, end);
  });
}

AmpStatus ampGetBlockFormat(const char *name, AmpBlockFormat *format) try {
  if (!name || !format)
    return AMP_STATUS_INVALID_ARGUMENT;
  formats::FormatRequest request;
  request.name = name;
  AmpBlockFormat found;
  if (formats::resolveFormat(request, found))
    return AMP_STATUS_INVALID_ARGUMENT;
  *format = found;
  return AMP_STATUS_OK;
} catch (const std::bad_alloc &) {
  return AMP_STATUS_OUT_OF_MEMORY;
}

AmpStatus ampFakeQuant(const AmpBlockFormat *format, const float *source,
                       float *result, int64_t outer, int64_t length,
                       int64_t inner) try {
  if (!format || formats::checkFormat(*format) || outer < 0 || length < 0 ||
      inner < 0)
    return AMP_STATUS_INVALID_ARGUMENT;
  if (outer == 0 || length == 0 || inner == 0)
    return AMP_STATUS_OK;
  int64_t size = 0;
  if (!source || !result || __builtin_mul_overflow(outer, length, &size) ||
      __builtin_mul_overflow(size, inner, &size))
    return AMP_STATUS_INVALID_ARGUMENT;
  runFakeQuant(*format, source, result, outer, length, inner);
  return AMP_STATUS_OK;
} catch (const std::bad_alloc &) {
  return AMP_STATUS_OUT_OF_MEMORY;
}
