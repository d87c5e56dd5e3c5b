//===- NarrowFloatsTest.cpp - Conversions against APFloat -----------------===//

#include "Support/NarrowFloats.h"

#include "llvm/ADT/APFloat.h"
#include "gtest/gtest.h"

#include <limits>
#include <random>

using namespace mlir::amp;
using llvm::APFloat;

namespace {
template <typename Format>
class NarrowFloatTest : public testing::Test {
protected:
  static const llvm::fltSemantics &getSemantics() {
    return std::is_same_v<Format, BFloat16> ? APFloat::BFloat()
                                            : APFloat::IEEEhalf();
  }

  static APFloat fromBits(uint16_t bits) {
    return APFloat(getSemantics(), llvm::APInt(16, bits));
  }

  /// Checks `value` and its negation.
  static testing::AssertionResult encodesLikeAPFloat(double value) {
    for (double input : {value, -value}) {
      APFloat rounded(input);
      bool losesInfo = false;
      rounded.convert(getSemantics(), APFloat::rmNearestTiesToEven, &losesInfo);
      uint64_t expected = rounded.bitcastToAPInt().getZExtValue();
      uint16_t actual = Format::encode(input);
      if (actual != expected)
        return testing::AssertionFailure()
               << input << " gives " << actual << ", not " << expected;
    }
    return testing::AssertionSuccess();
  }
};
} // namespace

using NarrowFormats = testing::Types<BFloat16, Float16>;
TYPED_TEST_SUITE(NarrowFloatTest, NarrowFormats);

TYPED_TEST(NarrowFloatTest, DecodesEveryValue) {
  for (uint32_t bits = 0; bits <= UINT16_MAX; ++bits) {
    APFloat expected = this->fromBits(bits);
    double actual = TypeParam::decode(bits);
    ASSERT_EQ(std::signbit(actual), expected.isNegative()) << bits;
    if (expected.isNaN())
      ASSERT_TRUE(std::isnan(actual)) << bits;
    else
      ASSERT_EQ(actual, expected.convertToDouble()) << bits;
  }
}

// One double's step from a tie also shows up rounding by way of f32.
TYPED_TEST(NarrowFloatTest, EncodesAroundEveryValueAndTie) {
  double step = 0;
  for (uint16_t bits = 0; this->fromBits(bits).isFinite(); ++bits) {
    double value = this->fromBits(bits).convertToDouble();
    if (APFloat next = this->fromBits(bits + 1); next.isFinite())
      step = next.convertToDouble() - value;
    for (double point : {value, value + step / 2})
      for (double toward : {-HUGE_VAL, point, HUGE_VAL})
        ASSERT_TRUE(this->encodesLikeAPFloat(std::nextafter(point, toward)));
  }
}

TYPED_TEST(NarrowFloatTest, EncodesTheLimitsOfDouble) {
  using Limits = std::numeric_limits<double>;
  for (double value :
       {Limits::denorm_min(), Limits::min(), Limits::max(), Limits::infinity()})
    EXPECT_TRUE(this->encodesLikeAPFloat(value));
}

TYPED_TEST(NarrowFloatTest, EncodesRandomValues) {
  std::mt19937_64 engine(1);
  std::uniform_real_distribution<double> fraction(1, 2);
  std::uniform_int_distribution<int> exponent(-140, 132);
  for (int trial = 0; trial < 200000; ++trial) {
    double significand = fraction(engine);
    ASSERT_TRUE(
        this->encodesLikeAPFloat(std::ldexp(significand, exponent(engine))));
  }
}

// Dropping the low bits of the first of these would leave an infinity.
TYPED_TEST(NarrowFloatTest, KeepsNaNs) {
  for (uint64_t bits : {0x7ff0000000000001ULL, 0x7ff8000000000000ULL, ~0ULL})
    EXPECT_TRUE(this->fromBits(TypeParam::encode(llvm::bit_cast<double>(bits)))
                    .isNaN());
}
