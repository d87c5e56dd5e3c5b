//===- NormalizationTest.cpp - Batch norm and softmax against loops -------===//

#include "Fixture.h"

#include <cmath>

using namespace mlir::amp::test;

using BatchNormTest = RuntimeTest;
using SoftmaxTest = RuntimeTest;

/// A random source, and a destination that is often of its type or storage.
static std::pair<Tensor, Tensor> chooseTensorPair(Dice &dice, int64_t rank) {
  Sizes sizes;
  for (int64_t dim = 0; dim < rank; ++dim)
    sizes.push_back(dim == 1 || rank == 1 ? dice.pick({1, 3, 16, 37})
                                          : dice.between(1, 4));
  Storage storage = dice.outputStorage();
  Tensor source(dice, dice.type(), sizes,
                dice.flip() ? storage : dice.inputStorage());
  return {source, Tensor(dice, dice.flip() ? source.type : dice.type(), sizes,
                         storage)};
}

TEST_F(BatchNormTest, RandomShapesTypesAndLayouts) {
  for (int trial = 0; trial < 200 && !HasFailure(); ++trial) {
    std::pair<Tensor, Tensor> tensors =
        chooseTensorPair(dice, dice.between(2, 5));
    Tensor &source = tensors.first, &result = tensors.second;
    auto chooseVector = [&] {
      return Tensor(dice, AMP_F32, {source.sizes[1]}, dice.inputStorage());
    };
    Tensor scale = chooseVector(), shift = chooseVector();
    Tensor mean = chooseVector(), variance = chooseVector();
    forEachIndex(variance.sizes, [&](const Sizes &at) {
      variance.set(at, std::abs(variance.get(at)));
    });
    AmpBatchNormParams params = {dice.pick({1e-5F, 0.25F})};
    SCOPED_TRACE(source.describe() + result.describe());
    ampBatchNorm(here, &params, source.view(), scale.view(), shift.view(),
                 mean.view(), variance.view(), result.view());
    ASSERT_TRUE(ranWell());
    EXPECT_TRUE(matches(result, [&](const Sizes &at) {
      Sizes c = {at[1]};
      double gain = scale.get(c) / std::sqrt(variance.get(c) + params.epsilon);
      return Exact{(source.get(at) - mean.get(c)) * gain + shift.get(c),
                   1 + std::abs(gain)};
    })) << events.back().kernel;
  }
}

TEST_F(BatchNormTest, BadArgumentsAreNamed) {
  Tensor image(dice, AMP_F32, {1, 2, 4}), other(dice, AMP_F32, {1, 2, 5});
  Tensor two(dice, AMP_F32, {2}), three(dice, AMP_F32, {3});
  auto run = [&](Tensor &source, Tensor &mean, Tensor &result) {
    AmpBatchNormParams params = {1e-5F};
    return ampBatchNorm(here, &params, source.view(), two.view(), two.view(),
                        mean.view(), two.view(), result.view());
  };
  expectFailure(run(image, three, image), "the mean has shape 3");
  expectFailure(run(image, two, other), "destination has shape 1x2x5");
  expectFailure(run(two, two, two), "the source has rank 1");
}

TEST_F(SoftmaxTest, RandomShapesTypesAndLayouts) {
  for (int trial = 0; trial < 300 && !HasFailure(); ++trial) {
    int64_t rank = dice.pick({1, 2, 2, 3, 4, 4, 5, 7});
    std::pair<Tensor, Tensor> tensors = chooseTensorPair(dice, rank);
    Tensor &source = tensors.first, &result = tensors.second;
    AmpSoftmaxParams params = {int32_t(dice.between(0, rank - 1)), dice.flip()};
    SCOPED_TRACE(source.describe() + result.describe() + "axis " +
                 std::to_string(params.axis));
    ampSoftmax(here, &params, source.view(), result.view());
    ASSERT_TRUE(ranWell());
    EXPECT_TRUE(matches(result, [&](const Sizes &at) {
      double sum = 0;
      Sizes index = at;
      for (int64_t i = 0; i < source.sizes[params.axis]; ++i) {
        index[params.axis] = i;
        sum += std::exp(source.get(index));
      }
      double share = std::exp(source.get(at)) / sum;
      return params.logarithm ? Exact{std::log(share), 2} : Exact{share, share};
    })) << events.back().kernel;
  }
}

TEST_F(SoftmaxTest, LargeAndMaskedScores) {
  Tensor scores(dice, AMP_F32, {3}), result(dice, AMP_F32, {3});
  scores.set({0}, 1e30);
  scores.set({1}, -INFINITY);
  scores.set({2}, 1e30);
  AmpSoftmaxParams params = {0, 0};
  ampSoftmax(here, &params, scores.view(), result.view());
  EXPECT_TRUE(matches(
      result, [](const Sizes &at) { return Exact{at[0] == 1 ? 0 : 0.5, 0}; }));
}

TEST_F(SoftmaxTest, BadAxisIsNamed) {
  Tensor matrix(dice, AMP_F32, {2, 3});
  for (int32_t axis : {-1, 2}) {
    AmpSoftmaxParams params = {axis, 0};
    expectFailure(ampSoftmax(here, &params, matrix.view(), matrix.view()),
                  "2x3 has no axis " + std::to_string(axis));
  }
}
