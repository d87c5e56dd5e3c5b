//===- State.cpp - Arguments that a call updates --------------------------===//

#include "Engine/State.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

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
  struct Span {
    uintptr_t begin = 0, end = 0;
    size_t argument = 0;
  };
  SmallVector<Span> spans;
  for (auto [index, array] : llvm::enumerate(arguments)) {
    auto begin = reinterpret_cast<uintptr_t>(array.data);
    if (uintptr_t size = array.type.getByteSize();
        size > 0 && uses[index].isReadByCall)
      spans.push_back({begin, begin + size, index});
  }
  llvm::stable_sort(spans, [](const Span &left, const Span &right) {
    return left.begin < right.begin;
  });
  // Of the spans so far, the one that ends last.
  Span furthest;
  for (const Span &span : spans) {
    size_t state = furthest.argument, other = span.argument;
    if (!uses[state].isState())
      std::swap(state, other);
    if (span.begin < furthest.end && uses[state].isState())
      return llvm::createStringError(llvm::formatv(
          "argument {0} is state, so it cannot share memory with argument {1}",
          state, other));
    if (span.end > furthest.end)
      furthest = span;
  }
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
