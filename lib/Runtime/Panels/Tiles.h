//===- Tiles.h - Sums that stay in registers --------------------*- C++ -*-===//
//
// A body for ForEachTarget.h.
//
//===----------------------------------------------------------------------===//

/// Some rows of the source times a strip of a panel, over part of the depth.
struct PanelTile {
  const char *source;
  int64_t sourceRowBytes;
  const char *weights;
  /// From one row of the panel to the next, or one pair of rows in bf16.
  int64_t stepBytes;
  int64_t terms;
  /// Its rows are `panelColumns` apart.
  float *sums;
  bool accumulates;
  /// Each step prefetches from `ahead` on, unless it is null, and moves it by
  /// `aheadStep`.
  const char *ahead;
  int64_t aheadStep;
};

/// How a tile reads its operands. The source is f32 in all but `Pairs`.
enum class TileKind { F32, WidenBf16, WidenF16, Pairs };

/// Fewer rows take more vectors, to have enough sums to hide their latency.
constexpr int getStripVectors(int rows) {
  int vectors = panelColumns / lanes;
  while (rows * vectors > tileRows * tileVectors ||
         (rows > 1 && vectors > 2 * tileVectors))
    vectors /= 2;
  return rows > 2 ? tileVectors : vectors;
}

/// Adds one product to each sum. `read(i)` gives a vector of weights, and
/// `factor(row)` the bits that a row multiplies it by.
template <bool InPairs, int Rows, int Vectors, typename Read, typename Factor>
AMP_INLINE void addProducts(Floats *sums, const Read &read,
                            const Factor &factor) {
  Floats columns[Vectors];
  AMP_UNROLL
  for (int i = 0; i < Vectors; ++i)
    columns[i] = read(i);
  AMP_UNROLL
  for (int row = 0; row < Rows; ++row) {
    auto repeated = Floats(uint32_t(factor(row)) + Words{});
    AMP_UNROLL
    for (int i = 0; i < Vectors; ++i) {
      Floats &sum = sums[row * Vectors + i];
      if constexpr (InPairs)
        sum = multiplyAddPairs(repeated, columns[i], sum);
      else
        sum = multiplyAdd(repeated, columns[i], sum);
    }
  }
}

/// One step along the depth. `IsHalf` leaves out the second term of a pair.
template <TileKind Kind, int Rows, int Vectors, bool IsHalf = false>
AMP_INLINE void addStep(Floats *sums, const char *source, int64_t rowBytes,
                        const char *weights) {
  auto words = [=](int i) { return load<Words>(weights + i * sizeof(Words)); };
  auto whole = [=](int i) { return Floats(words(i)); };
  auto first = [=](int row) { return load<uint32_t>(source + row * rowBytes); };
  if constexpr (Kind == TileKind::Pairs && IsHalf) {
    addProducts<true, Rows, Vectors>(sums, whole, [=](int row) {
      return load<uint16_t>(source + row * rowBytes);
    });
  } else if constexpr (Kind == TileKind::WidenF16) {
    addProducts<false, Rows, Vectors>(
        sums,
        [=](int i) {
          return widenF16(load<Halves>(weights + i * sizeof(Halves)));
        },
        first);
  } else if constexpr (Kind == TileKind::WidenBf16) {
    addProducts<false, Rows, Vectors>(
        sums, [=](int i) { return Floats(words(i) << 16); }, first);
    // Loading the words again is free; keeping them would spill the sums.
    asm volatile("" ::: "memory");
    if constexpr (!IsHalf)
      addProducts<false, Rows, Vectors>(
          sums, [=](int i) { return Floats(words(i) & 0xffff0000); },
          [=](int row) { return load<uint32_t>(source + row * rowBytes + 4); });
  } else {
    addProducts<Kind == TileKind::Pairs, Rows, Vectors>(sums, whole, first);
  }
}

template <TileKind Kind, int Rows, int Vectors>
void multiplyPanelTile(const PanelTile &tile) {
  constexpr int stepTerms =
      Kind == TileKind::Pairs || Kind == TileKind::WidenBf16 ? 2 : 1;
  constexpr int sourceStep = Kind == TileKind::WidenBf16 ? 8 : 4;
  constexpr int stepLines = divideUp(Vectors * sizeof(Floats), 64);
  const char *source = tile.source, *weights = tile.weights;
  const char *ahead = tile.ahead;
  const int64_t rowBytes = tile.sourceRowBytes, stepBytes = tile.stepBytes;
  const int64_t aheadStep = tile.aheadStep;
  const char *end = source + tile.terms / stepTerms * sourceStep;
  float *stored = tile.sums;

  Floats sums[Rows * Vectors] = {};
  if (tile.accumulates) {
#pragma GCC unroll 32
    for (int i = 0; i < Rows * Vectors; ++i)
      sums[i] = load(stored + i / Vectors * panelColumns + i % Vectors * lanes);
  }
  auto addAll = [&](int lines) __attribute__((always_inline)) {
#pragma GCC unroll 2
    for (; source != end; source += sourceStep) {
      for (int line = 0; line < lines; ++line)
        __builtin_prefetch(ahead + 64 * line, /*rw=*/0, /*locality=*/2);
      addStep<Kind, Rows, Vectors>(sums, source, rowBytes, weights);
      ahead += aheadStep;
      weights += stepBytes;
    }
  };
  if (!ahead)
    addAll(0);
  else if (stepLines > 1 && aheadStep > 64)
    addAll(stepLines);
  else
    addAll(1);
  if (tile.terms % stepTerms)
    addStep<Kind, Rows, Vectors, true>(sums, source, rowBytes, weights);
#pragma GCC unroll 32
  for (int i = 0; i < Rows * Vectors; ++i)
    store(stored + i / Vectors * panelColumns + i % Vectors * lanes, sums[i]);
}

/// Does a strip of `width` columns, which is a multiple of 16. Gives how many
/// columns it did.
template <TileKind Kind, int Rows, int Vectors = getStripVectors(Rows)>
int64_t multiplyStrip(const PanelTile &tile, int64_t width) {
  if constexpr (Vectors * lanes > 16)
    if (width < Vectors * lanes)
      return multiplyStrip<Kind, Rows, Vectors - 16 / lanes>(tile, width);
  multiplyPanelTile<Kind, Rows, Vectors>(tile);
  return Vectors * lanes;
}

template <TileKind Kind, int... Row>
constexpr auto listStrips(std::integer_sequence<int, Row...>) {
  return std::array{multiplyStrip<Kind, Row + 1>...};
}

/// Does all `width` columns of a panel for up to `tileRows` rows.
AMP_INLINE void multiplyAcrossPanel(TileKind kind, PanelTile tile, int64_t rows,
                                    int64_t width, int64_t steps) {
  using EachRow = std::make_integer_sequence<int, tileRows>;
  static constexpr std::array strips = {
      listStrips<TileKind::F32>(EachRow()),
      listStrips<TileKind::WidenBf16>(EachRow()),
      listStrips<TileKind::WidenF16>(EachRow()),
      listStrips<(hasPairCode ? TileKind::Pairs : TileKind::F32)>(EachRow())};
  while (width > 0) {
    int64_t done = strips[int(kind)][rows - 1](tile, width);
    width -= done;
    tile.weights += done * (kind == TileKind::WidenF16 ? 2 : 4);
    tile.sums += done;
    tile.ahead += tile.aheadStep * steps;
  }
}
