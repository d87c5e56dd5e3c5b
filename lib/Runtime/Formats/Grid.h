//===- Grid.h - A block format as the kernels see it ------------*- C++ -*-===//
//
// In each family, a value is an element times its block's scale, which is a
// power of two from 2^-127 to 2^127. MSFP's and FBGEMM's scale is the power of
// two in the largest magnitude, so their elements lie between -2 and 2.
//
//===----------------------------------------------------------------------===//

#ifndef AMP_RUNTIME_FORMATS_GRID_H
#define AMP_RUNTIME_FORMATS_GRID_H

#include "amp/Runtime/Formats.h"

#include <cfenv>
#include <cmath>
#include <cstdint>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace mlir::amp::runtime {

enum class Spacing : uint8_t {
  /// Integers times one step: MSFP and MXINT8.
  Uniform,
  /// Small floats with denormals.
  Floating,
  /// One step, which doubles with each exponent below the smallest normal one.
  Fbgemm,
};

/// The values that an element can take, and how a block's scale is chosen.
struct Grid {
  /// `format` must be valid.
  explicit Grid(const AmpBlockFormat &format);

  Spacing spacing = Spacing::Uniform;
  AmpRounding rounding;
  /// Two's complement has no -0.
  bool hasNegativeZero = true;
  /// The step between elements from 1 to 2 is `step`, or 2^-fractionBits.
  int32_t fractionBits;
  float step;
  /// Of a normal element, or under FBGEMM of a value.
  int32_t minExponent = 0;
  /// The largest element, or under FBGEMM the largest value.
  float largest;

  /// The scale's exponent is that of the largest magnitude, after it is
  /// multiplied by `ruleFactor` and `ruleCarry` is added to its bits, less
  /// `ruleShift`.
  float ruleFactor = 1;
  int32_t ruleCarry = 0, ruleShift = 0;
};

inline Grid::Grid(const AmpBlockFormat &format)
    : rounding(AmpRounding(format.rounding)),
      fractionBits(format.mantissaBits -
                   (format.family == AMP_FORMAT_MSFP ? 1 : 0)),
      step(1 / float(1 << fractionBits)),
      largest(format.family == AMP_FORMAT_MSFP ? 2 - step : format.maximum) {
  if (format.family == AMP_FORMAT_FBGEMM) {
    spacing = Spacing::Fbgemm;
    minExponent = 1 - format.bias;
  }
  if (format.family != AMP_FORMAT_MX)
    return;

  if (format.exponentBits == 0) {
    hasNegativeZero = false;
  } else {
    spacing = Spacing::Floating;
    minExponent = 1 - format.bias;
  }
  if (format.scaleRule == AMP_SCALE_RCEIL)
    ruleFactor = float(1 / double(largest));
  else
    ruleShift = std::ilogb(largest);
  if (format.scaleRule == AMP_SCALE_EVEN)
    ruleCarry = 1 << (22 - fractionBits);
  else if (format.scaleRule != AMP_SCALE_FLOOR)
    ruleCarry = 0x7fffff;
}

/// While it lives, this thread rounds to nearest and keeps denormals, whatever
/// the host has set. Call the code that needs it through a pointer, so that the
/// compiler cannot move arithmetic out of the scope.
class StandardArithmetic {
public:
  StandardArithmetic(const StandardArithmetic &) = delete;
  StandardArithmetic &operator=(const StandardArithmetic &) = delete;

#ifdef __x86_64__
  StandardArithmetic() {
    if (isUnusual())
      _mm_setcsr(_MM_MASK_MASK);
  }
  ~StandardArithmetic() {
    if (isUnusual())
      _mm_setcsr(saved);
  }

private:
  bool isUnusual() const { return (saved & ~_MM_EXCEPT_MASK) != _MM_MASK_MASK; }

  unsigned saved = _mm_getcsr();
#else
  StandardArithmetic() {
    std::fegetenv(&saved);
    std::fesetenv(FE_DFL_ENV);
  }
  ~StandardArithmetic() { std::fesetenv(&saved); }

private:
  std::fenv_t saved;
#endif
};

} // namespace mlir::amp::runtime

#endif // AMP_RUNTIME_FORMATS_GRID_H
