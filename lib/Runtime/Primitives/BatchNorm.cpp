//===- BatchNorm.cpp - Batch norm with given statistics -------------------===//

#include "Invocation.h"

using namespace mlir::amp::runtime;

static void describeBatchNorm(float epsilon, Problem &problem) {
  Layout &source = problem[DNNL_ARG_SRC].view;
  Layout &destination = problem[DNNL_ARG_DST].view;
  require(source.rank >= 2 && source.rank <= AMP_MAX_SPATIAL_RANK + 2,
          "the source has rank ", source.rank, ", but should have rank 2 to ",
          AMP_MAX_SPATIAL_RANK + 2);
  problem.requireSameSizes();
  problem.offerVector(DNNL_ARG_SCALE, "scale", source.sizes[1]);
  problem.offerVector(DNNL_ARG_SHIFT, "shift", source.sizes[1]);
  problem.offerVector(DNNL_ARG_MEAN, "mean", source.sizes[1]);
  problem.offerVector(DNNL_ARG_VARIANCE, "variance", source.sizes[1]);
  // oneDNN's generated kernels want two spatial dimensions or three.
  while (source.rank < 4) {
    source.insert(2);
    destination.insert(2);
  }
  problem.offerImages();
  problem.describe = [epsilon](const DescriptorLookup &get,
                               const dnnl::primitive_attr &attributes) {
    using Flags = dnnl::normalization_flags;
    return dnnl::batch_normalization_forward::primitive_desc(
        getEngine(), dnnl::prop_kind::forward_inference, get(DNNL_ARG_SRC),
        get(DNNL_ARG_DST), epsilon,
        Flags::use_global_stats | Flags::use_scale | Flags::use_shift,
        attributes, /*allow_empty=*/true);
  };
}

AmpStatus ampBatchNorm(const char *location, const AmpBatchNormParams *params,
                       const AmpTensor *source, const AmpTensor *scale,
                       const AmpTensor *shift, const AmpTensor *mean,
                       const AmpTensor *variance,
                       const AmpTensor *destination) {
  return invoke(location, "batch_norm", [&](Invocation &op) {
    op.addSource(source);
    op.add(DNNL_ARG_SCALE, Role::Parameter, "scale", scale);
    op.add(DNNL_ARG_SHIFT, Role::Parameter, "shift", shift);
    op.add(DNNL_ARG_MEAN, Role::Parameter, "mean", mean);
    op.add(DNNL_ARG_VARIANCE, Role::Parameter, "variance", variance);
    op.addDestination(destination);
    op.addKey(&requireParams(params));
    op.finish(
        [&](Problem &problem) { describeBatchNorm(params->epsilon, problem); });
  });
}
