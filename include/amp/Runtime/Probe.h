//===- Probe.h - Watching and steering compiled code --------------*- C -*-===//
//
// Code with switches has an f32 and a narrow version of each op. It asks the
// host which to run, and shows it what they read and write.
//
//===----------------------------------------------------------------------===//

#ifndef AMP_RUNTIME_PROBE_H
#define AMP_RUNTIME_PROBE_H

#include "amp/Runtime/Runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

/// The steps of `amp.probe`, which describes them.
typedef enum AmpProbeStep {
  AMP_PROBE_ASK_NARROW = 0,
  AMP_PROBE_ASK_WIDE = 1,
  AMP_PROBE_START = 2,
  AMP_PROBE_NARROW_DONE = 3,
  AMP_PROBE_WIDE_DONE = 4,
  AMP_PROBE_WEIGHTS = 5,
} AmpProbeStep;

typedef enum AmpProbedType {
  AMP_PROBED_F32 = 0,
  AMP_PROBED_BF16 = 1,
  AMP_PROBED_F16 = 2,
  AMP_PROBED_F64 = 3,
} AmpProbedType;

/// Dense elements, which are valid only inside the handler.
typedef struct AmpProbed {
  const void *data;
  int64_t count;
  /// An `AmpProbedType`.
  int64_t type;
} AmpProbed;

/// Returns whether a version that is asked about is to run.
typedef int32_t (*AmpProbeHandler)(int64_t op, AmpProbeStep step,
                                   const AmpProbed *values, int64_t count,
                                   void *userData);

/// Sets the handler for the calls that this thread makes. Without one, the f32
/// versions run.
AMP_RUNTIME_EXPORT void ampSetProbeHandler(AmpProbeHandler handler,
                                           void *userData);

/// What compiled code calls.
AMP_RUNTIME_EXPORT int32_t ampProbe(int64_t op, int32_t step,
                                    const AmpProbed *values, int64_t count);

#ifdef __cplusplus
}
#endif

#endif // AMP_RUNTIME_PROBE_H
