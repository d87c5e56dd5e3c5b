//===- Emulation.h - Block formats in compiled code ---------------*- C -*-===//

#ifndef AMP_RUNTIME_EMULATION_H
#define AMP_RUNTIME_EMULATION_H

#include "amp/Runtime/Formats.h"
#include "amp/Runtime/Ops.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct AmpFakeQuantParams {
  AmpBlockFormat format;
  int64_t axis;
  /// The number of equal parts of the axis. Blocks start anew in each.
  int64_t groups;
} AmpFakeQuantParams;

/// Is `ampFakeQuant` as an op of the current call, on any strides and types.
AMP_RUNTIME_EXPORT AmpStatus ampFakeQuantOp(const char *location,
                                            const AmpFakeQuantParams *params,
                                            const AmpTensor *source,
                                            const AmpTensor *destination);

#ifdef __cplusplus
}
#endif

#endif // AMP_RUNTIME_EMULATION_H
