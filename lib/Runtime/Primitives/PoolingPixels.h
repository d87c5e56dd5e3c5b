//===- PoolingPixels.h - Pooling of channels-last pixels --------*- C++ -*-===//
//
// A body for ForEachTarget.h.
//
//===----------------------------------------------------------------------===//

/// Pools `Vectors` whole vectors of channels, or else a part of one.
template <AmpFloatType Type, bool IsMax, int Vectors, bool IsWhole>
AMP_INLINE void poolVectors(const PoolingPixel &pixel, int64_t channel,
                            int64_t count) {
  Floats totals[Vectors];
  std::fill_n(totals, Vectors, splat(IsMax ? -INFINITY : 0));
  const auto [planes, rows, columns] = pixel.taps;
  for (int64_t z = 0; z < planes; ++z) {
    for (int64_t y = 0; y < rows; ++y) {
      TypedMatrix<Type, true> row = {
          {pixel.source + z * pixel.tapBytes[0] + y * pixel.tapBytes[1],
           pixel.tapBytes[2]}};
      for (int64_t x = 0; x < columns; ++x) {
        AMP_UNROLL
        for (int i = 0; i < Vectors; ++i) {
          Floats value =
              row.read(x, channel + i * lanes, IsWhole ? lanes : count);
          if constexpr (IsMax)
            totals[i] = value == value ? maximum(value, totals[i]) : value;
          else
            totals[i] += value;
        }
      }
    }
  }

  withType<true>(pixel.result, [&](auto result) __attribute__((always_inline)) {
    AMP_UNROLL
    for (int i = 0; i < Vectors; ++i) {
      int64_t first = channel + i * lanes;
      // A maximum of bf16 values needs no rounding.
      if (IsMax && IsWhole && Type == AMP_BF16 && pixel.result.type == Type)
        store(result.at(0, first),
              __builtin_convertvector(Words(totals[i]) >> 16, Halves));
      else
        result.write(0, first, IsWhole ? lanes : count,
                     IsMax ? totals[i] : totals[i] / pixel.divisor);
    }
  });
}

template <AmpFloatType Type, bool IsMax>
void poolPixel(const PoolingPixel &pixel, int64_t channel, int64_t end) {
  constexpr int vectors = 4;
  for (; channel + int64_t(vectors) * lanes <= end;
       channel += int64_t(vectors) * lanes)
    poolVectors<Type, IsMax, vectors, true>(pixel, channel, 0);
  for (; channel < end; channel += lanes)
    poolVectors<Type, IsMax, 1, false>(pixel, channel, end - channel);
}

inline PoolingFunction selectPooling(AmpFloatType type, bool isMax) {
  if (type == AMP_F32)
    return isMax ? poolPixel<AMP_F32, true> : poolPixel<AMP_F32, false>;
  if (type == AMP_BF16)
    return isMax ? poolPixel<AMP_BF16, true> : poolPixel<AMP_BF16, false>;
  return isMax ? poolPixel<AMP_F16, true> : poolPixel<AMP_F16, false>;
}
