//===- BlockedProductTest.cpp - Products of blocks of integers ------------===//
//
// The reference is ampFakeQuant followed by plain loops in f64, where the dot
// product of two blocks is exact.
//
//===----------------------------------------------------------------------===//

#include "amp/Runtime/BlockedProduct.h"

#include <gtest/gtest.h>

#include <cfloat>
#include <cmath>
#include <random>
#include <string>
#include <vector>

namespace {

using Values = std::vector<float>;

AmpBlockFormat named(const char *name, int32_t blockSize = 0) {
  AmpBlockFormat format = {};
  EXPECT_EQ(ampGetBlockFormat(name, &format), AMP_STATUS_OK) << name;
  if (blockSize)
    format.blockSize = blockSize;
  return format;
}

AmpBlockFormat fbgemm(int32_t mantissaBits, int32_t bias, float maximum) {
  AmpBlockFormat format = named("fbgemm");
  format.mantissaBits = mantissaBits;
  format.bias = bias;
  format.maximum = maximum;
  return format;
}

/// Normal values, times powers of two from `-spread` to `spread`.
Values drawValues(int64_t count, unsigned seed, int spread = 2) {
  std::mt19937 engine(seed);
  std::normal_distribution<float> normal;
  std::uniform_int_distribution<int> exponent(-spread, spread);
  Values values(count);
  for (float &value : values) {
    value = normal(engine);
    value = std::ldexp(value, exponent(engine));
  }
  return values;
}

struct BlockedLayer {
  BlockedLayer(AmpBlockFormat aFormat, AmpBlockFormat wFormat, int64_t m,
               int64_t k, int64_t n)
      : aFormat(aFormat), wFormat(wFormat), m(m), k(k), n(n),
        a(drawValues(m * k, 1)), w(drawValues(k * n, 2)) {}

  Values multiply(bool transposes = false) const {
    Values source = w;
    for (int64_t index = 0; transposes && index < k * n; ++index)
      source[index % n * k + index / n] = w[index];
    AmpBlockedWeights *packed = nullptr;
    EXPECT_EQ(ampBlockedWeightsCreate(&aFormat, &wFormat, source.data(), k, n,
                                      transposes, &packed),
              AMP_STATUS_OK);
    constexpr float untouched = 123;
    Values result(m * n + 64, untouched);
    EXPECT_EQ(ampBlockedProduct(a.data(), m, packed,
                                bias.empty() ? nullptr : bias.data(),
                                result.data()),
              AMP_STATUS_OK);
    ampBlockedWeightsDestroy(packed);
    EXPECT_EQ(Values(result.begin() + m * n, result.end()),
              Values(64, untouched));
    result.resize(m * n);
    return result;
  }

  /// Adds up exact products of blocks in f32.
  Values getExpected() const {
    Values left = a, right = w, expected(m * n);
    EXPECT_EQ(ampFakeQuant(&aFormat, left.data(), left.data(), m, k, 1),
              AMP_STATUS_OK);
    EXPECT_EQ(ampFakeQuant(&wFormat, right.data(), right.data(), 1, k, n),
              AMP_STATUS_OK);
    for (int64_t index = 0; index < m * n; ++index) {
      float &total = expected[index];
      for (int64_t begin = 0; begin < k; begin += aFormat.blockSize) {
        double sum = 0;
        for (int64_t i = begin; i < std::min(k, begin + aFormat.blockSize); ++i)
          sum += double(left[index / n * k + i]) * right[i * n + index % n];
        int exponent = 0;
        auto fraction = float(std::frexp(sum, &exponent));
        total = float(total + std::ldexp(double(fraction), exponent));
      }
      total += bias.empty() ? 0 : bias[index % n];
    }
    return expected;
  }

  void check() const {
    Values expected = getExpected();
    for (bool transposes : {false, true}) {
      Values actual = multiply(transposes);
      for (int64_t index = 0; index < m * n; ++index)
        ASSERT_EQ(actual[index], expected[index])
            << "at " << index << " of " << m << "x" << k << "x" << n
            << " in blocks of " << aFormat.blockSize
            << (transposes ? ", transposed" : "");
    }
  }

  AmpBlockFormat aFormat, wFormat;
  int64_t m, k, n;
  Values a, w, bias;
};

const std::vector<const char *> integerFormats = {
    "msfp11", "msfp12", "msfp13", "msfp14",     "msfp15",
    "msfp16", "mxint8", "mxfp4",  "mxfp6_e2m3", "mxfp6_e3m2"};

TEST(BlockedProductTest, WorkedExample) {
  BlockedLayer layer(named("msfp12"), named("msfp12"), 1, 4, 1);
  layer.a = {1, 0.3F, -0.7F, 0.01F};
  layer.w = {3, -2, 1, 0.5F};
  EXPECT_EQ(layer.multiply(), Values{2});
}

TEST(BlockedProductTest, EveryPairOfFormats) {
  for (const char *left : integerFormats)
    for (const char *right : integerFormats)
      for (int32_t size : {16, 32}) {
        SCOPED_TRACE(std::string(left) + " by " + right);
        BlockedLayer(named(left, size), named(right, size), 11, 75, 19).check();
      }
}

TEST(BlockedProductTest, EveryRoundingAndScaleRule) {
  for (const char *name : integerFormats)
    for (int32_t rounding = 0; rounding < 3; ++rounding)
      for (int32_t rule = 0; rule < (name[1] == 'x' ? 4 : 1); ++rule) {
        SCOPED_TRACE(name);
        AmpBlockFormat format = named(name);
        format.rounding = rounding;
        format.scaleRule = rule;
        BlockedLayer(format, format, 9, 130, 17).check();
      }
}

TEST(BlockedProductTest, FbgemmParameters) {
  for (AmpBlockFormat format :
       {named("fbgemm"), fbgemm(2, 127, 0x1.cp127F), fbgemm(4, 1, 3.5F),
        fbgemm(3, -1, 0.25F), fbgemm(13, 15, 65504)})
    for (int spread : {2, 20}) {
      SCOPED_TRACE(format.mantissaBits);
      BlockedLayer layer(format, format, 9, 70, 21);
      layer.a = drawValues(9 * 70, 3, spread);
      layer.check();
    }
}

TEST(BlockedProductTest, AnyShapeWithBias) {
  for (const char *name : {"msfp12", "mxint8"})
    for (int64_t m : {0, 1, 2, 7, 17, 131})
      for (int64_t k : {0, 1, 15, 33})
        for (int64_t n : {0, 1, 16, 33}) {
          BlockedLayer layer(named(name), named(name), m, k, n);
          layer.bias = drawValues(n, 3);
          layer.check();
        }
}

TEST(BlockedProductTest, AnyBlockSize) {
  for (const char *name : {"msfp11", "msfp15", "msfp16"})
    for (int32_t size : {1, 2, 3, 5, 13, 17, 31, 64, 100, 257, INT32_MAX})
      BlockedLayer(named(name, size), named(name, size), 7, 301, 18).check();
}

TEST(BlockedProductTest, ChunksAndThreadsChangeNoBit) {
  int32_t threads = ampQueryThreadCount();
  for (const char *name : {"msfp13", "msfp16"}) {
    BlockedLayer layer(named(name), named(name), 150, 1700, 41);
    layer.bias = drawValues(41, 3);
    Values expected = layer.getExpected();
    for (int32_t count : {1, 2, 5}) {
      ampSetThreadCount(count);
      EXPECT_TRUE(layer.multiply() == expected) << name << ", " << count;
    }
  }
  ampSetThreadCount(threads);
}

/// Every code is the largest, with all four pairs of signs.
void checkLargestCodes(AmpBlockFormat left, AmpBlockFormat right) {
  int64_t k = left.blockSize;
  BlockedLayer layer(left, right, 2, k, 2);
  for (int64_t index = 0; index < 2 * k; ++index) {
    layer.a[index] = index < k ? 1.99999F : -1.99999F;
    layer.w[index] = index % 2 ? 1.99999F : -1.99999F;
  }
  layer.check();
}

TEST(BlockedProductTest, LargestCodesDoNotSaturate) {
  for (const char *left : integerFormats)
    for (const char *right : integerFormats)
      for (int32_t size : {2, 4, 8, 16, 17, 20, 32, 36, 68, 72, 292, 1340}) {
        SCOPED_TRACE(std::string(left) + " by " + right);
        checkLargestCodes(named(left, size), named(right, size));
      }
  // These round up to a code one beyond their bits.
  for (int32_t left = 1; left <= 13; ++left)
    for (int32_t right = 1; right <= 13; ++right)
      checkLargestCodes(fbgemm(left, 127, 4), fbgemm(right, 127, 4));
  // Either side of the longest block whose sum fits 32 bits.
  for (int32_t size : {133144, 133145})
    checkLargestCodes(named("msfp16", size), named("msfp16", size));
}

TEST(BlockedProductTest, ExtremeExponents) {
  for (const char *name : {"msfp12", "msfp16", "mxint8", "mxfp4", "fbgemm"})
    for (auto [left, right] :
         {std::pair(120, -120), std::pair(-140, 120), std::pair(120, -133),
          std::pair(-72, -72), std::pair(-75, -76), std::pair(58, 57)}) {
      SCOPED_TRACE(std::string(name) + " " + std::to_string(left));
      BlockedLayer layer(named(name), named(name), 9, 70, 19);
      for (float &value : layer.a)
        value = std::ldexp(value, left);
      for (float &value : layer.w)
        value = std::ldexp(value, right);
      layer.check();
    }
}

TEST(BlockedProductTest, ScalesThatF32CannotMultiply) {
  BlockedLayer layer(named("msfp16"), named("msfp16"), 1, 17, 1);
  layer.a = layer.w = Values(17);
  layer.a[0] = layer.w[1] = 0x1p120F;
  layer.a[16] = layer.w[16] = 3;
  EXPECT_EQ(layer.multiply(), Values{9});

  layer.a = layer.w = Values(17, 0x1p-74F);
  EXPECT_EQ(layer.multiply(), Values{17 * 0x1p-148F});
  layer.a = layer.w = Values(17, 0x1p64F);
  EXPECT_EQ(layer.multiply(), Values{INFINITY});
}

TEST(BlockedProductTest, NonFiniteValuesSpoilOnlyTheirLine) {
  for (const char *name : {"msfp12", "msfp16", "mxint8", "fbgemm"})
    for (float special : {NAN, INFINITY, -INFINITY}) {
      BlockedLayer layer(named(name), named(name), 6, 40, 20);
      // Zeros must not hide it.
      std::fill_n(layer.a.begin(), 40, 0);
      Values expected = layer.getExpected();
      layer.a[2 * 40 + 39] = layer.w[5 * 20 + 17] = special;
      Values actual = layer.multiply();
      for (int index = 0; index < 6 * 20; ++index)
        if (index / 20 == 2 || index % 20 == 17)
          EXPECT_TRUE(std::isnan(actual[index])) << name << " at " << index;
        else
          EXPECT_EQ(actual[index], expected[index]) << name << " at " << index;
    }
}

TEST(BlockedProductTest, RefusesBadArguments) {
  AmpBlockFormat good = named("msfp12");
  float value = 1;
  AmpBlockedWeights *packed = nullptr;
  auto create = [&](AmpBlockFormat format, const float *weights, int64_t k,
                    int64_t n) {
    return ampBlockedWeightsCreate(&good, &format, weights, k, n, 0, &packed);
  };
  for (AmpBlockFormat format :
       {named("mxfp8_e4m3", 16), named("mxfp8_e5m2", 16), fbgemm(14, 127, 4),
        fbgemm(7, 127, FLT_MAX)}) {
    EXPECT_EQ(create(format, &value, 1, 1), AMP_STATUS_UNSUPPORTED);
    EXPECT_NE(ampCheckBlockedFormats(&format, &good), nullptr);
  }
  EXPECT_EQ(ampCheckBlockedFormats(&good, &good), nullptr);
  EXPECT_NE(ampCheckBlockedFormats(&good, nullptr), nullptr);
  constexpr AmpStatus invalid = AMP_STATUS_INVALID_ARGUMENT;
  EXPECT_EQ(create(named("msfp12", 32), &value, 1, 1), invalid);
  EXPECT_EQ(create(named("msfp12", -1), &value, 1, 1), invalid);
  EXPECT_EQ(create(good, nullptr, 1, 1), invalid);
  EXPECT_EQ(create(good, &value, -1, 1), invalid);
  EXPECT_EQ(create(good, &value, INT64_MAX, INT64_MAX), invalid);
  EXPECT_EQ(packed, nullptr);

  ASSERT_EQ(create(good, &value, 1, 1), AMP_STATUS_OK);
  EXPECT_EQ(ampBlockedProduct(&value, -1, packed, nullptr, &value), invalid);
  EXPECT_EQ(ampBlockedProduct(nullptr, 1, packed, nullptr, &value), invalid);
  EXPECT_EQ(ampBlockedProduct(&value, 1, packed, nullptr, nullptr), invalid);
  EXPECT_EQ(ampBlockedProduct(&value, 1, nullptr, nullptr, &value), invalid);
  ampBlockedWeightsDestroy(packed);
  ampBlockedWeightsDestroy(nullptr);
}

} // namespace
