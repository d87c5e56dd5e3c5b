//===- Scaler.cpp - How the loss scale moves ------------------------------===//

#include "Call.h"
#include "Error.h"
#include "amp/Runtime/Training.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstring>

using namespace mlir::amp::runtime;

static bool isDynamic(const AmpScalerParams &params) {
  return params.kind == AMP_SCALER_DYNAMIC ||
         params.kind == AMP_SCALER_HYSTERESIS;
}

static AmpStepStatus countCleanStep(const AmpScalerParams &params, float &scale,
                                    AmpScalerCounters &counters) {
  counters.futileSkips = 0;
  if (isDynamic(params) && ++counters.cleanSteps >= params.interval) {
    counters.cleanSteps = counters.overflows = 0;
    double grown = scale * params.growth;
    if (grown <= FLT_MAX)
      scale = std::min(static_cast<float>(grown), params.ceiling);
  }
  return AMP_STEP_COMMITTED;
}

static AmpStepStatus lowerScale(const AmpScalerParams &params, float &scale,
                                AmpScalerCounters &counters) {
  if (scale <= params.floor)
    return AMP_STEP_STUCK;
  counters.cleanSteps = 0;
  ++counters.overflows;
  ++counters.lostSteps;
  if (params.kind == AMP_SCALER_DYNAMIC || params.redo ||
      counters.overflows >= params.hysteresis) {
    // A backoff close to 1 could round to no change, and be redone for ever.
    float lowered = std::min(static_cast<float>(scale * params.backoff),
                             std::nextafter(scale, 0.0F));
    scale = std::max(lowered, params.floor);
  }
  return params.redo ? AMP_STEP_REDO : AMP_STEP_SKIPPED;
}

AmpStepStatus ampUpdateScale(const AmpScalerParams *params,
                             AmpOverflow overflow, float *scale,
                             AmpScalerCounters *counters) {
  if (overflow == AMP_OVERFLOW_NONE)
    return countCleanStep(*params, *scale, *counters);
  if (overflow == AMP_OVERFLOW_GRADIENT && isDynamic(*params))
    return lowerScale(*params, *scale, *counters);
  if (counters->futileSkips >= params->patience - 1)
    return AMP_STEP_STUCK;
  ++counters->futileSkips;
  ++counters->lostSteps;
  return overflow == AMP_OVERFLOW_FORWARD ? AMP_STEP_FORWARD_OVERFLOW
                                          : AMP_STEP_SKIPPED;
}

static std::string nameGradient(const char *names, int64_t count,
                                int64_t position) {
  if (position >= count)
    return concat("gradient ", position);
  for (int64_t skipped = 0; skipped < position; ++skipped)
    names += std::strlen(names) + 1;
  return concat("the gradient of '", names, "'");
}

int32_t ampUpdateScaleOp(const char *location, const AmpScalerParams *params,
                         const char *names, int64_t nameCount, int64_t culprit,
                         int32_t lossIsFinite, float *scale,
                         AmpScalerCounters *counters) {
  AmpOverflow overflow =
      culprit < 0 ? AMP_OVERFLOW_NONE : AMP_OVERFLOW_GRADIENT;
  if (!lossIsFinite)
    overflow = AMP_OVERFLOW_FORWARD;
  AmpStepStatus status = ampUpdateScale(params, overflow, scale, counters);
  if (status != AMP_STEP_STUCK)
    return status;
  guard(location, nullptr, [&](AmpCall &) {
    std::string run =
        concat(", after ", counters->futileSkips, " skipped steps in a row");
    require(lossIsFinite, "the forward pass overflowed: the loss is not finite",
            run, "; no loss scale cures that");
    std::string gradient = nameGradient(names, nameCount, culprit);
    require(!isDynamic(*params), gradient,
            " is not finite, and the loss scale is at its floor of ", *scale);
    require(false, gradient, " is not finite at the fixed loss scale of ",
            *scale, run);
  });
  return status;
}
