//===- Fingerprint.h - A hash of samples of some memory ---------*- C++ -*-===//

#ifndef AMP_PYTHON_FINGERPRINT_H
#define AMP_PYTHON_FINGERPRINT_H

#include <cstddef>
#include <cstdint>

namespace mlir::amp::python {

/// Folds two words into one. Each bit of the result depends on both.
inline uint64_t mixWords(uint64_t first, uint64_t second) {
  __uint128_t product = static_cast<__uint128_t>(first ^ 0x9E3779B97F4A7C15) *
                        (second ^ 0xB7E151628AED2A6B);
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}

/// Evenly spaced cache lines of some memory, with its first and last bytes. If
/// there are enough of them, they cover it.
struct Samples {
  static constexpr size_t kLineBytes = 64;

  /// Weights have left the cache since the last call, and many can be on their
  /// way at once.
  void prefetch() const;

  uint64_t hash() const;

  const char *data = nullptr;
  size_t size = 0;
  /// At least 2.
  size_t lineCount = 2;
};

} // namespace mlir::amp::python

#endif // AMP_PYTHON_FINGERPRINT_H
