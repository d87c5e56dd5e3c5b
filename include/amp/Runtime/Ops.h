//===- Ops.h - C interface that compiled code calls ---------------*- C -*-===//
//
// Every function here acts on the thread's current call. A failure is recorded
// on that call with the op's `location`, and is also returned.
//
//===----------------------------------------------------------------------===//

#ifndef AMP_RUNTIME_OPS_H
#define AMP_RUNTIME_OPS_H

#include "amp/Runtime/Runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

//===----------------------------------------------------------------------===//
// Memory, failures and threads
//===----------------------------------------------------------------------===//

/// A 64-byte aligned buffer from the context's pool, or null after a failure.
/// Zero bytes give a valid, distinct pointer.
AMP_RUNTIME_EXPORT void *ampAllocate(int64_t bytes);
AMP_RUNTIME_EXPORT void ampFree(void *buffer);

/// Records that a check in compiled code failed. Tasks may call it too.
AMP_RUNTIME_EXPORT void ampFail(const char *location, const char *message);

/// The status of the current call.
AMP_RUNTIME_EXPORT AmpStatus ampCurrentStatus(void);

/// Fails the current call if the host cancels it, and returns its status.
AMP_RUNTIME_EXPORT AmpStatus ampPoll(void);

/// Like `ampPoll`, and also fails the call if the stack is about to run out.
AMP_RUNTIME_EXPORT AmpStatus ampEnterFunction(void);

/// Comes before the first write to state: the call can no longer be cancelled.
AMP_RUNTIME_EXPORT void ampBeginCommit(void);

typedef void (*AmpTask)(void *arguments, int64_t begin, int64_t end);

/// What a profile says of a generated loop nest.
typedef struct AmpLoopInfo {
  const char *op;
  const char *location;
  const char *types;
  const char *shape;
  /// Floating-point operations, or 0 if a size is dynamic.
  int64_t flops;
} AmpLoopInfo;

/// Runs `task` over disjoint ranges that cover [0, count), on oneDNN's threads.
/// `work` is the total number of loop iterations: little work stays on the
/// calling thread.
AMP_RUNTIME_EXPORT AmpStatus ampParallelFor(const AmpLoopInfo *info,
                                            AmpTask task, void *arguments,
                                            int64_t count, int64_t work);

/// How many images of a batch, at least 1, should pass through a chain of ops
/// at a time. `imageBytes` is one image's part of the chain's largest tensor.
AMP_RUNTIME_EXPORT int64_t ampChooseBatchTile(int64_t batch, int64_t imageBytes,
                                              int64_t weightBytes);

//===----------------------------------------------------------------------===//
// Primitives
//===----------------------------------------------------------------------===//

enum { AMP_MAX_RANK = 12, AMP_MAX_SPATIAL_RANK = 3, AMP_MAX_POST_OPS = 8 };

/// A strided view. Dimensions are in logical order (N, C, spatial… for images)
/// and a layout or a transpose shows only in the strides, which count elements.
typedef struct AmpTensor {
  /// The first element, or the result of `ampPack` if `strides` is null.
  void *data;
  const int64_t *sizes;
  const int64_t *strides;
  int32_t rank;
  /// An AmpFloatType.
  int32_t type;
} AmpTensor;

typedef enum AmpPostOpKind {
  /// Adds what the destination held before the op. At most one per op.
  AMP_POST_OP_SUM = 0,
  /// x if x > 0, else alpha * x.
  AMP_POST_OP_RELU = 1,
  /// x clamped to [alpha, beta].
  AMP_POST_OP_CLIP = 2,
  AMP_POST_OP_GELU_ERF = 3,
  AMP_POST_OP_GELU_TANH = 4,
  AMP_POST_OP_SIGMOID = 5,
  AMP_POST_OP_TANH = 6,
  AMP_POST_OP_SILU = 7,
  /// x * clamp(x / 6 + 1 / 2, 0, 1).
  AMP_POST_OP_HARDSWISH = 8,
} AmpPostOpKind;

typedef struct AmpPostOp {
  /// An AmpPostOpKind.
  int32_t kind;
  float alpha;
  float beta;
} AmpPostOp;

/// Applied in order, in f32, after the bias.
typedef struct AmpPostOps {
  int32_t count;
  AmpPostOp ops[AMP_MAX_POST_OPS];
} AmpPostOps;

/// One entry per spatial dimension. A dilation of 1 is a dense window. The
/// result has floor((size + pads - dilated window) / stride) + 1 positions.
typedef struct AmpWindow {
  int64_t strides[AMP_MAX_SPATIAL_RANK];
  int64_t dilations[AMP_MAX_SPATIAL_RANK];
  int64_t padsBegin[AMP_MAX_SPATIAL_RANK];
  int64_t padsEnd[AMP_MAX_SPATIAL_RANK];
} AmpWindow;

/// Copies weights into an object that the call owns, or returns null after a
/// failure. The object takes the layout of the primitive that it is prepared
/// for or first used by, and keeps a bounded number of layouts.
AMP_RUNTIME_EXPORT void *ampPack(const char *location,
                                 const AmpTensor *weights);

/// Is `ampPack`, with the copy rounded to the AmpFloatType `type`.
AMP_RUNTIME_EXPORT void *ampPackAs(const char *location,
                                   const AmpTensor *weights, int32_t type);

typedef struct AmpConvolutionParams {
  AmpWindow window;
  int64_t groups;
  AmpPostOps postOps;
} AmpConvolutionParams;

/// `weights` is [O, I / groups, window…], packed or not. `bias` is [O] or null.
/// The four types are independent, and the sum is accumulated in f32.
AMP_RUNTIME_EXPORT AmpStatus ampConvolution(const char *location,
                                            const AmpConvolutionParams *params,
                                            const AmpTensor *source,
                                            const AmpTensor *weights,
                                            const AmpTensor *bias,
                                            const AmpTensor *destination);

/// Creates the primitive that `ampConvolution` would use and lays the packed
/// `weights` out for it. The other tensors' data is not touched.
AMP_RUNTIME_EXPORT AmpStatus
ampPrepareConvolution(const char *location, const AmpConvolutionParams *params,
                      const AmpTensor *source, const AmpTensor *weights,
                      const AmpTensor *bias, const AmpTensor *destination);

typedef struct AmpMatmulParams {
  AmpPostOps postOps;
} AmpMatmulParams;

/// `source` is [batch…, M, K] and `destination` [batch…, M, N]. `weights` is
/// [K, N] or [batch…, K, N], packed or not. `bias` is [N] or null.
AMP_RUNTIME_EXPORT AmpStatus ampMatmul(const char *location,
                                       const AmpMatmulParams *params,
                                       const AmpTensor *source,
                                       const AmpTensor *weights,
                                       const AmpTensor *bias,
                                       const AmpTensor *destination);

/// Is to `ampMatmul` what `ampPrepareConvolution` is to `ampConvolution`.
AMP_RUNTIME_EXPORT AmpStatus ampPrepareMatmul(const char *location,
                                              const AmpMatmulParams *params,
                                              const AmpTensor *source,
                                              const AmpTensor *weights,
                                              const AmpTensor *bias,
                                              const AmpTensor *destination);

typedef enum AmpPoolingKind {
  AMP_POOLING_MAX = 0,
  /// Divides by the window's size.
  AMP_POOLING_AVERAGE = 1,
  /// Divides by the number of window elements that are not padding.
  AMP_POOLING_AVERAGE_EXCLUDE_PADDING = 2,
} AmpPoolingKind;

typedef struct AmpPoolingParams {
  AmpWindow window;
  int64_t windowSizes[AMP_MAX_SPATIAL_RANK];
  /// An AmpPoolingKind.
  int64_t kind;
} AmpPoolingParams;

AMP_RUNTIME_EXPORT AmpStatus ampPooling(const char *location,
                                        const AmpPoolingParams *params,
                                        const AmpTensor *source,
                                        const AmpTensor *destination);

typedef struct AmpBatchNormParams {
  float epsilon;
} AmpBatchNormParams;

/// Inference-mode batch norm over dimension 1. The four vectors are f32.
AMP_RUNTIME_EXPORT AmpStatus
ampBatchNorm(const char *location, const AmpBatchNormParams *params,
             const AmpTensor *source, const AmpTensor *scale,
             const AmpTensor *shift, const AmpTensor *mean,
             const AmpTensor *variance, const AmpTensor *destination);

typedef struct AmpLayerNormParams {
  float epsilon;
  /// Nonzero if no mean is subtracted.
  int32_t rms;
} AmpLayerNormParams;

/// Normalizes `source + addend` over the last dimension, then scales and shifts
/// it. `addend`, `scale` and `shift` may each be null. The destination may be
/// the source or the addend, with the same type and strides.
AMP_RUNTIME_EXPORT AmpStatus ampLayerNorm(
    const char *location, const AmpLayerNormParams *params,
    const AmpTensor *source, const AmpTensor *addend, const AmpTensor *scale,
    const AmpTensor *shift, const AmpTensor *destination);

/// The same, but also writes the result to `copy`, which has a type of its own
/// and overlaps no other operand. `copy` may be null.
AMP_RUNTIME_EXPORT AmpStatus
ampLayerNormWithCopy(const char *location, const AmpLayerNormParams *params,
                     const AmpTensor *source, const AmpTensor *addend,
                     const AmpTensor *scale, const AmpTensor *shift,
                     const AmpTensor *destination, const AmpTensor *copy);

typedef struct AmpSoftmaxParams {
  int32_t axis;
  /// Nonzero for log-softmax.
  int32_t logarithm;
} AmpSoftmaxParams;

AMP_RUNTIME_EXPORT AmpStatus ampSoftmax(const char *location,
                                        const AmpSoftmaxParams *params,
                                        const AmpTensor *source,
                                        const AmpTensor *destination);

typedef struct AmpAttentionParams {
  float scale;
  /// Nonzero if query i sees only the keys j <= i.
  int32_t causal;
  /// Nonzero if a row of only -inf scores gives 0 instead of NaN.
  int32_t zeroMaskedRows;
  /// Nonzero if the mask holds bytes, whatever its `type` says: a zero hides
  /// the key. Otherwise it holds floats, which are added to the scaled scores.
  int32_t booleanMask;
} AmpAttentionParams;

/// softmax(scale * query * keyᵀ + mask) * value, with scores and softmax in
/// f32. `query` is [batch…, Lq, D], `key` [batch…, Lk, D], `value` [batch…, Lk,
/// Dv], `mask` [batch…, Lq, Lk] or null, and `destination` [batch…, Lq, Dv],
/// all of one rank from 2 to 5. A size of 1 is broadcast in any dimension of
/// the mask, and in the batch dimensions of the key and the value. The
/// destination overlaps no other operand.
AMP_RUNTIME_EXPORT AmpStatus ampAttention(
    const char *location, const AmpAttentionParams *params,
    const AmpTensor *query, const AmpTensor *key, const AmpTensor *value,
    const AmpTensor *mask, const AmpTensor *destination);

/// Copies between two views of equal sizes, rounding to nearest even.
AMP_RUNTIME_EXPORT AmpStatus ampReorder(const char *location,
                                        const AmpTensor *source,
                                        const AmpTensor *destination);

#ifdef __cplusplus
}
#endif

#endif // AMP_RUNTIME_OPS_H
