//===- AmpDialect.h - What mixed precision adds -----------------*- C++ -*-===//

#ifndef AMP_DIALECT_AMP_AMPDIALECT_H
#define AMP_DIALECT_AMP_AMPDIALECT_H

#include "mlir/IR/Dialect.h"

#include "amp/Dialect/Amp/AmpDialect.h.inc"

namespace mlir::amp {

constexpr StringLiteral kPrecisionAttrName = "amp.precision";
constexpr StringLiteral kFrozenAttrName = "amp.frozen";
constexpr StringLiteral kPrepareAttrName = "amp.prepare";
constexpr StringLiteral kPreparedAttrName = "amp.prepared";
constexpr StringLiteral kNarrowAttrName = "amp.narrow";
constexpr StringLiteral kReasonAttrName = "amp.reason";

/// Whether `op`, or an op or function around it, carries `amp.precision`.
bool isPinned(Operation *op);

/// Pins `to` if `from` itself carries a pin.
void copyPin(Operation *from, Operation *to);

/// Whether `value` is a function's argument marked `amp.frozen`.
bool isFrozenArgument(Value value);

} // namespace mlir::amp

#endif // AMP_DIALECT_AMP_AMPDIALECT_H
