//===- Pooling.cpp - Max and average pooling ------------------------------===//

#include "Parallel.h"
#include "Primitives/Window.h"

#include <cmath>

using namespace mlir::amp::runtime;

namespace {

/// Pools f32 channels-last images. oneDNN has only reference code for dilated
/// windows, and mistreats windows that hold nothing but padding.
class GeneralPooling final : public Kernel {
public:
  GeneralPooling(AmpPoolingKind kind, Window window, const Layout &source,
                 const Layout &destination)
      : kind(kind), window(std::move(window)), source(source),
        destination(destination) {
    for (int64_t size : this->window.sizes)
      taps *= size;
  }

  const char *getName() const override { return "amp:pooling"; }

  void run(BufferPool &, void *const *data) const override {
    int64_t elements = destination.getElementCount();
    parallelFor(elements / destination.sizes[1], elements * taps,
                [&](int64_t begin, int64_t end) {
                  for (int64_t pixel = begin; pixel < end; ++pixel)
                    poolPixel(static_cast<const float *>(data[0]),
                              static_cast<float *>(data[1]), pixel);
                });
  }

private:
  /// Where the source has one element of a pixel's window, or -1 in padding.
  int64_t locate(int64_t pixel, int64_t tap) const {
    int64_t offset = 0;
    for (int i = source.rank - 3; i >= 0; --i) {
      int64_t position = pixel % destination.sizes[i + 2] * window.strides[i] +
                         tap % window.sizes[i] * (window.gaps[i] + 1) -
                         window.padsBegin[i];
      if (position < 0 || position >= source.sizes[i + 2])
        return -1;
      offset += position * source.strides[i + 2];
      pixel /= destination.sizes[i + 2];
      tap /= window.sizes[i];
    }
    return offset + pixel * source.strides[0];
  }

  void poolPixel(const float *images, float *results, int64_t pixel) const {
    int64_t channels = source.sizes[1];
    float *result = results + pixel * channels;
    std::fill_n(result, channels, kind == AMP_POOLING_MAX ? -INFINITY : 0.0F);
    int64_t found = 0;
    for (int64_t tap = 0; tap < taps; ++tap) {
      int64_t offset = locate(pixel, tap);
      if (offset < 0)
        continue;
      ++found;
      const float *values = images + offset;
      if (kind == AMP_POOLING_MAX)
        for (int64_t c = 0; c < channels; ++c)
          result[c] = values[c] > result[c] || std::isnan(values[c])
                          ? values[c]
                          : result[c];
      else
        for (int64_t c = 0; c < channels; ++c)
          result[c] += values[c];
    }
    if (kind == AMP_POOLING_MAX)
      return;
    auto divisor = float(kind == AMP_POOLING_AVERAGE ? taps : found);
    for (int64_t c = 0; c < channels; ++c)
      result[c] /= divisor;
  }

  AmpPoolingKind kind;
  Window window;
  Layout source, destination;
  int64_t taps = 1;
};

} // namespace

static dnnl::algorithm getPoolingAlgorithm(AmpPoolingKind kind) {
  if (kind == AMP_POOLING_MAX)
    return dnnl::algorithm::pooling_max;
  return kind == AMP_POOLING_AVERAGE
             ? dnnl::algorithm::pooling_avg_include_padding
             : dnnl::algorithm::pooling_avg_exclude_padding;
}

static bool needsGeneralPooling(const Window &window, const Layout &source) {
  for (size_t i = 0; i < window.sizes.size(); ++i)
    if (window.gaps[i] > 0 ||
        std::max(window.padsBegin[i], window.padsEnd[i]) >= window.sizes[i])
      return true;
  return source.isEmpty();
}

static void describePooling(const AmpPoolingParams &params, Problem &problem) {
  require(params.kind >= AMP_POOLING_MAX &&
              params.kind <= AMP_POOLING_AVERAGE_EXCLUDE_PADDING,
          "unknown kind of pooling ", params.kind);
  auto kind = static_cast<AmpPoolingKind>(params.kind);
  Operand &source = problem[DNNL_ARG_SRC];
  Operand &destination = problem[DNNL_ARG_DST];
  Window window(params.window, source.view, params.windowSizes);
  window.requireResult(source.view, source.view.sizes[1], destination.view);
  problem.offerImages();

  bool isGeneral = needsGeneralPooling(window, source.view);
  problem.describe =
      [=](const DescriptorLookup &get,
          const dnnl::primitive_attr &attributes) -> dnnl::primitive_desc {
    if (isGeneral)
      return {};
    return dnnl::pooling_forward::primitive_desc(
        getEngine(), dnnl::prop_kind::forward_inference,
        getPoolingAlgorithm(kind), get(DNNL_ARG_SRC), get(DNNL_ARG_DST),
        window.strides, window.sizes, window.gaps, window.padsBegin,
        window.padsEnd, attributes, /*allow_empty=*/true);
  };
  problem.createOwnKernel = [=](const std::vector<Layout> &layouts) {
    return std::make_unique<GeneralPooling>(kind, window, layouts[0],
                                            layouts[1]);
  };
}

AmpStatus ampPooling(const char *location, const AmpPoolingParams *params,
                     const AmpTensor *source, const AmpTensor *destination) {
  return invoke(location, "pooling", [&](Invocation &op) {
    op.addSource(source);
    op.addDestination(destination);
    int spatialRank = getSpatialRank(source->rank);
    op.addKey(&requireParams(params).kind);
    op.addKey(params->windowSizes, spatialRank);
    addWindowKey(op, params->window, spatialRank);
    op.finish([&](Problem &problem) { describePooling(*params, problem); });
  });
}
