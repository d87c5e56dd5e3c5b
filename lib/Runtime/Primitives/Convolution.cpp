//===- Convolution.cpp - Forward convolution ------------------------------===//

#include "Primitives/Depthwise.h"
#include "Primitives/WidthFolding.h"

#include <cstring>
#include <utility>

using namespace mlir::amp::runtime;

/// oneDNN leaves the result of an empty sum unwritten. A pointwise convolution
/// of zeros gives it the bias and the post-ops.
static Window convolveZeros(Operand &source, Operand &weights,
                            const Layout &destination) {
  Layout shape = destination;
  shape.sizes[1] = 1;
  source.replaceWithZeros(shape);
  shape.sizes.fill(1);
  shape.sizes[0] = destination.sizes[1];
  weights.replaceWithZeros(shape);
  const AmpWindow pointwise = {{1, 1, 1}, {1, 1, 1}, {}, {}};
  return {pointwise, source.view, &shape.sizes[2]};
}

constexpr size_t largeWeightBytes = 1 << 19;

/// oneDNN's first choice for a pointwise convolution lays weights out to suit
/// the image's size. With AVX2 or AVX512-BF16, a later one is as fast on large
/// weights, and has one layout for all sizes.
template <typename Ask>
static dnnl::primitive_desc preferOneLayout(const Ask &ask) {
  dnnl::primitive_desc first = ask();
  auto isNamed = [](const dnnl::primitive_desc &primitive, const char *name) {
    return std::strcmp(primitive.impl_info_str(), name) == 0;
  };
  if (!first || first.weights_desc(0).get_size() < largeWeightBytes)
    return first;
  for (auto [usual, substitute] :
       {std::pair("brgconv_1x1:avx512_core_bf16",
                  "jit_bf16_1x1:avx512_core_bf16"),
        std::pair("brgconv_1x1:avx2", "jit_1x1:avx2")}) {
    if (!isNamed(first, usual))
      continue;
    for (dnnl::primitive_desc later = ask(); later.next_impl();)
      if (isNamed(later, substitute))
        return later;
  }
  return first;
}

/// oneDNN's `brg_conv_fwd` takes a volume of one plane for an image, and may
/// then repack only the first plane of narrow weights, with wrong results.
static dnnl::primitive_desc
avoidDeepWindowOnOnePlane(dnnl::primitive_desc primitive,
                          const Window &window) {
  if (!primitive || window.sizes.size() < 3 || window.sizes[0] == 1)
    return primitive;
  dnnl::memory::desc source = primitive.src_desc(0);
  if (source.get_dims()[2] > 1 ||
      source.get_data_type() == dnnl::memory::data_type::f32)
    return primitive;
  return skipKernels(primitive, "brg_conv_fwd");
}

/// The kernels with one layout refuse a size that the stride does not divide,
/// so they are given only the pixels that count.
static void skipUnreadPixels(Layout &source, const Layout &weights,
                             Window &window) {
  bool isRefused = false;
  for (size_t i = 0; i < window.sizes.size(); ++i) {
    if (window.sizes[i] != 1 || window.padsBegin[i] || window.padsEnd[i])
      return;
    isRefused |= source.sizes[i + 2] % window.strides[i] != 0;
  }
  if (!isRefused ||
      size_t(weights.withType(AMP_F32).getDenseBytes()) < largeWeightBytes)
    return;
  for (size_t i = 0; i < window.sizes.size(); ++i) {
    int64_t stride = std::exchange(window.strides[i], 1);
    source.sizes[i + 2] = (source.sizes[i + 2] - 1) / stride + 1;
    source.strides[i + 2] *= stride;
  }
}

static void describeConvolution(const AmpConvolutionParams &params,
                                Problem &problem) {
  Operand &source = problem[DNNL_ARG_SRC];
  Operand &weights = problem[DNNL_ARG_WEIGHTS];
  Operand &destination = problem[DNNL_ARG_DST];
  int64_t groups = params.groups;
  int64_t channels = weights.view.sizes[0];
  Window window =
      getConvolutionWindow(params, source.view, weights.view, destination.view);
  problem.offerVector(DNNL_ARG_BIAS, "bias", channels);
  problem.setPostOps(params.postOps);
  if (destination.view.isEmpty())
    return;

  int64_t productsPerResult = weights.view.getElementCount() / channels;
  problem.flops = 2 * double(destination.view.getElementCount()) *
                  double(productsPerResult);
  if (source.view.isEmpty()) {
    window = convolveZeros(source, weights, destination.view);
  } else if (groups == 1) {
    skipUnreadPixels(source.view, weights.view, window);
    foldWidthIntoChannels(problem, window);
  }

  source.offer(source.view.channelsLast());
  destination.offer(destination.view.channelsLast());
  if (!source.isZeros && groups > 1) {
    if (offerDepthwise(problem, window, groups))
      return;
    weights.view.split(0, groups);
  }
  weights.offer(weights.view.isDense() ? weights.view.normalized()
                                       : weights.view.rowMajor());
  weights.needsBlocking = true;
  problem.describe = [window](const DescriptorLookup &get,
                              const dnnl::primitive_attr &attributes) {
    dnnl::primitive_desc choice = preferOneLayout([&] {
      return dnnl::convolution_forward::primitive_desc(
          getEngine(), dnnl::prop_kind::forward_inference,
          dnnl::algorithm::convolution_direct, get(DNNL_ARG_SRC),
          get(DNNL_ARG_WEIGHTS), get(DNNL_ARG_BIAS), get(DNNL_ARG_DST),
          window.strides, window.gaps, window.padsBegin, window.padsEnd,
          attributes, /*allow_empty=*/true);
    });
    return avoidDeepWindowOnOnePlane(choice, window);
  };
}

static AmpStatus invokeConvolution(Action action, const char *location,
                                   const AmpConvolutionParams *params,
                                   const AmpTensor *source,
                                   const AmpTensor *weights,
                                   const AmpTensor *bias,
                                   const AmpTensor *destination) {
  return invoke(location, "convolution", [&](Invocation &op) {
    op.addContraction(source, weights, bias, destination);
    op.addKey(&requireParams(params).groups);
    op.addKey(params->postOps);
    addWindowKey(op, params->window, getSpatialRank(source->rank));
    op.finish([&](Problem &problem) { describeConvolution(*params, problem); },
              action);
  });
}

AmpStatus ampConvolution(const char *location,
                         const AmpConvolutionParams *params,
                         const AmpTensor *source, const AmpTensor *weights,
                         const AmpTensor *bias, const AmpTensor *destination) {
  return invokeConvolution(Action::Run, location, params, source, weights, bias,
                           destination);
}

AmpStatus ampPrepareConvolution(const char *location,
                                const AmpConvolutionParams *params,
                                const AmpTensor *source,
                                const AmpTensor *weights, const AmpTensor *bias,
                                const AmpTensor *destination) {
  return invokeConvolution(Action::Prepare, location, params, source, weights,
                           bias, destination);
}
