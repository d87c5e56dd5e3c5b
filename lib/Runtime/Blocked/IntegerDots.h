//===- IntegerDots.h - Integer dot products for each target -----*- C++ -*-===//
//
//   dotShorts   in each lane, the dot product of two signed 16-bit pairs
//   dotBytes    in each half of a lane, that of two unsigned and two signed
//               bytes, which must fit 16 bits: x86 saturates it
//   keepOrder   stops the compiler from regrouping a sum, for which it would
//               spill every product
//
//===----------------------------------------------------------------------===//

#ifndef AMP_RUNTIME_BLOCKED_INTEGERDOTS_H
#define AMP_RUNTIME_BLOCKED_INTEGERDOTS_H

#include "Simd/Simd.h"

namespace mlir::amp::runtime::portable {

AMP_INLINE Words dotShorts(Words a, Words b) {
  return Words((Integers(a << 16) >> 16) * (Integers(b << 16) >> 16) +
               (Integers(a) >> 16) * (Integers(b) >> 16));
}
AMP_INLINE Words dotBytes(Words a, Words b) {
  using Unsigned [[gnu::vector_size(4 * lanes)]] = uint16_t;
  using Signed [[gnu::vector_size(4 * lanes)]] = int16_t;
  return Words(Signed(Unsigned(a) & 0xff) * (Signed(Unsigned(b) << 8) >> 8) +
               Signed(Unsigned(a) >> 8) * (Signed(b) >> 8));
}
AMP_INLINE Words keepOrder(Words x) { return x; }

} // namespace mlir::amp::runtime::portable

#ifdef __x86_64__
AMP_BEGIN_AVX2
namespace mlir::amp::runtime::avx2 {

AMP_INLINE Words dotShorts(Words a, Words b) {
  return Words(_mm256_madd_epi16(__m256i(a), __m256i(b)));
}
AMP_INLINE Words dotBytes(Words a, Words b) {
  return Words(_mm256_maddubs_epi16(__m256i(a), __m256i(b)));
}
AMP_INLINE Words keepOrder(Words x) {
  asm volatile("" : "+x"(x));
  return x;
}

} // namespace mlir::amp::runtime::avx2
AMP_END_TARGET

AMP_BEGIN_AVX512
namespace mlir::amp::runtime::avx512 {

AMP_INLINE Words dotShorts(Words a, Words b) {
  return Words(_mm512_madd_epi16(__m512i(a), __m512i(b)));
}
AMP_INLINE Words dotBytes(Words a, Words b) {
  return Words(_mm512_maddubs_epi16(__m512i(a), __m512i(b)));
}
AMP_INLINE Words keepOrder(Words x) {
  asm volatile("" : "+v"(x));
  return x;
}

} // namespace mlir::amp::runtime::avx512
AMP_END_TARGET
#endif

#endif // AMP_RUNTIME_BLOCKED_INTEGERDOTS_H
