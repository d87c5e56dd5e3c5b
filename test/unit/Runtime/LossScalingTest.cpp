//===- LossScalingTest.cpp - Unscaling, and how the scale moves -----------===//

#include "Fixture.h"
#include "amp/Runtime/Training.h"

#include <cfloat>
#include <cmath>

using namespace mlir::amp::test;

using LossScalingTest = RuntimeTest;

static AmpScalerParams makeScaler(AmpScalerKind kind, int64_t interval = 3) {
  return {kind, /*redo=*/0, /*floor=*/1,      /*ceiling=*/FLT_MAX, 2,
          0.5,  interval,   /*hysteresis=*/2, /*patience=*/3};
}

/// The scale after each step of `steps`, in which `.` is clean, `X` overflows
/// in a gradient and `F` in the forward pass. It is 0 where the scaler is
/// stuck.
static std::vector<float> traceScale(const AmpScalerParams &params, float scale,
                                     std::string_view steps) {
  AmpScalerCounters counters = {};
  std::vector<float> scales;
  for (char step : steps) {
    auto overflow =
        static_cast<AmpOverflow>(std::string_view(".XF").find(step));
    bool isStuck =
        ampUpdateScale(&params, overflow, &scale, &counters) == AMP_STEP_STUCK;
    scales.push_back(isStuck ? 0 : scale);
  }
  return scales;
}

using Scales = std::vector<float>;

TEST(ScalerTest, DynamicFollowsGradScaler) {
  EXPECT_EQ(traceScale(makeScaler(AMP_SCALER_DYNAMIC), 1024, "..X.XX...X"),
            (Scales{1024, 1024, 512, 512, 256, 128, 128, 128, 256, 128}));
}

TEST(ScalerTest, HysteresisFollowsMegatron) {
  AmpScalerParams params = makeScaler(AMP_SCALER_HYSTERESIS);
  EXPECT_EQ(traceScale(params, 1024, "..X.XX...X"),
            (Scales{1024, 1024, 1024, 1024, 512, 256, 256, 256, 512, 512}));
  EXPECT_EQ(traceScale(params, 4, "XXXX"), (Scales{4, 2, 1, 0}));
  EXPECT_EQ(traceScale(params, 0x1p32, std::string(17, 'X')).back(), 65536);
}

TEST(ScalerTest, StaysBetweenFloorAndCeiling) {
  AmpScalerParams params = makeScaler(AMP_SCALER_DYNAMIC, 1);
  EXPECT_EQ(traceScale(params, 5, "XXXX"), (Scales{2.5, 1.25, 1, 0}));
  EXPECT_EQ(traceScale(params, 0x1p127, ".X"), (Scales{0x1p127, 0x1p126}));
  params.ceiling = 6;
  EXPECT_EQ(traceScale(params, 2, "..."), (Scales{4, 6, 6}));
}

TEST(ScalerTest, AFixedScaleSkipsUntilPatienceRunsOut) {
  EXPECT_EQ(traceScale(makeScaler(AMP_SCALER_STATIC), 8, "...XX.XXX"),
            (Scales{8, 8, 8, 8, 8, 8, 8, 8, 0}));
  EXPECT_EQ(traceScale(makeScaler(AMP_SCALER_NONE), 1, "XXX"),
            (Scales{1, 1, 0}));
}

TEST(ScalerTest, TheForwardPassDoesNotMoveTheScale) {
  EXPECT_EQ(traceScale(makeScaler(AMP_SCALER_DYNAMIC), 8, "FF.FFF"),
            (Scales{8, 8, 8, 8, 8, 0}));
}

TEST(ScalerTest, ARedoAlwaysLowersTheScale) {
  AmpScalerParams params = makeScaler(AMP_SCALER_HYSTERESIS);
  params.redo = 1;
  AmpScalerCounters counters = {};
  float scale = 8;
  EXPECT_EQ(ampUpdateScale(&params, AMP_OVERFLOW_GRADIENT, &scale, &counters),
            AMP_STEP_REDO);
  EXPECT_EQ(scale, 4);
  params.backoff = 1 - 1e-12;
  EXPECT_LT(traceScale(params, 8, "X").back(), 8);
  EXPECT_EQ(ampUpdateScale(&params, AMP_OVERFLOW_FORWARD, &scale, &counters),
            AMP_STEP_FORWARD_OVERFLOW);
  params.kind = AMP_SCALER_STATIC;
  EXPECT_EQ(ampUpdateScale(&params, AMP_OVERFLOW_GRADIENT, &scale, &counters),
            AMP_STEP_SKIPPED);
  EXPECT_EQ(counters.lostSteps, 3);
}

static std::pair<float, bool> unscaleOne(float value, float scale) {
  AmpFloats array = {&value, 1};
  bool isFinite = ampUnscale(&array, 1, scale) < 0;
  return {value, isFinite};
}

TEST(UnscaleTest, MultipliesByTheRoundedReciprocal) {
  EXPECT_EQ(unscaleOne(5, 1000), std::pair(0.00500000035F, true));
  EXPECT_EQ(unscaleOne(6.55174255e-4F, 65536), std::pair(9.99716576e-9F, true));
  EXPECT_EQ(unscaleOne(FLT_MAX, 1), std::pair(FLT_MAX, true));
}

TEST(UnscaleTest, SeesOverflowThatItCreates) {
  EXPECT_EQ(unscaleOne(3e38F, 0.5), std::pair(INFINITY, false));
}

TEST(UnscaleTest, FindsTheFirstCulpritAnywhere) {
  std::vector<std::vector<float>> values;
  std::vector<AmpFloats> arrays;
  for (int64_t size : {3, 0, 40001, 17, 0, 39000, 1, 0})
    arrays.push_back({values.emplace_back(size, 6.0F).data(), size});
  auto count = static_cast<int64_t>(arrays.size());
  ampScale(arrays.data(), count, 4);
  EXPECT_EQ(ampUnscale(arrays.data(), count, 8), -1);
  for (const std::vector<float> &each : values)
    EXPECT_EQ(each, std::vector<float>(each.size(), 3));

  for (int64_t index : {6, 5, 3, 2, 0}) {
    for (float bad : {NAN, INFINITY, -INFINITY}) {
      for (float *place : {&values[index].front(), &values[index].back()}) {
        *place = bad;
        EXPECT_EQ(ampUnscale(arrays.data(), count, 1), index);
        EXPECT_EQ(ampUnscale(arrays.data(), count, 2), index);
        *place = 1;
      }
    }
    values[index].back() = NAN;
  }
}

TEST_F(LossScalingTest, GivingUpNamesTheCauseAndChangesNothing) {
  AmpScalerParams params = makeScaler(AMP_SCALER_DYNAMIC);
  AmpScalerCounters counters = {1, 0, 2, 0};
  float scale = 1;
  auto expectStuck = [&](int64_t culprit, bool lossIsFinite,
                         const char *cause) {
    ampUpdateScaleOp(here, &params, "a\0fc.bias", 2, culprit, lossIsFinite,
                     &scale, &counters);
    expectFailure(ampCurrentStatus(), cause);
    EXPECT_EQ(scale, 1);
    EXPECT_EQ(counters.cleanSteps, 1);
    EXPECT_EQ(counters.lostSteps, 0);
  };
  expectStuck(1, true,
              "'fc.bias' is not finite, and the loss scale is at its floor");
  expectStuck(2, true, "gradient 2 is not finite");
  expectStuck(0, false, "the forward pass overflowed");
  params.kind = AMP_SCALER_STATIC;
  expectStuck(0, true, "'a' is not finite at the fixed loss scale of 1");
}

TEST_F(LossScalingTest, RefusesAScaleThatIsNotPositive) {
  for (float scale : {0.0F, -1.0F, NAN, INFINITY}) {
    ampUnscaleOp(here, nullptr, 0, scale);
    expectFailure(ampCurrentStatus(), "must be positive and finite");
  }
}

TEST_F(LossScalingTest, TheHostAverages) {
  float value = 6;
  AmpFloats array = {&value, 1};
  EXPECT_EQ(ampAllReduceOp(here, &array, 1), AMP_STATUS_OK);
  EXPECT_EQ(value, 6);

  int32_t answer = 0;
  auto halve = [](const AmpFloats *arrays, int64_t count, void *result) {
    ampScale(arrays, count, 0.5);
    return *static_cast<int32_t *>(result);
  };
  ampCallSetAllReduceHandler(call, halve, &answer);
  EXPECT_EQ(ampAllReduceOp(here, &array, 1), AMP_STATUS_OK);
  EXPECT_EQ(value, 3);
  answer = 1;
  expectFailure(ampAllReduceOp(here, &array, 1), "could not average");
}
