//===- Plan.h - All that it takes to run one op -----------------*- C++ -*-===//

#ifndef AMP_LIB_RUNTIME_PLAN_H
#define AMP_LIB_RUNTIME_PLAN_H

#include "PackedWeights.h"
#include "Problem.h"

#include <optional>

namespace mlir::amp::runtime {

/// A kernel, and the copies that bring operands to and from the types and
/// layouts that it takes. It is immutable, so threads may share it.
class Plan {
public:
  /// `describe` validates the problem, and says how to solve it.
  Plan(AmpContext &context, Problem problem,
       const std::function<void(Problem &)> &describe);

  /// `data` has each operand's first element, or its PackedWeights.
  void run(AmpContext &context, void *const *data) const;

  /// Lays packed weights out, and touches no other operand.
  void prepare(AmpContext &context, void *const *data) const;

  AmpProfileEvent getEvent(const char *location) const;

private:
  /// How one operand reaches the kernel.
  struct Route {
    int slot = 0;
    bool isZeros = false;
    /// Copies to and from a staging buffer, where one is needed.
    std::unique_ptr<Kernel> copyIn, copyOut;
    int64_t stagingBytes = 0;
    /// For an operand that the kernel lays out: how, and then the reorder that
    /// does or undoes it on every run, unless it is packed.
    std::optional<WeightsFormat> format;
    std::unique_ptr<Kernel> reorder;
    bool isOutput = false;
  };

  static Route createRoute(const Problem &problem, const Operand &operand,
                           const Layout &layout,
                           const dnnl::primitive_desc &primitive);

  /// Null if all results are empty.
  std::unique_ptr<Kernel> kernel;
  std::vector<Route> routes;
  std::string name, types, shape, kernelName = "none";
  double flops = 0;
};

} // namespace mlir::amp::runtime

#endif // AMP_LIB_RUNTIME_PLAN_H
