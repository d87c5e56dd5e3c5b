//===- Policy.h - The classes and rules that apply --------------*- C++ -*-===//

#ifndef AMP_PRECISION_POLICY_H
#define AMP_PRECISION_POLICY_H

#include "Precision/Reason.h"
#include "amp/Precision/OpModel.h"

#include <array>

namespace mlir::amp {

/// On a module while a policy applies: the text of its file, perhaps empty.
constexpr StringLiteral kPolicyAttrName = "amp.policy";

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

/// The rules that a policy can turn off.
constexpr Reason kSafetyRules[] = {
    Reason::OutOfRange,  Reason::Integer,       Reason::Angle,
    Reason::Index,       Reason::Normalization, Reason::LoopAccumulator,
    Reason::MayOverflow, Reason::Residual,      Reason::ExactReader,
    Reason::Parameter};

class Policy {
public:
  /// The built-in policy for `narrowType`.
  explicit Policy(FloatType narrowType);

  /// That, as changed by the policy that was applied to `root`, if any.
  static FailureOr<Policy> get(Operation *root, FloatType narrowType);

  /// The class that an override gave `op`.
  std::optional<OpClass> getOverride(Operation *op) const;

  /// The class of a step of `kind` that `op`, which may be null, makes.
  OpClass classify(Operation *op, OpKind kind) const;

  /// Whether `rule` may hold the ports of `op`.
  bool enforces(Reason rule, Operation *op) const;

  /// False if `rule` is known to hold for no op.
  bool mayEnforce(Reason rule) const {
    return hasOverrides || !isOff[static_cast<size_t>(rule)];
  }

private:
  LogicalResult read(StringRef text, StringRef name, FloatType narrowType);

  std::array<OpClass, static_cast<size_t>(OpKind::Unknown) + 1> byKind;
  std::array<bool, static_cast<size_t>(Reason::None) + 1> isOff = {};
  bool hasOverrides = false;
  DenseMap<Operation *, OpClass> byOp;
};

} // namespace mlir::amp

#endif // AMP_PRECISION_POLICY_H
