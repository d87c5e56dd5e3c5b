//===- Pooling.cpp - Max and average pooling ------------------------------===//

#include "Primitives/Pooling.h"
#include "Parallel.h"
#include "Simd/Simd.h"

namespace mlir::amp::runtime {
namespace {

using PoolingIndex = std::array<int64_t, AMP_MAX_SPATIAL_RANK>;

/// One pixel of the result, and the part of its window that is not padding.
struct PoolingPixel {
  char *source = nullptr;
  PoolingIndex taps = {}, tapBytes = {};
  Matrix result;
  float divisor = 1;
};

using PoolingFunction = void (*)(const PoolingPixel &, int64_t firstChannel,
                                 int64_t endChannel);

} // namespace
} // namespace mlir::amp::runtime

#define AMP_SIMD_BODY "Primitives/PoolingPixels.h"
#include "Simd/ForEachTarget.h"

using namespace mlir::amp::runtime;

AmpPoolingKind mlir::amp::runtime::toPoolingKind(int64_t kind) {
  require(kind >= AMP_POOLING_MAX &&
              kind <= AMP_POOLING_AVERAGE_EXCLUDE_PADDING,
          "unknown kind of pooling ", kind);
  return static_cast<AmpPoolingKind>(kind);
}

void mlir::amp::runtime::addPoolingKey(Invocation &invocation,
                                       const AmpPoolingParams *params,
                                       int sourceRank) {
  int spatialRank = getSpatialRank(sourceRank);
  invocation.addKey(&requireParams(params).kind);
  invocation.addKey(params->windowSizes, spatialRank);
  addWindowKey(invocation, params->window, spatialRank);
}

WindowTaps mlir::amp::runtime::findTaps(const Window &window, size_t axis,
                                        int64_t place, int64_t length) {
  int64_t dilation = window.gaps[axis] + 1;
  int64_t start = place * window.strides[axis] - window.padsBegin[axis];
  auto countTapsBefore = [&](int64_t position) {
    return std::clamp<int64_t>(divideUp(position - start, dilation), 0,
                               window.sizes[axis]);
  };
  int64_t first = countTapsBefore(0), count = countTapsBefore(length) - first;
  return {count > 0 ? start + first * dilation : 0, count};
}

namespace {

/// Pools dense channels-last images, with any window.
class PoolingKernel final : public Kernel {
public:
  PoolingKernel(AmpPoolingKind kind, const Window &window, const Layout &source,
                const Layout &destination)
      : kind(kind), resultType(destination.type), batch(source.sizes[0]),
        channels(source.sizes[1]),
        imageBytes(source.strides[0] * getElementBytes(source.type)),
        pool(AMP_SELECT_TARGET(selectPooling)(source.type,
                                              kind == AMP_POOLING_MAX)) {
    size_t absent = spans.size() - window.sizes.size();
    std::fill_n(spans.begin(), absent, std::vector<Span>{{0, 1}});
    for (size_t i = 0; i < window.sizes.size(); ++i) {
      int64_t bytes = source.strides[i + 2] * getElementBytes(source.type);
      int64_t dilation = window.gaps[i] + 1;
      tapBytes[absent + i] = bytes * dilation;
      windowSize *= double(window.sizes[i]);
      for (int64_t result = 0; result < destination.sizes[i + 2]; ++result) {
        auto [start, taps] = findTaps(window, i, result, source.sizes[i + 2]);
        spans[absent + i].push_back({start * bytes, taps});
      }
    }
  }

  const char *getName() const override { return "amp:pooling"; }

  void run(BufferPool &, void *const *data) const override {
    int64_t pixels = batch;
    for (const std::vector<Span> &axis : spans)
      pixels *= int64_t(axis.size());
    parallelFor(pixels * divideUp(channels, taskChannels),
                pixels * channels * int64_t(std::min(windowSize, 1e4)),
                [&](int64_t begin, int64_t end) {
                  runTasks(static_cast<char *>(data[0]),
                           static_cast<char *>(data[1]), begin, end);
                });
  }

private:
  /// A task is this many channels of a pixel.
  static constexpr int64_t taskChannels = 128;

  /// A window's real elements along one dimension.
  struct Span {
    int64_t firstByte, taps;
  };

  void runTasks(char *images, char *results, int64_t task, int64_t end) const {
    int64_t parts = divideUp(channels, taskChannels), part = task % parts;
    int64_t bytes = getElementBytes(resultType);
    PoolingPixel pixel;
    pixel.tapBytes = tapBytes;
    pixel.result = {results + task / parts * channels * bytes, channels * bytes,
                    bytes, resultType};
    PoolingIndex position;
    int64_t image = task / parts;
    for (int i = AMP_MAX_SPATIAL_RANK - 1; i >= 0; --i) {
      position[i] = image % int64_t(spans[i].size());
      image /= int64_t(spans[i].size());
    }

    while (task < end) {
      pixel.source = images + image * imageBytes;
      int64_t found = 1;
      for (size_t i = 0; i < spans.size(); ++i) {
        pixel.source += spans[i][position[i]].firstByte;
        found *= pixel.taps[i] = spans[i][position[i]].taps;
      }
      pixel.divisor =
          kind == AMP_POOLING_AVERAGE ? float(windowSize) : float(found);
      int64_t taken = std::min(parts - part, end - task);
      pool(pixel, part * taskChannels,
           std::min((part + taken) * taskChannels, channels));

      task += taken;
      part = 0;
      pixel.result = pixel.result.from(1);
      int i = AMP_MAX_SPATIAL_RANK - 1;
      for (; i >= 0 && ++position[i] == int64_t(spans[i].size()); --i)
        position[i] = 0;
      image += i < 0 ? 1 : 0;
    }
  }

  AmpPoolingKind kind;
  AmpFloatType resultType;
  int64_t batch, channels, imageBytes;
  PoolingFunction pool;
  /// For each dimension, and each position of the result along it.
  std::array<std::vector<Span>, AMP_MAX_SPATIAL_RANK> spans;
  PoolingIndex tapBytes = {};
  double windowSize = 1;
};

} // namespace

static dnnl::algorithm getPoolingAlgorithm(AmpPoolingKind kind) {
  if (kind == AMP_POOLING_MAX)
    return dnnl::algorithm::pooling_max;
  return kind == AMP_POOLING_AVERAGE
             ? dnnl::algorithm::pooling_avg_include_padding
             : dnnl::algorithm::pooling_avg_exclude_padding;
}

/// oneDNN has only reference code for dilated windows, and mistreats windows
/// that hold nothing but padding.
static bool needsOwnPooling(const Window &window, const Layout &source) {
  for (size_t i = 0; i < window.sizes.size(); ++i)
    if (window.gaps[i] > 0 ||
        std::max(window.padsBegin[i], window.padsEnd[i]) >= window.sizes[i])
      return true;
  return source.isEmpty();
}

static void describePooling(const AmpPoolingParams &params, Problem &problem) {
  AmpPoolingKind kind = toPoolingKind(params.kind);
  Operand &source = problem[DNNL_ARG_SRC];
  Operand &destination = problem[DNNL_ARG_DST];
  Window window(params.window, source.view, params.windowSizes);
  window.requireResult(source.view, source.view.sizes[1], destination.view);
  problem.offerImages();

  problem.createOwnKernel = [=](const std::vector<Layout> &layouts) {
    return std::make_unique<PoolingKernel>(kind, window, layouts[0],
                                           layouts[1]);
  };
  // oneDNN keeps planar images, which it pools with no copy of the whole.
  if (source.preferred.hasSameStrides(source.fallback) ||
      needsOwnPooling(window, source.view)) {
    source.offer(source.fallback);
    destination.offer(destination.fallback);
    return;
  }
  problem.describe = [=](const DescriptorLookup &get,
                         const dnnl::primitive_attr &attributes) {
    return dnnl::pooling_forward::primitive_desc(
        getEngine(), dnnl::prop_kind::forward_inference,
        getPoolingAlgorithm(kind), get(DNNL_ARG_SRC), get(DNNL_ARG_DST),
        window.strides, window.sizes, window.gaps, window.padsBegin,
        window.padsEnd, attributes, /*allow_empty=*/true);
  };
}

AmpStatus ampPooling(const char *location, const AmpPoolingParams *params,
                     const AmpTensor *source, const AmpTensor *destination) {
  return invoke(location, "pooling", [&](Invocation &op) {
    op.addSource(source);
    op.addDestination(destination);
    addPoolingKey(op, params, source->rank);
    op.finish([&](Problem &problem) { describePooling(*params, problem); });
  });
}
