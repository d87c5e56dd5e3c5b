//===- Tensor.cpp - Strided tensors of any float type, for tests ----------===//

#include "Tensor.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <gtest/gtest.h>
#include <numeric>

namespace mlir::amp::test {

/// A NaN in every type.
constexpr uint16_t gapBits = 0xffff;
constexpr int64_t marginElements = 32;

static int getFractionBits(AmpFloatType type) {
  return type == AMP_BF16 ? 7 : 10;
}
static int getExponentBias(AmpFloatType type) {
  return type == AMP_BF16 ? 127 : 15;
}

double decodeNarrow(uint16_t bits, AmpFloatType type) {
  int width = getFractionBits(type), bias = getExponentBias(type);
  int exponent = (bits & 0x7fff) >> width, fraction = bits % (1 << width);
  double magnitude = std::ldexp(fraction + (exponent ? 1 << width : 0),
                                std::max(exponent, 1) - bias - width);
  if (exponent > 2 * bias)
    magnitude = fraction ? NAN : INFINITY;
  return bits & 0x8000 ? -magnitude : magnitude;
}

static uint16_t encodeNarrow(double value, AmpFloatType type) {
  if (std::isnan(value))
    return 0x7fff;
  int width = getFractionBits(type), bias = getExponentBias(type);
  double magnitude = std::min(std::abs(value), std::ldexp(1, bias + 1));
  int exponent = std::max(std::ilogb(magnitude), 1 - bias);
  int units = int(std::nearbyint(std::ldexp(magnitude, width - exponent)));
  return uint16_t((std::signbit(value) ? 0x8000 : 0) +
                  ((exponent + bias - 1) << width) + units);
}

double roundTo(double value, AmpFloatType type) {
  return type == AMP_F32 ? float(value)
                         : decodeNarrow(encodeNarrow(value, type), type);
}

void forEachIndex(const Sizes &sizes,
                  const std::function<void(const Sizes &)> &visit) {
  if (std::count(sizes.begin(), sizes.end(), 0))
    return;
  Sizes index(sizes.size());
  for (int dim = 0; dim >= 0;) {
    visit(index);
    for (dim = int(sizes.size()) - 1; dim >= 0 && ++index[dim] == sizes[dim];)
      index[dim--] = 0;
  }
}

/// The dimensions, innermost first.
static std::vector<int> chooseOrder(Dice &dice, int rank, Storage storage) {
  std::vector<int> order(rank);
  std::iota(order.rbegin(), order.rend(), 0);
  if (rank < 2)
    return order;
  if (storage == Storage::ChannelsLast)
    std::rotate(order.begin(), order.end() - 2, order.end() - 1);
  if (storage == Storage::Transposed)
    std::swap(order[0], order[1]);
  if (storage == Storage::Permuted || storage == Storage::Scattered)
    for (int i = 1; i < rank; ++i)
      std::swap(order[i], order[dice.between(0, i)]);
  return order;
}

Tensor::Tensor(Dice &dice, AmpFloatType type, Sizes shape, Storage storage)
    : type(type), sizes(std::move(shape)), strides(sizes.size()),
      origin(marginElements) {
  bool isScattered = storage == Storage::Scattered;
  int64_t extent = isScattered ? dice.between(1, 2) : 1;
  for (int dim : chooseOrder(dice, int(sizes.size()), storage)) {
    if (sizes[dim] <= 1) {
      strides[dim] = dice.pick<int64_t>({0, 1, 7, extent});
      continue;
    }
    if (storage == Storage::Broadcast && dice.flip())
      continue;
    bool isReversed = isScattered && dice.between(0, 3) == 0;
    strides[dim] = isReversed ? -extent : extent;
    origin += isReversed ? extent * (sizes[dim] - 1) : 0;
    bool hasGap = isScattered || storage == Storage::Sliced;
    extent *= sizes[dim] + (hasGap ? dice.between(0, 2) : 0);
  }
  memory.assign((extent + 2 * marginElements) * (type == AMP_F32 ? 2 : 1),
                gapBits);
  forEachIndex(sizes, [&](const Sizes &index) { set(index, dice.real()); });
}

int64_t Tensor::locate(const Sizes &index) const {
  return std::inner_product(index.begin(), index.end(), strides.begin(),
                            origin) *
         (type == AMP_F32 ? 2 : 1);
}

double Tensor::get(const Sizes &index) const {
  if (type != AMP_F32)
    return decodeNarrow(memory[locate(index)], type);
  float value;
  std::memcpy(&value, &memory[locate(index)], sizeof value);
  return value;
}

void Tensor::set(const Sizes &index, double value) {
  auto single = float(value);
  if (type == AMP_F32)
    std::memcpy(&memory[locate(index)], &single, sizeof single);
  else
    memory[locate(index)] = encodeNarrow(value, type);
}

bool Tensor::hasIntactGaps() const {
  std::vector<uint16_t> gaps = memory;
  forEachIndex(sizes, [&](const Sizes &index) {
    std::fill_n(&gaps[locate(index)], type == AMP_F32 ? 2 : 1, gapBits);
  });
  return std::all_of(gaps.begin(), gaps.end(),
                     [](uint16_t bits) { return bits == gapBits; });
}

std::string Tensor::describe() const {
  return "type " + std::to_string(type) + " sizes " +
         testing::PrintToString(sizes) + " strides " +
         testing::PrintToString(strides) + "\n";
}

const AmpTensor *Tensor::view() {
  descriptor = {&memory[locate({})], sizes.data(), strides.data(),
                int32_t(sizes.size()), type};
  return &descriptor;
}

} // namespace mlir::amp::test
