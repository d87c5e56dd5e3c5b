//===- Interruption.cpp - Native work that a signal can stop --------------===//

#include "Interruption.h"
#include "amp/Runtime/Runtime.h"

#include <nanobind/nanobind.h>

#include <ctime>
#include <optional>

namespace mlir::amp::python {

/// To take the GIL from a busy thread costs 5 ms, so it must be rare.
constexpr int64_t kMillisecondsBetweenChecks = 100;

static unsigned long mainThread = 0;

/// Read before every op, so it is the clock that costs least.
static int64_t getCoarseMilliseconds() {
  timespec now = {};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

namespace {
/// This thread's cancel handler, for as long as it lives.
class SignalWatch {
public:
  SignalWatch() : enclosing(ampSetCancelHandler({poll, this})) {}
  SignalWatch(const SignalWatch &) = delete;
  SignalWatch &operator=(const SignalWatch &) = delete;
  ~SignalWatch() { ampSetCancelHandler(enclosing); }

  void throwIfRaised() {
    if (raised)
      throw std::move(*raised);
  }

private:
  static int32_t poll(void *userData) {
    auto *self = static_cast<SignalWatch *>(userData);
    if (!self->raised && getCoarseMilliseconds() >= self->nextCheck) {
      nanobind::gil_scoped_acquire acquire;
      if (PyErr_CheckSignals() != 0)
        self->raised.emplace();
      self->nextCheck = getCoarseMilliseconds() + kMillisecondsBetweenChecks;
    }
    return self->raised.has_value();
  }

  AmpCancelHandler enclosing;
  int64_t nextCheck = getCoarseMilliseconds() + kMillisecondsBetweenChecks;
  std::optional<nanobind::python_error> raised;
};
} // namespace

void findMainThread() {
  mainThread =
      nanobind::cast<unsigned long>(nanobind::module_::import_("threading")
                                        .attr("main_thread")()
                                        .attr("ident"));
}

void runInterruptibly(const std::function<void()> &work) {
  std::optional<SignalWatch> watch;
  if (PyThread_get_thread_ident() == mainThread)
    watch.emplace();
  {
    nanobind::gil_scoped_release release;
    work();
  }
  if (watch)
    watch->throwIfRaised();
}

} // namespace mlir::amp::python
