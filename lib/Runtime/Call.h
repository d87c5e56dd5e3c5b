//===- Call.h - One invocation of compiled code -----------------*- C++ -*-===//

#ifndef AMP_LIB_RUNTIME_CALL_H
#define AMP_LIB_RUNTIME_CALL_H

#include "Context.h"
#include "amp/Runtime/Training.h"

#include <chrono>

/// The threads that run a call's tasks share it, so it is thread-safe.
struct AmpCall {
  explicit AmpCall(AmpContext &context) : context(context) {}
  ~AmpCall();

  static AmpCall *getCurrent();

  /// Makes `call` this thread's current one, and returns the one that was.
  static AmpCall *exchangeCurrent(AmpCall *call);

  /// Keeps `buffer` until it is disowned or the call ends.
  void *own(mlir::amp::runtime::Buffer buffer);
  void disown(void *buffer);

  /// Records a failure, unless there has been one. Any string may be null.
  void fail(AmpStatus failure, const char *location, const char *op,
            const char *cause) noexcept;

  /// Records the exception that is being handled, and returns its status.
  AmpStatus failWithCurrentException(const char *location,
                                     const char *op) noexcept;

  /// Runs `work`, and if the call is being profiled reports its time in the
  /// event that `describe` returns.
  template <typename Work, typename Describe>
  void profile(const Work &work, const Describe &describe) {
    if (!profileHandler)
      return work();
    using Clock = std::chrono::steady_clock;
    Clock::time_point start = Clock::now();
    work();
    std::chrono::duration<double> elapsed = Clock::now() - start;
    AmpProfileEvent event = describe();
    event.seconds = elapsed.count();
    profileHandler(&event, profileUserData);
  }

  AmpContext &context;
  /// The call that was current on this thread when this one began.
  AmpCall *enclosing = nullptr;
  std::atomic<AmpStatus> status = AMP_STATUS_OK;
  std::string message;
  /// Whether state is being written, which nothing may interrupt.
  bool isCommitting = false;
  AmpProfileHandler profileHandler = nullptr;
  void *profileUserData = nullptr;
  AmpAllReduceHandler allReduceHandler = nullptr;
  void *allReduceUserData = nullptr;

private:
  std::mutex mutex;
  mlir::amp::runtime::BlockList owned;
};

namespace mlir::amp::runtime {

/// Runs `body` on the current call, and turns what it throws into a failure.
template <typename Body>
AmpStatus guard(const char *location, const char *op,
                const Body &body) noexcept {
  AmpCall *call = AmpCall::getCurrent();
  if (!call)
    return AMP_STATUS_INVALID_ARGUMENT;
  try {
    body(*call);
    return AMP_STATUS_OK;
  } catch (...) {
    return call->failWithCurrentException(location, op);
  }
}

} // namespace mlir::amp::runtime

#endif // AMP_LIB_RUNTIME_CALL_H
