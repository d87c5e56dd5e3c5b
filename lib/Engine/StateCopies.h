//===- StateCopies.h - Calls that leave their state alone -------*- C++ -*-===//

#ifndef AMP_LIB_ENGINE_STATECOPIES_H
#define AMP_LIB_ENGINE_STATECOPIES_H

#include "Engine/Model.h"

namespace mlir::amp {

/// `inputs`, with copies in place of those that a call of `model` writes.
llvm::Expected<SmallVector<Array>> cloneState(const Model &model,
                                              ArrayRef<Array> inputs);

/// Overwrites the state among `to` with that among `from`.
void restoreState(const Model &model, ArrayRef<Array> from, ArrayRef<Array> to);

/// Calls `model` on a copy of the state among `inputs`.
llvm::Expected<SmallVector<Array>> runOnStateCopy(Model &model,
                                                  ArrayRef<Array> inputs);

/// A step is taken again with a lower loss scale until it fits. This gives the
/// arguments of the last try, which is the one whose results count.
llvm::Expected<SmallVector<Array>>
settleLossScale(Model &model, SmallVector<Array> arguments);

} // namespace mlir::amp

#endif // AMP_LIB_ENGINE_STATECOPIES_H
