//===- ConvolutionBackward.cpp - The gradients of a convolution -----------===//

#include "Primitives/PanelWeightsGradient.h"
#include "amp/Runtime/Gradients.h"

#include <algorithm>

using namespace mlir::amp::runtime;

/// Checks and offers what both gradients have, in the forward op's terms. Gives
/// nothing if there is no product to take.
static std::optional<Window>
offerGradientOperands(const AmpConvolutionParams &params, Problem &problem,
                      int sourceArgument, int weightsArgument) {
  Operand &source = problem[sourceArgument];
  Operand &weights = problem[weightsArgument];
  Operand &gradient = problem[DNNL_ARG_DIFF_DST];
  Window window =
      getConvolutionWindow(params, source.view, weights.view, gradient.view);
  if (source.view.isEmpty() || gradient.view.isEmpty())
    return std::nullopt;

  int64_t productsPerResult =
      weights.view.getElementCount() / weights.view.sizes[0];
  problem.flops =
      2 * double(gradient.view.getElementCount()) * double(productsPerResult);
  source.offer(source.view.channelsLast());
  gradient.offer(gradient.view.channelsLast());
  if (params.groups > 1)
    weights.view.split(0, params.groups);
  weights.offer(weights.view.isDense() ? weights.view.normalized()
                                       : weights.view.rowMajor());
  weights.needsBlocking = true;
  return window;
}

/// oneDNN's interface asks for the forward op, but on a CPU it only checks that
/// there is one.
static dnnl::convolution_forward::primitive_desc
getForwardHint(const Window &window, const dnnl::memory::desc &source,
               const dnnl::memory::desc &weights,
               const dnnl::memory::desc &destination) {
  auto relax = [](const dnnl::memory::desc &given) {
    return dnnl::memory::desc(given.get_dims(), toDnnl(AMP_F32),
                              dnnl::memory::format_tag::any);
  };
  return {getEngine(),
          dnnl::prop_kind::forward_training,
          dnnl::algorithm::convolution_direct,
          relax(source),
          relax(weights),
          relax(destination),
          window.strides,
          window.gaps,
          window.padsBegin,
          window.padsEnd,
          getBaseAttributes()};
}

static void describeBackwardData(const AmpConvolutionParams &params,
                                 Problem &problem) {
  std::optional<Window> window = offerGradientOperands(
      params, problem, DNNL_ARG_DIFF_SRC, DNNL_ARG_WEIGHTS);
  if (!window)
    return problem.solveWithZeros();
  problem.describe = [window =
                          *window](const DescriptorLookup &get,
                                   const dnnl::primitive_attr &attributes) {
    dnnl::memory::desc source = get(DNNL_ARG_DIFF_SRC);
    dnnl::memory::desc weights = get(DNNL_ARG_WEIGHTS);
    dnnl::memory::desc gradient = get(DNNL_ARG_DIFF_DST);
    return dnnl::convolution_backward_data::primitive_desc(
        getEngine(), dnnl::algorithm::convolution_direct, source, weights,
        gradient, window.strides, window.gaps, window.padsBegin, window.padsEnd,
        getForwardHint(window, source, weights, gradient), attributes,
        /*allow_empty=*/true);
  };
}

namespace {

/// The gradients of a convolution that reads only padding, or no channels. Its
/// result is the bias. The operands are dense f32, and the first channels-last.
class BiasOnlyGradient final : public Kernel {
public:
  explicit BiasOnlyGradient(const std::vector<Layout> &layouts)
      : elements(layouts[0].getElementCount()), channels(layouts[0].sizes[1]),
        weightCount(layouts[2].getElementCount()) {}

  const char *getName() const override { return "amp:sum"; }

  void run(BufferPool &, void *const *data) const override {
    const auto *gradient = static_cast<const float *>(data[0]);
    auto *bias = static_cast<float *>(data[3]);
    std::fill_n(static_cast<float *>(data[2]), weightCount, 0);
    std::fill_n(bias, channels, 0);
    for (int64_t i = 0; i < elements; ++i)
      bias[i % channels] += gradient[i];
  }

private:
  int64_t elements, channels, weightCount;
};

} // namespace

static void solveWithoutProducts(Problem &problem) {
  if (!problem.find(DNNL_ARG_DIFF_BIAS) ||
      problem[DNNL_ARG_DIFF_DST].view.isEmpty())
    return problem.solveWithZeros();
  for (Operand &operand : problem.operands)
    if (!operand.view.isEmpty())
      operand.offer(operand.view.withInnermost(operand.isOutput() ? 0 : 1)
                        .withType(AMP_F32));
  problem.createOwnKernel = [](const std::vector<Layout> &layouts) {
    return std::make_unique<BiasOnlyGradient>(layouts);
  };
}

/// oneDNN's `jit_bf16` can give a wrong gradient of the weights if the window
/// or a stride is larger than the source.
static bool isLargerThanSource(const Window &window,
                               const dnnl::memory::dims &source) {
  for (size_t i = 0; i < window.sizes.size(); ++i)
    if (std::max(window.getSpan(i), window.strides[i]) > source[i + 2])
      return true;
  return false;
}

static void describeBackwardWeights(const AmpConvolutionParams &params,
                                    Problem &problem) {
  std::optional<Window> window = offerGradientOperands(
      params, problem, DNNL_ARG_SRC, DNNL_ARG_DIFF_WEIGHTS);
  problem.offerVector(DNNL_ARG_DIFF_BIAS, "bias's gradient",
                      problem[DNNL_ARG_DIFF_DST].view.sizes[1]);
  if (!window)
    return solveWithoutProducts(problem);
  if (params.groups == 1 && offerPanelWeightsGradient(problem, *window))
    return;
  // The source is the second factor, whose type must suit the first's.
  problem[DNNL_ARG_SRC].role = Role::Weights;
  problem.describe = [window =
                          *window](const DescriptorLookup &get,
                                   const dnnl::primitive_attr &attributes) {
    dnnl::memory::desc source = get(DNNL_ARG_SRC);
    dnnl::memory::desc weights = get(DNNL_ARG_DIFF_WEIGHTS);
    dnnl::memory::desc gradient = get(DNNL_ARG_DIFF_DST);
    // oneDNN reads the hint again when it moves to its next choice.
    auto hint = getForwardHint(window, source, weights, gradient);
    dnnl::primitive_desc first =
        dnnl::convolution_backward_weights::primitive_desc(
            getEngine(), dnnl::algorithm::convolution_direct, source, weights,
            get(DNNL_ARG_DIFF_BIAS), gradient, window.strides, window.gaps,
            window.padsBegin, window.padsEnd, hint, attributes,
            /*allow_empty=*/true);
    return isLargerThanSource(window, source.get_dims())
               ? skipKernels(first, "jit_bf16:")
               : first;
  };
}

static void addGradientKey(Invocation &op, const AmpConvolutionParams *params,
                           int sourceRank) {
  require(requireParams(params).postOps.count == 0,
          "a gradient takes no post-ops");
  op.addKey(&params->groups);
  addWindowKey(op, params->window, getSpatialRank(sourceRank));
}

AmpStatus ampConvolutionBackwardData(const char *location,
                                     const AmpConvolutionParams *params,
                                     const AmpTensor *gradient,
                                     const AmpTensor *weights,
                                     const AmpTensor *sourceGradient) {
  return invoke(location, "convolution_backward_data", [&](Invocation &op) {
    op.add(DNNL_ARG_DIFF_DST, Role::Input, "gradient", gradient);
    op.add(DNNL_ARG_WEIGHTS, Role::Weights, "weight tensor", weights);
    op.add(DNNL_ARG_DIFF_SRC, Role::Output, "destination", sourceGradient);
    addGradientKey(op, params, sourceGradient->rank);
    op.finish(
        [&](Problem &problem) { describeBackwardData(*params, problem); });
  });
}

AmpStatus ampConvolutionBackwardWeights(const char *location,
                                        const AmpConvolutionParams *params,
                                        const AmpTensor *gradient,
                                        const AmpTensor *source,
                                        const AmpTensor *weightsGradient,
                                        const AmpTensor *biasGradient) {
  return invoke(location, "convolution_backward_weights", [&](Invocation &op) {
    op.add(DNNL_ARG_DIFF_DST, Role::Input, "gradient", gradient);
    op.addSource(source);
    op.add(DNNL_ARG_DIFF_WEIGHTS, Role::Sum, "destination", weightsGradient);
    if (biasGradient)
      op.add(DNNL_ARG_DIFF_BIAS, Role::Sum, "bias's gradient", biasGradient);
    addGradientKey(op, params, source->rank);
    op.finish(
        [&](Problem &problem) { describeBackwardWeights(*params, problem); });
  });
}
