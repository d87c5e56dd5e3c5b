//===- Targets.h - What differs between instruction sets --------*- C++ -*-===//
//
// Each namespace defines the same few names. All other vector code is written
// once on top of them, with the compiler's vector operators.
//
//===----------------------------------------------------------------------===//

#ifndef AMP_RUNTIME_SIMD_TARGETS_H
#define AMP_RUNTIME_SIMD_TARGETS_H

#include <cstdint>
#include <cstring>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#define AMP_INLINE [[gnu::always_inline]] inline
#define AMP_PRAGMA(...) _Pragma(#__VA_ARGS__)
#define AMP_UNROLL AMP_PRAGMA(GCC unroll 16)

#ifdef __clang__
#define AMP_BEGIN_TARGET(features)                                             \
  AMP_PRAGMA(clang attribute push(__attribute__((target(features))),           \
                                  apply_to = function))
#define AMP_END_TARGET AMP_PRAGMA(clang attribute pop)
#else
#define AMP_BEGIN_TARGET(features)                                             \
  AMP_PRAGMA(GCC push_options) AMP_PRAGMA(GCC target(features))
#define AMP_END_TARGET AMP_PRAGMA(GCC pop_options)
#endif

#define AMP_BEGIN_AVX2 AMP_BEGIN_TARGET("avx2,fma,f16c")
#define AMP_BEGIN_AVX512                                                       \
  AMP_BEGIN_TARGET("avx512f,avx512bw,avx512dq,avx512vl,fma,f16c")

namespace mlir::amp::runtime::portable {

constexpr int lanes = 4;
/// The accumulators of a product's tile, which fill most of the registers.
constexpr int tileRows = 6, tileVectors = 2;
/// Whether there is code for dot products of bf16 pairs. The CPU may lack them.
constexpr bool hasPairCode = false;

using Floats [[gnu::vector_size(16)]] = float;
using Halves [[gnu::vector_size(8)]] = uint16_t;
using Float16s [[gnu::vector_size(8)]] = _Float16;

AMP_INLINE Floats multiplyAdd(Floats a, Floats b, Floats c) {
  return a * b + c;
}
AMP_INLINE Floats widenF16(Halves x) {
  return __builtin_convertvector(Float16s(x), Floats);
}
AMP_INLINE Halves roundToF16(Floats x) {
  return Halves(__builtin_convertvector(x, Float16s));
}

/// Reads fewer bytes than a `Vector` has, and fills it up with zeros.
template <typename Vector>
AMP_INLINE Vector loadBytes(const void *from, int64_t count) {
  Vector vector = {};
  std::memcpy(&vector, from, count);
  return vector;
}

// Only a target with `hasPairCode` defines these.
Floats multiplyAddPairs(Floats a, Floats b, Floats sum);
Halves roundToBf16Natively(Floats x);

} // namespace mlir::amp::runtime::portable

#ifdef __x86_64__
AMP_BEGIN_AVX2
namespace mlir::amp::runtime::avx2 {

constexpr int lanes = 8;
constexpr int tileRows = 6, tileVectors = 2;
constexpr bool hasPairCode = false;

using Floats [[gnu::vector_size(32)]] = float;
using Halves [[gnu::vector_size(16)]] = uint16_t;

AMP_INLINE Floats multiplyAdd(Floats a, Floats b, Floats c) {
  return _mm256_fmadd_ps(a, b, c);
}
AMP_INLINE Floats widenF16(Halves x) { return _mm256_cvtph_ps(__m128i(x)); }
AMP_INLINE Halves roundToF16(Floats x) {
  return Halves(_mm256_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT));
}

template <typename Vector>
AMP_INLINE Vector loadBytes(const void *from, int64_t count) {
  Vector vector = {};
  std::memcpy(&vector, from, count);
  return vector;
}

Floats multiplyAddPairs(Floats a, Floats b, Floats sum);
Halves roundToBf16Natively(Floats x);

} // namespace mlir::amp::runtime::avx2
AMP_END_TARGET

AMP_BEGIN_AVX512
namespace mlir::amp::runtime::avx512 {

constexpr int lanes = 16;
constexpr int tileRows = 6, tileVectors = 4;
constexpr bool hasPairCode = true;

using Floats [[gnu::vector_size(64)]] = float;
using Halves [[gnu::vector_size(32)]] = uint16_t;

AMP_INLINE Floats multiplyAdd(Floats a, Floats b, Floats c) {
  return _mm512_fmadd_ps(a, b, c);
}
AMP_INLINE Floats widenF16(Halves x) { return _mm512_cvtph_ps(__m256i(x)); }
AMP_INLINE Halves roundToF16(Floats x) {
  return Halves(_mm512_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT));
}

template <typename Vector>
AMP_INLINE Vector loadBytes(const void *from, int64_t count) {
  uint64_t mask = (uint64_t(1) << count) - 1;
  if constexpr (sizeof(Vector) == 64)
    return Vector(_mm512_maskz_loadu_epi8(mask, from));
  else if constexpr (sizeof(Vector) == 32)
    return Vector(_mm256_maskz_loadu_epi8(mask, from));
  else
    return Vector(_mm_maskz_loadu_epi8(mask, from));
}

// These two need AVX512-BF16. As assembly they need no target of their own, so
// one copy of the code around them serves CPUs with and without it.

/// Adds to `sum` the dot products of the bf16 pairs in each lane.
AMP_INLINE Floats multiplyAddPairs(Floats a, Floats b, Floats sum) {
  asm("vdpbf16ps %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
  return sum;
}

/// Rounds to nearest even, and flushes denormals.
AMP_INLINE Halves roundToBf16Natively(Floats x) {
  Halves rounded;
  asm("vcvtneps2bf16 %1, %0" : "=v"(rounded) : "v"(x));
  return rounded;
}

} // namespace mlir::amp::runtime::avx512
AMP_END_TARGET
#endif

#endif // AMP_RUNTIME_SIMD_TARGETS_H
