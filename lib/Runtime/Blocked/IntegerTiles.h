//===- IntegerTiles.h - Products of blocks of codes -------------*- C++ -*-===//
//
// A body for ForEachTarget.h.
//
//===----------------------------------------------------------------------===//

/// The most rows in a tile, whose integer sums take half of the registers.
constexpr int codeTileRows = lanes == 16 ? 8 : 4;

/// Some rows of one group of activations, by one strip of weights.
struct CodeTile {
  const uint32_t *activations;
  std::array<const uint32_t *, stripGroups> weights;
  int64_t blocks, steps;
  /// Null before the first block.
  const float *from;
  float *to;
  int64_t stride;
};

/// Sums of bytes are two 16-bit halves to a lane, which may wrap on the way.
template <bool HasBytes>
AMP_INLINE Words addStep(Words sum, Words weights, Words activations) {
  if constexpr (HasBytes)
    return Words(Shorts(sum) + Shorts(dotBytes(weights, activations)));
  return sum + dotShorts(weights, activations);
}

/// The dot products of one block of a tile. `Steps` is 0 if it is not known.
template <bool HasBytes, int Steps, int Rows>
AMP_INLINE void sumBlock(const uint32_t *activations,
                         const std::array<const uint32_t *, stripGroups> &strip,
                         int64_t steps, Words (&sums)[Rows][stripGroups]) {
  AMP_UNROLL
  for (int row = 0; row < Rows; ++row)
    for (Words &sum : sums[row])
      sum = Words{} + (HasBytes ? activations[lanes + row] : 0);
  activations += (HasBytes ? 2 : 1) * lanes;
  AMP_PRAGMA(GCC unroll 8)
  for (int64_t step = 0; step < (Steps ? Steps : steps); ++step) {
    Words weights[stripGroups];
    for (int group = 0; group < stripGroups; ++group)
      weights[group] = load<Words>(strip[group] + (step + 1) * lanes);
    AMP_UNROLL
    for (int row = 0; row < Rows; ++row) {
      Words codes = Words{} + activations[step * lanes + row];
      for (int group = 0; group < stripGroups; ++group)
        sums[row][group] = keepOrder(
            addStep<HasBytes>(sums[row][group], weights[group], codes));
    }
  }
}

/// Needs sums that fit 32 bits, and terms that f32 holds exactly.
template <bool HasBytes, int Steps, int Rows>
void multiplyCodeTile(const CodeTile &tile) {
  int64_t steps = Steps ? Steps : tile.steps;
  Floats totals[Rows][stripGroups];
  AMP_UNROLL
  for (int row = 0; row < Rows; ++row)
    for (int group = 0; group < stripGroups; ++group)
      totals[row][group] =
          tile.from ? load(tile.from + row * tile.stride + group * lanes)
                    : Floats{};

  const uint32_t *activations = tile.activations;
  auto strip = tile.weights;
  for (int64_t block = 0; block < tile.blocks; ++block) {
    Words sums[Rows][stripGroups];
    sumBlock<HasBytes, Steps>(activations, strip, steps, sums);
    AMP_UNROLL
    for (int row = 0; row < Rows; ++row) {
      Floats scale = splat(load<float>(activations + row));
      for (int group = 0; group < stripGroups; ++group) {
        Words sum = sums[row][group];
        if constexpr (HasBytes)
          sum = dotShorts(sum, Words{} + 0x10001);
        totals[row][group] =
            multiplyAdd(__builtin_convertvector(Integers(sum), Floats),
                        scale * load(strip[group]), totals[row][group]);
      }
    }
    activations += (steps + (HasBytes ? 2 : 1)) * lanes;
    for (const uint32_t *&weights : strip)
      weights += (steps + 1) * lanes;
  }

  AMP_UNROLL
  for (int row = 0; row < Rows; ++row)
    for (int group = 0; group < stripGroups; ++group)
      store(tile.to + row * tile.stride + group * lanes, totals[row][group]);
}

/// One row with sums and scales in f64, where neither can overflow. Whatever
/// multiplyCodeTile can compute, this gives the same bits for.
template <bool HasBytes>
void multiplyCodeRowWidely(const CodeTile &tile) {
  using Doubles [[gnu::vector_size(8 * lanes)]] = double;
  constexpr int headers = HasBytes ? 2 : 1;
  for (int group = 0; group < stripGroups; ++group) {
    Floats total = tile.from ? load(tile.from + group * lanes) : Floats{};
    const uint32_t *activations = tile.activations;
    const uint32_t *weights = tile.weights[group];
    for (int64_t block = 0; block < tile.blocks; ++block) {
      Doubles sum = {};
      Words part = Words{} + (HasBytes ? activations[lanes] : 0);
      for (int64_t step = 0; step < tile.steps; ++step) {
        part =
            addStep<HasBytes>(HasBytes ? part : Words{},
                              load<Words>(weights + (step + 1) * lanes),
                              Words{} + activations[(step + headers) * lanes]);
        if constexpr (!HasBytes)
          sum += __builtin_convertvector(Integers(part), Doubles);
      }
      Floats rounded =
          HasBytes ? __builtin_convertvector(
                         Integers(dotShorts(part, Words{} + 0x10001)), Floats)
                   : __builtin_convertvector(sum, Floats);
      Doubles term = __builtin_convertvector(rounded, Doubles) *
                     __builtin_convertvector(load(weights), Doubles) *
                     double(load<float>(activations));
      total = __builtin_convertvector(
          __builtin_convertvector(total, Doubles) + term, Floats);
      activations += (tile.steps + headers) * lanes;
      weights += (tile.steps + 1) * lanes;
    }
    store(tile.to + group * lanes, total);
  }
}

struct CodeKernels {
  using Kernel = void (*)(const CodeTile &);
  Kernel wholeTile, twoRows, oneRow, wideRow;
};

template <bool HasBytes, int Steps>
constexpr CodeKernels codeKernels = {
    multiplyCodeTile<HasBytes, Steps, codeTileRows>,
    multiplyCodeTile<HasBytes, Steps, 2>, multiplyCodeTile<HasBytes, Steps, 1>,
    multiplyCodeRowWidely<HasBytes>};

/// Blocks of 16 and of 32 have kernels of their own.
template <bool HasBytes>
CodeKernels getCodeKernels(int64_t steps) {
  constexpr int stepsOf16 = HasBytes ? 4 : 8;
  if (steps == stepsOf16)
    return codeKernels<HasBytes, stepsOf16>;
  return steps == 2 * stepsOf16 ? codeKernels<HasBytes, 2 * stepsOf16>
                                : codeKernels<HasBytes, 0>;
}

inline bool fitsCodeTile(const CodeProduct &product, int64_t rowGroup,
                         int64_t strip) {
  ScaleRange rows = product.activations.ranges[rowGroup];
  for (int group = 0; group < stripGroups; ++group) {
    ScaleRange columns = product.weights.ranges[strip * stripGroups + group];
    if (double(rows.least) * columns.least < 0x1p-149 ||
        double(rows.greatest) * columns.greatest * product.largestSum > 0x1p127)
      return false;
  }
  return product.largestSum <= INT32_MAX;
}

/// Adds the blocks from `begin` to `end` for one group of rows and one strip.
inline void multiplyCodeGroup(const CodeProduct &product,
                              const CodeKernels &kernels, int64_t rowGroup,
                              int64_t strip, int64_t begin, int64_t end) {
  constexpr int64_t stripColumns = stripGroups * lanes;
  const Codes &activations = product.activations, &weights = product.weights;
  int64_t column = strip * stripColumns, stride = weights.lines;
  int64_t rows = std::min<int64_t>(lanes, activations.lines - rowGroup * lanes);
  int64_t columns = std::min(stripColumns, stride - column);
  float *result = product.result + rowGroup * lanes * stride + column;

  CodeTile tile = {activations.at(rowGroup, begin),
                   {},
                   end - begin,
                   weights.steps,
                   nullptr,
                   result,
                   stride};
  for (int group = 0; group < stripGroups; ++group)
    tile.weights[group] = weights.at(strip * stripGroups + group, begin);

  // Tiles write whole strips, so the last one goes through a buffer.
  float edge[lanes][stripColumns];
  bool isEdge = columns < stripColumns;
  if (isEdge) {
    std::memset(edge, 0, sizeof edge);
    for (int64_t row = 0; begin > 0 && row < rows; ++row)
      std::copy_n(result + row * stride, columns, edge[row]);
    tile.to = edge[0];
    tile.stride = stripColumns;
  }

  // The next group's results arrive while this one's are computed.
  for (int64_t row = lanes;
       row < 2 * lanes && rowGroup * lanes + row < activations.lines; ++row) {
    __builtin_prefetch(result + row * stride, /*rw=*/1, /*locality=*/2);
    __builtin_prefetch(result + row * stride + columns - 1, 1, 2);
  }

  bool fits = fitsCodeTile(product, rowGroup, strip);
  for (int64_t left = rows; left > 0;) {
    auto [kernel, taken] = !fits ? std::pair(kernels.wideRow, 1)
                           : left >= codeTileRows
                               ? std::pair(kernels.wholeTile, codeTileRows)
                           : left >= 2 ? std::pair(kernels.twoRows, 2)
                                       : std::pair(kernels.oneRow, 1);
    tile.from = begin > 0 ? tile.to : nullptr;
    kernel(tile);
    tile.activations += taken;
    tile.to += taken * tile.stride;
    left -= taken;
  }

  for (int64_t row = 0; isEdge && row < rows; ++row)
    std::copy_n(edge[row], columns, result + row * stride);
  if (!product.bias || end < weights.blocks)
    return;
  for (int64_t row = 0; row < rows; ++row)
    for (int64_t index = 0; index < columns; ++index)
      result[row * stride + index] += product.bias[column + index];
}

/// Computes the results of some groups of rows and some strips.
inline void multiplyCodes(const CodeProduct &product, int64_t firstGroup,
                          int64_t endGroup, int64_t firstStrip,
                          int64_t endStrip) {
  const Codes &weights = product.weights;
  CodeKernels kernels = weights.hasBytes ? getCodeKernels<true>(weights.steps)
                                         : getCodeKernels<false>(weights.steps);
  // A chunk of a strip stays in the first-level cache while the rows pass by.
  // A single group of rows does better to read the weights as one stream.
  constexpr int64_t chunkWords = 16384 / 4 / stripGroups;
  int64_t chunks =
      endGroup - firstGroup == 1
          ? 1
          : std::clamp<int64_t>(
                divideUp(weights.blocks * weights.getBlockWords(), chunkWords),
                1, weights.blocks);
  for (int64_t chunk = 0; chunk < chunks; ++chunk) {
    int64_t begin = chunk * weights.blocks / chunks;
    int64_t end = (chunk + 1) * weights.blocks / chunks;
    for (int64_t strip = firstStrip; strip < endStrip; ++strip)
      for (int64_t group = firstGroup; group < endGroup; ++group)
        multiplyCodeGroup(product, kernels, group, strip, begin, end);
  }
}
