//===- Steps.h - Repeated calls that carry state ----------------*- C++ -*-===//

#ifndef TOOLS_AMP_RUN_STEPS_H
#define TOOLS_AMP_RUN_STEPS_H

#include "Engine/StateCopies.h"

namespace mlir::amp {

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
