//===- ConvolutionBackwardTest.cpp - Gradients against plain loops --------===//

#include "Fixture.h"
#include "amp/Runtime/Gradients.h"

#include <cmath>
#include <map>

using namespace mlir::amp::test;

namespace {

class ConvolutionBackwardTest : public RuntimeTest {
protected:
  Tensor makeGradient(const AmpConvolutionParams &params, const Tensor &source,
                      const Tensor &weights, AmpFloatType type,
                      Storage storage) {
    Sizes window(weights.sizes.begin() + 2, weights.sizes.end());
    return {
        dice, type,
        getResultSizes(source.sizes, weights.sizes[0], params.window, window),
        storage};
  }

  /// Computes all three gradients. With `isMixed`, they have any type and
  /// layout; otherwise those of a training step.
  void check(const AmpConvolutionParams &params, Tensor &source,
             Tensor &weights, Tensor &gradient, bool isMixed) {
    auto makeOutput = [&](const Sizes &sizes, AmpFloatType type,
                          Storage storage) {
      return isMixed ? Tensor(dice, dice.type(), sizes, dice.outputStorage())
                     : Tensor(dice, type, sizes, storage);
    };
    Tensor bySource =
        makeOutput(source.sizes, source.type, Storage::ChannelsLast);
    Tensor byWeights = makeOutput(weights.sizes, AMP_F32, Storage::RowMajor);
    Tensor byBias = makeOutput({weights.sizes[0]}, AMP_F32, Storage::RowMajor);
    SCOPED_TRACE(source.describe() + weights.describe() + gradient.describe() +
                 testing::PrintToString(params.window.strides) +
                 testing::PrintToString(params.window.dilations) +
                 testing::PrintToString(params.window.padsBegin) +
                 testing::PrintToString(params.window.padsEnd));
    nextCall();
    const bool hasBias = dice.flip();
    AmpTensor given = isMixed && dice.flip() ? pack(weights) : *weights.view();
    ampConvolutionBackwardData(here, &params, gradient.view(), &given,
                               bySource.view());
    ampConvolutionBackwardWeights(here, &params, gradient.view(), source.view(),
                                  byWeights.view(),
                                  hasBias ? byBias.view() : nullptr);
    ASSERT_EQ(ampCallStatus(call), AMP_STATUS_OK) << ampCallMessage(call);
    if (!ranWell()) {
      // oneDNN's last fast kernel refuses tensors that its scratch would dwarf.
      EXPECT_LT(events.back().flops, mostReferenceFlops) << ranWell().message();
      EXPECT_TRUE(hasNotice("reference code for a convolution_backward"));
    }

    std::map<Sizes, Exact> sourceSums, weightSums, biasSums;
    auto add = [](Exact &sum, double term) {
      sum = {sum.value + term, sum.scale + std::abs(term)};
    };
    const Sizes window(weights.sizes.begin() + 2, weights.sizes.end());
    const int64_t inputs = weights.sizes[1];
    Sizes weightIndex = weights.sizes;
    forEachIndex(gradient.sizes, [&](const Sizes &at) {
      const double factor = gradient.get(at);
      const int64_t group = at[1] / (weights.sizes[0] / params.groups);
      add(biasSums[{at[1]}], factor);
      weightIndex[0] = at[1];
      forEachTap(source.sizes, at, params.window, window,
                 [&](const Sizes &tap, Sizes &index) {
                   std::copy(tap.begin(), tap.end(), weightIndex.begin() + 2);
                   for (int64_t c = 0; c < inputs; ++c) {
                     index[1] = group * inputs + c;
                     weightIndex[1] = c;
                     add(sourceSums[index], factor * weights.get(weightIndex));
                     add(weightSums[weightIndex], factor * source.get(index));
                   }
                 });
    });
    auto in = [](std::map<Sizes, Exact> &sums) {
      return [&sums](const Sizes &at) { return sums[at]; };
    };
    EXPECT_TRUE(matches(bySource, in(sourceSums))) << events.front().kernel;
    EXPECT_TRUE(matches(byWeights, in(weightSums))) << events.back().kernel;
    if (hasBias)
      EXPECT_TRUE(matches(byBias, in(biasSums))) << events.back().kernel;
  }

  double mostReferenceFlops = 1000;
};

} // namespace

TEST_F(ConvolutionBackwardTest, RandomShapesTypesAndLayouts) {
  for (int trial = 0; trial < 200 && !HasFailure(); ++trial) {
    AmpConvolutionParams params = {
        unitWindow, dice.pick<int64_t>({1, 1, 2, 5}), {}};
    int64_t inputs = dice.pick({1, 1, 3, 8, 17});
    Sizes sourceSizes = {dice.between(1, 3), inputs * params.groups};
    Sizes weightSizes = {dice.pick({1, 1, 4, 18}) * params.groups, inputs};
    int rank = dice.pick({1, 2, 2, 2, 3});
    for (int i = 0; i < rank; ++i) {
      int64_t size = dice.between(1, rank == 3 ? 2 : 3);
      params.window.strides[i] = dice.pick({1, 1, 2, 3});
      params.window.dilations[i] = dice.pick({1, 1, 2});
      params.window.padsBegin[i] = dice.pick({0, 0, 1, 3 / rank});
      params.window.padsEnd[i] = dice.pick({0, 0, 1, 3 / rank});
      weightSizes.push_back(size);
      sourceSizes.push_back((size - 1) * params.window.dilations[i] +
                            dice.between(1, 9 / rank));
    }
    Tensor source(dice, dice.type(), sourceSizes, dice.inputStorage());
    auto chooseType = [&] {
      return dice.between(0, 3) ? source.type : dice.type();
    };
    Tensor weights(dice, chooseType(), weightSizes, dice.inputStorage());
    Tensor gradient = makeGradient(params, source, weights, chooseType(),
                                   dice.inputStorage());
    check(params, source, weights, gradient, /*isMixed=*/true);
  }
}

TEST_F(ConvolutionBackwardTest, WindowsThatAreMostlyPadding) {
  // Products with padding count, so here they say nothing of a tensor's size.
  mostReferenceFlops = INFINITY;
  for (int trial = 0; trial < 200 && !HasFailure(); ++trial) {
    auto [params, sourceSizes, weightSizes] = choosePaddedConvolution(dice);
    AmpFloatType type = dice.pick({AMP_BF16, AMP_BF16, AMP_F32});
    Tensor source(dice, type, sourceSizes, Storage::ChannelsLast);
    Tensor weights(dice, type, weightSizes);
    Tensor gradient =
        makeGradient(params, source, weights, type, Storage::ChannelsLast);
    check(params, source, weights, gradient, /*isMixed=*/false);
  }
}

TEST_F(ConvolutionBackwardTest, TypicalLayersRunInTheTypeAskedFor) {
  struct Layer {
    int64_t inputs, outputs, groups, window, stride, size;
  };
  for (AmpFloatType type : {AMP_F32, AMP_BF16, AMP_F16}) {
    for (Layer layer : std::initializer_list<Layer>{{3, 32, 1, 7, 2, 12},
                                                    {32, 32, 1, 3, 1, 5},
                                                    {16, 80, 1, 3, 2, 6},
                                                    {32, 64, 1, 1, 2, 6},
                                                    {64, 16, 1, 1, 1, 1},
                                                    {32, 32, 32, 3, 2, 8},
                                                    {32, 32, 32, 3, 1, 7}}) {
      int64_t pad = layer.window / 2;
      AmpConvolutionParams params = {
          {{layer.stride, layer.stride}, {1, 1}, {pad, pad}, {pad, pad}},
          layer.groups,
          {}};
      Tensor source(dice, type, {2, layer.inputs, layer.size, layer.size},
                    Storage::ChannelsLast);
      Tensor weights(dice, type,
                     {layer.outputs, layer.inputs / layer.groups, layer.window,
                      layer.window});
      Tensor gradient =
          makeGradient(params, source, weights, type, Storage::ChannelsLast);
      check(params, source, weights, gradient, /*isMixed=*/false);
      ASSERT_EQ(events.size(), 2U);
      if (type != AMP_BF16 || layer.groups > 1)
        continue;
      for (const Event &event : events)
        EXPECT_EQ(event.kernel.find("f32") == std::string::npos,
                  runsNarrow(type))
            << event.op << " " << event.kernel;
    }
  }
}

TEST_F(ConvolutionBackwardTest, SumsOfSeveralChunksOnAnyThreads) {
  const int32_t threads = ampQueryThreadCount();
  for (int trial = 0; trial < 9 && !HasFailure(); ++trial) {
    ampSetThreadCount(dice.pick({1, 2, 3, 6}));
    const int64_t pad = trial % 2;
    const AmpConvolutionParams params = {{{1}, {1}, {pad}, {pad}}, 1, {}};
    const AmpFloatType type = trial % 3 ? AMP_BF16 : dice.type();
    const int64_t inputs = dice.pick({3, 16, 32});
    Tensor source(dice, type, {3, inputs, dice.pick({5, 267, 301})},
                  Storage::ChannelsLast);
    Tensor weights(dice, type, {dice.pick({16, 19}), inputs, 3});
    Tensor gradient =
        makeGradient(params, source, weights, type, Storage::ChannelsLast);
    check(params, source, weights, gradient, /*isMixed=*/dice.flip());
  }
  ampSetThreadCount(threads);
}

TEST_F(ConvolutionBackwardTest, EmptySumsAreZero) {
  const AmpConvolutionParams params = {{{1, 1}, {1, 1}, {2, 2}, {2, 2}}, 2, {}};
  for (const Sizes &sizes : {Sizes{2, 0, 4, 4}, Sizes{2, 4, 0, 3},
                             Sizes{0, 4, 4, 4}, Sizes{1, 4, 2, 2}}) {
    for (int trial = 0; trial < 8; ++trial) {
      Tensor source(dice, AMP_BF16, sizes);
      Tensor weights(dice, AMP_BF16, {trial < 2 ? 0 : 6, sizes[1] / 2, 3, 3});
      Tensor gradient =
          makeGradient(params, source, weights, AMP_BF16, dice.inputStorage());
      check(params, source, weights, gradient, /*isMixed=*/true);
    }
  }
}

TEST_F(ConvolutionBackwardTest, LaterCallsCreateNothingAndRepeatTheirBits) {
  const AmpConvolutionParams params = {{{1, 1}, {1, 1}, {1, 1}, {1, 1}}, 1, {}};
  Tensor source(dice, AMP_BF16, {5, 24, 12, 12}, Storage::ChannelsLast);
  Tensor weights(dice, AMP_BF16, {40, 24, 3, 3});
  Tensor gradient =
      makeGradient(params, source, weights, AMP_BF16, Storage::ChannelsLast);
  auto run = [&] {
    std::array results = {Tensor(dice, AMP_F32, source.sizes),
                          Tensor(dice, AMP_F32, weights.sizes)};
    nextCall();
    ampConvolutionBackwardData(here, &params, gradient.view(), weights.view(),
                               results[0].view());
    ampConvolutionBackwardWeights(here, &params, gradient.view(), source.view(),
                                  results[1].view(), nullptr);
    EXPECT_TRUE(ranWell());
    return results;
  };
  const std::array first = run();
  const int64_t created = count(AMP_COUNTER_PRIMITIVES_CREATED);
  const int64_t mapped = count(AMP_COUNTER_SYSTEM_ALLOCATIONS);
  for (int repeat = 0; repeat < 3; ++repeat) {
    const std::array again = run();
    for (int i = 0; i < 2; ++i)
      EXPECT_TRUE(matches(again[i], [&](const Sizes &at) -> Exact {
        return {first[i].get(at), 0};
      }));
  }
  EXPECT_EQ(count(AMP_COUNTER_PRIMITIVES_CREATED), created);
  EXPECT_EQ(count(AMP_COUNTER_SYSTEM_ALLOCATIONS), mapped);
}

TEST_F(ConvolutionBackwardTest, BadArgumentsAreNamed) {
  AmpConvolutionParams params = {unitWindow, 1, {}};
  Tensor source(dice, AMP_F32, {1, 2, 5, 5});
  Tensor weights(dice, AMP_F32, {4, 2, 3, 3});
  Tensor gradient(dice, AMP_F32, {1, 4, 3, 3});
  Tensor other(dice, AMP_F32, {1, 4, 3, 4}), bias(dice, AMP_F32, {5});
  expectFailure(ampConvolutionBackwardData(here, &params, other.view(),
                                           weights.view(), source.view()),
                "gives a result of shape 1x4x3x3");
  expectFailure(ampConvolutionBackwardData(here, &params, gradient.view(),
                                           other.view(), source.view()),
                "does not match weights of shape 1x4x3x4");
  expectFailure(ampConvolutionBackwardWeights(here, &params, gradient.view(),
                                              nullptr, weights.view(), nullptr),
                "there is no source");
  expectFailure(ampConvolutionBackwardWeights(here, &params, gradient.view(),
                                              source.view(), weights.view(),
                                              bias.view()),
                "the bias's gradient has shape 5");
  params.postOps = {1, {{AMP_POST_OP_RELU, 0, 0}}};
  expectFailure(ampConvolutionBackwardData(here, &params, gradient.view(),
                                           weights.view(), source.view()),
                "takes no post-ops");
}
