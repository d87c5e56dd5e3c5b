//===- Training.h - C interface to loss scaling -------------------*- C -*-===//

#ifndef AMP_RUNTIME_TRAINING_H
#define AMP_RUNTIME_TRAINING_H

#include "amp/Runtime/Runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

//===----------------------------------------------------------------------===//
// For any program: these need no context and no call
//===----------------------------------------------------------------------===//

/// A run of elements, which are updated in place. No two may overlap.
typedef struct AmpFloats {
  float *data;
  int64_t size;
} AmpFloats;

/// Multiplies `count` arrays by `scale`.
AMP_RUNTIME_EXPORT void ampScale(const AmpFloats *arrays, int64_t count,
                                 float scale);

/// Multiplies them by its reciprocal. Returns the position of the first array
/// that then holds a NaN or an infinity, or -1 if none does.
AMP_RUNTIME_EXPORT int64_t ampUnscale(const AmpFloats *arrays, int64_t count,
                                      float scale);

typedef enum AmpScalerKind {
  /// The scale is 1, and steps are still checked.
  AMP_SCALER_NONE = 0,
  AMP_SCALER_STATIC = 1,
  /// Each overflow lowers the scale.
  AMP_SCALER_DYNAMIC = 2,
  /// The scale falls from the `hysteresis`th overflow since it last grew.
  AMP_SCALER_HYSTERESIS = 3,
} AmpScalerKind;

typedef struct AmpScalerParams {
  /// An AmpScalerKind.
  int32_t kind;
  /// Nonzero if a step that overflows is redone at a lower scale. Such a step
  /// always lowers it. A scale that cannot change still skips.
  int32_t redo;
  float floor, ceiling;
  double growth, backoff;
  /// The clean steps in a row after which the scale grows.
  int64_t interval;
  int64_t hysteresis;
  /// The skips in a row, among those that no lower scale follows, at which the
  /// scaler gives up.
  int64_t patience;
} AmpScalerParams;

/// All start at 0.
typedef struct AmpScalerCounters {
  /// Since the last overflow or growth.
  int64_t cleanSteps;
  /// Since the last growth.
  int64_t overflows;
  /// Counts towards `patience`.
  int64_t futileSkips;
  /// All steps that were ever skipped or redone.
  int64_t lostSteps;
} AmpScalerCounters;

typedef enum AmpOverflow {
  AMP_OVERFLOW_NONE = 0,
  AMP_OVERFLOW_GRADIENT = 1,
  /// The loss is not finite. No scale cures that, so the scale stays.
  AMP_OVERFLOW_FORWARD = 2,
} AmpOverflow;

typedef enum AmpStepStatus {
  AMP_STEP_COMMITTED = 0,
  AMP_STEP_SKIPPED = 1,
  /// Take the step again, on the same batch.
  AMP_STEP_REDO = 2,
  AMP_STEP_FORWARD_OVERFLOW = 3,
  /// The scale was at its floor, or patience has run out. Nothing has changed.
  AMP_STEP_STUCK = 4,
} AmpStepStatus;

/// Updates the scale and its counters after a step.
AMP_RUNTIME_EXPORT AmpStepStatus ampUpdateScale(const AmpScalerParams *params,
                                                AmpOverflow overflow,
                                                float *scale,
                                                AmpScalerCounters *counters);

//===----------------------------------------------------------------------===//
// For the host of a compiled step
//===----------------------------------------------------------------------===//

/// Replaces each array by its mean over all ranks, on the calling thread.
/// Anything but 0 fails the call.
typedef int32_t (*AmpAllReduceHandler)(const AmpFloats *arrays, int64_t count,
                                       void *userData);

/// Without a handler, `amp.all_reduce` does nothing.
AMP_RUNTIME_EXPORT void ampCallSetAllReduceHandler(AmpCall *call,
                                                   AmpAllReduceHandler handler,
                                                   void *userData);

//===----------------------------------------------------------------------===//
// For compiled code: the amp ops, which act on the current call as in Ops.h
//===----------------------------------------------------------------------===//

AMP_RUNTIME_EXPORT int64_t ampUnscaleOp(const char *location,
                                        const AmpFloats *arrays, int64_t count,
                                        float scale);

AMP_RUNTIME_EXPORT AmpStatus ampAllReduceOp(const char *location,
                                            const AmpFloats *arrays,
                                            int64_t count);

/// Fails the call where `ampUpdateScale` is stuck. `names` holds `nameCount`
/// strings, each ended by a zero.
AMP_RUNTIME_EXPORT int32_t ampUpdateScaleOp(const char *location,
                                            const AmpScalerParams *params,
                                            const char *names,
                                            int64_t nameCount, int64_t culprit,
                                            int32_t lossIsFinite, float *scale,
                                            AmpScalerCounters *counters);

#ifdef __cplusplus
}
#endif

#endif // AMP_RUNTIME_TRAINING_H
