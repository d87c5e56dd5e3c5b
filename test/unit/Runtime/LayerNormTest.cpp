//===- LayerNormTest.cpp - Layer and RMS norm against loops ---------------===//

#include "Fixture.h"

#include <cmath>
#include <optional>

using namespace mlir::amp::test;

using LayerNormTest = RuntimeTest;

namespace {

struct LayerNormCase {
  AmpStatus run(Tensor &result) {
    auto view = [](std::optional<Tensor> &tensor) {
      return tensor ? tensor->view() : nullptr;
    };
    return ampLayerNorm(here, &params, source.view(), view(addend), view(scale),
                        view(shift), result.view());
  }

  /// The sum is f32 by definition. All else is in double precision.
  double read(const Sizes &at) const {
    return float(source.get(at) + (addend ? addend->get(at) : 0));
  }

  /// The mean and the standard deviation of the row with the element `at`.
  std::pair<double, double> measure(Sizes at) const {
    int64_t width = source.sizes.back();
    double mean = 0, variance = 0;
    for (at.back() = 0; at.back() < width && !params.rms; ++at.back())
      mean += read(at);
    mean /= double(width);
    for (at.back() = 0; at.back() < width; ++at.back())
      variance += std::pow(read(at) - mean, 2);
    return {mean, std::sqrt(variance / double(width) + params.epsilon)};
  }

  testing::AssertionResult gives(const Tensor &result) const {
    std::pair<double, double> row;
    return matches(result, [&](const Sizes &at) {
      if (at.back() == 0)
        row = measure(at);
      double normal = (read(at) - row.first) / row.second;
      return Exact{normal * (scale ? scale->get({at.back()}) : 1) +
                       (shift ? shift->get({at.back()}) : 0),
                   1 + std::abs(normal)};
    });
  }

  Tensor source;
  AmpLayerNormParams params = {1e-5F, 0};
  std::optional<Tensor> addend = {}, scale = {}, shift = {};
};

} // namespace

TEST_F(LayerNormTest, RandomShapesTypesAndLayouts) {
  for (int trial = 0; trial < 400 && !HasFailure(); ++trial) {
    Sizes sizes;
    for (int64_t dim = dice.pick({0, 1, 1, 2, 3}); dim > 0; --dim)
      sizes.push_back(dice.between(1, sizes.empty() ? 19 : 3));
    int64_t width = dice.pick({1, 2, 7, 16, 37, 96, 131});
    sizes.push_back(width);
    auto choose = [&](const Sizes &shape) {
      return Tensor(dice, dice.type(), shape,
                    dice.flip() ? Storage::RowMajor : dice.inputStorage());
    };
    LayerNormCase norm = {choose(sizes),
                          {dice.pick({1e-5F, 0.25F}), dice.flip()}};
    if (dice.flip())
      norm.addend = choose(sizes);
    if (dice.flip())
      norm.scale = choose({width});
    if (dice.flip())
      norm.shift = choose({width});
    Tensor result(dice, dice.type(), sizes, dice.outputStorage());
    SCOPED_TRACE(norm.source.describe() + result.describe());
    norm.run(result);
    ASSERT_TRUE(ranWell());
    EXPECT_EQ(events.back().op, norm.params.rms ? "rms_norm" : "layer_norm");
    EXPECT_TRUE(norm.gives(result));
  }
}

TEST_F(LayerNormTest, ThreadsShareShortAndLongRows) {
  for (const Sizes &sizes :
       {Sizes{701, 24}, {23, 768}, {3, 6001}, {1, 200003}}) {
    LayerNormCase norm = {Tensor(dice, AMP_BF16, sizes, Storage::Sliced)};
    norm.addend = Tensor(dice, AMP_F32, sizes);
    Tensor result(dice, AMP_F32, sizes, Storage::Sliced);
    norm.run(result);
    ASSERT_TRUE(ranWell());
    EXPECT_TRUE(norm.gives(result)) << result.describe();
  }
}

TEST_F(LayerNormTest, LargeMeanCancelsNothing) {
  LayerNormCase norm = {Tensor(dice, AMP_F32, {3, 777})};
  forEachIndex(norm.source.sizes, [&](const Sizes &at) {
    // Noise around two large means, and a constant row.
    double noise = at[0] == 2 ? 0 : norm.source.get(at);
    norm.source.set(at, noise + (at[0] == 0 ? -1e5 : 1000.1));
  });
  Tensor result(dice, AMP_F32, norm.source.sizes);
  norm.run(result);
  EXPECT_TRUE(norm.gives(result));
}

TEST_F(LayerNormTest, MeansOfEveryMagnitude) {
  // The last rows' squares overflow, but those of their deviations do not.
  LayerNormCase norm = {Tensor(dice, AMP_F32, {72, 100})};
  forEachIndex(norm.source.sizes, [&](const Sizes &at) {
    double mean = std::ldexp(1.0, int(at[0]) - 6);
    norm.source.set(at, mean + norm.source.get(at) * std::max(1.0, mean / 256));
  });
  Tensor result(dice, AMP_F32, norm.source.sizes);
  norm.run(result);
  EXPECT_TRUE(norm.gives(result));
}

TEST_F(LayerNormTest, SumMayExceedTheNarrowRange) {
  LayerNormCase norm = {Tensor(dice, AMP_F16, {40})};
  for (int64_t i = 0; i < 40; ++i)
    norm.source.set({i}, 60000 * norm.source.get({i}));
  norm.addend = norm.source;
  Tensor result(dice, AMP_F16, {40});
  norm.run(result);
  EXPECT_TRUE(norm.gives(result));
}

TEST_F(LayerNormTest, NanAndInfinityStayInTheirRows) {
  for (int32_t rms : {0, 1}) {
    LayerNormCase norm = {Tensor(dice, AMP_F32, {4, 20}), {1e-5F, rms}};
    norm.source.set({0, 19}, NAN);
    norm.source.set({2, 3}, INFINITY);
    Tensor result(dice, AMP_BF16, {4, 20});
    norm.run(result);
    EXPECT_TRUE(norm.gives(result));
  }
}

TEST_F(LayerNormTest, RunsInPlaceAndReusesItsPlan) {
  LayerNormCase norm = {Tensor(dice, AMP_F32, {50, 400})};
  norm.addend = Tensor(dice, AMP_BF16, {50, 400});
  LayerNormCase first = norm, second = norm;
  first.run(first.source);
  EXPECT_TRUE(norm.gives(first.source));
  int64_t primitives = count(AMP_COUNTER_PRIMITIVES_CREATED);
  second.run(second.source);
  EXPECT_EQ(count(AMP_COUNTER_PRIMITIVES_CREATED), primitives);
  LayerNormCase third = norm;
  third.run(*third.addend);
  EXPECT_TRUE(norm.gives(*third.addend));
}

TEST_F(LayerNormTest, EmptyTensorsRunNothing) {
  for (const Sizes &sizes : {Sizes{0, 4}, {4, 0}}) {
    LayerNormCase norm = {Tensor(dice, AMP_F32, sizes)};
    norm.run(norm.source);
    ASSERT_TRUE(ranWell());
    EXPECT_EQ(events.back().kernel, "none");
  }
}

TEST_F(LayerNormTest, BadArgumentsAreNamed) {
  Tensor matrix(dice, AMP_F32, {2, 3}), row(dice, AMP_F32, {1, 3});
  Tensor two(dice, AMP_F32, {2}), scalar(dice, AMP_F32, {});
  AmpLayerNormParams params = {1e-5F, 0};
  expectFailure(LayerNormCase{scalar}.run(scalar), "the source has rank 0");
  expectFailure(LayerNormCase{matrix}.run(row), "destination has shape 1x3");
  expectFailure(LayerNormCase{matrix, params, row}.run(matrix),
                "the addend has shape 1x3");
  expectFailure(LayerNormCase{matrix, params, {}, two}.run(matrix),
                "the scale has shape 2");
  expectFailure(LayerNormCase{matrix, params, {}, {}, two}.run(matrix),
                "the shift has shape 2");
}

TEST_F(LayerNormTest, WritesACopyInAnyTypeAndLayout) {
  LayerNormCase norm = {Tensor(dice, AMP_F32, {3, 5, 37})};
  Tensor result(dice, AMP_F32, {3, 5, 37});
  auto run = [&](Tensor &copy) {
    return ampLayerNormWithCopy(here, &norm.params, norm.source.view(), nullptr,
                                nullptr, nullptr, result.view(), copy.view());
  };
  for (int trial = 0; trial < 20; ++trial) {
    Tensor copy(dice, dice.type(), {3, 5, 37}, dice.outputStorage());
    run(copy);
    EXPECT_TRUE(norm.gives(result));
    EXPECT_TRUE(norm.gives(copy));
  }
  Tensor row(dice, AMP_BF16, {37});
  expectFailure(run(row), "the copy has shape 37");
}
