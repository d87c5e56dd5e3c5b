//===- Gradients.h - The primitives of training -------------------*- C -*-===//
//
// These follow the conventions of Ops.h, and have the meaning of the dnn ops of
// the same names. `gradient` is that of the forward op's result. Vectors and
// statistics are f32.
//
//===----------------------------------------------------------------------===//

#ifndef AMP_RUNTIME_GRADIENTS_H
#define AMP_RUNTIME_GRADIENTS_H

#include "amp/Runtime/Ops.h"

#ifdef __cplusplus
extern "C" {
#endif

/// `params` are the forward op's, without post-ops.
AMP_RUNTIME_EXPORT AmpStatus ampConvolutionBackwardData(
    const char *location, const AmpConvolutionParams *params,
    const AmpTensor *gradient, const AmpTensor *weights,
    const AmpTensor *sourceGradient);

/// `biasGradient` may be null.
AMP_RUNTIME_EXPORT AmpStatus ampConvolutionBackwardWeights(
    const char *location, const AmpConvolutionParams *params,
    const AmpTensor *gradient, const AmpTensor *source,
    const AmpTensor *weightsGradient, const AmpTensor *biasGradient);

/// `source` is null unless the kind is max.
AMP_RUNTIME_EXPORT AmpStatus
ampPoolingBackward(const char *location, const AmpPoolingParams *params,
                   const AmpTensor *gradient, const AmpTensor *source,
                   const AmpTensor *sourceGradient);

typedef struct AmpBatchNormTrainingParams {
  float epsilon;
  int32_t relu;
} AmpBatchNormTrainingParams;

/// Writes the last three. `addend` may be null.
AMP_RUNTIME_EXPORT AmpStatus ampBatchNormTraining(
    const char *location, const AmpBatchNormTrainingParams *params,
    const AmpTensor *source, const AmpTensor *addend, const AmpTensor *scale,
    const AmpTensor *shift, const AmpTensor *destination, const AmpTensor *mean,
    const AmpTensor *variance);

typedef struct AmpBatchNormBackwardParams {
  int32_t fixedStatistics;
} AmpBatchNormBackwardParams;

/// `gate` may be null.
AMP_RUNTIME_EXPORT AmpStatus ampBatchNormBackward(
    const char *location, const AmpBatchNormBackwardParams *params,
    const AmpTensor *gradient, const AmpTensor *source, const AmpTensor *gate,
    const AmpTensor *scale, const AmpTensor *mean,
    const AmpTensor *inverseDeviation, const AmpTensor *sourceGradient,
    const AmpTensor *scaleGradient, const AmpTensor *shiftGradient);

typedef struct AmpLayerNormBackwardParams {
  int32_t rms;
} AmpLayerNormBackwardParams;

/// `scale` may be null.
AMP_RUNTIME_EXPORT AmpStatus ampLayerNormBackward(
    const char *location, const AmpLayerNormBackwardParams *params,
    const AmpTensor *gradient, const AmpTensor *source, const AmpTensor *scale,
    const AmpTensor *mean, const AmpTensor *inverseDeviation,
    const AmpTensor *sourceGradient, const AmpTensor *scaleGradient,
    const AmpTensor *shiftGradient);

#ifdef __cplusplus
}
#endif

#endif // AMP_RUNTIME_GRADIENTS_H
