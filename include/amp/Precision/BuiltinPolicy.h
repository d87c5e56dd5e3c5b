//===- BuiltinPolicy.h - The default policy, as a file ----------*- C++ -*-===//

#ifndef AMP_PRECISION_BUILTINPOLICY_H
#define AMP_PRECISION_BUILTINPOLICY_H

#include "mlir/Support/LLVM.h"

namespace mlir::amp {

/// The YAML text of the policy that applies where the user's says nothing.
StringRef getBuiltinPolicy();

} // namespace mlir::amp

#endif // AMP_PRECISION_BUILTINPOLICY_H
