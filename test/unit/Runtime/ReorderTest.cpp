//===- ReorderTest.cpp - Copies and conversions ---------------------------===//

#include "Fixture.h"

#include <cmath>

using namespace mlir::amp::test;

namespace {

class ReorderTest : public RuntimeTest {
protected:
  void check(Tensor &source, AmpFloatType type, Storage storage) {
    Tensor result(dice, type, source.sizes, storage);
    SCOPED_TRACE(source.describe() + result.describe());
    ampReorder(here, source.view(), result.view());
    ASSERT_TRUE(ranWell());
    EXPECT_TRUE(matches(result, [&](const Sizes &at) {
      return Exact{source.get(at), 0};
    })) << events.back().kernel;
  }
};

} // namespace

TEST_F(ReorderTest, RandomShapesTypesAndLayouts) {
  for (int trial = 0; trial < 400 && !HasFailure(); ++trial) {
    Sizes sizes(dice.pick({0, 1, 2, 3, 4, 5, int(AMP_MAX_RANK)}));
    for (int64_t &size : sizes)
      size = dice.between(trial % 20 ? 1 : 0, sizes.size() > 5 ? 2 : 7);
    Tensor source(dice, dice.type(), sizes, dice.inputStorage());
    check(source, dice.type(), dice.outputStorage());
  }
}

TEST_F(ReorderTest, ManyTilesAndThreads) {
  for (const Sizes &sizes : {Sizes{2, 3, 61, 67}, Sizes{1, 131, 3, 71}}) {
    for (int trial = 0; trial < 15; ++trial) {
      Tensor source(dice, dice.type(), sizes, dice.inputStorage());
      check(source, dice.type(), dice.outputStorage());
    }
  }
}

TEST_F(ReorderTest, EveryNarrowValueAndTie) {
  constexpr int64_t patterns = 1 << 16;
  for (AmpFloatType type : {AMP_BF16, AMP_F16}) {
    Tensor narrow(dice, type, {patterns}), wide(dice, AMP_F32, {3, patterns});
    for (int64_t bits = 0; bits < patterns; ++bits) {
      double value = decodeNarrow(uint16_t(bits), type);
      auto tie = float((value + decodeNarrow(uint16_t(bits + 1), type)) / 2);
      narrow.set({bits}, value);
      wide.set({0, bits}, std::nextafter(tie, -INFINITY));
      wide.set({1, bits}, tie);
      wide.set({2, bits}, std::nextafter(tie, INFINITY));
    }
    check(narrow, AMP_F32, Storage::RowMajor);
    check(narrow, type == AMP_F16 ? AMP_BF16 : AMP_F16, Storage::RowMajor);
    check(wide, type, Storage::RowMajor);
  }
}

TEST_F(ReorderTest, NanWithALowPayloadStaysNan) {
  uint32_t nan = 0x7f800001;
  uint16_t bits = 0;
  AmpTensor from = {&nan, nullptr, nullptr, 0, AMP_F32};
  AmpTensor to = {&bits, nullptr, nullptr, 0, AMP_BF16};
  ASSERT_EQ(ampReorder(here, &from, &to), AMP_STATUS_OK);
  EXPECT_TRUE(std::isnan(decodeNarrow(bits, AMP_BF16)));
}

TEST_F(ReorderTest, MalformedTensorsAreNamed) {
  Tensor matrix(dice, AMP_F32, {2, 3});
  const AmpTensor good = *matrix.view();
  auto expect = [&](const AmpTensor &destination, const std::string &cause) {
    expectFailure(ampReorder(here, &good, &destination), cause);
  };
  const Sizes zeros = {0, 0}, swapped = {3, 2}, negative = {2, -3};
  const Sizes huge = {INT64_MAX, INT64_MAX};
  void *data = good.data;
  expect({data, swapped.data(), good.strides, 2, AMP_F32}, "has shape 3x2");
  expect({data, negative.data(), good.strides, 2, AMP_F32}, "negative size");
  expect({data, huge.data(), good.strides, 2, AMP_F32}, "too many elements");
  expect({data, good.sizes, zeros.data(), 2, AMP_F32}, "a stride of 0");
  expect({data, good.sizes, nullptr, 2, AMP_F32}, "lacks sizes or strides");
  expect({data, good.sizes, good.strides, 13, AMP_F32}, "has rank 13");
  expect({data, good.sizes, good.strides, 2, 9}, "unknown element type 9");
  expect({nullptr, good.sizes, good.strides, 2, AMP_F32}, "has no data");
}
