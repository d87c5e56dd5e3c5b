//===- PoolingBackwardPixels.h - A pooling's gradient by pixels -*- C++ -*-===//
//
// A body for ForEachTarget.h. Each function does some pixels of one image.
//
//===----------------------------------------------------------------------===//

/// Calls `body(pixel, visit)` for each pixel in a range. `visit(use)` calls
/// `use(other, weight)` for each pixel that is linked to it, in order.
template <typename Body>
AMP_INLINE void forEachPixel(const PixelLinks &axes, int64_t pixel, int64_t end,
                             const Body &body) {
  int64_t width = axes[2].getSize(), height = axes[1].getSize();
  int64_t x = pixel % width, y = pixel / width % height,
          z = pixel / width / height;
  for (; pixel < end; ++pixel) {
    const LinkRange planes = axes[0][z], rows = axes[1][y],
                    columns = axes[2][x];
    body(pixel, [&](const auto &use) __attribute__((always_inline)) {
      for (PixelLink plane : planes)
        for (PixelLink row : rows)
          for (PixelLink column : columns)
            use(plane.offset + row.offset + column.offset,
                plane.weight * row.weight * column.weight);
    });
    if (++x < width)
      continue;
    x = 0;
    if (++y == height) {
      y = 0;
      ++z;
    }
  }
}

/// Notes for each window the pixel of its first maximum or, as PyTorch does, of
/// its last NaN.
inline void findWinners(PoolGradientOperands op, const PixelLinks &taps,
                        int64_t begin, int64_t end) {
  auto find = [&](int64_t window, auto visit) __attribute__((always_inline)) {
    forEachStrip(op.channels, [&](auto strip) __attribute__((always_inline)) {
      constexpr int vectors = decltype(strip)::vectors;
      std::array<Floats, vectors> best = {};
      std::array<Integers, vectors> winners = {};
      bool isFirst = true;
      visit([&](int32_t pixel, float) __attribute__((always_inline)) {
        auto x = AnyMatrix{op.source}.read(pixel, strip);
        AMP_UNROLL
        for (int i = 0; i < vectors; ++i) {
          if (isFirst) {
            best[i] = x[i];
            winners[i] = pixel + Integers{};
            continue;
          }
          // Only a NaN differs from itself.
          // NOLINTNEXTLINE(misc-redundant-expression)
          auto wins = (x[i] > best[i]) | (x[i] != x[i]);
          best[i] = wins ? x[i] : best[i];
          winners[i] = wins ? pixel + Integers{} : winners[i];
        }
        isFirst = false;
      });
      AMP_UNROLL
      for (int i = 0; i < vectors; ++i)
        store(op.winners + window * op.winnerStride + strip.at(i), winners[i]);
    });
  };
  forEachPixel(taps, begin, end, find);
}

/// Each pixel collects its share from the windows that hold it.
template <bool IsMax>
void collectShares(PoolGradientOperands op, const PixelLinks &windows,
                   int64_t begin, int64_t end) {
  auto collect = [&](int64_t pixel, auto visit) __attribute__((always_inline)) {
    forEachStrip(op.channels, [&](auto strip) __attribute__((always_inline)) {
      constexpr int vectors = decltype(strip)::vectors;
      std::array<Floats, vectors> totals = {};
      visit([&](int32_t window, float weight) __attribute__((always_inline)) {
        auto gradient = AnyMatrix{op.gradient}.read(window, strip);
        AMP_UNROLL
        for (int i = 0; i < vectors; ++i) {
          if constexpr (IsMax) {
            auto winners = load<Integers>(
                op.winners + window * op.winnerStride + strip.at(i));
            totals[i] += winners == int32_t(pixel) ? gradient[i] : Floats{};
          } else {
            totals[i] = multiplyAdd(gradient[i], splat(weight), totals[i]);
          }
        }
      });
      AnyMatrix{op.result, op.roundsNatively}.write(pixel, strip,
                                                    totals.data());
    });
  };
  forEachPixel(windows, begin, end, collect);
}
