//===- Steps.h - Repeated calls that carry state ----------------*- C++ -*-===//

#ifndef TOOLS_AMP_RUN_STEPS_H
#define TOOLS_AMP_RUN_STEPS_H

#include "Engine/Model.h"

namespace mlir::amp {

/// `inputs`, with copies in place of those that a call of `model` writes.
llvm::Expected<SmallVector<Array>> cloneState(const Model &model,
                                              ArrayRef<Array> inputs);

/// Overwrites the state among `to` with that among `from`.
void restoreState(const Model &model, ArrayRef<Array> from, ArrayRef<Array> to);

struct StepsOutcome {
  /// The results of the last call, and its arguments as they were before it.
  SmallVector<Array> results, lastInputs;
  double firstCallSeconds = 0;
};

/// Takes `count` steps on a copy of the state among `inputs`. If there is a
/// `log`, each call prints its loss, scale and status there.
llvm::Expected<StepsOutcome> runSteps(Model &model, ArrayRef<Array> inputs,
                                      unsigned count, raw_ostream *log);

} // namespace mlir::amp

#endif // TOOLS_AMP_RUN_STEPS_H
