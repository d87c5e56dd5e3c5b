//===- PoolingTest.cpp - Pooling against plain loops ----------------------===//

#include "Fixture.h"

#include <cmath>

using namespace mlir::amp::test;

namespace {

class PoolingTest : public RuntimeTest {
protected:
  void check(const AmpPoolingParams &params, Tensor &source,
             AmpFloatType resultType, Storage resultStorage) {
    Sizes window(params.windowSizes,
                 params.windowSizes + (source.sizes.size() - 2));
    Tensor result(
        dice, resultType,
        getResultSizes(source.sizes, source.sizes[1], params.window, window),
        resultStorage);
    SCOPED_TRACE(source.describe() + result.describe() + "kind " +
                 std::to_string(params.kind) + testing::PrintToString(window));
    nextCall();
    ampPooling(here, &params, source.view(), result.view());
    ASSERT_TRUE(ranWell());

    double windowSize = 1;
    for (int64_t size : window)
      windowSize *= double(size);
    EXPECT_TRUE(matches(result, [&](const Sizes &at) -> Exact {
      double largest = -INFINITY, sum = 0, found = 0;
      forEachTap(source.sizes, at, params.window, window,
                 [&](const Sizes &, const Sizes &index) {
                   largest = std::max(largest, source.get(index));
                   sum += source.get(index);
                   ++found;
                 });
      if (params.kind == AMP_POOLING_MAX)
        return {largest, 0};
      return {sum / (params.kind == AMP_POOLING_AVERAGE ? windowSize : found)};
    })) << events.back().kernel;
  }
};

} // namespace

TEST_F(PoolingTest, RandomShapesTypesAndLayouts) {
  for (int trial = 0; trial < 400 && !HasFailure(); ++trial) {
    AmpPoolingParams params = {unitWindow, {}, dice.between(0, 2)};
    Sizes sizes = {dice.between(1, 2), dice.pick({1, 3, 16, 21})};
    bool isOdd = dice.between(0, 4) == 0;
    for (int i = 0, rank = dice.pick({1, 2, 2, 3}); i < rank; ++i) {
      int64_t size = params.windowSizes[i] = dice.between(1, 4);
      AmpWindow &window = params.window;
      window.strides[i] = dice.between(1, 3);
      window.dilations[i] = isOdd ? dice.between(1, 2) : 1;
      window.padsBegin[i] = dice.between(0, isOdd ? size : size - 1);
      window.padsEnd[i] = dice.between(0, isOdd ? size + 1 : size - 1);
      int64_t least = (size - 1) * window.dilations[i] + 1 -
                      window.padsBegin[i] - window.padsEnd[i];
      sizes.push_back(std::max<int64_t>(least, 1) + dice.between(0, 12 / rank));
    }
    Storage storage = dice.outputStorage();
    Tensor source(dice, dice.type(), sizes,
                  dice.flip() ? storage : dice.inputStorage());
    check(params, source, dice.flip() ? source.type : dice.type(), storage);
  }
}

TEST_F(PoolingTest, CeilModeAndGlobalAverage) {
  for (AmpFloatType type : {AMP_BF16, AMP_F32}) {
    Tensor source(dice, AMP_BF16, {2, 64, 8, 8}, Storage::ChannelsLast);
    check({{{2, 2}, {1, 1}, {0, 0}, {1, 1}}, {3, 3}, AMP_POOLING_MAX}, source,
          type, Storage::ChannelsLast);
    check({unitWindow, {8, 8}, AMP_POOLING_AVERAGE}, source, type,
          Storage::RowMajor);
  }
}

TEST_F(PoolingTest, EmptySources) {
  for (const Sizes &sizes : {Sizes{0, 2, 4}, Sizes{2, 0, 4}, Sizes{2, 3, 0}}) {
    Tensor source(dice, AMP_BF16, sizes);
    check({{{1}, {1}, {1}, {1}}, {2}, AMP_POOLING_MAX}, source, AMP_F32,
          Storage::RowMajor);
  }
}

TEST_F(PoolingTest, BadArgumentsAreNamed) {
  Tensor image(dice, AMP_F32, {1, 2, 4, 4});
  auto run = [&](const AmpPoolingParams &params) {
    return ampPooling(here, &params, image.view(), image.view());
  };
  expectFailure(run({unitWindow, {2, 2}, AMP_POOLING_MAX}),
                "gives a result of shape 1x2x3x3");
  expectFailure(run({unitWindow, {0, 1}, AMP_POOLING_MAX}), "window size of 0");
  expectFailure(run({unitWindow, {1, 1}, 7}), "unknown kind of pooling 7");
}
