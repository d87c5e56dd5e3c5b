//===- MatmulTest.cpp - Matmul against plain loops ------------------------===//

#include "Fixture.h"

#include <cmath>
#include <cstdlib>
#include <omp.h>
#include <optional>

using namespace mlir::amp::test;

namespace {

class ScopedVariable {
public:
  ScopedVariable(const char *name, const char *value) : name(name) {
    if (const char *found = std::getenv(name))
      previous = found;
    setenv(name, value, /*replace=*/1);
  }
  ~ScopedVariable() {
    if (previous)
      setenv(name, previous->c_str(), /*replace=*/1);
    else
      unsetenv(name);
  }

private:
  const char *name;
  std::optional<std::string> previous;
};

class MatmulTest : public RuntimeTest {
protected:
  /// Multiplies by `given`, which holds the values of `weights`, and checks.
  void check(const AmpMatmulParams &params, Tensor &source,
             const Tensor &weights, const AmpTensor &given, Tensor *bias,
             AmpFloatType resultType, Storage resultStorage) {
    Sizes sizes = source.sizes;
    sizes.back() = weights.sizes.back();
    Tensor result(dice, resultType, sizes, resultStorage);
    const Tensor previous = result;
    SCOPED_TRACE(source.describe() + weights.describe() + result.describe() +
                 describePostOps(params.postOps));
    ampMatmul(here, &params, source.view(), &given,
              bias ? bias->view() : nullptr, result.view());
    ASSERT_TRUE(ranWell());

    size_t rank = weights.sizes.size();
    EXPECT_TRUE(matches(result, [&](const Sizes &at) {
      Exact sum = {bias ? bias->get({at.back()}) : 0};
      Sizes left = at, right(at.end() - int64_t(rank), at.end());
      for (size_t dim = 0; dim + 2 < rank; ++dim)
        right[dim] %= weights.sizes[dim];
      for (int64_t k = 0; k < source.sizes.back(); ++k) {
        left.back() = right[rank - 2] = k;
        double term = source.get(left) * weights.get(right);
        sum = {sum.value + term, sum.scale + std::abs(term)};
      }
      return applyPostOps(params.postOps, sum, previous.get(at));
    })) << events.back().kernel;
  }

  void checkPlain(AmpFloatType type, const Sizes &sourceSizes,
                  const Tensor &weights, const AmpTensor &given) {
    Tensor source(dice, type, sourceSizes);
    check({}, source, weights, given, nullptr, AMP_F32, Storage::RowMajor);
  }

  /// Whether packed weights of `type` go to the runtime's own kernel here.
  bool usesPanels(AmpFloatType type) {
    Tensor weights(dice, type, {2, 2});
    checkPlain(type, {2, 2}, weights, pack(weights));
    return events.back().kernel.find("amp:matmul") == 0;
  }
};

} // namespace

TEST_F(MatmulTest, RandomShapesTypesAndLayouts) {
  for (int trial = 0; trial < 400 && !HasFailure(); ++trial) {
    Sizes sourceSizes, weightSizes;
    bool isBatched = dice.flip();
    for (int batches = dice.pick({0, 0, 1, 2, 3}); batches > 0; --batches) {
      sourceSizes.push_back(dice.between(1, 3));
      if (isBatched)
        weightSizes.push_back(dice.between(0, 2) ? sourceSizes.back() : 1);
    }
    int64_t depth = dice.pick({0, 1, 2, 7, 32, 45});
    sourceSizes.insert(sourceSizes.end(), {dice.pick({1, 2, 5, 19}), depth});
    weightSizes.insert(weightSizes.end(), {depth, dice.pick({1, 3, 16, 70})});
    Tensor source(dice, dice.type(), sourceSizes, dice.inputStorage());
    Tensor weights(dice, dice.between(0, 3) ? source.type : dice.type(),
                   weightSizes, dice.inputStorage());
    Tensor bias(dice, dice.type(), {weightSizes.back()}, dice.inputStorage());
    nextCall();
    check({choosePostOps(dice)}, source, weights,
          dice.flip() ? pack(weights) : *weights.view(),
          dice.flip() ? &bias : nullptr, dice.type(), dice.outputStorage());
  }
}

TEST_F(MatmulTest, PackedWeightsOfSeveralBlocksPanelsAndChunks) {
  // Rows, depth and columns. Each has every kind of remainder.
  const std::vector<Sizes> cases = {
      {1, 1031, 209}, {2, 131, 97},  {3, 66, 128}, {4, 257, 81}, {7, 777, 65},
      {29, 403, 40},  {80, 1601, 3}, {533, 9, 70}, {67, 35, 177}};
  for (const Sizes &sizes : cases) {
    for (auto [sourceType, type] :
         {std::pair(AMP_F32, AMP_F32), std::pair(AMP_BF16, AMP_BF16),
          std::pair(AMP_F32, AMP_BF16), std::pair(AMP_F32, AMP_F16)}) {
      Tensor source(dice, sourceType, {sizes[0], sizes[1]}, Storage::Sliced);
      Tensor weights(dice, type, {sizes[1], sizes[2]}, dice.inputStorage());
      Tensor bias(dice, AMP_F32, {sizes[2]});
      nextCall();
      check({choosePostOps(dice)}, source, weights, pack(weights), &bias,
            dice.type(), Storage::Sliced);
    }
  }
}

TEST_F(MatmulTest, UnpackedMatricesOfSeveralBlocksPanelsAndChunks) {
  const bool hasPanels = usesPanels(AMP_F32);
  const std::vector<Sizes> cases = {
      {33, 799, 81}, {541, 51, 113}, {131, 129, 128}};
  for (int trial = 0; trial < 12 && !HasFailure(); ++trial) {
    const Sizes &sizes = cases[trial % 3];
    auto chooseStorage = [&](int bit) {
      return trial >= 8    ? dice.inputStorage()
             : trial & bit ? Storage::Transposed
                           : Storage::Sliced;
    };
    const AmpFloatType type = trial < 4 ? AMP_F32 : AMP_BF16;
    Tensor source(dice, trial < 8 ? type : dice.type(), {sizes[0], sizes[1]},
                  chooseStorage(1));
    Tensor weights(dice, trial < 8 ? type : dice.type(), {sizes[1], sizes[2]},
                   chooseStorage(2));
    Tensor bias(dice, dice.type(), {sizes[2]});
    nextCall();
    check({choosePostOps(dice)}, source, weights, *weights.view(),
          trial % 4 ? nullptr : &bias, dice.type(),
          dice.flip() ? Storage::Transposed : dice.outputStorage());
    if (hasPanels && weights.type == AMP_F32)
      EXPECT_EQ(events.back().kernel, "amp:matmul:f32");
  }
}

TEST_F(MatmulTest, UnpackedSourcesOfSeveralSlabs) {
  const AmpMatmulParams params = {
      {2, {{AMP_POST_OP_SUM, 0, 0}, {AMP_POST_OP_RELU, 0.5, 0}}}};
  for (auto [type, storage] : {std::pair(AMP_F32, Storage::RowMajor),
                               std::pair(AMP_BF16, Storage::Transposed)}) {
    // A few terms, far apart, keep the plain loops short.
    const int64_t rows = 900, depth = 6403, columns = 70, gap = 97;
    Tensor source(dice, type, {rows, depth}, storage);
    Tensor weights(dice, type, {depth, columns});
    forEachIndex(weights.sizes, [&](const Sizes &at) {
      if (at[0] % gap != 0)
        weights.set(at, 0);
    });
    Tensor bias(dice, AMP_F32, {columns}), result(dice, type, {rows, columns});
    const Tensor previous = result;
    ampMatmul(here, &params, source.view(), weights.view(), bias.view(),
              result.view());
    ASSERT_TRUE(ranWell());
    EXPECT_TRUE(matches(result, [&](const Sizes &at) {
      Exact sum = {bias.get({at[1]})};
      for (Sizes left = {at[0], 0}, right = {0, at[1]}; left[1] < depth;
           right[0] = left[1] += gap) {
        double term = source.get(left) * weights.get(right);
        sum = {sum.value + term, sum.scale + std::abs(term)};
      }
      return applyPostOps(params.postOps, sum, previous.get(at));
    }));
  }
}

TEST_F(MatmulTest, OnePackedCopyServesEveryShapeAndSourceType) {
  if (!usesPanels(AMP_BF16))
    GTEST_SKIP() << "oneDNN multiplies by bf16 weights on this CPU";
  Tensor master(dice, AMP_BF16, {40, 72}, Storage::Transposed);
  const Tensor weights = master;
  int64_t packs = count(AMP_COUNTER_WEIGHTS_PACKED);
  AmpTensor packed = pack(master);
  master.set({0, 0}, 100);
  for (AmpFloatType type : {AMP_BF16, AMP_F32, AMP_F16})
    for (const Sizes &sizes : {Sizes{1, 40}, Sizes{133, 40}, Sizes{2, 3, 40}})
      checkPlain(type, sizes, weights, packed);
  EXPECT_EQ(count(AMP_COUNTER_WEIGHTS_PACKED), packs + 1);
}

TEST_F(MatmulTest, PackingMayChangeTheType) {
  for (int trial = 0; trial < 40; ++trial) {
    Sizes sizes = dice.flip() ? Sizes{35, 83} : Sizes{2, 35, 5};
    Tensor master(dice, dice.type(), sizes, dice.inputStorage());
    Tensor rounded(dice, dice.type(), sizes);
    forEachIndex(sizes, [&](const Sizes &at) {
      rounded.set(at, roundTo(master.get(at), rounded.type));
    });
    AmpTensor packed = {};
    packed.data = ampPackAs(here, master.view(), rounded.type);
    checkPlain(AMP_F32, {2, 3, 35}, rounded, packed);
  }
}

TEST_F(MatmulTest, TheEnvironmentCanChooseOneDnn) {
  ScopedVariable choice("AMP_MATMUL", "onednn");
  EXPECT_FALSE(usesPanels(AMP_F32));
}

TEST_F(MatmulTest, ARowDependsOnNeitherThreadsNorOtherRows) {
  constexpr int64_t rows = 300, depth = 901, columns = 150;
  const AmpMatmulParams params = {{1, {{AMP_POST_OP_GELU_ERF, 0, 0}}}};
  const int threads = omp_get_max_threads();
  if (!usesPanels(AMP_F32))
    GTEST_SKIP() << "oneDNN makes no such promise";
  for (AmpFloatType type : {AMP_F32, AMP_BF16, AMP_F16}) {
    if (!usesPanels(type))
      continue;
    Tensor weights(dice, type, {depth, columns});
    AmpTensor packed = pack(weights);
    for (AmpFloatType sourceType : {type, AMP_F32}) {
      Tensor source(dice, sourceType, {rows, depth});
      Tensor whole(dice, AMP_F32, {rows, columns});
      ampMatmul(here, &params, source.view(), &packed, nullptr, whole.view());
      for (int64_t height : {1, 8, 50, 300}) {
        Tensor part(dice, AMP_F32, {height, columns});
        source.sizes[0] = height;
        omp_set_num_threads(int(dice.pick({1, 3, 7})));
        ampMatmul(here, &params, source.view(), &packed, nullptr, part.view());
        omp_set_num_threads(threads);
        ASSERT_TRUE(ranWell());
        EXPECT_TRUE(matches(part, [&](const Sizes &at) {
          return Exact{whole.get(at), /*scale=*/0};
        }));
      }
    }
  }
}

TEST_F(MatmulTest, ActivationsAreAccurateOverTheWholeRange) {
  if (!usesPanels(AMP_F32))
    GTEST_SKIP() << "oneDNN's activations have their own errors";
  std::vector<double> values = {NAN, 0};
  for (double value = 1e-30; value < 1e38; value *= value < 1e-3 ? 7 : 1.02)
    values.insert(values.end(), {value, -value});
  Tensor one(dice, AMP_F32, {1, 1});
  one.set({0, 0}, 1);
  Tensor weights(dice, AMP_F32, {1, int64_t(values.size())});
  forEachIndex(weights.sizes,
               [&](const Sizes &at) { weights.set(at, values[at[1]]); });
  AmpTensor packed = pack(weights);
  Tensor result(dice, AMP_F32, weights.sizes);
  for (int kind = AMP_POST_OP_RELU; kind <= AMP_POST_OP_HARDSWISH; ++kind) {
    AmpMatmulParams params = {{1, {{kind, 0, 6}}}};
    ampMatmul(here, &params, one.view(), &packed, nullptr, result.view());
    ASSERT_TRUE(ranWell());
    EXPECT_TRUE(matches(result, [&](const Sizes &at) {
      double x = weights.get(at);
      double y = applyPostOps(params.postOps, {x}, 0).value;
      // A relative error of 5e-7, and up to 1.7e-7 more for the fit of GELU.
      return Exact{y, (std::abs(y) + std::min(std::abs(x), 1.0) / 3) / 4};
    })) << describePostOps(params.postOps);
  }
}

TEST_F(MatmulTest, LongSumsAccumulateInF32) {
  Tensor source(dice, AMP_BF16, {2, 4099}), weights(dice, AMP_BF16, {4099, 17});
  for (Tensor *tensor : {&source, &weights})
    forEachIndex(tensor->sizes, [&](const Sizes &at) { tensor->set(at, 1); });
  AmpMatmulParams params = {{1, {{AMP_POST_OP_SUM, 0, 0}}}};
  for (AmpFloatType type : {AMP_F32, AMP_BF16})
    check(params, source, weights, pack(weights), nullptr, type,
          Storage::RowMajor);
}

TEST_F(MatmulTest, EmptyResults) {
  Tensor weights(dice, AMP_F32, {3, 4}), none(dice, AMP_F32, {3, 0});
  checkPlain(AMP_F32, {0, 3}, weights, pack(weights));
  checkPlain(AMP_F32, {2, 0, 5, 3}, weights, *weights.view());
  checkPlain(AMP_F32, {5, 3}, none, pack(none));
}

TEST_F(MatmulTest, ProfileDescribesTheOp) {
  Tensor weights(dice, AMP_BF16, {32, 10});
  checkPlain(AMP_BF16, {2, 3, 32}, weights, pack(weights));
  ASSERT_EQ(events.size(), 1U);
  EXPECT_EQ(events[0].op, "matmul");
  EXPECT_EQ(events[0].location, here);
  EXPECT_EQ(events[0].types, "bf16,bf16->f32");
  EXPECT_EQ(events[0].shape, "2x3x10");
  EXPECT_EQ(events[0].flops, 2 * 6 * 32 * 10);
  EXPECT_EQ(events[0].kernel.find("(f32)") == std::string::npos,
            runsNarrow(AMP_BF16));
}

TEST_F(MatmulTest, PackedWeightsAreACopyThatServesManyLayouts) {
  ScopedVariable choice("AMP_MATMUL", "onednn");
  Tensor master(dice, AMP_BF16, {40, 72}, Storage::Transposed);
  const Tensor weights = master;
  AmpTensor packed = pack(master);
  master.set({0, 0}, 100);
  for (int round = 0; round < 2; ++round)
    for (AmpFloatType type : {AMP_BF16, AMP_F32, AMP_F16})
      for (const Sizes &sizes : {Sizes{1, 40}, Sizes{33, 40}, Sizes{2, 3, 40},
                                 Sizes{2, 2, 2, 40}, Sizes{2, 2, 2, 2, 40}}) {
        // A slice cannot be flattened, so each rank needs its own layout.
        Sizes whole = sizes;
        for (int64_t &size : whole)
          ++size;
        Tensor source(dice, type, whole);
        source.sizes = sizes;
        check({}, source, weights, packed, nullptr, AMP_F32, Storage::RowMajor);
      }
  EXPECT_GT(count(AMP_COUNTER_WEIGHTS_PACKED), 4);
}

TEST_F(MatmulTest, PackedWeightsOutliveTheirContext) {
  Tensor weights(dice, AMP_BF16, {24, 8});
  AmpContext *other = ampContextCreate();
  AmpCall *preparation = ampCallBegin(other);
  AmpTensor packed = pack(weights);
  ampCallDetach(preparation, packed.data);
  ampCallEnd(preparation);
  ampContextDestroy(other);
  checkPlain(AMP_BF16, {3, 24}, weights, packed);
  ampRelease(packed.data);
}

TEST_F(MatmulTest, BadArgumentsAreNamed) {
  const AmpMatmulParams params = {};
  auto run = [&](const Sizes &source, const Sizes &weights,
                 const Sizes &result) {
    return ampMatmul(here, &params, Tensor(dice, AMP_F32, source).view(),
                     Tensor(dice, AMP_F32, weights).view(), nullptr,
                     Tensor(dice, AMP_F32, result).view());
  };
  expectFailure(run({2, 3}, {4, 5}, {2, 5}),
                "matmul: a source of shape 2x3 does not match weights of shape "
                "4x5");
  expectFailure(run({2, 2, 3}, {3, 3, 5}, {2, 2, 5}), "does not match");
  expectFailure(run({3}, {3, 5}, {5}), "does not match");
  expectFailure(run({2, 3}, {3}, {2}), "does not match");
  expectFailure(run({2, 3}, {3, 5}, {3, 5}), "destination has shape 3x5");

  Tensor matrix(dice, AMP_F32, {2, 2});
  const AmpTensor *good = matrix.view();
  expectFailure(ampMatmul(here, nullptr, good, good, nullptr, good),
                "parameters are missing");
  expectFailure(ampMatmul(here, &params, good, nullptr, nullptr, good),
                "no weight tensor");
}
