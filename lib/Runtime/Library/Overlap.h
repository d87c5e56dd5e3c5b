//===- Overlap.h - State that shares memory ---------------------*- C++ -*-===//
//
// The engine makes this check too, so it is inline and throws nothing.
//
//===----------------------------------------------------------------------===//

#ifndef AMP_LIB_RUNTIME_LIBRARY_OVERLAP_H
#define AMP_LIB_RUNTIME_LIBRARY_OVERLAP_H

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace mlir::amp::runtime {

/// The memory that the arguments of a call take.
class ArgumentSpans {
public:
  void add(size_t argument, const void *data, uintptr_t bytes, bool isState) {
    auto begin = reinterpret_cast<uintptr_t>(data);
    if (bytes > 0)
      spans.push_back({begin, begin + bytes, argument, isState});
  }

  /// A message, if state shares memory with any other argument.
  std::optional<std::string> findOverlap() {
    std::stable_sort(spans.begin(), spans.end(),
                     [](const Span &left, const Span &right) {
                       return left.begin < right.begin;
                     });
    // Of the spans so far, the one that ends last.
    Span furthest;
    for (const Span &span : spans) {
      const Span &state = furthest.isState ? furthest : span;
      const Span &other = furthest.isState ? span : furthest;
      if (span.begin < furthest.end && state.isState)
        return "argument " + std::to_string(state.argument) +
               " is state, so it cannot share memory with argument " +
               std::to_string(other.argument);
      if (span.end > furthest.end)
        furthest = span;
    }
    return std::nullopt;
  }

private:
  struct Span {
    uintptr_t begin = 0, end = 0;
    size_t argument = 0;
    bool isState = false;
  };

  std::vector<Span> spans;
};

} // namespace mlir::amp::runtime

#endif // AMP_LIB_RUNTIME_LIBRARY_OVERLAP_H
