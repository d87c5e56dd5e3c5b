//===- State.h - Arguments that a call updates ------------------*- C++ -*-===//

#ifndef AMP_LIB_ENGINE_STATE_H
#define AMP_LIB_ENGINE_STATE_H

#include "Engine/CompiledCode.h"

#include "llvm/Support/Error.h"

namespace mlir::amp {

/// Relates a signature to its entry point, which writes state to the arguments
/// and returns only the other results.
class StateSignature {
public:
  explicit StateSignature(const CompiledCode &code);

  ArrayRef<ArrayType> getReturnedTypes() const { return returnedTypes; }

  /// Fails if state shares memory with any other argument.
  llvm::Error checkOverlap(ArrayRef<Array> arguments) const;

  /// Completes what the entry point returned to the results of the signature.
  void insertState(ArrayRef<Array> arguments,
                   SmallVector<Array> &results) const;

private:
  bool hasState() const { return returnedTypes.size() < stateOfResult.size(); }

  ArrayRef<ArgumentUse> uses;
  SmallVector<std::optional<size_t>> stateOfResult;
  SmallVector<ArrayType> returnedTypes;
};

} // namespace mlir::amp

#endif // AMP_LIB_ENGINE_STATE_H
