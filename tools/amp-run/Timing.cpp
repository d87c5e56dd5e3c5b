//===- Timing.cpp - Steady-state latency and profile ----------------------===//

#include "Timing.h"
#include "Steps.h"
#include "Support/Table.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <array>
#include <map>

using namespace mlir;
using namespace mlir::amp;

namespace {
/// Calls go on until there were `runs` of them and `seconds` have passed.
struct Effort {
  size_t runs;
  double seconds;
};
} // namespace

constexpr Effort kWarmUpEffort{2, 0.2};
constexpr Effort kTimedEffort{10, 1.0};

/// Bounds the memory for the samples of a tiny function.
constexpr size_t kMaxAutomaticRuns = 10000;

/// Returns the time of each call. `profile` also receives the call's number.
static llvm::Expected<SmallVector<double>>
timeCalls(const Workload &workload, Effort effort,
          function_ref<void(size_t, const AmpProfileEvent &)> profile = {}) {
  SmallVector<double> times;
  auto onEvent = [&](const AmpProfileEvent &event) {
    profile(times.size(), event);
  };
  Model::ProfileHandler handler;
  if (profile)
    handler = onEvent;

  auto inputs = cloneState(workload.model, workload.inputs);
  if (!inputs)
    return inputs.takeError();
  Stopwatch total;
  while (times.size() < effort.runs || (total.getSeconds() < effort.seconds &&
                                        times.size() < kMaxAutomaticRuns)) {
    restoreState(workload.model, workload.inputs, *inputs);
    Stopwatch call;
    if (llvm::Error error = workload.model.run(*inputs, handler).takeError())
      return error;
    times.push_back(call.getSeconds());
  }
  return times;
}

static llvm::Expected<SmallVector<double>> timeSteadyCalls(
    const Workload &workload,
    function_ref<void(size_t, const AmpProfileEvent &)> profile = {}) {
  if (llvm::Error error = timeCalls(workload, kWarmUpEffort).takeError())
    return error;
  return timeCalls(workload,
                   workload.runs ? Effort{workload.runs, 0} : kTimedEffort,
                   profile);
}

/// The smallest sample that at least `percent` of the samples do not exceed.
static double getPercentile(SmallVector<double> samples, size_t percent) {
  size_t rank = llvm::divideCeil(samples.size() * percent, 100);
  double *nth = samples.begin() + std::max<size_t>(rank, 1) - 1;
  std::nth_element(samples.begin(), nth, samples.end());
  return *nth;
}

static std::string formatMilliseconds(double seconds) {
  return llvm::formatv("{0:f3}", seconds * 1e3);
}

static std::string describeRuns(const Workload &workload, size_t runs) {
  return llvm::formatv("type {0}, threads {1}, runs {2}",
                       workload.model.getTypeName(), ampQueryThreadCount(),
                       runs);
}

llvm::Error mlir::amp::printLatency(raw_ostream &stream,
                                    const Workload &workload) {
  llvm::Expected<SmallVector<double>> times = timeSteadyCalls(workload);
  if (!times)
    return times.takeError();
  stream << llvm::formatv("latency: median {0} ms, min {1} ms, p90 {2} ms",
                          formatMilliseconds(getPercentile(*times, 50)),
                          formatMilliseconds(getPercentile(*times, 0)),
                          formatMilliseconds(getPercentile(*times, 90)))
         << " (" << describeRuns(workload, times->size()) << ")\n";
  return llvm::Error::success();
}

//===----------------------------------------------------------------------===//
// Profile
//===----------------------------------------------------------------------===//

namespace {
/// An op's name, types, shape, kernel and location.
using OpLabel = std::array<std::string, 5>;

/// What an op costs in one run. Inside a loop it has several calls.
struct OpCost {
  int64_t calls = 0;
  double flops = 0;
  double seconds = 0;
};
} // namespace

/// A row has four numbers, then a label.
constexpr size_t kNumericColumns = 4;

static TableRow makeRow(const OpLabel &label, const OpCost &cost,
                        double totalSeconds) {
  TableRow row{formatMilliseconds(cost.seconds), "-", "-",
               std::to_string(cost.calls)};
  if (totalSeconds > 0)
    row[1] = llvm::formatv("{0:P1}", cost.seconds / totalSeconds);
  if (cost.flops > 0 && cost.seconds > 0)
    row[2] = llvm::formatv("{0:f1}", cost.flops / cost.seconds / 1e9);
  llvm::append_range(row, label);
  return row;
}

llvm::Error mlir::amp::printProfile(raw_ostream &stream,
                                    const Workload &workload) {
  // The cost of each op in each run, with the ops in the order of execution.
  llvm::MapVector<OpLabel, SmallVector<OpCost>, std::map<OpLabel, unsigned>>
      costs;
  llvm::Expected<SmallVector<double>> times =
      timeSteadyCalls(workload, [&](size_t run, const AmpProfileEvent &event) {
        SmallVector<OpCost> &runs = costs[{event.op, event.types, event.shape,
                                           event.kernel, event.location}];
        runs.resize(run + 1);
        ++runs[run].calls;
        runs[run].flops += event.flops;
        runs[run].seconds += event.seconds;
      });
  if (!times)
    return times.takeError();

  SmallVector<OpCost> medians;
  OpCost total;
  for (const auto &[label, runs] : costs) {
    OpCost &cost = medians.emplace_back(runs.back());
    cost.seconds =
        getPercentile(llvm::map_to_vector(
                          runs, [](const OpCost &run) { return run.seconds; }),
                      50);
    total.calls += cost.calls;
    total.flops += cost.flops;
    total.seconds += cost.seconds;
  }

  SmallVector<TableRow, 0> rows{{"ms", "share", "GFLOP/s", "calls", "op",
                                 "types", "shape", "kernel", "location"}};
  for (auto [entry, cost] : llvm::zip_equal(costs, medians))
    rows.push_back(makeRow(entry.first, cost, total.seconds));
  rows.push_back(makeRow({"total"}, total, total.seconds));
  stream << "profile: median times (" << describeRuns(workload, times->size())
         << ")\n";
  printTable(stream, rows, kNumericColumns);
  stream << "whole call, with profiling: "
         << formatMilliseconds(getPercentile(*times, 50)) << " ms\n";
  return llvm::Error::success();
}
