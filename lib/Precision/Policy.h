//===- Policy.h - The allow, follow, deny and keep lists --------*- C++ -*-===//

#ifndef AMP_LIB_PRECISION_POLICY_H
#define AMP_LIB_PRECISION_POLICY_H

#include "amp/Precision/OpModel.h"
#include "llvm/ADT/StringMap.h"

#include <array>

namespace mlir::amp {

enum class OpClass : uint8_t {
  /// Reads narrow operands.
  Allow,
  /// Takes whichever types are cheaper.
  Follow,
  /// Reads and writes f32.
  Deny,
  /// Has the type of its producer.
  Keep,
};

struct Policy {
  /// The built-in lists for `narrowType`.
  explicit Policy(FloatType narrowType);

  /// The class of a step of `kind` that `op` makes.
  OpClass classify(Operation *op, OpKind kind) const;

  std::array<OpClass, static_cast<size_t>(OpKind::Unknown) + 1> byKind;
  /// Overrules `byKind`.
  llvm::StringMap<OpClass> byName;
  /// Whether a product of narrow values may well exceed the narrow range.
  bool productsMayOverflow;
};

} // namespace mlir::amp

#endif // AMP_LIB_PRECISION_POLICY_H
