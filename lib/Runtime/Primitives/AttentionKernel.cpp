//===- AttentionKernel.cpp - Attention for each instruction set -----------===//

#include "Primitives/AttentionKernel.h"
#include "Simd/Simd.h"

#define AMP_SIMD_BODY "Primitives/AttentionTiles.h"
#include "Simd/ForEachTarget.h"

namespace mlir::amp::runtime {

AttentionKernel selectAttentionKernel(const AttentionBlock &largest) {
  static const auto select = AMP_SELECT_TARGET(selectAttention);
  static const bool hasPairs = hasIsa(dnnl::cpu_isa::avx512_core_bf16);
  return select(largest, hasPairs);
}

} // namespace mlir::amp::runtime
