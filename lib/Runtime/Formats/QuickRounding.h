//===- QuickRounding.h - Rounding blocks of ordinary size -------*- C++ -*-===//
//
// A body for ForEachTarget.h, after BlockRounding.h. Far from the ends of f32's
// range, nothing that is computed here can overflow or be denormal, so about
// half of BlockRounder's instructions give the same values.
//
//===----------------------------------------------------------------------===//

/// What rounding needs to know of each lane's block. With one step, it is that
/// and its inverse. With floats, it is the smallest normal and the largest
/// value.
struct QuickScales {
  Floats first, second;
};

template <Spacing Kind, AmpRounding Rounding>
class QuickRounder {
public:
  AMP_INLINE explicit QuickRounder(const Grid &grid)
      : step(grid.step), largest(grid.largest),
        largestCode(grid.largest / grid.step),
        negativeZero(grid.hasNegativeZero ? -0.0F : 0.0F),
        ruleFactor(grid.ruleFactor),
        ruleAddend(grid.ruleCarry - grid.ruleShift * (1 << 23)),
        smallestNormal(grid.minExponent * (1 << 23)),
        leastOrdinary((getLeastExponent(grid) + 127) << 23) {}

  /// The lanes whose blocks need a BlockRounder. `top` has the bits of their
  /// largest magnitudes.
  AMP_INLINE Integers findUnusual(Integers top) const {
    return (top > (maxExponent + 127) << 23) |
           ((top < leastOrdinary) & (top != 0));
  }

  AMP_INLINE QuickScales getScales(Integers top) const {
    top = larger(top, ((127 - maxExponent) << 23) + Integers{});
    Integers scale =
        (Integers(Floats(top) * ruleFactor) + ruleAddend) & exponentField;
    if constexpr (Kind == Spacing::Floating)
      return {Floats(scale + smallestNormal), Floats(scale) * largest};
    Floats steps = Floats(scale) * step;
    return {steps, Floats((254 << 23) - Integers(steps))};
  }

  AMP_INLINE Floats getValues(Floats x, const QuickScales &scales) const {
    if constexpr (Kind == Spacing::Floating) {
      Integers bits = getMagnitudeBits(x);
      Integers clamped = smaller(bits, Integers(scales.second));
      Integers factors =
          larger(clamped & exponentField, Integers(scales.first));
      Floats rounded = roundToSteps<Rounding>(
          Floats(clamped), Floats(factors), splat(step), splat(step * 0x1p23F));
      return Floats(Integers(rounded) | (Integers(x) ^ bits));
    }

    Floats codes = x * scales.second;
    if constexpr (Rounding == AMP_ROUND_NEAREST_AWAY)
      codes += Floats((Integers(x) & ~magnitudeField) |
                      Integers(splat(0x1.fffffep-2F)));
    codes = roundToWhole<Rounding != AMP_ROUND_NEAREST_EVEN>(codes);
    if constexpr (Kind == Spacing::Fbgemm)
      return clamp(codes * scales.first, largest);
    if constexpr (Rounding != AMP_ROUND_TOWARD_ZERO)
      codes = clamp(codes, largestCode);
    return multiplyAdd(codes, scales.first, splat(negativeZero));
  }

private:
  static constexpr int maxExponent = 80;

  /// FBGEMM has one step where all that is not normal rounds to zero anyway.
  AMP_INLINE static int getLeastExponent(const Grid &grid) {
    if constexpr (Kind != Spacing::Fbgemm)
      return -maxExponent;
    return std::clamp(grid.minExponent + grid.fractionBits + 1, -maxExponent,
                      128);
  }

  AMP_INLINE static Floats clamp(Floats x, float bound) {
    x = maximum(x, splat(-bound));
    return x < bound ? x : splat(bound);
  }

  float step, largest, largestCode, negativeZero, ruleFactor;
  int32_t ruleAddend, smallestNormal, leastOrdinary;
};
