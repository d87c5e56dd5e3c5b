//===- NarrowFloats.h - Quick 16-bit float conversions ----------*- C++ -*-===//
//
// APFloat gives the same results, but too slowly for a model's weights.
//
//===----------------------------------------------------------------------===//

#ifndef AMP_LIB_SUPPORT_NARROWFLOATS_H
#define AMP_LIB_SUPPORT_NARROWFLOATS_H

#include "llvm/ADT/bit.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace mlir::amp {

/// An IEEE-style format of 16 bits.
template <int FractionBits>
struct NarrowFloat {
  /// Rounds to nearest even, in one step.
  static uint16_t encode(double value) {
    auto bits = llvm::bit_cast<uint64_t>(value);
    auto sign = static_cast<uint16_t>(bits >> 63 << 15);
    uint64_t magnitude = bits << 1 >> 1;
    if (std::isnan(value))
      return sign | kInfinity | 1 << (FractionBits - 1);
    if (magnitude < kRebias + (uint64_t{1} << 52))
      return sign | static_cast<uint16_t>(std::nearbyint(
                        std::ldexp(std::abs(value), -kSubnormalExponent)));
    magnitude -= kRebias;
    magnitude += (uint64_t{1} << (kShift - 1)) - 1 + (magnitude >> kShift & 1);
    return sign | std::min<uint64_t>(magnitude >> kShift, kInfinity);
  }

  static double decode(uint16_t bits) {
    uint16_t magnitude = bits & 0x7fff;
    double value;
    if (magnitude >= kInfinity)
      value = magnitude == kInfinity ? INFINITY : NAN;
    else if (magnitude >> FractionBits == 0)
      value = std::ldexp(magnitude, kSubnormalExponent);
    else
      value = llvm::bit_cast<double>((uint64_t{magnitude} << kShift) + kRebias);
    return bits >> 15 ? -value : value;
  }

private:
  static constexpr int kBias = (1 << (14 - FractionBits)) - 1;
  static constexpr int kSubnormalExponent = 1 - kBias - FractionBits;
  static constexpr uint16_t kInfinity = 0x7fff >> FractionBits << FractionBits;
  /// How a double's fraction and exponent differ from this format's.
  static constexpr int kShift = 52 - FractionBits;
  static constexpr uint64_t kRebias = uint64_t{1023 - kBias} << 52;
};

using BFloat16 = NarrowFloat<7>;
using Float16 = NarrowFloat<10>;

} // namespace mlir::amp

#endif // AMP_LIB_SUPPORT_NARROWFLOATS_H
