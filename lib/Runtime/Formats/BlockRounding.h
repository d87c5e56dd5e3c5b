//===- BlockRounding.h - From f32 to scales and elements --------*- C++ -*-===//
//
// A body for ForEachTarget.h, which needs Grid.h and runs under
// StandardArithmetic. Magnitudes are compared as integers, which puts NaN and
// Inf above all others.
//
//===----------------------------------------------------------------------===//

constexpr int32_t exponentField = 0x7f800000, magnitudeField = 0x7fffffff;

AMP_INLINE Integers getMagnitudeBits(Floats x) {
  return Integers(x) & magnitudeField;
}
AMP_INLINE Integers larger(Integers a, Integers b) { return a > b ? a : b; }
AMP_INLINE Integers smaller(Integers a, Integers b) { return a < b ? a : b; }

/// Lane i of the result is the largest of `rows[i]`. Overwrites the rows.
template <int Width = lanes / 2>
AMP_INLINE Integers largestOfEach(Integers *rows) {
  AMP_UNROLL
  for (int row = 0; row < Width; ++row) {
    auto a = Floats(rows[row]), b = Floats(rows[row + Width]);
    swapBlocks<Width>(a, b, EachLane());
    rows[row] = larger(Integers(a), Integers(b));
  }
  if constexpr (Width > 1)
    return largestOfEach<Width / 2>(rows);
  return rows[0];
}

/// For exponents from -127 to 127.
AMP_INLINE Floats getPowersOfTwo(Integers exponents) {
  constexpr int32_t denormal = 0x400000;
  return Floats(larger((exponents + 127) << 23, denormal + Integers{}));
}

/// Each lane's block's scale, which is NaN if it holds a NaN or an Inf.
struct BlockScales {
  Floats scale, inverse;
};

/// `largest` has the magnitude bits of the largest value of each lane's block.
AMP_INLINE BlockScales getBlockScales(const Grid &grid, Integers largest) {
  Integers finite = smaller(largest, exponentField - 1 + Integers{});
  auto bits = Integers(Floats(finite) * grid.ruleFactor);
  // The leading bit of a denormal that matters lies one place lower.
  Integers carry = grid.ruleCarry + Integers{};
  bits += bits < 0x800000 ? carry >> 1 : carry;
  Integers exponents = (bits >> 23) - (127 + grid.ruleShift);
  exponents = smaller(larger(exponents, -127 + Integers{}), 127 + Integers{});
  // Any scale suits zeros, and a denormal one is slow.
  exponents &= largest != 0;
  return {largest == finite ? getPowersOfTwo(exponents) : splat(NAN),
          getPowersOfTwo(-exponents)};
}

/// Rounds magnitudes to multiples of `factors * step`, which are powers of two.
/// `shifter` is 2^23 times `step`: in a sum with that, the last place is a
/// step.
template <AmpRounding Rounding>
AMP_INLINE Floats roundToSteps(Floats exact, Floats factors, Floats step,
                               Floats shifter) {
  Floats nearest =
      multiplyAdd(factors, -shifter, multiplyAdd(factors, shifter, exact));
  Floats steps = factors * step;
  if constexpr (Rounding == AMP_ROUND_TOWARD_ZERO)
    return nearest - Floats(Integers(steps) & (nearest > exact));
  if constexpr (Rounding == AMP_ROUND_NEAREST_AWAY)
    return nearest +
           Floats(Integers(steps) & (exact - nearest == steps * 0.5F));
  return nearest;
}

/// Rounds to one kind of grid. It holds a copy of what it needs, so that a loop
/// can keep that in registers.
template <Spacing Kind, AmpRounding Rounding>
class BlockRounder {
public:
  AMP_INLINE explicit BlockRounder(const Grid &grid)
      : step(splat(grid.step)), shifter(splat(grid.step * 0x1p23F)),
        largest(splat(grid.largest)),
        smallestNormal(
            Kind == Spacing::Floating ? (grid.minExponent + 127) << 23 : 0),
        minExponent(grid.minExponent),
        negativeZero(grid.hasNegativeZero ? -0.0F : 0.0F) {}

  /// The elements, with their signs. They mean nothing if the scale is NaN.
  AMP_INLINE Floats getElements(Floats x, const BlockScales &scales) const {
    return copySign(x, roundMagnitudes(x, scales));
  }

  /// The values that the elements stand for.
  AMP_INLINE Floats getValues(Floats x, const BlockScales &scales) const {
    Floats values = roundMagnitudes(x, scales) * scales.scale;
    if constexpr (Kind == Spacing::Fbgemm)
      values = largest < values ? largest : values;
    return copySign(x, values);
  }

private:
  AMP_INLINE Floats copySign(Floats x, Floats magnitudes) const {
    auto y = Floats(Integers(magnitudes) | (Integers(x) & ~magnitudeField));
    return Kind == Spacing::Uniform ? y + negativeZero : y;
  }

  /// How many times `step` the step around each of `exact` is.
  AMP_INLINE Floats getStepFactors(Floats exact, Floats scale) const {
    if constexpr (Kind == Spacing::Floating)
      return Floats(
          larger(Integers(exact) & exponentField, smallestNormal + Integers{}));
    if constexpr (Kind == Spacing::Uniform)
      return splat(1);
    Integers below = minExponent + 2 * 127 - (Integers(exact) >> 23) -
                     (Integers(scale) >> 23);
    // A step that large leaves only zeros.
    below = smaller(larger(below, Integers{}), 32 + Integers{});
    return Floats((below + 127) << 23);
  }

  AMP_INLINE Floats roundMagnitudes(Floats x, const BlockScales &scales) const {
    Floats exact = Floats(getMagnitudeBits(x)) * scales.inverse;
    if constexpr (Kind != Spacing::Fbgemm)
      exact = Floats(smaller(Integers(exact), Integers(largest)));

    Floats factors = getStepFactors(exact, scales.scale);
    Floats rounded = roundToSteps<Rounding>(exact, factors, step, shifter);
    if constexpr (Kind == Spacing::Fbgemm)
      return exact < factors * shifter ? rounded : exact;
    return rounded;
  }

  Floats step, shifter, largest;
  int32_t smallestNormal, minExponent;
  /// Adding this changes nothing, or only the sign of -0.
  float negativeZero;
};

template <template <Spacing, AmpRounding> class Rounder, Spacing Kind,
          typename Body>
AMP_INLINE void withRounding(const Grid &grid, const Body &body) {
  if (grid.rounding == AMP_ROUND_NEAREST_EVEN)
    body(Rounder<Kind, AMP_ROUND_NEAREST_EVEN>(grid));
  else if (grid.rounding == AMP_ROUND_NEAREST_AWAY)
    body(Rounder<Kind, AMP_ROUND_NEAREST_AWAY>(grid));
  else
    body(Rounder<Kind, AMP_ROUND_TOWARD_ZERO>(grid));
}

/// Calls `body` with the Rounder for `grid`.
template <template <Spacing, AmpRounding> class Rounder = BlockRounder,
          typename Body>
AMP_INLINE void withBlockRounder(const Grid &grid, const Body &body) {
  if (grid.spacing == Spacing::Uniform)
    withRounding<Rounder, Spacing::Uniform>(grid, body);
  else if (grid.spacing == Spacing::Floating)
    withRounding<Rounder, Spacing::Floating>(grid, body);
  else
    withRounding<Rounder, Spacing::Fbgemm>(grid, body);
}
