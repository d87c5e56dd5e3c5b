//===- Timing.h - Steady-state latency and profile --------------*- C++ -*-===//

#ifndef TOOLS_AMP_RUN_TIMING_H
#define TOOLS_AMP_RUN_TIMING_H

#include "Engine/Model.h"

#include <chrono>

namespace mlir::amp {

class Stopwatch {
public:
  double getSeconds() const {
    return std::chrono::duration<double>(Clock::now() - start).count();
  }

private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point start = Clock::now();
};

/// The calls to be timed.
struct Workload {
  Model &model;
  /// Each call starts from this state, and works on a copy.
  ArrayRef<Array> inputs;

  /// How many calls to time, or 0 for as many as a steady figure takes.
  unsigned runs;
};

/// Warms up, then prints the median, minimum and 90th percentile of a call.
llvm::Error printLatency(raw_ostream &stream, const Workload &workload);

/// Warms up, then prints a table of each op's median time.
llvm::Error printProfile(raw_ostream &stream, const Workload &workload);

} // namespace mlir::amp

#endif // TOOLS_AMP_RUN_TIMING_H
