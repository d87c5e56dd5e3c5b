//===- AttentionKernel.h - Attention for some queries of one head -*- C++
//-*-===//

#ifndef AMP_RUNTIME_PRIMITIVES_ATTENTIONKERNEL_H
#define AMP_RUNTIME_PRIMITIVES_ATTENTIONKERNEL_H

#include "Simd/Matrix.h"
#include "amp/Runtime/Ops.h"

namespace mlir::amp::runtime {

/// Consecutive queries of one head, which one thread computes. The query, mask
/// and result matrices begin at the first of them.
struct AttentionBlock {
  /// Bounds a thread's scratch memory, and is enough to repay packing the keys.
  static constexpr int64_t maxQueries = 384;

  AmpAttentionParams params;
  Matrix query, key, value, result;
  /// Has no data if there is no mask.
  Matrix mask;
  /// The position of the first query in its sequence.
  int64_t firstQuery;
  int64_t queries, keys;
  int64_t depth, valueDepth;
  /// What the thread is likely to read next. They may have no data.
  Matrix nextKey = {}, nextValue = {};
};

struct AttentionKernel {
  const char *name;
  /// Enough for any block that has these types and no larger sizes.
  int64_t scratchBytes;
  /// `scratch` is 64-byte aligned.
  void (*run)(const AttentionBlock &block, void *scratch);
};

/// Chooses by the types, strides and sizes of the op's largest block.
AttentionKernel selectAttentionKernel(const AttentionBlock &largest);

} // namespace mlir::amp::runtime

#endif // AMP_RUNTIME_PRIMITIVES_ATTENTIONKERNEL_H
