//===- DepthwiseTiles.h - Loops of a depthwise convolution ------*- C++ -*-===//
//
// A body for ForEachWideTarget.h. A tile is a few neighbouring pixels of one
// row, by one or two vectors of channels. Each source vector is loaded and
// widened once for all the pixels whose windows hold it.
//
//===----------------------------------------------------------------------===//

constexpr int depthwiseVectors = lanes == 16 ? 2 : 1;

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
  constexpr int span = (depthwisePixels - 1) * Stride + Width;
  const int64_t channels = problem.channels;
  const int64_t pixelBytes = channels * Pixels::size;
  const int64_t count = IsWhole ? lanes : channels - channel;
  auto loadFloats = [&](const float *from) __attribute__((always_inline)) {
    return loadElements<Floats, 4, true>(reinterpret_cast<const char *>(from),
                                         4, count);
  };

  Floats sums[depthwisePixels * Vectors];
  AMP_UNROLL
  for (int i = 0; i < Vectors; ++i) {
    Floats bias = problem.bias ? loadFloats(problem.bias + channel + i * lanes)
                               : Floats{};
    AMP_UNROLL
    for (int pixel = 0; pixel < depthwisePixels; ++pixel)
      sums[pixel * Vectors + i] = bias;
  }

  const float *weights = strip.weights + channel;
  int64_t rowOffset = strip.sourceOffset + channel * Pixels::size;
  const uint32_t realColumns = strip.realColumns;
  for (int64_t row = 0; row < strip.rows; ++row) {
    Floats taps[Width][Vectors];
    AMP_UNROLL
    for (int tap = 0; tap < Width; ++tap, weights += channels) {
      AMP_UNROLL
      for (int i = 0; i < Vectors; ++i)
        taps[tap][i] = loadFloats(weights + i * lanes);
    }
    int64_t offset = rowOffset;
    rowOffset += problem.width * pixelBytes;
    AMP_PRAGMA(GCC unroll 32)
    for (int column = 0; column < span; ++column, offset += pixelBytes) {
      if (__builtin_expect(!(realColumns >> column & 1), 0))
        continue;
      AMP_UNROLL
      for (int i = 0; i < Vectors; ++i) {
        Floats x = Pixels{{problem.source + offset}}.read(0, i * lanes, count);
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
    return finishDepthwise<Type, Vectors>(problem.postOps, spilled, result,
                                          strip.pixels, channels - channel);
  }
  const float low = problem.low, high = problem.high;
  AMP_UNROLL
  for (int i = 0; i < depthwisePixels * Vectors; ++i) {
    Floats clipped = clampTo(low, high, sums[i]);
    char *to = result.at(i / Vectors, i % Vectors * lanes);
    if constexpr (Type == AMP_BF16)
      store(to, roundToBf16Natively(clipped));
    else
      store(to, clipped);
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
