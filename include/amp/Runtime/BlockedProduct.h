//===- BlockedProduct.h - Matrix products in block formats --------*- C -*-===//
//
// A fully connected layer as block-format hardware computes it. Both operands
// are rounded as ampFakeQuant does, in blocks along the depth. Two blocks give
// an exact integer dot product, which is converted to f32, scaled by both
// shared exponents, and added to the result in f32, in the blocks' order. The
// bits of a result depend on neither the CPU, the threads nor the other rows.
//
// These functions need no context and no call, and use OpenMP's threads.
//
//===----------------------------------------------------------------------===//

#ifndef AMP_RUNTIME_BLOCKEDPRODUCT_H
#define AMP_RUNTIME_BLOCKEDPRODUCT_H

#include "amp/Runtime/Formats.h"

#ifdef __cplusplus
extern "C" {
#endif

/// Converted weights. They never change, so threads may share them.
typedef struct AmpBlockedWeights AmpBlockedWeights;

/// Returns a static sentence that says why there is no product of these two
/// formats, or null if there is one.
AMP_RUNTIME_EXPORT const char *
ampCheckBlockedFormats(const AmpBlockFormat *activationFormat,
                       const AmpBlockFormat *weightFormat);

/// Converts dense weights of `depth` x `columns` values, or of `columns` x
/// `depth` if `isTransposed` is not 0. Their layout depends on both formats.
/// `*packed` is null after a failure.
AMP_RUNTIME_EXPORT AmpStatus ampBlockedWeightsCreate(
    const AmpBlockFormat *activationFormat, const AmpBlockFormat *weightFormat,
    const float *weights, int64_t depth, int64_t columns, int32_t isTransposed,
    AmpBlockedWeights **packed);

/// Accepts null.
AMP_RUNTIME_EXPORT void ampBlockedWeightsDestroy(AmpBlockedWeights *weights);

/// result = activations * weights + bias, for dense `rows` x depth activations
/// and a dense `rows` x columns result. `bias` has one value for each column,
/// is not rounded, is added last, and may be null. A NaN or an infinity among
/// the operands gives NaN in each result that it takes part in.
AMP_RUNTIME_EXPORT AmpStatus ampBlockedProduct(const float *activations,
                                               int64_t rows,
                                               const AmpBlockedWeights *weights,
                                               const float *bias,
                                               float *result);

#ifdef __cplusplus
}
#endif

#endif // AMP_RUNTIME_BLOCKEDPRODUCT_H
