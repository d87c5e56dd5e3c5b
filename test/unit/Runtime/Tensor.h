//===- Tensor.h - Strided tensors of any float type, for tests --*- C++ -*-===//

#ifndef AMP_TEST_UNIT_RUNTIME_TENSOR_H
#define AMP_TEST_UNIT_RUNTIME_TENSOR_H

#include "amp/Runtime/Ops.h"

#include <functional>
#include <random>
#include <string>
#include <vector>

namespace mlir::amp::test {

using Sizes = std::vector<int64_t>;

/// Number formats by their definition, sharing no code with the runtime.
double decodeNarrow(uint16_t bits, AmpFloatType type);
double roundTo(double value, AmpFloatType type);

/// Calls `visit` with every index, in row-major order.
void forEachIndex(const Sizes &sizes,
                  const std::function<void(const Sizes &)> &visit);

enum class Storage {
  RowMajor,
  ChannelsLast,
  /// The last two dimensions are swapped.
  Transposed,
  /// Rows are contiguous, but are slices of longer ones.
  Sliced,
  /// Dense, with the dimensions in a random order.
  Permuted,
  /// Permuted, with gaps, and with some dimensions reversed.
  Scattered,
  /// Some strides are 0, so it must not be written.
  Broadcast,
};

/// Seeded choices.
class Dice {
public:
  explicit Dice(unsigned seed) : engine(seed) {}

  int64_t between(int64_t low, int64_t high) {
    return low + int64_t(engine() % uint64_t(high - low + 1));
  }
  bool flip() { return between(0, 1) == 1; }
  double real() { return double(between(-1000000, 1000000)) / 1000000; }
  template <typename T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[between(0, int64_t(choices.size()) - 1)];
  }
  AmpFloatType type() { return pick({AMP_F32, AMP_BF16, AMP_F16}); }
  Storage outputStorage() { return Storage(between(0, 5)); }
  Storage inputStorage() { return Storage(between(0, 6)); }

private:
  std::mt19937_64 engine;
};

/// Starts with random values in [-1, 1]. Dimensions of size 1 get arbitrary
/// strides, and the memory around the elements holds NaN.
class Tensor {
public:
  Tensor(Dice &dice, AmpFloatType type, Sizes sizes,
         Storage storage = Storage::RowMajor);

  double get(const Sizes &index) const;
  void set(const Sizes &index, double value);

  /// Whether the memory around the elements is as it was.
  bool hasIntactGaps() const;
  std::string describe() const;

  const AmpTensor *view();

  AmpFloatType type;
  Sizes sizes, strides;

private:
  int64_t locate(const Sizes &index) const;

  /// In units of 16 bits.
  std::vector<uint16_t> memory;
  int64_t origin = 0;
  AmpTensor descriptor = {};
};

} // namespace mlir::amp::test

#endif // AMP_TEST_UNIT_RUNTIME_TENSOR_H
