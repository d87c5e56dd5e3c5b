//===- SavedValues.h - What one function saves for another ------*- C++ -*-===//

#ifndef AMP_LIB_DIALECT_AMP_SAVEDVALUES_H
#define AMP_LIB_DIALECT_AMP_SAVEDVALUES_H

#include "mlir/Interfaces/FunctionInterfaces.h"

#include <map>

namespace mlir::amp {

/// An argument or a result of a function.
struct SavedPort {
  FunctionOpInterface function;
  unsigned index;
};

/// The ports that have one number as their `amp.saved`.
struct SavedValue {
  /// Exactly one, in valid IR.
  SmallVector<SavedPort, 1> results;
  SmallVector<SavedPort, 1> arguments;
};

/// Those of the functions directly in `module`, by number.
std::map<uint64_t, SavedValue> findSavedValues(Operation *module);

/// Checks that each result has arguments to match, and that their types are
/// free to change, in `root` and the modules in it.
LogicalResult verifySavedValues(Operation *root);

bool isSavedArgument(Value value);

/// The functions that saved values join to `function`, and that itself.
SetVector<Operation *> findSavedPartners(FunctionOpInterface function);

/// Makes ordinary ports of the saved ones of `function`.
void removeSavedMarks(FunctionOpInterface function);

} // namespace mlir::amp

#endif // AMP_LIB_DIALECT_AMP_SAVEDVALUES_H
