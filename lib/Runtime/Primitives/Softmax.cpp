//===- Softmax.cpp - Softmax and log-softmax ------------------------------===//

#include "Invocation.h"

using namespace mlir::amp::runtime;

static void describeSoftmax(AmpSoftmaxParams params, Problem &problem) {
  const Layout &source = problem[DNNL_ARG_SRC].view;
  require(params.axis >= 0 && params.axis < source.rank, "a source of shape ",
          source, " has no axis ", params.axis);
  problem.requireSameSizes();
  if (params.logarithm)
    problem.name = "log_softmax";

  // A kernel wants one layout on both sides.
  Layout axisLast = source.withInnermost(params.axis);
  bool keepsOrder = source.isDense() && !source.hasSameStrides(axisLast);
  for (Operand &operand : problem.operands)
    operand.offer(keepsOrder ? source.normalized() : axisLast, axisLast);
  problem.describe = [params](const DescriptorLookup &get,
                              const dnnl::primitive_attr &attributes) {
    return dnnl::softmax_forward::primitive_desc(
        getEngine(), dnnl::prop_kind::forward_inference,
        params.logarithm ? dnnl::algorithm::softmax_log
                         : dnnl::algorithm::softmax_accurate,
        get(DNNL_ARG_SRC), get(DNNL_ARG_DST), params.axis, attributes,
        /*allow_empty=*/true);
  };
}

AmpStatus ampSoftmax(const char *location, const AmpSoftmaxParams *params,
                     const AmpTensor *source, const AmpTensor *destination) {
  return invoke(location, "softmax", [&](Invocation &op) {
    op.addSource(source);
    op.addDestination(destination);
    op.addKey(&requireParams(params));
    op.finish([&](Problem &problem) { describeSoftmax(*params, problem); });
  });
}
