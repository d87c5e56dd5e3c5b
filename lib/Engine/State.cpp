//===- State.cpp - Arguments that a call updates --------------------------===//

#include "Engine/State.h"
#include "Runtime/Library/Overlap.h"

#include "llvm/ADT/STLExtras.h"

using namespace mlir;
using namespace mlir::amp;

StateSignature::StateSignature(const CompiledCode &code)
    : uses(code.argumentUses), stateOfResult(code.resultTypes.size()) {
  for (auto [index, use] : llvm::enumerate(uses))
    if (use.isState())
      stateOfResult[use.stateResult] = index;
  for (auto [state, type] : llvm::zip_equal(stateOfResult, code.resultTypes))
    if (!state)
      returnedTypes.push_back(type);
}

llvm::Error StateSignature::checkOverlap(ArrayRef<Array> arguments) const {
  if (!hasState())
    return llvm::Error::success();
  runtime::ArgumentSpans spans;
  for (auto [index, array, use] : llvm::enumerate(arguments, uses))
    if (use.isReadByCall)
      spans.add(index, array.data, array.type.getByteSize(), use.isState());
  if (std::optional<std::string> message = spans.findOverlap())
    return llvm::createStringError(*message);
  return llvm::Error::success();
}

void StateSignature::insertState(ArrayRef<Array> arguments,
                                 SmallVector<Array> &results) const {
  if (!hasState())
    return;
  SmallVector<Array> returned = std::exchange(results, {});
  results.reserve(stateOfResult.size());
  Array *next = returned.begin();
  for (std::optional<size_t> state : stateOfResult)
    results.push_back(state ? arguments[*state] : *next++);
}
