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

/// `lanes` blocks that lie end to end, of `Size` values each.
template <int Size>
struct EqualBlocks {
  /// Calls `body` with the block's start and size.
  template <typename Body>
  AMP_INLINE void visit(int block, const Body &body) const {
    body(start + int64_t(block) * Size, Size);
  }

  int64_t start;
};

/// `lanes` blocks that lie end to end, of any sizes.
struct ListedBlocks {
  template <typename Body>
  AMP_INLINE void visit(int block, const Body &body) const {
    int64_t start = starts[block], size = starts[block + 1] - start;
    // With a constant size, the body has no loop.
    if (size == 32)
      body(start, 32);
    else if (size == 16)
      body(start, 16);
    else
      body(start, size);
  }

  std::array<int64_t, lanes + 1> starts;
};

/// Each block's largest magnitude. The thread's values end at `end`.
template <typename Blocks>
AMP_INLINE Integers scanBlocks(const float *source, const Blocks &blocks,
                               int64_t end) {
  std::array<Integers, lanes> largest;
  AMP_UNROLL
  for (int block = 0; block < lanes; ++block)
    blocks.visit(
        block, [&](int64_t start, int64_t size) __attribute__((always_inline)) {
          largest[block] = scanRun(source + start, size, end - start);
        });
  return largestOfEach(largest.data());
}

template <typename Rounder, typename Blocks, typename Scales>
AMP_INLINE void roundScaledBlocks(const Rounder &rounder, const float *source,
                                  float *result, const Blocks &blocks,
                                  const Scales &scales, int64_t end) {
  const auto &[first, second] = scales;
  std::array<float, lanes> firsts, seconds;
  store(firsts.data(), first);
  store(seconds.data(), second);
  AMP_PRAGMA(GCC unroll 1)
  for (int block = 0; block < lanes; ++block) {
    Scales own = {splat(firsts[block]), splat(seconds[block])};
    blocks.visit(block, [&](int64_t start,
                            int64_t size) __attribute__((always_inline)) {
      roundRun(source + start, result + start, size, end - start,
               [&](Floats x, int64_t) { return rounder.getValues(x, own); });
    });
  }
}

template <typename Blocks>
[[gnu::noinline]] void roundUnusualBlocks(const FakeQuantJob &job,
                                          Blocks blocks, int64_t end) {
  BlockScales scales =
      getBlockScales(job.grid, scanBlocks(job.source, blocks, end));
  withBlockRounder(job.grid, [&](auto rounder) {
    roundScaledBlocks(rounder, job.source, job.result, blocks, scales, end);
  });
}

/// Rounds whole groups of `lanes` blocks from `start` on, and returns where
/// they stop.
template <int Size, typename Rounder>
int64_t roundEqualBlocks(Rounder rounder, const FakeQuantJob &job,
                         int64_t start, int64_t stop) {
  constexpr int64_t group = int64_t(Size) * lanes;
  const float *source = job.source;
  float *result = job.result;
  // Scanning one group ahead hides the long way from values to scales.
  Integers next = scanBlocks(source, EqualBlocks<Size>{start}, stop);
  for (; stop - start >= group; start += group) {
    Integers largest = next;
    QuickScales scales = rounder.getScales(largest);
    if (stop - start >= 2 * group)
      next = scanBlocks(source, EqualBlocks<Size>{start + group}, stop);
    EqualBlocks<Size> blocks = {start};
    if (isAnySet(rounder.findUnusual(largest)))
      roundUnusualBlocks(job, blocks, stop);
    else
      roundScaledBlocks(rounder, source, result, blocks, scales, stop);
  }
  return start;
}

/// Rounds the values from `start` to `end`, where blocks begin.
template <typename Rounder>
void roundRowsWith(Rounder rounder, const FakeQuantJob &job, int64_t start,
                   int64_t end) {
  int64_t size = job.blockSize, length = job.length;
  int64_t rowEnd = (start / length + 1) * length;
  while (start < end) {
    int64_t stop = std::min(rowEnd, end);
    if (size == 16 && stop - start >= size * lanes)
      start = roundEqualBlocks<16>(rounder, job, start, stop);
    else if (size == 32 && stop - start >= size * lanes)
      start = roundEqualBlocks<32>(rounder, job, start, stop);
    if (start == end)
      return;

    ListedBlocks blocks;
    blocks.starts[0] = start;
    for (int block = 1; block <= lanes; ++block) {
      rowEnd += start == rowEnd ? length : 0;
      start = std::min(start + size, std::min(rowEnd, end));
      blocks.starts[block] = start;
    }
    Integers largest = scanBlocks(job.source, blocks, end);
    if (isAnySet(rounder.findUnusual(largest)))
      roundUnusualBlocks(job, blocks, end);
    else
      roundScaledBlocks(rounder, job.source, job.result, blocks,
                        rounder.getScales(largest), end);
  }
}

/// Rounds a range of blocks, counted over all rows.
inline void roundRows(const FakeQuantJob &job, int64_t begin, int64_t end) {
  withBlockRounder<QuickRounder>(job.grid, [&](auto rounder) {
    roundRowsWith(rounder, job, job.getFirstRow(begin), job.getFirstRow(end));
  });
}

//===----------------------------------------------------------------------===//
// Blocks along another axis
//===----------------------------------------------------------------------===//

/// Some columns of one block's rows.
struct BlockStrip {
  const float *from;
  float *to;
  int64_t rows, stride, width;
  /// How many values are the thread's, which matters for a narrow strip only.
  int64_t available;
  /// How far ahead the next strip lies.
  int64_t lead;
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
AMP_INLINE void scanStrip(const BlockStrip &strip, int32_t *largest) {
  int64_t stride = strip.stride, width = strip.width, row = 0;
  if (width < lanes) {
    Integers bits = {};
    for (int64_t at = 0; at < strip.rows * stride; at += stride)
      bits =
          larger(bits, scanRun(strip.from + at, width, strip.available - at));
    return store(largest, bits);
  }
  for (int64_t offset = 0; offset < width; offset += lanes)
    store(largest + offset, Integers{});
  for (; row + 8 <= strip.rows; row += 8)
    scanStripRows<8>(strip.from + row * stride, stride, width, largest);
  for (; row < strip.rows; ++row)
    scanStripRows<1>(strip.from + row * stride, stride, width, largest);
}

/// Rounds `Rows` rows, which share their loads of the scales. Meanwhile, the
/// same rows of the next strip come into the cache.
template <int Rows, typename Rounder, typename Scales>
AMP_INLINE void roundStripRows(const Rounder &rounder, const BlockStrip &strip,
                               int64_t row, const Scales *scales) {
  const float *from = strip.from + row * strip.stride;
  float *to = strip.to + row * strip.stride;
  // The last vector may overlap the one before, and `to` may be `from`.
  int64_t lastColumn = strip.width - lanes;
  std::array<Floats, Rows> last;
  AMP_UNROLL
  for (int index = 0; index < Rows; ++index)
    last[index] = load(from + index * strip.stride + lastColumn);
  for (int64_t column = 0; column < lastColumn; column += lanes) {
    Scales own = *scales++;
    std::array<Floats, Rows> x;
    AMP_UNROLL
    for (int index = 0; index < Rows; ++index) {
      x[index] = load(from + index * strip.stride + column);
      __builtin_prefetch(from + index * strip.stride + column + strip.lead,
                         /*rw=*/0, /*locality=*/2);
    }
    AMP_UNROLL
    for (int index = 0; index < Rows; ++index)
      store(to + index * strip.stride + column,
            rounder.getValues(x[index], own));
  }
  AMP_UNROLL
  for (int index = 0; index < Rows; ++index)
    store(to + index * strip.stride + lastColumn,
          rounder.getValues(last[index], *scales));
}

template <typename Rounder, typename Scales>
void roundScaledStrip(Rounder rounder, BlockStrip strip, const Scales *scales) {
  if (strip.width < lanes) {
    Scales own = *scales;
    for (int64_t at = 0; at < strip.rows * strip.stride; at += strip.stride)
      roundRun(strip.from + at, strip.to + at, strip.width,
               strip.available - at,
               [&](Floats x, int64_t) { return rounder.getValues(x, own); });
    return;
  }
  int64_t row = 0;
  for (; row + 4 <= strip.rows; row += 4)
    roundStripRows<4>(rounder, strip, row, scales);
  for (; row < strip.rows; ++row)
    roundStripRows<1>(rounder, strip, row, scales);
}

[[gnu::noinline]] inline void roundUnusualStrip(const Grid &grid,
                                                const BlockStrip &strip,
                                                const int32_t *largest) {
  std::array<BlockScales, maxStripWidth / lanes> scales;
  for (int64_t offset = 0; offset < strip.width; offset += lanes)
    scales[offset / lanes] =
        getBlockScales(grid, load<Integers>(largest + offset));
  withBlockRounder(grid, [&](auto rounder) {
    roundScaledStrip(rounder, strip, scales.data());
  });
}

/// Rows of fewer than `stripUnit` values lie end to end, so they are rounded as
/// one run, with scales that repeat. Reads up to a vector beyond it. Returns
/// false, and writes nothing, if a block is unusual.
template <typename Rounder>
AMP_INLINE bool roundNarrowStrip(const Rounder &rounder,
                                 const BlockStrip &strip) {
  const float *from = strip.from;
  float *to = strip.to;
  int width = int(strip.width);
  int64_t count = strip.rows * width;
  std::array<QuickScales, stripUnit / lanes> scales;
  for (int column = 0; column < width; column += lanes) {
    Integers bits = {};
    AMP_PRAGMA(GCC unroll 4)
    for (int64_t at = column; at < count; at += width)
      bits = larger(bits, getMagnitudeBits(load(from + at)));
    bits &= getLaneNumbers(EachLane()) < width - column;
    if (isAnySet(rounder.findUnusual(bits)))
      return false;
    scales[column / lanes] = rounder.getScales(bits);
  }

  // Each repeat overwrites the spare lanes of the one before.
  std::array<float, 3 * stripUnit> firsts, seconds;
  for (int at = 0; at < width + lanes; at += width)
    for (int column = 0; column < width; column += lanes) {
      store(&firsts[at + column], scales[column / lanes].first);
      store(&seconds[at + column], scales[column / lanes].second);
    }

  // The last vector may overlap the one before, and `to` may be `from`.
  Floats last = load(from + count - lanes);
  int64_t advance = lanes % width, period = int64_t(width) * lanes, phase = 0;
  for (int64_t first = 0; first < std::min(period, count - lanes);
       first += lanes) {
    QuickScales own = {load(&firsts[phase]), load(&seconds[phase])};
    for (int64_t at = first; at < count - lanes; at += period)
      store(to + at, rounder.getValues(load(from + at), own));
    phase += phase + advance < width ? advance : advance - width;
  }
  phase = advance ? width - advance : 0;
  store(to + count - lanes,
        rounder.getValues(last, {load(&firsts[phase]), load(&seconds[phase])}));
  return true;
}

inline void roundStrip(const Grid &grid, const BlockStrip &strip) {
  withBlockRounder<QuickRounder>(grid, [&](auto rounder) {
    int64_t count = strip.rows * strip.width;
    if (strip.stride < stripUnit && count >= lanes &&
        count + lanes <= strip.available && roundNarrowStrip(rounder, strip))
      return;
    alignas(64) std::array<int32_t, maxStripWidth> largest;
    scanStrip(strip, largest.data());
    std::array<QuickScales, maxStripWidth / lanes> scales;
    Integers unusual = {};
    for (int64_t offset = 0; offset < strip.width; offset += lanes) {
      auto bits = load<Integers>(&largest[offset]);
      unusual |= rounder.findUnusual(bits);
      scales[offset / lanes] = rounder.getScales(bits);
    }
    if (isAnySet(unusual))
      roundUnusualStrip(grid, strip, largest.data());
    else
      roundScaledStrip(rounder, strip, scales.data());
  });
}

/// Rounds a range of strips, counted over all rows of blocks.
inline void roundStrips(const FakeQuantJob &job, int64_t begin, int64_t end) {
  int64_t limit = job.getFirstRow(end / job.strips) * job.inner;
  int64_t row = job.getFirstRow(begin / job.strips), strip = begin % job.strips;
  int64_t column = job.getFirstColumn(strip);
  int64_t axisEnd = (row / job.length + 1) * job.length;
  for (int64_t index = begin; index < end; ++index) {
    int64_t start = row * job.inner + column;
    int64_t rows = std::min(job.blockSize, axisEnd - row);
    int64_t width = job.getFirstColumn(++strip) - column;
    column += width;
    if (strip == job.strips) {
      strip = column = 0;
      row += rows;
      axisEnd += row == axisEnd ? job.length : 0;
    }
    roundStrip(job.grid,
               {job.source + start, job.result + start, rows, job.inner, width,
                limit - start,
                index + 1 < end ? row * job.inner + column - start : 0});
  }
}
