//===- ForEachWideTarget.h - ForEachTarget.h for x86-64 alone ---*- C++ -*-===//
//
// For a body that has no use in the namespace `portable`.
//
//===----------------------------------------------------------------------===//

#ifdef __x86_64__
AMP_BEGIN_AVX2
namespace mlir::amp::runtime::avx2 {
#include AMP_SIMD_BODY
} // namespace mlir::amp::runtime::avx2
AMP_END_TARGET

AMP_BEGIN_AVX512
namespace mlir::amp::runtime::avx512 {
#include AMP_SIMD_BODY
} // namespace mlir::amp::runtime::avx512
AMP_END_TARGET
#endif

#undef AMP_SIMD_BODY
