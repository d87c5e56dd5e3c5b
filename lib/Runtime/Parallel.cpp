//===- Parallel.cpp - Generated loops on oneDNN's threads -----------------===//

#include "Parallel.h"
#include "Call.h"
#include "Error.h"
#include "amp/Runtime/Ops.h"

using namespace mlir::amp::runtime;

static AmpProfileEvent describeLoop(const AmpLoopInfo *info) {
  AmpLoopInfo loop = info ? *info : AmpLoopInfo{};
  auto text = [](const char *string) { return string ? string : ""; };
  return {text(loop.op),     text(loop.location), text(loop.types),
          text(loop.shape),  "generated",         0,
          double(loop.flops)};
}

int32_t ampQueryThreadCount() { return getThreadCount(); }

void ampSetThreadCount(int32_t count) {
  omp_set_num_threads(std::max(count, 1));
}

AmpStatus ampParallelFor(const AmpLoopInfo *info, AmpTask task, void *arguments,
                         int64_t count, int64_t work) {
  guard(info ? info->location : nullptr, nullptr, [&](AmpCall &call) {
    require(task != nullptr, "a loop has no task");
    auto runRange = [&](int64_t begin, int64_t end) {
      AmpCall *previous = AmpCall::exchangeCurrent(&call);
      task(arguments, begin, end);
      AmpCall::exchangeCurrent(previous);
    };
    call.profile([&] { parallelFor(count, work, runRange); },
                 [&] { return describeLoop(info); });
  });
  return ampCurrentStatus();
}
