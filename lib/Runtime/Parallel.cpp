//===- Parallel.cpp - Generated loops on oneDNN's threads -----------------===//

#include "Parallel.h"
#include "Call.h"
#include "Error.h"
#include "amp/Runtime/Ops.h"

#include <utility>

// The entry points that oneDNN uses, which GNU's, LLVM's and Intel's OpenMP all
// have. Clang's pragmas would call ones that GNU's lacks, and so bring a second
// runtime into a process such as PyTorch's, to compete for the cores.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
void GOMP_parallel(void (*function)(void *), void *data, unsigned threads,
                   unsigned flags);
int omp_get_max_threads();
int omp_get_num_threads();
int omp_get_thread_num();
int omp_in_parallel();
void omp_set_num_threads(int threads);
}
// NOLINTEND(readability-identifier-naming)

using namespace mlir::amp::runtime;

int mlir::amp::runtime::getThreadCount() {
  return omp_in_parallel() ? 1 : omp_get_max_threads();
}

void mlir::amp::runtime::runOnTeam(TeamTask task, const void *body) {
  auto run = [&] { task(body, omp_get_thread_num(), omp_get_num_threads()); };
  GOMP_parallel([](void *data) { (*static_cast<decltype(run) *>(data))(); },
                &run, /*threads=*/0, /*flags=*/0);
}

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
  if (ampPoll() == AMP_STATUS_CANCELLED)
    return AMP_STATUS_CANCELLED;
  // A long loop is cut into pieces of some milliseconds, to poll between them.
  constexpr int64_t pieceWork = int64_t{1} << 24;
  int64_t piece = std::max<int64_t>(
      work < 2 * pieceWork ? count : count / (work / pieceWork), 1);
  guard(info ? info->location : nullptr, nullptr, [&](AmpCall &call) {
    require(task != nullptr, "a loop has no task");
    auto runRange = [&](int64_t begin, int64_t end) {
      AmpCall *previous = AmpCall::exchangeCurrent(&call);
      do {
        int64_t next = begin + std::min(piece, end - begin);
        task(arguments, std::exchange(begin, next), next);
      } while (begin < end && ampPoll() == AMP_STATUS_OK);
      AmpCall::exchangeCurrent(previous);
    };
    call.profile([&] { parallelFor(count, work, runRange); },
                 [&] { return describeLoop(info); });
  });
  return ampCurrentStatus();
}
