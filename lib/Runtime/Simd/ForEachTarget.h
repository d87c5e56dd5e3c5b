//===- ForEachTarget.h - One body for each instruction set ------*- C++ -*-===//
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

#include "Simd/ForEachWideTarget.h"
