//===- GradientTest.cpp - Norms and pooling in training, against loops ----===//

#include "Fixture.h"
#include "amp/Runtime/Gradients.h"

#include <cmath>
#include <map>

using namespace mlir::amp::test;

namespace {

/// The sums over the elements that share statistics, and over their magnitudes.
struct GradientSums {
  void add(double gradient, double normalized) {
    ++count;
    plain.value += gradient;
    plain.scale += std::abs(gradient);
    weighted.value += gradient * normalized;
    weighted.scale += std::abs(gradient * normalized);
  }

  double count = 0;
  Exact plain = {0, 0}, weighted = {0, 0};
};

class GradientTest : public RuntimeTest {
protected:
  ~GradientTest() override { ampSetThreadCount(threads); }

  Tensor input(const Sizes &sizes) {
    return {dice, dice.type(), sizes,
            dice.flip() ? Storage::ChannelsLast : dice.inputStorage()};
  }
  Tensor output(const Sizes &sizes) {
    return {dice, dice.type(), sizes,
            dice.flip() ? Storage::ChannelsLast : dice.outputStorage()};
  }
  Tensor vector(int64_t size) {
    return {dice, AMP_F32, {size}, dice.outputStorage()};
  }

  /// Some are large enough for several threads and blocks of rows.
  Sizes chooseImages(int trial) {
    ampSetThreadCount(trial % 3 + 1);
    if (trial % 20 == 0)
      return {dice.between(2, 3), dice.pick({3, 24}), 31, dice.pick({29, 32})};
    Sizes sizes = {dice.between(0, 5), dice.pick({0, 1, 3, 16, 21, 64, 139})};
    for (int64_t rank = dice.between(0, 3); rank > 0; --rank)
      sizes.push_back(dice.between(1, 4));
    return sizes;
  }

  void checkBatchNorm(Tensor &source, bool adds, bool relu) {
    int64_t channels = source.sizes[1];
    Tensor addend = input(source.sizes), result = output(source.sizes);
    Tensor scale = vector(channels), shift = vector(channels);
    Tensor mean = vector(channels), variance = vector(channels);
    SCOPED_TRACE(source.describe() + addend.describe() + result.describe());
    AmpBatchNormTrainingParams params = {1e-3F, relu};
    nextCall();
    ampBatchNormTraining(here, &params, source.view(),
                         adds ? addend.view() : nullptr, scale.view(),
                         shift.view(), result.view(), mean.view(),
                         variance.view());
    ASSERT_TRUE(ranWell());

    double count = 1;
    for (size_t dim = 0; dim < source.sizes.size(); ++dim)
      count *= dim == 1 ? 1 : double(source.sizes[dim]);
    std::vector<double> means(channels), variances(channels);
    forEachIndex(source.sizes, [&](const Sizes &at) {
      means[at[1]] += source.get(at) / count;
    });
    forEachIndex(source.sizes, [&](const Sizes &at) {
      variances[at[1]] += std::pow(source.get(at) - means[at[1]], 2) / count;
    });
    EXPECT_TRUE(matches(mean, [&](const Sizes &at) -> Exact {
      return {means[at[0]], std::sqrt(variances[at[0]]) + 1e-6};
    }));
    EXPECT_TRUE(matches(variance, [&](const Sizes &at) -> Exact {
      return {variances[at[0]], variances[at[0]] + 1e-12};
    }));
    EXPECT_TRUE(matches(result, [&](const Sizes &at) -> Exact {
      double normalized = (source.get(at) - means[at[1]]) /
                          std::sqrt(variances[at[1]] + params.epsilon);
      double y = normalized * scale.get({at[1]}) + shift.get({at[1]}) +
                 (adds ? addend.get(at) : 0);
      return {relu && y < 0 ? 0 : y, 1 + std::abs(normalized)};
    }));
  }

  int32_t threads = ampQueryThreadCount();
};

} // namespace

TEST_F(GradientTest, BatchNormInTraining) {
  for (int trial = 0; trial < 200 && !HasFailure(); ++trial) {
    Tensor source = input(chooseImages(trial));
    bool adds = dice.flip();
    checkBatchNorm(source, adds, dice.flip());
  }
}

TEST_F(GradientTest, ALargeMeanCancelsNothing) {
  Tensor source(dice, AMP_F32, {5, 9, 401}, Storage::ChannelsLast);
  forEachIndex(source.sizes, [&](const Sizes &at) {
    source.set(at, source.get(at) + 30000);
  });
  checkBatchNorm(source, /*adds=*/false, /*relu=*/false);
}

TEST_F(GradientTest, OverflowSurvivesTheRelu) {
  for (double bad : {double(NAN), double(INFINITY), -double(INFINITY), 1e30}) {
    for (int64_t row : {0, 5}) {
      Tensor source(dice, AMP_F32, {6, 2}), result(dice, AMP_BF16, {6, 2});
      Tensor scale = vector(2), mean = vector(2), variance = vector(2);
      source.set({row, 1}, bad);
      AmpBatchNormTrainingParams params = {1e-5F, /*relu=*/1};
      ampBatchNormTraining(here, &params, source.view(), nullptr, scale.view(),
                           scale.view(), result.view(), mean.view(),
                           variance.view());
      ASSERT_TRUE(ranWell());
      EXPECT_FALSE(std::isfinite(variance.get({1})));
      forEachIndex(result.sizes, [&](const Sizes &at) {
        EXPECT_EQ(std::isnan(result.get(at)), at[1] == 1) << bad;
      });
    }
  }
}

TEST_F(GradientTest, BatchNormBackward) {
  for (int trial = 0; trial < 200 && !HasFailure(); ++trial) {
    Sizes sizes = chooseImages(trial);
    Tensor gradient = input(sizes), source = input(sizes), gate = input(sizes);
    Tensor result = output(sizes), scale = vector(sizes[1]);
    Tensor mean = vector(sizes[1]), inverse = vector(sizes[1]);
    Tensor forScale = vector(sizes[1]), forShift = vector(sizes[1]);
    bool isGated = dice.flip();
    AmpBatchNormBackwardParams params = {dice.flip()};
    if (trial % 7 == 0 && sizes[0] * sizes[1] > 0) {
      gradient.set(Sizes(sizes.size()), NAN);
      gate.set(Sizes(sizes.size()), dice.pick<double>({0, 1, NAN}));
    }
    SCOPED_TRACE(gradient.describe() + source.describe() + result.describe());
    nextCall();
    ampBatchNormBackward(here, &params, gradient.view(), source.view(),
                         isGated ? gate.view() : nullptr, scale.view(),
                         mean.view(), inverse.view(), result.view(),
                         forScale.view(), forShift.view());
    ASSERT_TRUE(ranWell());

    auto gated = [&](const Sizes &at) {
      return isGated && gate.get(at) <= 0 ? 0 : gradient.get(at);
    };
    auto normalized = [&](const Sizes &at) {
      return (source.get(at) - mean.get({at[1]})) * inverse.get({at[1]});
    };
    std::vector<GradientSums> sums(sizes[1]);
    forEachIndex(sizes, [&](const Sizes &at) {
      sums[at[1]].add(gated(at), normalized(at));
    });
    EXPECT_TRUE(
        matches(forShift, [&](const Sizes &at) { return sums[at[0]].plain; }));
    EXPECT_TRUE(matches(forScale,
                        [&](const Sizes &at) { return sums[at[0]].weighted; }));
    EXPECT_TRUE(matches(result, [&](const Sizes &at) -> Exact {
      const GradientSums &sum = sums[at[1]];
      double dx = gated(at);
      if (!params.fixedStatistics)
        dx -=
            (sum.plain.value + normalized(at) * sum.weighted.value) / sum.count;
      return {dx * scale.get({at[1]}) * inverse.get({at[1]})};
    }));
  }
}

TEST_F(GradientTest, LayerNormBackward) {
  for (int trial = 0; trial < 200 && !HasFailure(); ++trial) {
    Sizes outer = chooseImages(trial);
    int64_t width = outer[1];
    outer.erase(outer.begin() + 1);
    if (trial % 9 == 1)
      outer.clear();
    Sizes sizes = outer;
    sizes.push_back(width);
    auto storage = [&] {
      return dice.flip() ? Storage::RowMajor : dice.outputStorage();
    };
    Tensor gradient(dice, dice.type(), sizes, storage());
    Tensor source(dice, dice.type(), sizes, storage());
    Tensor result(dice, dice.type(), sizes, storage());
    Tensor mean(dice, dice.type(), outer), inverse(dice, AMP_F32, outer);
    Tensor scale = vector(width), forScale = vector(width),
           forShift = vector(width);
    bool isScaled = dice.flip();
    AmpLayerNormBackwardParams params = {dice.flip()};
    SCOPED_TRACE(gradient.describe() + source.describe() + result.describe());
    nextCall();
    ampLayerNormBackward(here, &params, gradient.view(), source.view(),
                         isScaled ? scale.view() : nullptr, mean.view(),
                         inverse.view(), result.view(), forScale.view(),
                         forShift.view());
    ASSERT_TRUE(ranWell());

    auto rowOf = [](const Sizes &at) {
      return Sizes(at.begin(), at.end() - 1);
    };
    auto normalized = [&](const Sizes &at) {
      return (source.get(at) - (params.rms ? 0 : mean.get(rowOf(at)))) *
             inverse.get(rowOf(at));
    };
    auto scaled = [&](const Sizes &at) {
      return gradient.get(at) * (isScaled ? scale.get({at.back()}) : 1);
    };
    std::vector<GradientSums> columns(width);
    std::map<Sizes, GradientSums> rows;
    forEachIndex(sizes, [&](const Sizes &at) {
      columns[at.back()].add(gradient.get(at), normalized(at));
      rows[rowOf(at)].add(scaled(at), normalized(at));
    });
    EXPECT_TRUE(matches(forShift,
                        [&](const Sizes &at) { return columns[at[0]].plain; }));
    EXPECT_TRUE(matches(
        forScale, [&](const Sizes &at) { return columns[at[0]].weighted; }));
    EXPECT_TRUE(matches(result, [&](const Sizes &at) -> Exact {
      const GradientSums &sum = rows[rowOf(at)];
      double lost = normalized(at) * sum.weighted.value +
                    (params.rms ? 0 : sum.plain.value);
      return {(scaled(at) - lost / sum.count) * inverse.get(rowOf(at))};
    }));
  }
}

TEST_F(GradientTest, PoolingBackward) {
  for (int trial = 0; trial < 300 && !HasFailure(); ++trial) {
    Sizes sizes = chooseImages(trial), window;
    sizes.resize(std::max<size_t>(sizes.size(), 3), 9);
    AmpPoolingParams params = {unitWindow, {}, dice.between(0, 2)};
    double windowSize = 1;
    for (size_t i = 0; i + 2 < sizes.size(); ++i) {
      int64_t size = params.windowSizes[i] = dice.between(1, 3);
      AmpWindow &axes = params.window;
      axes.strides[i] = dice.between(1, 3);
      axes.dilations[i] = dice.pick({1, 1, 2});
      axes.padsBegin[i] = dice.between(0, size);
      axes.padsEnd[i] = dice.between(0, size);
      sizes[i + 2] = std::max(sizes[i + 2], (size - 1) * axes.dilations[i] + 1);
      window.push_back(size);
      windowSize *= double(size);
    }
    Tensor source = input(sizes), result = output(sizes);
    Tensor gradient =
        input(getResultSizes(sizes, sizes[1], params.window, window));
    forEachIndex(sizes, [&](const Sizes &at) {
      if (dice.between(0, 3) == 0)
        source.set(at, dice.pick<double>({0.5, 0.5, 0.5, -INFINITY, NAN}));
    });
    bool isMax = params.kind == AMP_POOLING_MAX;
    SCOPED_TRACE(gradient.describe() + result.describe());
    nextCall();
    ampPoolingBackward(here, &params, gradient.view(),
                       isMax ? source.view() : nullptr, result.view());
    ASSERT_TRUE(ranWell());

    std::map<Sizes, double> expected;
    forEachIndex(gradient.sizes, [&](const Sizes &at) {
      std::vector<Sizes> taps;
      forEachTap(sizes, at, params.window, window,
                 [&](const Sizes &, const Sizes &index) {
                   if (!isMax || taps.empty())
                     taps.push_back(index);
                   else if (source.get(index) > source.get(taps[0]) ||
                            std::isnan(source.get(index)))
                     taps[0] = index;
                 });
      double divisor =
          params.kind == AMP_POOLING_AVERAGE ? windowSize : double(taps.size());
      for (const Sizes &tap : taps)
        expected[tap] += gradient.get(at) / divisor;
    });
    EXPECT_TRUE(
        matches(result, [&](const Sizes &at) { return Exact{expected[at]}; }));
  }
}

TEST_F(GradientTest, ASecondCallRepeatsTheFirstAndMapsNoMemory) {
  ampSetThreadCount(3);
  Sizes sizes = {3, 24, 20, 20};
  Tensor x(dice, AMP_F32, sizes), y = x, pooled = x;
  Tensor scale = vector(24), first = vector(24), second = vector(24);
  AmpBatchNormTrainingParams forward = {1e-5F, 0};
  AmpBatchNormBackwardParams backward = {0};
  AmpPoolingParams pooling = {{{1, 1}, {1, 1}, {1, 1}, {1, 1}}, {3, 3}, 0};
  auto run = [&] {
    nextCall();
    ampBatchNormTraining(here, &forward, x.view(), nullptr, scale.view(),
                         scale.view(), y.view(), first.view(), second.view());
    ampPoolingBackward(here, &pooling, y.view(), x.view(), pooled.view());
    ampBatchNormBackward(here, &backward, pooled.view(), x.view(), nullptr,
                         scale.view(), scale.view(), scale.view(), y.view(),
                         first.view(), second.view());
    EXPECT_TRUE(ranWell());
    return y;
  };
  Tensor before = run();
  int64_t allocations = count(AMP_COUNTER_SYSTEM_ALLOCATIONS);
  EXPECT_TRUE(matches(
      run(), [&](const Sizes &at) { return Exact{before.get(at), 0}; }));
  EXPECT_EQ(count(AMP_COUNTER_SYSTEM_ALLOCATIONS), allocations);
}

TEST_F(GradientTest, BadArgumentsAreNamed) {
  Tensor image(dice, AMP_F32, {1, 2, 4}), other(dice, AMP_F32, {1, 2, 3});
  Tensor two = vector(2), four = vector(4);
  const AmpTensor *x = image.view(), *v = two.view(), *w = four.view();
  AmpBatchNormTrainingParams forward = {};
  expectFailure(
      ampBatchNormTraining(here, &forward, x, other.view(), v, v, x, v, v),
      "the addend has shape 1x2x3, but should have shape 1x2x4");
  expectFailure(ampBatchNormTraining(here, &forward, v, nullptr, v, v, v, v, v),
                "the source has rank 1");
  AmpBatchNormBackwardParams backward = {};
  expectFailure(
      ampBatchNormBackward(here, &backward, x, x, nullptr, v, v, w, x, v, v),
      "the inverse deviation has shape 4");
  AmpLayerNormBackwardParams rows = {};
  expectFailure(ampLayerNormBackward(here, &rows, x, x, nullptr, v, v, x, w, w),
                "the mean has shape 2, but should have shape 1x2");
  AmpPoolingParams pooling = {unitWindow, {2}, AMP_POOLING_MAX};
  expectFailure(ampPoolingBackward(here, &pooling, other.view(), nullptr, x),
                "needs its source");
  expectFailure(ampPoolingBackward(here, &pooling, x, x, x),
                "gives a result of shape 1x2x3");
}
