//===- FakeQuantTest.cpp - Rounding arrays to block formats ---------------===//
//
// Each instruction set has its own copy of the loops, and splits an array in
// its own way. The reference takes one value at a time, in f64.
//
//===----------------------------------------------------------------------===//

#include "amp/Runtime/Formats.h"
#include "amp/Runtime/Runtime.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>
#include <vector>

namespace {

/// For the scale rule `floor`.
float roundOneValue(const AmpBlockFormat &format, float value, float top) {
  if (!std::isfinite(top))
    return NAN;
  bool isMx = format.family == AMP_FORMAT_MX;
  bool isInteger = isMx && format.exponentBits == 0;
  if (value == 0)
    return isInteger ? 0 : value;

  int shared =
      std::max(std::ilogb(top) - (isMx ? std::ilogb(format.maximum) : 0), -127);
  int own = std::ilogb(value), normal = 1 - format.bias;
  int step = shared - format.mantissaBits;
  double limit = std::ldexp(double(format.maximum), isMx ? shared : 0);
  if (format.family == AMP_FORMAT_MSFP)
    limit = std::ldexp((1 << format.mantissaBits) - 1, ++step);
  else if (format.family == AMP_FORMAT_FBGEMM)
    step += std::max(normal - own, 0);
  else if (!isInteger)
    step += std::max(own - shared, normal);

  double steps = std::ldexp(std::abs(double(value)), -step);
  steps = format.rounding == AMP_ROUND_TOWARD_ZERO    ? std::floor(steps)
          : format.rounding == AMP_ROUND_NEAREST_AWAY ? std::round(steps)
                                                      : std::nearbyint(steps);
  auto rounded = float(std::min(std::ldexp(steps, step), limit));
  return isInteger && rounded == 0 ? 0 : std::copysign(rounded, value);
}

struct BlockedArray {
  /// Short significands give ties. A few unusual values make the blocks around
  /// them take the slower path.
  BlockedArray(int64_t outer, int64_t length, int64_t inner, int exponent = 0)
      : outer(outer), length(length), inner(inner),
        values(outer * length * inner) {
    std::mt19937 engine(values.size());
    for (float &value : values) {
      uint32_t bits = engine();
      value = std::ldexp(float(int(bits % 1024) - 512),
                         exponent - int((bits >> 10) % 6));
    }
    for (size_t index = 700; index < values.size(); index += 1301)
      values[index] = index % 2 ? -INFINITY : 0x1p100F;
  }

  std::vector<float> getExpected(const AmpBlockFormat &format) const {
    std::vector<float> expected(values.size());
    for (int64_t line = 0; line < outer * inner; ++line) {
      int64_t first = line / inner * length * inner + line % inner;
      for (int64_t begin = 0; begin < length; begin += format.blockSize) {
        int64_t end = std::min(length, begin + format.blockSize);
        float top = 0;
        for (int64_t at = begin; at < end; ++at)
          top = std::max(top, std::abs(values[first + at * inner]));
        for (int64_t at = begin; at < end; ++at)
          expected[first + at * inner] =
              roundOneValue(format, values[first + at * inner], top);
      }
    }
    return expected;
  }

  void check(const AmpBlockFormat &format) const {
    std::vector<float> expected = getExpected(format);
    expected.resize(values.size() + 16, 123);
    for (bool isInPlace : {false, true}) {
      std::vector<float> actual(expected.size(), 123);
      if (isInPlace)
        std::copy(values.begin(), values.end(), actual.begin());
      ASSERT_EQ(ampFakeQuant(&format, isInPlace ? actual.data() : values.data(),
                             actual.data(), outer, length, inner),
                AMP_STATUS_OK);
      auto [got, wanted] = std::mismatch(
          actual.begin(), actual.end(), expected.begin(), [](float a, float b) {
            return std::isnan(b) ? std::isnan(a)
                                 : a == b && std::signbit(a) == std::signbit(b);
          });
      ASSERT_TRUE(got == actual.end())
          << *got << " for " << *wanted << " at " << got - actual.begin()
          << " of " << outer << "x" << length << "x" << inner
          << " in blocks of " << format.blockSize
          << (isInPlace ? ", in place" : "");
    }
  }

  int64_t outer, length, inner;
  std::vector<float> values;
};

AmpBlockFormat getFormatWithBlocks(const char *name, int32_t blockSize) {
  AmpBlockFormat format = {};
  EXPECT_EQ(ampGetBlockFormat(name, &format), AMP_STATUS_OK) << name;
  format.blockSize = blockSize;
  return format;
}

TEST(FakeQuantTest, EveryFormatAndRounding) {
  for (const char *name :
       {"msfp11", "msfp16", "mxfp8_e4m3", "mxfp8_e5m2", "mxfp6_e2m3",
        "mxfp6_e3m2", "mxfp4", "mxint8", "fbgemm"})
    for (int32_t rounding = 0; rounding < 3; ++rounding)
      for (int exponent : {-140, 0, 110}) {
        SCOPED_TRACE(name);
        AmpBlockFormat format = getFormatWithBlocks(name, 16);
        format.rounding = rounding;
        BlockedArray(2, 530, 1, exponent).check(format);
        BlockedArray(1, 21, 37, exponent).check(format);
      }
}

TEST(FakeQuantTest, RowsOfAnyLength) {
  for (int32_t size : {1, 3, 8, 15, 16, 17, 32, 50})
    for (int64_t length : {1, 5, 15, 16, 17, 31, 33, 100, 512, 1100})
      BlockedArray(1500 / length + 1, length, 1)
          .check(getFormatWithBlocks(length % 2 ? "mxfp4" : "msfp12", size));
}

TEST(FakeQuantTest, ColumnsOfAnyWidth) {
  for (int32_t size : {3, 16, 32})
    for (int64_t inner :
         {2, 3, 4, 5, 7, 8, 9, 12, 15, 16, 17, 31, 32, 49, 1039, 1041})
      BlockedArray(inner < 100 ? 3 : 1, size + 5, inner)
          .check(getFormatWithBlocks(inner % 2 ? "mxfp4" : "msfp12", size));
}

TEST(FakeQuantTest, ThreadsLeaveEachOtherAlone) {
  int32_t threads = ampQueryThreadCount();
  ampSetThreadCount(3);
  for (int64_t inner : {1, 3, 9, 500})
    BlockedArray(500 / inner, 37, inner)
        .check(getFormatWithBlocks("mxfp4", 32));
  ampSetThreadCount(threads);
}

} // namespace
