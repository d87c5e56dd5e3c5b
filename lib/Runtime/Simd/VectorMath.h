//===- VectorMath.h - Arithmetic and shuffles -------------------*- C++ -*-===//
//
// A body for ForEachTarget.h.
//
//===----------------------------------------------------------------------===//

using Words [[gnu::vector_size(4 * lanes)]] = uint32_t;
using Integers [[gnu::vector_size(4 * lanes)]] = int32_t;
using Bytes [[gnu::vector_size(lanes)]] = uint8_t;
using EachLane = std::make_integer_sequence<int, lanes>;

/// Subtracting 0 changes no value, not even -0, so it folds away.
AMP_INLINE Floats splat(float value) { return value - Floats{}; }

template <int... Lane>
AMP_INLINE Integers getLaneNumbers(std::integer_sequence<int, Lane...>) {
  return Integers{Lane...};
}

/// The first `count` lanes of `x`, and `filler` in the others.
AMP_INLINE Floats keepFirst(int count, Floats x, float filler) {
  return getLaneNumbers(EachLane()) < count ? x : splat(filler);
}

/// Gives `b` if either is NaN.
AMP_INLINE Floats maximum(Floats a, Floats b) { return a > b ? a : b; }

AMP_INLINE Floats widenBf16(Halves x) {
  return Floats(__builtin_convertvector(x, Words) << 16);
}

AMP_INLINE Halves roundToBf16(Floats x) {
  auto bits = Words(x);
  Words nearestEven = bits + 0x7fff + (bits >> 16 & 1);
  // Rounding could carry a NaN into infinity, so make it quiet instead.
  Words rounded =
      (bits & 0x7fffffff) > 0x7f800000 ? bits | 0x400000 : nearestEven;
  return __builtin_convertvector(rounded >> 16, Halves);
}

/// e^x for x <= 0 or NaN. It is exactly 1 at 0, and is 0 rather than denormal.
/// The polynomial's relative error is 1e-7, or 1e-4 if `IsCoarse`, which is for
/// results that are about to be rounded to bf16.
template <bool IsCoarse = false>
AMP_INLINE Floats expOfNonPositive(Floats x) {
  // Adding this leaves the biased exponent of the result in the lowest bits.
  constexpr float shifter = 0x1.8p23F + 127;
  Floats power = x * 1.44269504F;
  Floats shifted = power + shifter;
  Floats fraction = power - (shifted - shifter);

  // Minimax fits of 2^fraction on [-1/2, 1/2].
  Floats sum;
  if constexpr (IsCoarse) {
    sum = multiplyAdd(splat(0.0550089309F), fraction, splat(0.242210969F));
    sum = multiplyAdd(sum, fraction, splat(0.693282928F));
  } else {
    sum = multiplyAdd(splat(0.00132647272F), fraction, splat(0.00967151281F));
    sum = multiplyAdd(sum, fraction, splat(0.0555073374F));
    sum = multiplyAdd(sum, fraction, splat(0.240222421F));
    sum = multiplyAdd(sum, fraction, splat(0.693146978F));
  }
  sum = multiplyAdd(sum, fraction, splat(1));
  return power < -125.0F ? Floats{} : sum * Floats(Words(shifted) << 23);
}

/// Cuts both vectors into blocks of `Width` lanes, and swaps the odd blocks of
/// `a` with the even blocks of `b`.
template <int Width, int... Lane>
AMP_INLINE void swapBlocks(Floats &a, Floats &b,
                           std::integer_sequence<int, Lane...>) {
  Floats even = __builtin_shufflevector(
      a, b, (Lane & Width ? lanes + Lane - Width : Lane)...);
  b = __builtin_shufflevector(a, b,
                              (Lane & Width ? lanes + Lane : Lane + Width)...);
  a = even;
}

/// Transposes `lanes` vectors.
template <int Width = lanes / 2>
AMP_INLINE void transpose(Floats *rows) {
  AMP_UNROLL
  for (int row = 0; row < lanes; ++row)
    if (!(row & Width))
      swapBlocks<Width>(rows[row], rows[row + Width], EachLane());
  if constexpr (Width > 1)
    transpose<Width / 2>(rows);
}

/// Lane i of the result is the sum of `rows[i]`. Overwrites the rows.
template <int Width = lanes / 2>
AMP_INLINE Floats sumEach(Floats *rows) {
  AMP_UNROLL
  for (int row = 0; row < Width; ++row) {
    swapBlocks<Width>(rows[row], rows[row + Width], EachLane());
    rows[row] += rows[row + Width];
  }
  if constexpr (Width > 1)
    return sumEach<Width / 2>(rows);
  return rows[0];
}

template <int Width = lanes / 2>
AMP_INLINE float sumOfLanes(Floats x) {
  Floats other = x;
  swapBlocks<Width>(x, other, EachLane());
  if constexpr (Width > 1)
    return sumOfLanes<Width / 2>(x + other);
  return x[0] + other[0];
}

/// May ignore a NaN.
template <int Width = lanes / 2>
AMP_INLINE float maximumOfLanes(Floats x) {
  Floats other = x;
  swapBlocks<Width>(x, other, EachLane());
  if constexpr (Width > 1)
    return maximumOfLanes<Width / 2>(maximum(x, other));
  return maximum(x, other)[0];
}
