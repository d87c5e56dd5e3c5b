//===- ConvolutionTest.cpp - Convolution against plain loops --------------===//

#include "Fixture.h"

#include <cmath>

using namespace mlir::amp::test;

namespace {

class ConvolutionTest : public RuntimeTest {
protected:
  /// Runs a convolution into a new destination, and checks it.
  void check(const AmpConvolutionParams &params, Tensor &source,
             Tensor &weights, Tensor *bias, AmpFloatType resultType,
             Storage resultStorage, bool isPacked) {
    Sizes window(weights.sizes.begin() + 2, weights.sizes.end());
    Tensor result(
        dice, resultType,
        getResultSizes(source.sizes, weights.sizes[0], params.window, window),
        resultStorage);
    const Tensor previous = result;
    SCOPED_TRACE(source.describe() + weights.describe() + result.describe() +
                 describePostOps(params.postOps));
    nextCall();
    AmpTensor given = isPacked ? pack(weights) : *weights.view();
    ampConvolution(here, &params, source.view(), &given,
                   bias ? bias->view() : nullptr, result.view());
    ASSERT_EQ(ampCallStatus(call), AMP_STATUS_OK) << ampCallMessage(call);
    if (!ranWell()) {
      // oneDNN's one gap: some depthwise shapes with a sum after an activation.
      EXPECT_EQ(params.groups, source.sizes[1]);
      EXPECT_NE(events[0].op.find("+sum", events[0].op.find('+') + 1),
                std::string::npos);
      EXPECT_TRUE(hasNotice("reference code for a " + events[0].op));
    }

    int64_t inputs = weights.sizes[1];
    Sizes weightIndex = weights.sizes;
    EXPECT_TRUE(matches(result, [&](const Sizes &at) {
      Exact sum = {bias ? bias->get({at[1]}) : 0};
      int64_t group = at[1] / (weights.sizes[0] / params.groups);
      weightIndex[0] = at[1];
      forEachTap(source.sizes, at, params.window, window,
                 [&](const Sizes &tap, Sizes &index) {
                   std::copy(tap.begin(), tap.end(), weightIndex.begin() + 2);
                   for (int64_t c = 0; c < inputs; ++c) {
                     index[1] = group * inputs + c;
                     weightIndex[1] = c;
                     double term = source.get(index) * weights.get(weightIndex);
                     sum = {sum.value + term, sum.scale + std::abs(term)};
                   }
                 });
      return applyPostOps(params.postOps, sum, previous.get(at));
    })) << events.back().kernel;
  }
};

} // namespace

TEST_F(ConvolutionTest, RandomShapesTypesAndLayouts) {
  for (int trial = 0; trial < 250 && !HasFailure(); ++trial) {
    AmpConvolutionParams params = {unitWindow, dice.pick<int64_t>({1, 1, 2, 5}),
                                   choosePostOps(dice)};
    int64_t inputs = dice.pick({1, 1, 3, 8, 17});
    Sizes sourceSizes = {dice.between(1, 2), inputs * params.groups};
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
    Tensor weights(dice, dice.between(0, 3) ? source.type : dice.type(),
                   weightSizes, dice.inputStorage());
    Tensor bias(dice, dice.type(), {weightSizes[0]}, dice.inputStorage());
    check(params, source, weights, dice.flip() ? &bias : nullptr, dice.type(),
          dice.outputStorage(), dice.flip());
  }
}

TEST_F(ConvolutionTest, TypicalLayersRunInTheTypeAskedFor) {
  struct Layer {
    int64_t inputs, outputs, groups, window, stride, size;
  };
  for (AmpFloatType type : {AMP_F32, AMP_BF16, AMP_F16}) {
    for (Layer layer : std::initializer_list<Layer>{{3, 32, 1, 7, 2, 12},
                                                    {32, 32, 1, 3, 1, 5},
                                                    {32, 64, 1, 1, 2, 6},
                                                    {64, 16, 1, 1, 1, 1},
                                                    {32, 32, 32, 3, 1, 7}}) {
      int64_t pad = layer.window / 2;
      AmpConvolutionParams params = {
          {{layer.stride, layer.stride}, {1, 1}, {pad, pad}, {pad, pad}},
          layer.groups,
          {2, {{AMP_POST_OP_SUM, 0, 0}, {AMP_POST_OP_RELU, 0, 0}}}};
      Tensor source(dice, type, {1, layer.inputs, layer.size, layer.size},
                    Storage::ChannelsLast);
      Tensor weights(dice, type,
                     {layer.outputs, layer.inputs / layer.groups, layer.window,
                      layer.window});
      Tensor bias(dice, AMP_F32, {layer.outputs});
      check(params, source, weights, &bias, type, Storage::ChannelsLast, true);
      ASSERT_EQ(events.size(), 1U);
      EXPECT_TRUE(ranWell());
      EXPECT_EQ(events[0].op, "convolution+sum+relu");
      EXPECT_EQ(events[0].kernel.find("(f32)") == std::string::npos,
                runsNarrow(type))
          << events[0].kernel;
    }
  }
  EXPECT_EQ(notices.size(),
            size_t(!runsNarrow(AMP_BF16) + !runsNarrow(AMP_F16)));
}

TEST_F(ConvolutionTest, WindowsThatAreMostlyPadding) {
  for (int trial = 0; trial < 200 && !HasFailure(); ++trial) {
    auto [params, sourceSizes, weightSizes] = choosePaddedConvolution(dice);
    AmpFloatType type = dice.pick({AMP_BF16, AMP_BF16, AMP_F32});
    Tensor source(dice, type, sourceSizes, Storage::ChannelsLast);
    Tensor weights(dice, type, weightSizes);
    Tensor bias(dice, AMP_F32, {weightSizes[0]});
    check(params, source, weights, dice.flip() ? &bias : nullptr, type,
          Storage::ChannelsLast, dice.flip());
  }
}

TEST_F(ConvolutionTest, DeepWindowsOverOnePlane) {
  AmpConvolutionParams params = {
      {{1, 1, 1}, {1, 1, 1}, {1, 1, 1}, {1, 1, 1}}, 1, {}};
  for (AmpFloatType type : {AMP_F32, AMP_BF16, AMP_F16}) {
    for (int64_t inputs : {1, 3, 16}) {
      Tensor source(dice, type, {1, inputs, 1, 5, 6}, Storage::ChannelsLast);
      Tensor weights(dice, type, {16, inputs, 3, 3, 3});
      for (bool isPacked : {false, true})
        check(params, source, weights, nullptr, AMP_F32, Storage::ChannelsLast,
              isPacked);
    }
  }
}

TEST_F(ConvolutionTest, DepthwiseWindowsOfEveryWidth) {
  for (int trial = 0; trial < 150 && !HasFailure(); ++trial) {
    int64_t channels = dice.pick({2, 8, 16, 37, 48, 64, trial % 8 ? 32 : 280});
    AmpConvolutionParams params = {unitWindow, channels, choosePostOps(dice)};
    if (dice.flip())
      params.postOps = {dice.between(0, 1) == 1, {{AMP_POST_OP_CLIP, -1, 0.5}}};
    Sizes sourceSizes = {dice.between(1, 2), channels};
    Sizes weightSizes = {channels, 1};
    for (int i = 0, rank = dice.pick({1, 2, 2}); i < rank; ++i) {
      bool isWidth = i == rank - 1;
      int64_t size = isWidth ? dice.pick({3, 3, 5, 7}) : dice.between(1, 4);
      AmpWindow &window = params.window;
      window.strides[i] = dice.between(1, isWidth ? 2 : 3);
      window.padsBegin[i] = dice.between(0, size + 1);
      window.padsEnd[i] = dice.between(0, size + 1);
      int64_t least = size - window.padsBegin[i] - window.padsEnd[i];
      weightSizes.push_back(size);
      sourceSizes.push_back(std::max<int64_t>(least, 1) +
                            dice.between(0, isWidth ? 22 : 3));
    }
    Tensor source(dice, dice.pick({AMP_F32, AMP_BF16}), sourceSizes,
                  dice.flip() ? Storage::ChannelsLast : dice.inputStorage());
    Tensor weights(dice, dice.type(), weightSizes, dice.inputStorage());
    Tensor bias(dice, dice.type(), {channels}, dice.inputStorage());
    check(params, source, weights, dice.flip() ? &bias : nullptr, source.type,
          dice.flip() ? Storage::ChannelsLast : dice.outputStorage(),
          dice.flip());
  }
}

TEST_F(ConvolutionTest, WideWindowsOverFewChannels) {
  for (int trial = 0; trial < 80 && !HasFailure(); ++trial) {
    AmpConvolutionParams params = {unitWindow, 1, choosePostOps(dice)};
    Sizes sourceSizes = {dice.between(1, 2), dice.between(1, 5)};
    Sizes weightSizes = {dice.pick({16, 33}), sourceSizes[1]};
    bool isPatches = trial % 4 == 0;
    for (int i = 0, rank = dice.pick({1, 2, 2, 3}); i < rank; ++i) {
      bool isWidth = i == rank - 1;
      int64_t size = isWidth ? dice.between(4, 10) : dice.between(1, 2);
      AmpWindow &window = params.window;
      window.strides[i] = isPatches ? size : dice.between(1, 3);
      window.dilations[i] = isPatches ? 1 : dice.pick({1, 1, 1, 1, 2});
      window.padsBegin[i] = isPatches ? 0 : dice.between(0, size + 1);
      window.padsEnd[i] = isPatches ? 0 : dice.between(0, size / 2);
      weightSizes.push_back(size);
      sourceSizes.push_back(size * dice.between(2, 3) + dice.between(0, 1));
    }
    Tensor source(dice, dice.type(), sourceSizes,
                  dice.flip() ? Storage::ChannelsLast : dice.inputStorage());
    Tensor weights(dice, dice.between(0, 3) ? source.type : dice.type(),
                   weightSizes, dice.inputStorage());
    check(params, source, weights, nullptr, dice.type(), dice.outputStorage(),
          /*isPacked=*/trial % 3 != 0);
  }
}

TEST_F(ConvolutionTest, OnePackedWeightServesUnlikeKernels) {
  // A dilation rules out the runtime's own layouts, so these are undone.
  for (int64_t groups : {1, 3}) {
    Tensor source(dice, AMP_BF16, {1, 3, 6, 12}, Storage::ChannelsLast);
    Tensor weights(dice, AMP_BF16, {groups == 1 ? 24 : 3, 3 / groups, 2, 5});
    AmpTensor packed = pack(weights);
    for (int64_t dilation : {1, 2, 1}) {
      AmpConvolutionParams params = {unitWindow, groups, {}};
      params.window.dilations[1] = dilation;
      Tensor result(dice, AMP_BF16,
                    {1, weights.sizes[0], 5, 12 - 4 * dilation});
      Tensor expected = result;
      ampConvolution(here, &params, source.view(), &packed, nullptr,
                     result.view());
      ampConvolution(here, &params, source.view(), weights.view(), nullptr,
                     expected.view());
      ASSERT_EQ(ampCallStatus(call), AMP_STATUS_OK) << ampCallMessage(call);
      // The two may round differently, but a misplaced weight does far more.
      EXPECT_TRUE(matches(result, [&](const Sizes &at) -> Exact {
        return {expected.get(at), 1000};
      }));
    }
  }
}

TEST_F(ConvolutionTest, LargePointwiseWeights) {
  Tensor weights(dice, AMP_BF16, {264, 1030, 1, 1});
  Tensor bias(dice, AMP_F32, {264});
  for (int64_t stride : {1, 2}) {
    AmpConvolutionParams params = {
        {{stride, stride}, {1, 1}, {}, {}},
        1,
        {2, {{AMP_POST_OP_SUM, 0, 0}, {AMP_POST_OP_RELU, 0, 0}}}};
    Tensor source(dice, AMP_BF16, {1, 1030, 2, 4}, Storage::ChannelsLast);
    check(params, source, weights, &bias, AMP_BF16, Storage::ChannelsLast,
          /*isPacked=*/true);
  }
}

TEST_F(ConvolutionTest, LargePointwiseWeightsWithUnevenStrides) {
  for (int trial = 0; trial < 8; ++trial) {
    AmpConvolutionParams params = {unitWindow, 1, choosePostOps(dice)};
    Sizes sourceSizes = {dice.between(1, 2), 520}, weightSizes = {260, 520};
    for (int i = 0; i <= trial % 3; ++i) {
      params.window.strides[i] = dice.between(2, 3);
      sourceSizes.push_back(dice.pick({1, 2, 3, 5}));
      weightSizes.push_back(1);
    }
    Tensor source(dice, dice.type(), sourceSizes, dice.inputStorage());
    Tensor weights(dice, source.type, weightSizes);
    check(params, source, weights, nullptr, dice.type(), dice.outputStorage(),
          dice.flip());
  }
}

TEST_F(ConvolutionTest, LargePointwiseWeightsHaveOneLayout) {
  const AmpConvolutionParams params = {{{2, 2}, {1, 1}, {}, {}}, 1, {}};
  Tensor weights(dice, AMP_BF16, {256, 1024, 1, 1});
  AmpTensor packed = pack(weights);
  for (int64_t side = 4; side <= 14; ++side) {
    Tensor source(dice, AMP_BF16, {1, 1024, side, side}, Storage::ChannelsLast);
    Tensor result(dice, AMP_BF16, {1, 256, (side + 1) / 2, (side + 1) / 2},
                  Storage::ChannelsLast);
    ampConvolution(here, &params, source.view(), &packed, nullptr,
                   result.view());
  }
  ASSERT_TRUE(ranWell());
  const std::string &kernel = events.back().kernel;
  if (kernel.find(":avx2(") == std::string::npos &&
      kernel.find("1x1:avx512_core_bf16") == std::string::npos)
    GTEST_SKIP() << kernel << " has no substitute";
  EXPECT_EQ(count(AMP_COUNTER_WEIGHTS_PACKED), 1);
}

TEST_F(ConvolutionTest, BatchTilesLieWithinTheBatch) {
  for (int64_t batch : {0, 1, 2, 7, 1000}) {
    for (int64_t bytes : {0, 1, 300000, 1 << 30}) {
      int64_t tile = ampChooseBatchTile(batch, bytes, 1 << 22);
      EXPECT_GE(tile, 1);
      EXPECT_LE(tile, std::max<int64_t>(batch, 1));
    }
  }
  EXPECT_EQ(ampChooseBatchTile(1 << 20, int64_t(1) << 40, 0),
            ampQueryThreadCount());
  EXPECT_EQ(ampChooseBatchTile(8, 16, 0), 8);
}

TEST_F(ConvolutionTest, EmptySumsStillGetBiasAndPostOps) {
  for (const Sizes &sizes :
       {Sizes{2, 0, 4, 4}, Sizes{2, 4, 0, 3}, Sizes{0, 4, 4, 4}}) {
    for (bool isPacked : {false, true}) {
      AmpConvolutionParams params = {
          {{1, 1}, {1, 1}, {2, 2}, {2, 2}},
          2,
          {2, {{AMP_POST_OP_SUM, 0, 0}, {AMP_POST_OP_TANH, 0, 0}}}};
      Tensor source(dice, AMP_BF16, sizes);
      Tensor weights(dice, AMP_BF16, {6, sizes[1] / 2, 3, 3});
      Tensor bias(dice, AMP_F32, {6});
      check(params, source, weights, &bias, AMP_F32, Storage::RowMajor,
            isPacked);
    }
  }
}

TEST_F(ConvolutionTest, BadArgumentsAreNamed) {
  const AmpConvolutionParams good = {unitWindow, 1, {}};
  auto run = [&](const AmpConvolutionParams &params, const Sizes &source,
                 const Sizes &result, const Sizes &bias = {4}) {
    return ampConvolution(here, &params, Tensor(dice, AMP_F32, source).view(),
                          Tensor(dice, AMP_F32, {4, 2, 3, 3}).view(),
                          Tensor(dice, AMP_F32, bias).view(),
                          Tensor(dice, AMP_F32, result).view());
  };
  const Sizes source = {1, 2, 5, 5}, result = {1, 4, 3, 3};
  ASSERT_EQ(run(good, source, result), AMP_STATUS_OK);
  expectFailure(run(good, {1, 3, 5, 5}, result),
                "1x3x5x5 does not match weights of shape 4x2x3x3");
  expectFailure(run(good, source, {1, 4, 3, 4}),
                "1x4x3x3, but the destination has shape 1x4x3x4");
  expectFailure(run(good, {1, 2, 1, 5}, result), "does not fit");
  expectFailure(run(good, {1, 2}, result), "the source has rank 2");
  expectFailure(run(good, source, result, {5}), "the bias has shape 5");

  AmpConvolutionParams bad = good;
  bad.groups = 0;
  expectFailure(run(bad, source, result), "0 groups");
  bad = good;
  bad.window.strides[1] = 0;
  expectFailure(run(bad, source, result), "a stride of 0");
  bad = good;
  bad.postOps = {2, {{AMP_POST_OP_SUM, 0, 0}, {AMP_POST_OP_SUM, 0, 0}}};
  expectFailure(run(bad, source, result), "more than one sum");
  bad.postOps = {1, {{99, 0, 0}}};
  expectFailure(run(bad, source, result), "unknown post-op 99");
  bad.postOps.count = AMP_MAX_POST_OPS + 1;
  expectFailure(run(bad, source, result), "number of post-ops");
}
