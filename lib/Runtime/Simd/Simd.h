//===- Simd.h - Vector code for the runtime's own kernels -------*- C++ -*-===//
//
// A kernel includes this, compiles its body through ForEachTarget.h, and picks
// one copy with AMP_SELECT_TARGET.
//
//===----------------------------------------------------------------------===//

#ifndef AMP_RUNTIME_SIMD_SIMD_H
#define AMP_RUNTIME_SIMD_SIMD_H

#include "Capabilities.h"
#include "Simd/Matrix.h"
#include "Simd/Targets.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#define AMP_SIMD_BODY "Simd/VectorMath.h"
#include "Simd/ForEachTarget.h"

#define AMP_SIMD_BODY "Simd/VectorMemory.h"
#include "Simd/ForEachTarget.h"

#define AMP_SIMD_BODY "Simd/AnyMatrix.h"
#include "Simd/ForEachTarget.h"

#define AMP_SIMD_BODY "Simd/Products.h"
#include "Simd/ForEachTarget.h"

/// The copy of `name` for the widest instruction set that oneDNN may use.
#ifdef __x86_64__
#define AMP_SELECT_TARGET(name)                                                \
  (hasIsa(dnnl::cpu_isa::avx512_core) ? avx512::name                           \
   : hasIsa(dnnl::cpu_isa::avx2)      ? avx2::name                             \
                                      : portable::name)
#else
#define AMP_SELECT_TARGET(name) portable::name
#endif

#endif // AMP_RUNTIME_SIMD_SIMD_H
