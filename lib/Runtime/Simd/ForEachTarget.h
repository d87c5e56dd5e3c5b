//===- ForEachTarget.h - Compiles a header once per instruction set -*- C++
//-*-===//
//
// Includes the header that AMP_SIMD_BODY names in the namespaces `portable`,
// `avx2` and `avx512`. Such a body has no include guard and includes no library
// header. Unlike compiler flags, this cannot leak wide instructions into inline
// functions that other files share.
//
//===----------------------------------------------------------------------===//

namespace mlir::amp::runtime::portable {
#include AMP_SIMD_BODY
} // namespace mlir::amp::runtime::portable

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
