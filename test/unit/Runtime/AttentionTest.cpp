//===- AttentionTest.cpp - Attention against loops ------------------------===//

#include "Fixture.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <omp.h>
#include <optional>

using namespace mlir::amp::test;

namespace {

struct AttentionCase {
  AttentionCase(Dice &dice, AmpFloatType type, int64_t heads, int64_t queries,
                int64_t keys, int64_t depth)
      : query(dice, type, {heads, queries, depth}),
        key(dice, type, {heads, keys, depth}),
        value(dice, type, {heads, keys, depth}),
        result(dice, type, {heads, queries, depth}) {}
  AttentionCase(Tensor query, Tensor key, Tensor value, Tensor result)
      : query(std::move(query)), key(std::move(key)), value(std::move(value)),
        result(std::move(result)) {}

  AmpStatus run();

  /// The result's row at `index`, whose last entry is ignored. `weightError` is
  /// the relative error that the weights may have.
  std::vector<Exact> computeRow(const Sizes &index, double weightError) const;

  Tensor query, key, value, result;
  /// A boolean mask is false where this is 0, and has the same strides.
  std::optional<Tensor> mask;
  AmpAttentionParams params = {0.5F, 0, 0, 0};
};

class AttentionTest : public RuntimeTest {
protected:
  void check(AttentionCase &attention);
  AttentionCase chooseCase(int64_t queries, int64_t keys, int64_t depth,
                           int64_t valueDepth, int64_t batchRank);
  void chooseMask(AttentionCase &attention);
};

} // namespace

/// The index of an element of the matrix that `batch` selects in `tensor`.
static Sizes locateInBatch(const Tensor &tensor, Sizes batch, int64_t row,
                           int64_t column) {
  batch.end()[-2] = row;
  batch.back() = column;
  for (size_t dim = 0; dim < batch.size(); ++dim)
    if (tensor.sizes[dim] == 1)
      batch[dim] = 0;
  return batch;
}

AmpStatus AttentionCase::run() {
  AmpTensor maskView = mask ? *mask->view() : AmpTensor{};
  std::vector<uint8_t> bytes;
  if (mask && params.booleanMask) {
    int64_t reach = 0;
    for (size_t dim = 0; dim < mask->sizes.size(); ++dim)
      reach += std::abs(mask->strides[dim]) * mask->sizes[dim];
    bytes.assign(2 * reach + 1, 1);
    forEachIndex(mask->sizes, [&](const Sizes &at) {
      bytes[std::inner_product(at.begin(), at.end(), mask->strides.begin(),
                               reach)] =
          uint8_t(std::ceil(std::abs(mask->get(at)) * 255));
    });
    maskView.data = &bytes[reach];
    maskView.type = -1;
  }
  return ampAttention(here, &params, query.view(), key.view(), value.view(),
                      mask ? &maskView : nullptr, result.view());
}

std::vector<Exact> AttentionCase::computeRow(const Sizes &index,
                                             double weightError) const {
  int64_t i = index.end()[-2];
  std::vector<double> scores(key.sizes.end()[-2]);
  double highest = -INFINITY, scoreScale = 1;
  for (int64_t j = 0; j < int64_t(scores.size()); ++j) {
    Sizes q = locateInBatch(query, index, i, 0);
    Sizes k = locateInBatch(key, index, j, 0);
    double score = 0, magnitude = 0;
    for (; q.back() < query.sizes.back(); ++q.back(), ++k.back()) {
      double term = query.get(q) * key.get(k) * params.scale;
      score += term;
      magnitude += std::abs(term);
    }
    if (mask) {
      double entry = mask->get(locateInBatch(*mask, index, i, j));
      if (!params.booleanMask)
        score = float(score + entry);
      else if (entry == 0)
        score = -INFINITY;
    }
    scores[j] = params.causal && j > i ? -INFINITY : score;
    if (std::isnan(scores[j]) || scores[j] > highest)
      highest = scores[j];
    if (std::isfinite(scores[j]))
      scoreScale = std::max(scoreScale, magnitude / 4);
  }

  std::vector<Exact> row(value.sizes.back(), {0, 0});
  if (highest == -INFINITY && params.zeroMaskedRows)
    return row;
  double sum = 0;
  for (double &score : scores)
    sum += score = std::exp(score - highest);
  for (int64_t j = 0; j < int64_t(scores.size()); ++j) {
    Sizes v = locateInBatch(value, index, j, 0);
    for (Exact &element : row) {
      double term = scores[j] / sum * value.get(v);
      element.value += term;
      // `matches` allows 2e-6 of the scale.
      element.scale += std::abs(term) * (scoreScale + weightError / 2e-6);
      ++v.back();
    }
  }
  return row;
}

void AttentionTest::check(AttentionCase &attention) {
  const AmpAttentionParams &params = attention.params;
  SCOPED_TRACE(attention.query.describe() + attention.key.describe() +
               attention.value.describe() + attention.result.describe() +
               (attention.mask ? attention.mask->describe() : "") +
               (params.causal ? "causal " : "") +
               (params.booleanMask ? "boolean" : ""));
  attention.run();
  ASSERT_TRUE(ranWell());
  const std::string &kernel = events.back().kernel;
  bool roundsWeights =
      kernel == "amp:attention:bf16" && attention.value.type == AMP_BF16;
  std::vector<Exact> row;
  EXPECT_TRUE(matches(attention.result, [&](const Sizes &at) {
    if (at.back() == 0)
      row = attention.computeRow(at, roundsWeights ? 0x1p-8 + 2e-4 : 0);
    return row[at.back()];
  })) << kernel;
}

AttentionCase AttentionTest::chooseCase(int64_t queries, int64_t keys,
                                        int64_t depth, int64_t valueDepth,
                                        int64_t batchRank) {
  Sizes batch;
  for (int64_t dim = 0; dim < batchRank; ++dim)
    batch.push_back(dice.between(1, dim == 0 ? 3 : 2));
  AmpFloatType usualType = dice.pick({AMP_F32, AMP_BF16, AMP_BF16, AMP_F16});
  bool isMixed = dice.flip(), hasDenseRows = dice.flip();
  auto choose = [&](int64_t rows, int64_t columns, bool broadcasts,
                    Storage storage) {
    Sizes sizes = batch;
    for (int64_t &size : sizes)
      size = broadcasts && dice.flip() ? 1 : size;
    sizes.insert(sizes.end(), {rows, columns});
    return Tensor(dice, isMixed ? dice.type() : usualType, sizes,
                  hasDenseRows ? Storage::Sliced : storage);
  };
  AttentionCase attention{
      choose(queries, depth, false, dice.inputStorage()),
      choose(keys, depth, true, dice.inputStorage()),
      choose(keys, valueDepth, true, dice.inputStorage()),
      choose(queries, valueDepth, false, dice.outputStorage())};
  attention.params = {dice.pick({0.125F, 1.0F, 4.0F, -0.5F, 0.0F}),
                      dice.between(0, 2) == 0, dice.flip(), dice.flip()};
  if (dice.between(0, 2) != 0)
    chooseMask(attention);
  return attention;
}

void AttentionTest::chooseMask(AttentionCase &attention) {
  Sizes sizes = attention.query.sizes;
  sizes.back() = attention.key.sizes.end()[-2];
  for (int64_t &size : sizes)
    size = dice.between(0, 3) == 0 ? 1 : size;
  Tensor &mask = attention.mask.emplace(dice, dice.type(), sizes,
                                        dice.flip() ? Storage::RowMajor
                                                    : dice.inputStorage());
  // Each row has holes, and may be padded on either side.
  int64_t begin = 0, end = 0;
  forEachIndex(sizes, [&](const Sizes &at) {
    if (at.back() == 0) {
      begin = dice.flip() ? 0 : dice.between(0, sizes.back());
      end = dice.flip() ? sizes.back() : dice.between(begin, sizes.back());
    }
    if (at.back() < begin || at.back() >= end || dice.between(0, 7) == 0)
      mask.set(at, attention.params.booleanMask ? 0 : -INFINITY);
  });
}

TEST_F(AttentionTest, RandomShapesTypesLayoutsAndMasks) {
  for (int trial = 0; trial < 300 && !HasFailure(); ++trial) {
    int64_t queries = dice.flip() ? dice.between(1, 3) : dice.between(1, 27);
    int64_t keys = dice.between(1, 85);
    auto chooseDepth = [&] {
      return dice.pick({1, 5, 8, 16, 33, 64, 80, 131});
    };
    int64_t depth = chooseDepth(), valueDepth = chooseDepth();
    AttentionCase attention = chooseCase(queries, keys, depth, valueDepth,
                                         dice.between(0, queries > 3 ? 1 : 3));
    check(attention);
  }
}

TEST_F(AttentionTest, KeysInSeveralChunks) {
  for (int trial = 0; trial < 40 && !HasFailure(); ++trial) {
    int64_t queries = dice.pick({1, 2, 14});
    AttentionCase attention =
        chooseCase(queries, dice.pick({512, 513, 1024, 1101}), 6, 17, 0);
    check(attention);
  }
}

TEST_F(AttentionTest, LongCausalHeadsOnAnyNumberOfThreads) {
  int usualThreads = omp_get_max_threads();
  for (auto [type, threads] :
       {std::pair(AMP_F32, 1), {AMP_BF16, 3}, {AMP_F16, 2}}) {
    omp_set_num_threads(threads);
    AttentionCase attention(dice, type, 2, 541, 530, 3);
    attention.params = {4, /*causal=*/1, 0, 0};
    check(attention);
  }
  omp_set_num_threads(usualThreads);
}

TEST_F(AttentionTest, GroupsOfHeadsShareKeysAndValues) {
  for (int64_t group : {2, 7}) {
    for (int64_t maskHeads : {int64_t(1), group}) {
      AttentionCase attention{Tensor(dice, AMP_BF16, {2, group, 1, 32}),
                              Tensor(dice, AMP_BF16, {2, 1, 19, 32}),
                              Tensor(dice, AMP_BF16, {2, 1, 19, 32}),
                              Tensor(dice, AMP_F32, {2, group, 1, 32})};
      attention.mask.emplace(dice, AMP_F32, Sizes{2, maskHeads, 1, 19});
      check(attention);
      attention.params.causal = 1;
      check(attention);
    }
  }
}

TEST_F(AttentionTest, WeightsAreAccurateDownToUnderflow) {
  // With these two keys the result is e^x / (1 + e^x), where x is the query.
  AttentionCase attention(dice, AMP_F32, 1, 900, 2, 1);
  attention.params.scale = 1;
  for (int64_t j : {0, 1}) {
    attention.key.set({0, j, 0}, double(j));
    attention.value.set({0, j, 0}, double(j));
  }
  for (int64_t i = 0; i < 900; ++i)
    attention.query.set({0, i, 0}, double(i) / -10.5);
  check(attention);
}

TEST_F(AttentionTest, ExtremeScores) {
  for (AmpFloatType type : {AMP_F32, AMP_BF16, AMP_F16}) {
    for (int64_t queries : {1, 5}) {
      for (int64_t place : {0, 519}) {
        // One head for each thing that a row may hold.
        AttentionCase attention(dice, type, 7, queries, 520, 2);
        Tensor &mask =
            attention.mask.emplace(dice, AMP_F32, Sizes{7, 1, int64_t(520)});
        for (int64_t j = 0; j < 520; ++j) {
          mask.set({0, 0, j}, -INFINITY);
          mask.set({1, 0, j}, j == place ? NAN : -INFINITY);
          mask.set({2, 0, j}, std::numeric_limits<float>::lowest());
          mask.set({3, 0, j}, j == place ? 3e38 : -3e38);
        }
        mask.set({4, 0, place}, INFINITY);
        attention.key.set({5, place, 1}, NAN);
        attention.value.set({6, place, 1}, NAN);
        for (int zeroMaskedRows : {0, 1}) {
          attention.params.zeroMaskedRows = zeroMaskedRows;
          check(attention);
        }
      }
    }
  }
}

TEST_F(AttentionTest, HiddenKeysMayHoldAnything) {
  for (AmpFloatType type : {AMP_F32, AMP_BF16}) {
    AttentionCase attention(dice, type, 1, 9, 9, 4);
    attention.key.set({0, 5, 0}, NAN);
    attention.params.causal = 1;
    check(attention);
    attention.params = {1, 0, 0, /*booleanMask=*/1};
    attention.mask.emplace(dice, AMP_F32, Sizes{1, 1, 9}).set({0, 0, 5}, 0);
    check(attention);
    EXPECT_FALSE(std::isnan(attention.result.get({0, 8, 0})));
  }
}

TEST_F(AttentionTest, EmptySizes) {
  for (int trial = 0; trial < 60 && !HasFailure(); ++trial) {
    Sizes sizes = {dice.pick({1, 5}), 5, 3, 4};
    sizes[trial % 4] = 0;
    AttentionCase attention =
        chooseCase(sizes[0], sizes[1], sizes[2], sizes[3], 1);
    check(attention);
  }
  AttentionCase noHeads(dice, AMP_F32, 0, 2, 2, 2);
  check(noHeads);
  EXPECT_EQ(events.back().kernel, "none");
}

TEST_F(AttentionTest, AGrowingCacheCreatesAndMapsNothing) {
  int64_t mappings = 0;
  for (int64_t keys = 1; keys < 70; ++keys) {
    AttentionCase attention(dice, AMP_BF16, 2, 1, keys, 16);
    check(attention);
    EXPECT_EQ(events.back().kernel, "amp:attention:direct");
    if (keys == 1)
      mappings = count(AMP_COUNTER_SYSTEM_ALLOCATIONS);
  }
  EXPECT_EQ(count(AMP_COUNTER_PRIMITIVES_CREATED), 0);
  EXPECT_EQ(count(AMP_COUNTER_SYSTEM_ALLOCATIONS), mappings);
}

TEST_F(AttentionTest, Profile) {
  AttentionCase attention(dice, AMP_F16, 2, 5, 3, 4);
  check(attention);
  EXPECT_EQ(events.back().op, "attention");
  EXPECT_EQ(events.back().types, "f16,f16,f16->f16");
  EXPECT_EQ(events.back().shape, "2x5x4");
  EXPECT_EQ(events.back().kernel, "amp:attention:f32");
  EXPECT_EQ(events.back().flops, 2 * 15 * 16);
  attention.params.causal = 1;
  check(attention);
  EXPECT_EQ(events.back().flops, 2 * 12 * 16);
}

TEST_F(AttentionTest, BadOperands) {
  const AttentionCase good(dice, AMP_F32, 2, 3, 5, 4);
  auto expectRefusal = [&](Tensor AttentionCase::*operand, const Sizes &sizes,
                           const std::string &cause) {
    AttentionCase bad = good;
    bad.*operand = Tensor(dice, AMP_F32, sizes);
    expectFailure(bad.run(), cause);
  };
  expectRefusal(&AttentionCase::query, {4}, "the query has rank 1");
  expectRefusal(&AttentionCase::query, {1, 1, 1, 2, 3, 4}, "has rank 6");
  expectRefusal(&AttentionCase::query, {1, 3, 4}, "a key of shape 2x5x4");
  expectRefusal(&AttentionCase::key, {2, 5, 1}, "a key of shape 2x5x1");
  expectRefusal(&AttentionCase::key, {5, 4}, "a key of shape 5x4");
  expectRefusal(&AttentionCase::value, {2, 1, 4}, "a value of shape 2x1x4");
  expectRefusal(&AttentionCase::value, {3, 5, 4}, "a value of shape 3x5x4");
  expectRefusal(&AttentionCase::result, {1, 3, 4}, "a destination of shape");
  expectRefusal(&AttentionCase::result, {2, 3, 5}, "a destination of shape");

  AttentionCase bad = good;
  for (const Sizes &sizes : {Sizes{2, 5, 3}, Sizes{3, 5}}) {
    bad.mask.emplace(dice, AMP_F32, sizes);
    expectFailure(bad.run(), "a mask of shape");
  }
  bad = good;
  bad.result.strides[1] = 0;
  expectFailure(bad.run(), "stride of 0");

  bad = good;
  auto runWithKey = [&](const AmpAttentionParams *params,
                        const AmpTensor *key) {
    return ampAttention(here, params, bad.query.view(), key, bad.value.view(),
                        nullptr, bad.result.view());
  };
  AmpTensor key = *bad.key.view();
  expectFailure(runWithKey(nullptr, &key), "the parameters are missing");
  expectFailure(runWithKey(&bad.params, nullptr), "there is no key");
  key.data = nullptr;
  expectFailure(runWithKey(&bad.params, &key), "the key has no data");
}
