//===- Reason.h - Why an op is narrow, or is not ----------------*- C++ -*-===//

#ifndef AMP_LIB_PRECISION_REASON_H
#define AMP_LIB_PRECISION_REASON_H

#include "mlir/Support/LLVM.h"

#include <cstdint>

namespace mlir::amp {

/// If several apply to an op, the first is the one to tell.
enum class Reason : uint8_t {
  Allowed,
  Cheaper,

  // The rest hold ports in f32.
  Pinned,
  UnknownOp,
  Denied,
  OutOfRange,
  Integer,
  Angle,
  Index,
  Normalization,
  LoopAccumulator,
  MayOverflow,
  Residual,
  ExactReader,
  Parameter,
  WideReader,
  Kept,
  NoAllowedOp,
  NotCheaper,
  FixedType,
  None,
};

/// The value of `amp.reason`.
StringRef getReasonName(Reason reason);

} // namespace mlir::amp

#endif // AMP_LIB_PRECISION_REASON_H
