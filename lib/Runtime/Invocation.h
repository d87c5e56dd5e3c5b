//===- Invocation.h - From an op's C arguments to its plan ------*- C++ -*-===//
//
// This is the steady-state path, so it allocates nothing: the arguments make a
// key, and sizes are checked only when the key is new.
//
//===----------------------------------------------------------------------===//

#ifndef AMP_LIB_RUNTIME_INVOCATION_H
#define AMP_LIB_RUNTIME_INVOCATION_H

#include "Call.h"
#include "Error.h"
#include "Problem.h"

namespace mlir::amp::runtime {

enum class Action { Run, Prepare };

class Invocation {
public:
  Invocation(AmpCall &call, const char *location, const char *op);

  /// Adds the next operand. Inputs come first, and then the main result and
  /// any others.
  void add(int argument, Role role, const char *name, const AmpTensor *tensor);
  void addSource(const AmpTensor *source) {
    add(DNNL_ARG_SRC, Role::Input, "source", source);
  }
  void addDestination(const AmpTensor *destination) {
    add(DNNL_ARG_DST, Role::Output, "destination", destination);
  }

  /// Adds all the operands of a contraction. `bias` may be null.
  void addContraction(const AmpTensor *source, const AmpTensor *weights,
                      const AmpTensor *bias, const AmpTensor *destination);

  /// Adds to the key what else the plan depends on. `T` has no padding.
  template <typename T>
  void addKey(const T *values, size_t count = 1) {
    addKeyBytes(values, count * sizeof(T));
  }
  void addKey(const AmpPostOps &postOps);

  /// Finds the plan, or makes it with `describe(Problem &)`, and acts on it.
  template <typename Describe>
  void finish(const Describe &describe, Action action = Action::Run) {
    // A function that holds a reference stays off the heap.
    act(std::cref(describe), action);
  }

private:
  struct Slot {
    int argument;
    Role role;
    const char *name;
    /// Packed weights have their own sizes and type here, and no strides.
    AmpTensor tensor;
  };

  void addKeyBytes(const void *bytes, size_t count);
  Problem createProblem() const;
  void act(const std::function<void(Problem &)> &describe, Action action);

  AmpCall &call;
  const char *location;
  const char *op;
  std::array<Slot, maxOperands> slots;
  int slotCount = 0;
  std::array<char, 2048> key;
  size_t keySize = 0;
};

/// The body of an op's C function: runs `body(Invocation &)` under `guard`.
template <typename Body>
AmpStatus invoke(const char *location, const char *op, const Body &body) {
  return guard(location, op, [&](AmpCall &call) {
    Invocation invocation(call, location, op);
    body(invocation);
  });
}

template <typename Params>
const Params &requireParams(const Params *params) {
  require(params != nullptr, "the parameters are missing");
  return *params;
}

} // namespace mlir::amp::runtime

#endif // AMP_LIB_RUNTIME_INVOCATION_H
