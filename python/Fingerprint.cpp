//===- Fingerprint.cpp - A hash of samples of some memory -----------------===//

#include "Fingerprint.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace mlir::amp::python {

/// Calls `visit` on the start of each line. `size` is at least one line.
template <typename Visit>
static void forEachLine(const Samples &samples, Visit visit) {
  constexpr size_t line = Samples::kLineBytes;
  size_t last = samples.size - line;
  size_t step = line;
  if (samples.size > samples.lineCount * line)
    step *= last / line / (samples.lineCount - 1) + 1;
  for (size_t offset = 0; offset < last; offset += step)
    visit(samples.data + offset);
  visit(samples.data + last);
}

void Samples::prefetch() const {
  if (size >= kLineBytes)
    forEachLine(*this, [](const char *line) {
      __builtin_prefetch(line, /*write=*/0, /*locality=*/2);
    });
}

uint64_t Samples::hash() const {
  uint64_t state = size;
  auto add = [&](const char *bytes, size_t count) {
    std::array<uint64_t, kLineBytes / sizeof(uint64_t)> words = {};
    std::memcpy(words.data(), bytes, count);
    state = mixWords(state, mixWords(mixWords(mixWords(words[0], words[1]),
                                              mixWords(words[2], words[3])),
                                     mixWords(mixWords(words[4], words[5]),
                                              mixWords(words[6], words[7]))));
  };
  if (size >= kLineBytes)
    forEachLine(*this, [&](const char *line) { add(line, kLineBytes); });
  else if (size > 0)
    add(data, size);
  return state;
}

} // namespace mlir::amp::python
