//===- AccuracyTest.cpp - A host that compares and tunes through C --------===//

#include "amp-c/Accuracy.h"

#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <memory>
#include <string>
#include <string_view>

namespace {

constexpr std::string_view kSquareSource = R"mlir(
!t = tensor<2x2xf32>
func.func @main(%x: !t) -> !t {
  %zeros = arith.constant dense<0.0> : !t
  %y = linalg.matmul ins(%x, %x : !t, !t) outs(%zeros : !t) -> !t loc("square")
  return %y : !t
})mlir";

class AccuracyApiTest : public testing::Test {
protected:
  void SetUp() override {
    ampCompileOptionsSetType(settings.get(), {"f16", 3});
  }

  static AmpStringHandler keepIn(std::string &target) {
    return {[](AmpString text, void *string) {
              static_cast<std::string *>(string)->assign(text.data, text.size);
            },
            &target};
  }

  static bool getSample(const AmpModel *model, size_t index, AmpSample *sample,
                        void *userData) {
    auto *self = static_cast<AccuracyApiTest *>(userData);
    std::array<float, 4> values{self->corner, 0.1F, 0.2F, 0.3F};
    AmpArgument argument{ampModelGetArgumentType(model, 0), values.data(), 0};
    argument.type.rank = self->rank;
    for (int next = 0; next < self->argumentCount; ++next)
      ampSampleAppend(sample, argument);
    return index != self->failingSample;
  }

  /// The table, or else the error.
  std::string compare() {
    std::string text;
    AmpComparison *comparison =
        ampCompare(source, {"square", 6}, settings.get(), samples,
                   options.get(), keepIn(text));
    if (comparison)
      ampComparisonDescribe(comparison, 0, keepIn(text));
    ampComparisonDestroy(comparison);
    return text;
  }

  AmpString source{kSquareSource.data(), kSquareSource.size()};
  AmpSamples samples{3, getSample, this};
  std::unique_ptr<AmpCompileOptions, decltype(&ampCompileOptionsDestroy)>
      settings{ampCompileOptionsCreate(), ampCompileOptionsDestroy};
  std::unique_ptr<AmpAccuracyOptions, decltype(&ampAccuracyOptionsDestroy)>
      options{ampAccuracyOptionsCreate(), ampAccuracyOptionsDestroy};
  float corner = 1;
  size_t rank = 2, failingSample = 3;
  int argumentCount = 1;
};

TEST_F(AccuracyApiTest, NamesTheOverflow) {
  EXPECT_NE(compare().find("first overflow: none"), std::string::npos);
  corner = 1e5;
  EXPECT_NE(compare().find("at square, in sample 0"), std::string::npos);
}

TEST_F(AccuracyApiTest, RefusesBadSamples) {
  failingSample = 2;
  EXPECT_EQ(compare(), "sample 2: its callback failed");
  argumentCount = 0;
  EXPECT_EQ(compare(),
            "sample 0: too few arguments: the function takes 1, not 0");
  argumentCount = 2;
  EXPECT_EQ(compare(), "sample 0: too many arguments: the function takes 1");
  rank = 1;
  EXPECT_EQ(compare(), "sample 0: argument 0 must be 2x2xf32, not 2xf32");
  samples.count = 0;
  EXPECT_EQ(compare(), "there are no samples");
}

TEST_F(AccuracyApiTest, StopsWhenTold) {
  ampAccuracyOptionsSetProgressHandler(
      options.get(),
      [](AmpString, size_t done, size_t, void *) { return done < 2; }, nullptr);
  EXPECT_EQ(compare(), "stopped by the progress handler");
}

TEST_F(AccuracyApiTest, TunesToAMetric) {
  ampAccuracyOptionsSetMetric(
      options.get(),
      [](size_t, const AmpArgument *results, const AmpArgument *references,
         size_t, double *error, void *) {
        *error = std::abs(*static_cast<const float *>(results->data) -
                          *static_cast<const float *>(references->data));
        return true;
      },
      nullptr);
  for (double budget : {1e-7, 1e-2}) {
    std::string text;
    AmpTuning *tuning = ampTune(source, {"square", 6}, settings.get(), samples,
                                budget, options.get(), keepIn(text));
    ASSERT_TRUE(tuning) << text;
    EXPECT_TRUE(ampTuningIsWithinBudget(tuning));
    AmpString policy = ampTuningGetPolicy(tuning);
    text.assign(policy.data, policy.size);
    EXPECT_EQ(text.find("deny") != std::string::npos, budget < 1e-2) << text;
    ampTuningDestroy(tuning);
  }
}

} // namespace
