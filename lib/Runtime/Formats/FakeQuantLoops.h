//===- FakeQuantLoops.h - Rounding whole arrays -----------------*- C++ -*-===//
//
// A body for ForEachTarget.h. Each loop reads a piece of the source twice, for
// its scales and then to round it, and the piece stays in the cache in between.
//
//===----------------------------------------------------------------------===//

/// The first `count` values, fewer than a vector's, and whatever else the
/// `available` ones hold.
AMP_INLINE Floats loadShortRun(const float *from, int64_t count,
                               int64_t available) {
  return loadElements<Floats, 4, true>(reinterpret_cast<const char *>(from), 4,
                                       available >= lanes ? lanes : count);
}

/// Writes `round(vector, offset)` for a run of `count` values. A run shorter
/// than a vector may also copy the source up to `available` values on, so those
/// must be rounded later, by this thread.
template <typename Round>
AMP_INLINE void roundRun(const float *from, float *to, int64_t count,
                         int64_t available, const Round &round) {
  if (count < lanes) {
    Floats x = loadShortRun(from, count, available);
    return storeElements<4, true>(
        reinterpret_cast<char *>(to), 4, available >= lanes ? lanes : count,
        getLaneNumbers(EachLane()) < int(count) ? round(x, 0) : x);
  }
  // The last vector may overlap the one before, and `to` may be `from`.
  int64_t lastOffset = count - lanes;
  Floats last = load(from + lastOffset);
  for (int64_t offset = 0; offset < lastOffset; offset += lanes)
    store(to + offset, round(load(from + offset), offset));
  store(to + lastOffset, round(last, lastOffset));
}

//===----------------------------------------------------------------------===//
// Blocks along the last axis
//===----------------------------------------------------------------------===//

/// The largest lane of the result is the run's largest magnitude.
AMP_INLINE Integers scanRun(const float *from, int64_t count,
                            int64_t available) {
  if (count < lanes)
    return getMagnitudeBits(
        keepFirst(int(count), loadShortRun(from, count, available), 0));
  Integers largest = getMagnitudeBits(load(from + count - lanes));
  for (int64_t offset = 0; offset < count - lanes; offset += lanes)
    largest = larger(largest, getMagnitudeBits(load(from + offset)));
  return largest;
}

/// Blocks that lie end to end, `Size` values each.
template <int Size>
struct EqualBlocks {
  AMP_INLINE int64_t getStart(int block) const { return start + block * Size; }
  AMP_INLINE int64_t getSize(int block) const { return Size; }

  int64_t start;
};

/// Blocks that lie end to end, of any sizes.
struct ListedBlocks {
  AMP_INLINE int64_t getStart(int block) const { return starts[block]; }
  AMP_INLINE int64_t getSize(int block) const {
    return starts[block + 1] - starts[block];
  }

  std::array<int64_t, lanes + 1> starts;
};

/// The scales of `lanes` blocks. The thread's values end at `end`.
template <typename Blocks>
AMP_INLINE BlockScales scanBlocks(const Grid &grid, const float *source,
                                  const Blocks &blocks, int64_t end) {
  std::array<Integers, lanes> largest;
  AMP_UNROLL
  for (int block = 0; block < lanes; ++block) {
    int64_t start = blocks.getStart(block);
    largest[block] =
        scanRun(source + start, blocks.getSize(block), end - start);
  }
  return getBlockScales(grid, largestOfEach(largest.data()));
}

template <typename Rounder, typename Blocks>
AMP_INLINE void roundBlocks(const Rounder &rounder, const float *source,
                            float *result, const Blocks &blocks,
                            const BlockScales &scales, int64_t end) {
  std::array<float, lanes> scale, inverse;
  store(scale.data(), scales.scale);
  store(inverse.data(), scales.inverse);
  AMP_PRAGMA(GCC unroll 1)
  for (int block = 0; block < lanes; ++block) {
    int64_t start = blocks.getStart(block);
    BlockScales own = {splat(scale[block]), splat(inverse[block])};
    roundRun(source + start, result + start, blocks.getSize(block), end - start,
             [&](Floats x, int64_t) { return rounder.getValues(x, own); });
  }
}

/// Rounds whole groups of `lanes` blocks from `start` on, and returns where
/// they stop.
template <int Size, typename Rounder>
AMP_INLINE int64_t roundEqualBlocks(const Rounder &rounder, const Grid &grid,
                                    const float *source, float *result,
                                    int64_t start, int64_t stop) {
  constexpr int group = Size * lanes;
  if (stop - start < group)
    return start;
  // Scanning one group ahead hides the long way from values to scales.
  BlockScales next = scanBlocks(grid, source, EqualBlocks<Size>{start}, stop);
  for (; stop - start >= group; start += group) {
    BlockScales scales = next;
    if (stop - start >= 2 * int64_t(group))
      next = scanBlocks(grid, source, EqualBlocks<Size>{start + group}, stop);
    roundBlocks(rounder, source, result, EqualBlocks<Size>{start}, scales,
                stop);
  }
  return start;
}

/// Rounds the values from `start` to `end`, where blocks begin.
template <typename Rounder>
void roundRowsWith(Rounder rounder, FakeQuantJob job, int64_t start,
                   int64_t end) {
  int64_t rowEnd = (start / job.length + 1) * job.length;
  while (start < end) {
    int64_t stop = std::min(rowEnd, end);
    if (job.blockSize == 16)
      start = roundEqualBlocks<16>(rounder, job.grid, job.source, job.result,
                                   start, stop);
    else if (job.blockSize == 32)
      start = roundEqualBlocks<32>(rounder, job.grid, job.source, job.result,
                                   start, stop);

    ListedBlocks blocks;
    blocks.starts[0] = start;
    for (int block = 1; block <= lanes; ++block) {
      rowEnd += start == rowEnd ? job.length : 0;
      start = std::min(start + job.blockSize, std::min(rowEnd, end));
      blocks.starts[block] = start;
    }
    if (blocks.starts[0] < end)
      roundBlocks(rounder, job.source, job.result, blocks,
                  scanBlocks(job.grid, job.source, blocks, end), end);
  }
}

/// Rounds a range of blocks, counted over all rows.
inline void roundRows(const FakeQuantJob &job, int64_t begin, int64_t end) {
  withBlockRounder(job.grid, [&](const auto &rounder) {
    roundRowsWith(rounder, job, job.getFirstRow(begin), job.getFirstRow(end));
  });
}

//===----------------------------------------------------------------------===//
// Blocks along another axis
//===----------------------------------------------------------------------===//

/// The scales of a strip of columns.
struct StripScales {
  AMP_INLINE BlockScales at(int64_t column) const {
    return {load(&scale[column]), load(&inverse[column])};
  }

  alignas(64) std::array<float, maxStripWidth> scale, inverse;
};

/// Takes `Rows` more rows into the largest magnitudes of each column.
template <int Rows>
AMP_INLINE void scanStripRows(const float *from, int64_t stride, int64_t width,
                              int32_t *largest) {
  for (int64_t next = 0; next < width; next += lanes) {
    int64_t column = std::min(next, width - lanes);
    auto bits = load<Integers>(largest + next);
    AMP_UNROLL
    for (int row = 0; row < Rows; ++row)
      bits = larger(bits, getMagnitudeBits(load(from + row * stride + column)));
    store(largest + next, bits);
  }
}

/// A strip is read along its rows, which suits the prefetchers, and does not
/// mind if all its rows fall into one set of the cache.
inline void scanStrip(const Grid &grid, const float *from, int64_t rows,
                      int64_t stride, int64_t width, int64_t available,
                      StripScales &scales) {
  alignas(64) std::array<int32_t, maxStripWidth> largest;
  if (width < lanes) {
    Integers bits = {};
    for (int64_t at = 0; at < rows * stride; at += stride)
      bits = larger(bits, scanRun(from + at, width, available - at));
    store(largest.data(), bits);
  } else {
    for (int64_t column = 0; column < width; column += lanes)
      store(&largest[column], Integers{});
    int64_t row = 0;
    for (; row + 4 <= rows; row += 4)
      scanStripRows<4>(from + row * stride, stride, width, largest.data());
    for (; row < rows; ++row)
      scanStripRows<1>(from + row * stride, stride, width, largest.data());
  }

  Grid ownGrid = grid;
  for (int64_t next = 0; next < width; next += lanes) {
    int64_t column = std::max<int64_t>(std::min(next, width - lanes), 0);
    BlockScales found = getBlockScales(ownGrid, load<Integers>(&largest[next]));
    store(&scales.scale[column], found.scale);
    store(&scales.inverse[column], found.inverse);
  }
}

template <typename Rounder>
void roundStrip(Rounder rounder, const float *from, float *to, int64_t rows,
                int64_t stride, int64_t width, int64_t available,
                const StripScales &scales) {
  for (int64_t at = 0; at < rows * stride; at += stride)
    roundRun(from + at, to + at, width, available - at,
             [&](Floats x, int64_t column) {
               return rounder.getValues(x, scales.at(column));
             });
}

/// Rounds a range of strips, counted over all rows of blocks.
inline void roundStrips(const FakeQuantJob &job, int64_t begin, int64_t end) {
  StripScales scales;
  // This only matters for rows shorter than a vector, which are one strip.
  int64_t limit = job.getFirstRow(end / job.strips) * job.inner;
  for (int64_t index = begin; index < end; ++index) {
    int64_t block = index / job.strips, strip = index % job.strips;
    int64_t row = job.getFirstRow(block), column = job.getFirstColumn(strip);
    int64_t rows = job.getFirstRow(block + 1) - row;
    int64_t width = job.getFirstColumn(strip + 1) - column;
    int64_t start = row * job.inner + column;
    scanStrip(job.grid, job.source + start, rows, job.inner, width,
              limit - start, scales);
    withBlockRounder(job.grid, [&](const auto &rounder) {
      roundStrip(rounder, job.source + start, job.result + start, rows,
                 job.inner, width, limit - start, scales);
    });
  }
}
