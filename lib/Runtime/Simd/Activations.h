//===- Activations.h - Post-ops on vectors ----------------------*- C++ -*-===//
//
// A body for ForEachTarget.h. Each function is within a few roundings of f32,
// and keeps a NaN.
//
//===----------------------------------------------------------------------===//

/// 2^x for x in [-126, 127] or NaN, with a relative error of 2e-7.
AMP_INLINE Floats powerOfTwo(Floats x) {
  // Adding this leaves the biased exponent of the result in the lowest bits.
  constexpr float shifter = 0x1.8p23F + 127;
  Floats shifted = x + shifter;
  Floats fraction = x - (shifted - shifter);
  Floats sum = splat(0.00132647272F);
  for (float term :
       {0.00967151281F, 0.0555073374F, 0.240222421F, 0.693146978F, 1.0F})
    sum = multiplyAdd(sum, fraction, splat(term));
  return sum * Floats(Words(shifted) << 23);
}

AMP_INLINE Floats magnitude(Floats x) { return Floats(Words(x) & 0x7fffffff); }

/// Gives `b` if either is NaN.
AMP_INLINE Floats minimum(Floats a, Floats b) { return a < b ? a : b; }

AMP_INLINE Floats clampTo(float low, float high, Floats x) {
  return minimum(splat(high), maximum(splat(low), x));
}

/// x / (1 + 2^power), which is 0 where the divisor is out of range.
AMP_INLINE Floats divideByOnePlusPower(Floats x, Floats power) {
  Floats quotient = x / (1.0F + powerOfTwo(maximum(splat(-126), power)));
  return power > 100.0F ? Floats{} : quotient;
}

/// max(x, 0) - |x| * Q(|x|), where Q is the tail of the normal distribution.
/// Its logarithm is so smooth that one minimax fit serves, with no division.
AMP_INLINE Floats geluByErf(Floats x) {
  Floats distance = minimum(splat(13), magnitude(x));
  Floats logarithm = splat(2.65744072e-05F);
  for (float term : {-0.000711019074F, 0.00788569195F, -0.0531052339F,
                     -0.459001819F, -1.15112768F, -1.0F})
    logarithm = multiplyAdd(logarithm, distance, splat(term));
  return multiplyAdd(-distance, powerOfTwo(logarithm), maximum(Floats{}, x));
}

/// (1 + tanh(u)) / 2 is the sigmoid of 2u.
AMP_INLINE Floats geluByTanh(Floats x) {
  constexpr float linear = -2.30220819F, cubic = linear * 0.044715F;
  return divideByOnePlusPower(
      x, x * multiplyAdd(x * x, splat(cubic), splat(linear)));
}

AMP_INLINE Floats hyperbolicTangent(Floats x) {
  Floats decay = powerOfTwo(minimum(splat(20), magnitude(x)) * -2.88539008F);
  auto far =
      Floats(Words((1.0F - decay) / (1.0F + decay)) | (Words(x) & 0x80000000));
  // Near 0 the difference cancels, but Taylor's series is short.
  Floats square = x * x, series = splat(62.0F / 2835);
  for (float term : {-17.0F / 315, 2.0F / 15, -1.0F / 3, 1.0F})
    series = multiplyAdd(series, square, splat(term));
  return square < 0.09F ? x * series : far;
}

/// Applies any post-op but a sum to `Count` vectors.
template <int Count>
AMP_INLINE void activate(const AmpPostOp &op, Floats *vectors) {
  constexpr float minusLog2OfE = -1.44269504F;
  auto apply = [&](auto function) __attribute__((always_inline)) {
    AMP_UNROLL
    for (int i = 0; i < Count; ++i)
      vectors[i] = function(vectors[i]);
  };
  switch (op.kind) {
  case AMP_POST_OP_RELU:
    if (op.alpha == 0)
      return apply([](Floats x) { return maximum(Floats{}, x); });
    return apply([&](Floats x) { return x > 0.0F ? x : x * op.alpha; });
  case AMP_POST_OP_CLIP:
    return apply([&](Floats x) { return clampTo(op.alpha, op.beta, x); });
  case AMP_POST_OP_GELU_ERF:
    return apply([](Floats x) { return geluByErf(x); });
  case AMP_POST_OP_GELU_TANH:
    return apply([](Floats x) { return geluByTanh(x); });
  case AMP_POST_OP_SIGMOID:
    return apply([](Floats x) {
      return divideByOnePlusPower(splat(1), x * minusLog2OfE);
    });
  case AMP_POST_OP_TANH:
    return apply([](Floats x) { return hyperbolicTangent(x); });
  case AMP_POST_OP_SILU:
    return apply(
        [](Floats x) { return divideByOnePlusPower(x, x * minusLog2OfE); });
  case AMP_POST_OP_HARDSWISH:
    return apply(
        [](Floats x) { return x * clampTo(0, 1, x * (1.0F / 6) + 0.5F); });
  default:
    return;
  }
}
