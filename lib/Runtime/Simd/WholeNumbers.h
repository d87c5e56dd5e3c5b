//===- WholeNumbers.h - Rounding to whole numbers, per target ---*- C++ -*-===//
//
// Both roundings keep the sign of a result of zero. `isAnySet` takes the result
// of a comparison.
//
//===----------------------------------------------------------------------===//

#ifndef AMP_RUNTIME_SIMD_WHOLENUMBERS_H
#define AMP_RUNTIME_SIMD_WHOLENUMBERS_H

#include "Simd/Simd.h"

namespace mlir::amp::runtime::portable {

template <bool Truncates>
AMP_INLINE Floats roundToWhole(Floats x) {
  Integers sign = Integers(x) & INT32_MIN;
  auto exact = Floats(Integers(x) ^ sign);
  Floats whole = exact < 0x1p23F ? exact + 0x1p23F - 0x1p23F : exact;
  if constexpr (Truncates)
    whole = whole > exact ? whole - 1 : whole;
  return Floats(Integers(whole) | sign);
}
AMP_INLINE bool isAnySet(Integers mask) {
  return (mask[0] | mask[1] | mask[2] | mask[3]) != 0;
}

} // namespace mlir::amp::runtime::portable

#ifdef __x86_64__
AMP_BEGIN_AVX2
namespace mlir::amp::runtime::avx2 {

template <bool Truncates>
AMP_INLINE Floats roundToWhole(Floats x) {
  return _mm256_round_ps(
      x, _MM_FROUND_NO_EXC |
             (Truncates ? _MM_FROUND_TO_ZERO : _MM_FROUND_TO_NEAREST_INT));
}
AMP_INLINE bool isAnySet(Integers mask) {
  return _mm256_movemask_ps(Floats(mask)) != 0;
}

} // namespace mlir::amp::runtime::avx2
AMP_END_TARGET

AMP_BEGIN_AVX512
namespace mlir::amp::runtime::avx512 {

template <bool Truncates>
AMP_INLINE Floats roundToWhole(Floats x) {
  return _mm512_roundscale_ps(
      x, _MM_FROUND_NO_EXC |
             (Truncates ? _MM_FROUND_TO_ZERO : _MM_FROUND_TO_NEAREST_INT));
}
AMP_INLINE bool isAnySet(Integers mask) {
  return _mm512_movepi32_mask(__m512i(mask)) != 0;
}

} // namespace mlir::amp::runtime::avx512
AMP_END_TARGET
#endif

#endif // AMP_RUNTIME_SIMD_WHOLENUMBERS_H
