//===- Scaler.h - The settings of a loss scaler -----------------*- C++ -*-===//

#ifndef AMP_LIB_DIALECT_AMP_SCALER_H
#define AMP_LIB_DIALECT_AMP_SCALER_H

#include "amp/Runtime/Training.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Operation.h"

namespace mlir::amp {

constexpr int64_t kScalerCounters = sizeof(AmpScalerCounters) / sizeof(int64_t);

/// An `amp.scaler` dictionary, with defaults for what it leaves out.
struct Scaler {
  /// Reports what is wrong with `settings` on `op`.
  static FailureOr<Scaler> parse(DictionaryAttr settings, Operation *op);

  AmpScalerParams params;
  float initial;
};

/// Whether the runtime can take a buffer of `type` as one run of elements.
bool isDense(MemRefType type);

} // namespace mlir::amp

#endif // AMP_LIB_DIALECT_AMP_SCALER_H
