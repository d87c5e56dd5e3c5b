//===- Probe.cpp - Watching and steering compiled code --------------------===//

#include "amp/Runtime/Probe.h"

static thread_local AmpProbeHandler probeHandler = nullptr;
static thread_local void *probeUserData = nullptr;

void ampSetProbeHandler(AmpProbeHandler handler, void *userData) {
  probeHandler = handler;
  probeUserData = userData;
}

int32_t ampProbe(int64_t op, int32_t step, const AmpProbed *values,
                 int64_t count) {
  if (!probeHandler)
    return step == AMP_PROBE_ASK_WIDE;
  return probeHandler(op, static_cast<AmpProbeStep>(step), values, count,
                      probeUserData);
}
