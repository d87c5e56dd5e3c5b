//===- Arguments.h - The attributes of a function's argument ----*- C++ -*-===//

#ifndef AMP_LIB_DIALECT_AMP_ARGUMENTS_H
#define AMP_LIB_DIALECT_AMP_ARGUMENTS_H

#include "mlir/Interfaces/FunctionInterfaces.h"

namespace mlir::amp {

/// Null if `value` is no argument of a function, or lacks the attribute.
inline Attribute getArgumentAttribute(Value value, StringRef name) {
  auto argument = dyn_cast<BlockArgument>(value);
  if (!argument || !argument.getOwner()->isEntryBlock())
    return {};
  auto function =
      dyn_cast<FunctionOpInterface>(argument.getOwner()->getParentOp());
  return function ? function.getArgAttr(argument.getArgNumber(), name)
                  : Attribute();
}

} // namespace mlir::amp

#endif // AMP_LIB_DIALECT_AMP_ARGUMENTS_H
