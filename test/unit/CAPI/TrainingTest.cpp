//===- TrainingTest.cpp - A host that trains through the C API ------------===//

#include "amp-c/Model.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <string>
#include <vector>

namespace {

/// The loss is given, and the gradient of `w` and of `v` is `slope`. The step
/// also returns `w`, rounded.
constexpr const char *stepBody = R"mlir(
  %one = arith.constant dense<1.0> : tensor<f32>
  %seed = amp.loss_seed %one for %loss : tensor<f32>
  %factor = tensor.extract %seed[] : tensor<f32>
  %factors = tensor.splat %factor : !t
  %scaled = arith.mulf %slope, %factors : !t
  %dw, %dv = amp.gradients %scaled, %scaled {all_reduce, names = ["w", "v"]} : !t, !t
  %w2 = linalg.sub ins(%w, %dw : !t, !t) outs(%w : !t) -> !t
  %v2 = linalg.sub ins(%v, %dv : !t, !t) outs(%v : !t) -> !t
  %rounded = arith.truncf %w : !t to tensor<1x2xbf16>
  return %rounded, %w2, %v2 : tensor<1x2xbf16>, !t, !t
})mlir";

constexpr const char *stepHead = R"mlir(
!t = tensor<1x2xf32>
func.func @main(%slope: !t, %loss: tensor<f32>, %w: !t {amp.state = 1},
                %v: !t {amp.state = 2, amp.initial = 3.0 : f32})
    -> (tensor<1x2xbf16>, !t, !t)
    attributes {amp.scaler = {initial = 8.0, floor = 2.0, on_overflow = "redo"}
)mlir";

using Pair = std::array<float, 2>;

class TrainingApiTest : public testing::Test {
protected:
  void compile(const std::string &moreAttributes) {
    std::string text = stepHead + moreAttributes + "} {" + stepBody;
    AmpCompileOptions *settings = ampCompileOptionsCreate();
    ampCompileOptionsSetType(settings, {"f32", 3});
    model.reset(ampModelCompile({text.data(), text.size()}, {"step", 4},
                                settings, onError));
    ampCompileOptionsDestroy(settings);
    ASSERT_TRUE(model) << error;
  }

  /// The status, or -1 if the call fails.
  int run(const std::vector<void *> &data, const AmpRunOptions *how) {
    std::vector<AmpArgument> arguments(data.size());
    for (size_t i = 0; i < data.size(); ++i)
      arguments[i] = {ampModelGetArgumentType(model.get(), i), data[i], 0};
    std::vector<AmpResult *> results(ampModelGetNumResults(model.get()));
    if (!ampModelRunWithOptions(model.get(), arguments.data(), arguments.size(),
                                results.data(), how, onError))
      return -1;
    // All but the rounded weights and the status are state.
    EXPECT_EQ(std::count(results.begin(), results.end(), nullptr),
              int64_t(results.size()) - 2);
    int status = *static_cast<const int32_t *>(
        ampResultGetData(results[ampModelGetStatusResult(model.get())]));
    for (AmpResult *result : results)
      ampResultDestroy(result);
    return status;
  }

  int step(const AmpRunOptions *how = nullptr) {
    return run({&slope, &loss, &w, &v, &scale, &counters}, how);
  }

  void expectNoUpdate() const {
    EXPECT_EQ(w, (Pair{1, 2}));
    EXPECT_EQ(v, (Pair{3, 3}));
  }

  std::string error;
  AmpStringHandler onError = {[](AmpString text, void *to) {
                                static_cast<std::string *>(to)->assign(
                                    text.data, text.size);
                              },
                              &error};
  std::unique_ptr<AmpModel, decltype(&ampModelDestroy)> model{nullptr,
                                                              ampModelDestroy};
  std::unique_ptr<AmpRunOptions, decltype(&ampRunOptionsDestroy)> options{
      ampRunOptionsCreate(), ampRunOptionsDestroy};
  Pair slope = {0.5, -1}, w = {1, 2}, v = {3, 3};
  float loss = 1, scale = 8;
  std::array<int64_t, 4> counters = {};
};

} // namespace

TEST_F(TrainingApiTest, TheSignatureDescribesState) {
  ASSERT_NO_FATAL_FAILURE(compile(""));
  const AmpModel *step = model.get();
  const std::array<int64_t, 6> results = {-1, -1, 1, 2, 3, 4};
  const std::array<float, 6> initials = {0, 0, 0, 3, 8, 0};
  ASSERT_EQ(ampModelGetNumArguments(step), results.size());
  for (size_t i = 0; i < results.size(); ++i) {
    SCOPED_TRACE(i);
    EXPECT_EQ(ampModelGetStateResult(step, i), results[i]);
    EXPECT_EQ(ampModelIsReadNarrow(step, i), i == 2);
    EXPECT_EQ(ampModelGetNumMembers(step, i), 0U);
    EXPECT_EQ(ampModelGetMaster(step, i), -1);
    const void *initial = ampModelGetInitialValue(step, i);
    ASSERT_EQ(initial != nullptr, i >= 3);
    if (initial)
      EXPECT_EQ(*static_cast<const float *>(initial), initials[i]);
  }
  EXPECT_EQ(ampModelGetStatusResult(step), 5);
}

TEST_F(TrainingApiTest, OnlyACleanStepWritesState) {
  ASSERT_NO_FATAL_FAILURE(compile(""));
  loss = NAN;
  EXPECT_EQ(step(), AMP_STEP_FORWARD_OVERFLOW);
  expectNoUpdate();

  loss = 1;
  slope[1] = INFINITY;
  EXPECT_EQ(step(), -1);
  EXPECT_NE(error.find("'w' is not finite"), std::string::npos) << error;
  expectNoUpdate();

  slope[1] = -1;
  EXPECT_EQ(run({&slope, &loss, &w, &w, &scale, &counters}, nullptr), -1);
  EXPECT_NE(error.find("cannot share memory"), std::string::npos) << error;
  EXPECT_EQ(step(), AMP_STEP_COMMITTED);
  EXPECT_EQ(w, (Pair{0.5, 3}));
  EXPECT_EQ(v, (Pair{2.5, 4}));
}

TEST_F(TrainingApiTest, TheHostOrTheEngineRedoes) {
  ASSERT_NO_FATAL_FAILURE(compile(""));
  // Only a scale of 2 leaves this finite.
  slope[0] = 0x1p126;
  ampRunOptionsSetRedo(options.get(), false);
  EXPECT_EQ(step(options.get()), AMP_STEP_REDO);
  EXPECT_EQ(scale, 4);
  expectNoUpdate();

  int checks = 0;
  ampRunOptionsSetRedo(options.get(), true);
  ampRunOptionsSetProfileHandler(
      options.get(),
      [](const AmpProfileEvent *event, void *count) {
        *static_cast<int *>(count) += std::string(event->op) == "unscale";
      },
      &checks);
  EXPECT_EQ(step(options.get()), AMP_STEP_COMMITTED);
  EXPECT_EQ(checks, 2);
  EXPECT_EQ(scale, 2);
  EXPECT_EQ(w, (Pair{-0x1p126, 3}));
}

TEST_F(TrainingApiTest, TheHostAveragesGradients) {
  ASSERT_NO_FATAL_FAILURE(compile(""));
  // The other rank has only zeros.
  int outcome = 1;
  ampRunOptionsSetAllReduceHandler(
      options.get(),
      [](const AmpFloats *arrays, int64_t count, void *given) {
        EXPECT_EQ(count, 3);
        ampScale(arrays, count, 0.5);
        return *static_cast<int *>(given);
      },
      &outcome);
  EXPECT_EQ(step(options.get()), -1);
  expectNoUpdate();

  outcome = 0;
  EXPECT_EQ(step(options.get()), AMP_STEP_COMMITTED);
  EXPECT_EQ(w, (Pair{0.75, 2.5}));
  EXPECT_EQ(v, (Pair{2.75, 3.5}));
  EXPECT_EQ(loss, 1);
}

TEST_F(TrainingApiTest, AGroupHasMembersAndANarrowCopy) {
  ASSERT_NO_FATAL_FAILURE(compile(", amp.group"));
  ASSERT_EQ(ampModelGetNumArguments(model.get()), 7U);
  ASSERT_EQ(ampModelGetNumMembers(model.get(), 0), 1U);
  AmpMember member = ampModelGetMember(model.get(), 0, 0);
  EXPECT_EQ(member.argument, 2U);
  EXPECT_EQ(member.offset, 0);
  EXPECT_EQ(
      std::vector(member.type.sizes, member.type.sizes + member.type.rank),
      (std::vector<int64_t>{1, 2}));
  EXPECT_EQ(ampModelGetMaster(model.get(), 1), 0);

  using Bits = std::array<uint16_t, 2>;
  Bits copy = {0x3f80, 0x4000};
  EXPECT_EQ(run({&w, &copy, &slope, &loss, &v, &scale, &counters}, nullptr),
            AMP_STEP_COMMITTED);
  EXPECT_EQ(w, (Pair{0.5, 3}));
  EXPECT_EQ(copy, (Bits{0x3f00, 0x4040}));
}
