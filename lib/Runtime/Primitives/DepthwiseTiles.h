//===- DepthwiseTiles.h - Loops of a depthwise convolution ------*- C++ -*-===//
//
// A body for ForEachWideTarget.h. A tile is a few neighbouring pixels of one
// row, by one or two vectors of channels. Each source vector is loaded and
// widened once for all the pixels whose windows hold it.
//
//===----------------------------------------------------------------------===//

constexpr int depthwiseVectors = lanes == 16 ? 2 : 1;

/// Parts the even lanes of two consecutive vectors from the odd ones.
template <int... Lane>
AMP_INLINE void unzipLanes(Floats *pair, std::integer_sequence<int, Lane...>) {
  Floats even = __builtin_shufflevector(pair[0], pair[1], (2 * Lane)...);
  pair[1] = __builtin_shufflevector(pair[0], pair[1], (2 * Lane + 1)...);
  pair[0] = even;
}

template <int... Lane>
AMP_INLINE void zipLanes(Floats *pair, std::integer_sequence<int, Lane...>) {
  Floats first = __builtin_shufflevector(pair[0], pair[1],
                                         (Lane / 2 + Lane % 2 * lanes)...);
  pair[1] = __builtin_shufflevector(pair[0], pair[1],
                                    ((Lane + lanes) / 2 + Lane % 2 * lanes)...);
  pair[0] = first;
}

/// Rounds even and odd channels to bf16, and puts them in order.
template <int... Half>
AMP_INLINE auto roundAndZip(Floats even, Floats odd,
                            std::integer_sequence<int, Half...>) {
  using AllHalves [[gnu::vector_size(4 * lanes)]] = uint16_t;
  AllHalves both;
  asm("vcvtne2ps2bf16 %1, %2, %0" : "=v"(both) : "v"(even), "v"(odd));
  return __builtin_shufflevector(both, both, (Half / 2 + Half % 2 * lanes)...);
}

/// Writes the sums of a tile through any post-ops.
template <AmpFloatType Type, int Vectors>
[[gnu::noinline]] void finishDepthwise(const AmpPostOps &postOps, Floats *sums,
                                       TypedMatrix<Type, true> result,
                                       int64_t pixels, int64_t channels) {
  auto forEachSum = [&](const auto &body) __attribute__((always_inline)) {
    for (int64_t pixel = 0; pixel < pixels; ++pixel)
      for (int64_t i = 0; i < Vectors; ++i)
        body(sums[pixel * Vectors + i], pixel, i * lanes);
  };
  for (int step = 0; step < postOps.count; ++step) {
    if (postOps.ops[step].kind != AMP_POST_OP_SUM)
      activate<depthwisePixels * Vectors>(postOps.ops[step], sums);
    else
      forEachSum([&](Floats &sum, int64_t pixel, int64_t channel) {
        sum += result.read(pixel, channel, channels - channel);
      });
  }
  forEachSum([&](Floats &sum, int64_t pixel, int64_t channel) {
    if constexpr (Type == AMP_BF16)
      storeElements<2, true>(result.at(pixel, channel), 2, channels - channel,
                             roundToBf16Natively(sum));
    else
      result.write(pixel, channel, channels - channel, sum);
  });
}

/// Computes `Vectors` whole vectors of channels, or else a part of one.
template <AmpFloatType Type, int Width, int Stride, int Vectors, bool IsWhole>
AMP_INLINE void convolveTile(const DepthwiseProblem &problem,
                             const DepthwiseStrip &strip, int64_t channel) {
  using Pixels = TypedMatrix<Type, true>;
  // Even and odd channels widen with a shift and a mask, and need no shuffle.
  constexpr bool isUnzipped = Type == AMP_BF16 && Vectors == 2;
  constexpr int span = (depthwisePixels - 1) * Stride + Width;
  const int64_t channels = problem.channels;
  const int64_t pixelBytes = channels * Pixels::size;
  const int64_t count = IsWhole ? lanes : channels - channel;
  auto loadChannels = [&](const float *from,
                          Floats *to) __attribute__((always_inline)) {
    AMP_UNROLL
    for (int64_t i = 0; i < Vectors; ++i)
      to[i] = loadElements<Floats, 4, true>(
          reinterpret_cast<const char *>(from + i * lanes), 4, count);
    if constexpr (isUnzipped)
      unzipLanes(to, EachLane());
  };

  Floats sums[depthwisePixels * Vectors] = {};
  if (problem.bias)
    loadChannels(problem.bias + channel, sums);
  AMP_UNROLL
  for (int i = Vectors; i < depthwisePixels * Vectors; ++i)
    sums[i] = sums[i % Vectors];

  const float *weights = strip.weights + channel;
  int64_t rowOffset = strip.sourceOffset + channel * Pixels::size;
  uint32_t realColumns = strip.realColumns;
  for (int64_t row = 0; row < strip.rows; ++row) {
    Floats taps[Width][Vectors];
    AMP_UNROLL
    for (int tap = 0; tap < Width; ++tap, weights += channels)
      loadChannels(weights, taps[tap]);
    // Hoisting the tests of its bits would spill them.
    asm volatile("" : "+r"(realColumns));
    int64_t offset = rowOffset;
    rowOffset += problem.width * pixelBytes;
    AMP_PRAGMA(GCC unroll 32)
    for (int column = 0; column < span; ++column, offset += pixelBytes) {
      if (__builtin_expect(!(realColumns >> column & 1), 0))
        continue;
      AMP_UNROLL
      for (int i = 0; i < Vectors; ++i) {
        Floats x;
        if constexpr (isUnzipped) {
          auto pairs = load<Words>(problem.source + offset);
          x = Floats(i == 0 ? pairs << 16 : pairs & 0xffff0000);
        } else {
          x = Pixels{{problem.source + offset}}.read(0, i * lanes, count);
        }
        AMP_UNROLL
        for (int pixel = 0; pixel < depthwisePixels; ++pixel) {
          int tap = column - pixel * Stride;
          Floats &sum = sums[pixel * Vectors + i];
          if (tap >= 0 && tap < Width)
            sum = multiplyAdd(x, taps[tap][i], sum);
        }
      }
    }
  }

  Pixels result = {{strip.result + channel * Pixels::size, pixelBytes}};
  if (!IsWhole || !problem.onlyClips || strip.pixels < depthwisePixels) {
    // A copy, so that the sums above can stay in registers.
    Floats spilled[depthwisePixels * Vectors];
    AMP_UNROLL
    for (int i = 0; i < depthwisePixels * Vectors; ++i)
      spilled[i] = sums[i];
    if constexpr (isUnzipped)
      for (int i = 0; i < depthwisePixels * Vectors; i += Vectors)
        zipLanes(&spilled[i], EachLane());
    return finishDepthwise<Type, Vectors>(problem.postOps, spilled, result,
                                          strip.pixels, channels - channel);
  }
  const float low = problem.low, high = problem.high;
  AMP_UNROLL
  for (int i = 0; i < depthwisePixels * Vectors; ++i) {
    sums[i] = clampTo(low, high, sums[i]);
    char *to = result.at(i / Vectors, isUnzipped ? 0 : i % Vectors * lanes);
    if constexpr (isUnzipped) {
      if (i % 2 == 1)
        store(to, roundAndZip(sums[i - 1], sums[i],
                              std::make_integer_sequence<int, 2 * lanes>()));
    } else if constexpr (Type == AMP_BF16) {
      store(to, roundToBf16Natively(sums[i]));
    } else {
      store(to, sums[i]);
    }
  }
}

template <AmpFloatType Type, int Width, int Stride>
void convolveStrip(const DepthwiseProblem &problem, const DepthwiseStrip &strip,
                   int64_t channel, int64_t end) {
  constexpr int64_t step = int64_t(depthwiseVectors) * lanes;
  for (; channel + step <= end; channel += step)
    convolveTile<Type, Width, Stride, depthwiseVectors, true>(problem, strip,
                                                              channel);
  if (depthwiseVectors > 1 && channel + lanes <= end) {
    convolveTile<Type, Width, Stride, 1, true>(problem, strip, channel);
    channel += lanes;
  }
  if (channel < end)
    convolveTile<Type, Width, Stride, 1, false>(problem, strip, channel);
}

template <AmpFloatType Type>
DepthwiseFunction selectDepthwise(int64_t width, int64_t stride) {
  if (width == 3)
    return stride == 1 ? convolveStrip<Type, 3, 1> : convolveStrip<Type, 3, 2>;
  if (width == 5)
    return stride == 1 ? convolveStrip<Type, 5, 1> : convolveStrip<Type, 5, 2>;
  return width == 7 && stride == 1 ? convolveStrip<Type, 7, 1> : nullptr;
}
