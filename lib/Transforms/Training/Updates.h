//===- Updates.h - The loops that give state its new value ------*- C++ -*-===//

#ifndef AMP_LIB_TRANSFORMS_TRAINING_UPDATES_H
#define AMP_LIB_TRANSFORMS_TRAINING_UPDATES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::amp {

/// The `scf.if` in which a step changes its state, or else keeps it.
struct GuardedUpdate {
  static std::optional<GuardedUpdate> find(func::FuncOp function);

  /// The state of which `use` yields the new value, or null.
  BlockArgument getState(OpOperand &use) const;

  scf::IfOp guard;
  /// For each result of `guard`, the state that it is and no more, or null.
  SmallVector<BlockArgument> states;
};

/// Replaces each connected set of elementwise ops that only feed new state with
/// one generic, whose destinations are that state. Returns how many there are.
unsigned fuseUpdates(const GuardedUpdate &update);

/// The casts to a narrow type of `master`, perhaps reshaped.
SmallVector<Value> findCastsOfMaster(Value master);

} // namespace mlir::amp

#endif // AMP_LIB_TRANSFORMS_TRAINING_UPDATES_H
