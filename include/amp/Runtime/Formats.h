//===- Formats.h - C interface to emulated block formats ----------*- C -*-===//
//
// In a block format, a run of values shares one power of two. These functions
// need no context and no call, and use OpenMP's threads.
//
//===----------------------------------------------------------------------===//

#ifndef AMP_RUNTIME_FORMATS_H
#define AMP_RUNTIME_FORMATS_H

#include "amp/Runtime/Runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum AmpFormatFamily {
  /// A sign and `mantissaBits` bits of magnitude, with no hidden bit.
  AMP_FORMAT_MSFP = 0,
  /// OCP Microscaling: a small float, or an integer if `exponentBits` is 0.
  /// `mantissaBits` counts the bits after the point.
  AMP_FORMAT_MX = 1,
  /// The parameters of FBGEMM's FloatToMSFPQuantized.
  AMP_FORMAT_FBGEMM = 2,
} AmpFormatFamily;

typedef enum AmpRounding {
  AMP_ROUND_NEAREST_EVEN = 0,
  AMP_ROUND_NEAREST_AWAY = 1,
  AMP_ROUND_TOWARD_ZERO = 2,
} AmpRounding;

/// How an MX block's scale follows from its largest magnitude.
typedef enum AmpScaleRule {
  AMP_SCALE_FLOOR = 0,
  AMP_SCALE_CEIL = 1,
  AMP_SCALE_RCEIL = 2,
  AMP_SCALE_EVEN = 3,
} AmpScaleRule;

typedef struct AmpBlockFormat {
  /// An AmpFormatFamily, an AmpRounding and an AmpScaleRule.
  int32_t family, rounding, scaleRule;
  int32_t blockSize;
  int32_t exponentBits, mantissaBits, bias;
  /// The largest magnitude: of an MX element, or of a value under FBGEMM.
  float maximum;
} AmpBlockFormat;

/// Fills in a format such as "msfp12" or "mxfp4", with its usual block size and
/// rounding. Fails if there is none of that name.
AMP_RUNTIME_EXPORT AmpStatus ampGetBlockFormat(const char *name,
                                               AmpBlockFormat *format);

/// Rounds a dense array of `outer` x `length` x `inner` values to `format`, in
/// blocks along the middle axis. The last block may be short. `result` may be
/// `source`.
AMP_RUNTIME_EXPORT AmpStatus ampFakeQuant(const AmpBlockFormat *format,
                                          const float *source, float *result,
                                          int64_t outer, int64_t length,
                                          int64_t inner);

#ifdef __cplusplus
}
#endif

#endif // AMP_RUNTIME_FORMATS_H
