//===- Roles.h - Telling weights, activations and gradients -----*- C++ -*-===//

#ifndef AMP_LIB_EMULATION_ROLES_H
#define AMP_LIB_EMULATION_ROLES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace mlir::amp {

/// A value has the last role among those that it is computed from. The first
/// three are in the order of `kRoleNames`.
enum class TensorRole : uint8_t {
  Weights,
  Activations,
  Gradients,
  /// What an optimizer makes of finished gradients.
  Update,
};

class TensorRoles {
public:
  explicit TensorRoles(ModuleOp module);

  TensorRole get(Value value) const { return roles.lookup(value); }

  /// Whether `value` is an argument of a function that marks none of them, and
  /// so could hold weights for all that is known.
  bool isUndeclared(Value value) const { return undeclared.contains(value); }

private:
  void raise(Value value, TensorRole role);
  void seedArguments(FunctionOpInterface function);
  void follow(OpOperand &use, TensorRole role);

  /// Raises the value that is as far from the end of `targets` as `use` is from
  /// that of its op's operands, which is how loops and calls line values up.
  void raiseCounterpart(OpOperand &use, ValueRange targets, TensorRole role);

  /// Constants, and whatever else is absent, are weights.
  DenseMap<Value, TensorRole> roles;
  DenseSet<Value> undeclared;
  SmallVector<Value> pending;
  DenseMap<Operation *, Operation *> callees;
  DenseMap<Operation *, SmallVector<Operation *>> callers;
  /// The arguments that receive each saved result, by function and position.
  DenseMap<std::pair<Operation *, unsigned>, SmallVector<Value, 1>> receivers;
};

} // namespace mlir::amp

#endif // AMP_LIB_EMULATION_ROLES_H
