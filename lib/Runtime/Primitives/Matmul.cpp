//===- Matmul.cpp - Batched matrix multiplication -------------------------===//

#include "Invocation.h"
#include "PackedWeights.h"
#include "Primitives/PanelMatmul.h"

using namespace mlir::amp::runtime;

/// With up to this many rows, reading the weights bounds the time of a product.
constexpr int64_t maxBandwidthBoundRows = 32;

static void requireMatmulSizes(const Layout &source, const Layout &weights,
                               const Layout &destination) {
  int rank = source.rank;
  bool matches = rank >= 2 && (weights.rank == 2 || weights.rank == rank) &&
                 source.sizes[rank - 1] == weights.sizes[weights.rank - 2];
  for (int dim = 0; matches && dim < weights.rank - 2; ++dim)
    matches =
        weights.sizes[dim] == 1 || weights.sizes[dim] == source.sizes[dim];
  require(matches, "a source of shape ", source,
          " does not match weights of shape ", weights);
  Layout expected = source;
  expected.sizes[rank - 1] = weights.sizes[weights.rank - 1];
  require(expected.hasSameSizes(destination), "shapes ", source, " and ",
          weights, " give a result of shape ", expected,
          ", but the destination has shape ", destination);
}

/// Leaves the fewest batch dimensions. Those over which the weights are
/// broadcast become rows where strides allow, since tall products are faster.
static void foldBatches(Layout &source, Layout &weights, Layout &destination) {
  while (weights.rank < source.rank)
    weights.insert(0);
  for (int dim = source.rank - 3; dim >= 0; --dim) {
    if (weights.strides[dim] == 0)
      weights.sizes[dim] = 1;
    bool joinsRows = dim == source.rank - 3;
    bool isShared = weights.sizes[dim] == 1;
    bool weightsAllow = joinsRows ? isShared
                                  : isShared == (weights.sizes[dim + 1] == 1) &&
                                        weights.canMerge(dim);
    if (source.sizes[dim] == 1 ||
        (weightsAllow && source.canMerge(dim) && destination.canMerge(dim))) {
      source.merge(dim);
      destination.merge(dim);
      weights.merge(dim);
    }
  }
}

/// Offers a matrix as it is if its rows, or else its columns, are contiguous.
static void offerMatrix(Operand &operand, bool mayBeTransposed) {
  Layout view = operand.view.normalized();
  bool isContiguous = view.strides[view.rank - 1] == 1 ||
                      (mayBeTransposed && view.strides[view.rank - 2] == 1);
  operand.offer(isContiguous && view.isNested() ? view : view.rowMajor(),
                view.rowMajor());
}

/// oneDNN leaves the result of an empty sum unwritten. A product of zeros gives
/// it the bias and the post-ops.
static void multiplyZeros(Operand &operand, int sumDim) {
  Layout shape = operand.view;
  shape.sizes[sumDim] = 1;
  operand.replaceWithZeros(shape);
}

static void describeMatmul(const AmpMatmulParams &params, bool hasPanels,
                           Problem &problem) {
  Operand &source = problem[DNNL_ARG_SRC];
  Operand &weights = problem[DNNL_ARG_WEIGHTS];
  Operand &destination = problem[DNNL_ARG_DST];
  requireMatmulSizes(source.view, weights.view, destination.view);
  problem.offerVector(DNNL_ARG_BIAS, "bias",
                      weights.view.sizes[weights.view.rank - 1]);
  problem.setPostOps(params.postOps);
  if (destination.view.isEmpty())
    return;

  int64_t depth = source.view.sizes[source.view.rank - 1];
  problem.flops =
      2 * double(destination.view.getElementCount()) * double(depth);
  if (hasPanels)
    return describePanelMatmul(problem);
  if (depth == 0) {
    multiplyZeros(source, source.view.rank - 1);
    multiplyZeros(weights, weights.view.rank - 2);
  }
  foldBatches(source.view, weights.view, destination.view);
  if (offerUnpackedPanels(problem))
    return;
  offerMatrix(source, /*mayBeTransposed=*/true);
  offerMatrix(weights, /*mayBeTransposed=*/true);
  offerMatrix(destination, /*mayBeTransposed=*/false);
  if (Operand *bias = problem.find(DNNL_ARG_BIAS)) {
    while (bias->view.rank < source.view.rank)
      bias->view.insert(0);
    bias->offer(bias->view.rowMajor());
  }

  // Weights that are not packed would have to be widened on every run.
  problem.prefersNarrowWeights =
      !weights.isPacked ||
      source.view.sizes[source.view.rank - 2] <= maxBandwidthBoundRows;
  problem.describe = [](const DescriptorLookup &get,
                        const dnnl::primitive_attr &attributes) {
    return dnnl::matmul::primitive_desc(getEngine(), get(DNNL_ARG_SRC),
                                        get(DNNL_ARG_WEIGHTS),
                                        get(DNNL_ARG_BIAS), get(DNNL_ARG_DST),
                                        attributes, /*allow_empty=*/true);
  };
}

static AmpStatus invokeMatmul(Action action, const char *location,
                              const AmpMatmulParams *params,
                              const AmpTensor *source, const AmpTensor *weights,
                              const AmpTensor *bias,
                              const AmpTensor *destination) {
  return invoke(location, "matmul", [&](Invocation &op) {
    op.addContraction(source, weights, bias, destination);
    op.addKey(requireParams(params).postOps);
    bool hasPanels = !weights->strides &&
                     static_cast<PackedWeights *>(weights->data)->getPanels();
    op.addKey(&hasPanels);
    op.finish(
        [&](Problem &problem) { describeMatmul(*params, hasPanels, problem); },
        action);
  });
}

AmpStatus ampMatmul(const char *location, const AmpMatmulParams *params,
                    const AmpTensor *source, const AmpTensor *weights,
                    const AmpTensor *bias, const AmpTensor *destination) {
  return invokeMatmul(Action::Run, location, params, source, weights, bias,
                      destination);
}

AmpStatus ampPrepareMatmul(const char *location, const AmpMatmulParams *params,
                           const AmpTensor *source, const AmpTensor *weights,
                           const AmpTensor *bias,
                           const AmpTensor *destination) {
  return invokeMatmul(Action::Prepare, location, params, source, weights, bias,
                      destination);
}
