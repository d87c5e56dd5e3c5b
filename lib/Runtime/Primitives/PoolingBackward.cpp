//===- PoolingBackward.cpp - The gradient of pooling ----------------------===//
//
// oneDNN's gradient of a maximum needs a workspace from the forward op. This
// kernel finds the maxima again. It gathers rather than scatters, so each pixel
// is summed in f32 and written once, on any thread.
//
//===----------------------------------------------------------------------===//

#include "Parallel.h"
#include "Primitives/DenseOperands.h"
#include "Primitives/Pooling.h"
#include "Simd/Simd.h"
#include "amp/Runtime/Gradients.h"

namespace mlir::amp::runtime {
namespace {

/// Ties a position along one axis of the source to one of the gradient, or the
/// other way round. Offsets count pixels, and add up over the axes. Weights
/// multiply, to the share that an average gives.
struct PixelLink {
  int32_t offset;
  float weight;
};

struct LinkRange {
  const PixelLink *begin() const { return first; }
  const PixelLink *end() const { return last; }

  const PixelLink *first, *last;
};

/// The links of each position along an axis.
struct AxisLinks {
  int64_t getSize() const { return int64_t(links.size()); }
  LinkRange operator[](int64_t position) const {
    const std::vector<PixelLink> &found = links[position];
    return {found.data(), found.data() + found.size()};
  }

  /// An axis that the images lack has one position.
  std::vector<std::vector<PixelLink>> links = {{PixelLink{0, 1}}};
};

using PixelLinks = std::array<AxisLinks, AMP_MAX_SPATIAL_RANK>;

/// One image of each, with a row for each pixel.
struct PoolGradientOperands {
  Matrix gradient, source, result;
  int32_t *winners;
  int64_t winnerStride, channels;
  bool roundsNatively;
};

using PoolGradientPass = void (*)(PoolGradientOperands, const PixelLinks &,
                                  int64_t begin, int64_t end);

} // namespace
} // namespace mlir::amp::runtime

#define AMP_SIMD_BODY "Primitives/PoolingBackwardPixels.h"
#include "Simd/ForEachTarget.h"

using namespace mlir::amp::runtime;

static int64_t countPixels(Layout images) {
  images.sizes[0] = images.sizes[1] = 1;
  return images.getElementCount();
}

namespace {

class PoolingBackwardKernel final : public Kernel {
public:
  PoolingBackwardKernel(DenseOperands operands, AmpPoolingKind kind,
                        const Window &window, const Layout &source,
                        const Layout &gradient)
      : operands(std::move(operands)), isMax(kind == AMP_POOLING_MAX),
        batch(source.sizes[0]), channels(source.sizes[1]),
        pixelCount(countPixels(source)), windowCount(countPixels(gradient)),
        collect(isMax ? AMP_SELECT_TARGET(collectShares<true>)
                      : AMP_SELECT_TARGET(collectShares<false>)) {
    for (size_t i = 0; i < window.sizes.size(); ++i) {
      size_t axis = taps.size() - window.sizes.size() + i;
      int64_t length = source.sizes[i + 2], dilation = window.gaps[i] + 1;
      taps[axis].links.assign(gradient.sizes[i + 2], {});
      windows[axis].links.assign(length, {});
      for (int64_t place = 0; place < gradient.sizes[i + 2]; ++place) {
        auto [start, count] = findTaps(window, i, place, length);
        float weight =
            1 / float(kind == AMP_POOLING_AVERAGE ? window.sizes[i] : count);
        for (int64_t tap = 0; tap < count; ++tap) {
          int64_t position = start + tap * dilation;
          if (isMax)
            taps[axis].links[place].push_back(
                {int32_t(position * source.strides[i + 2] / channels), 1});
          windows[axis].links[position].push_back(
              {int32_t(place * gradient.strides[i + 2] / channels), weight});
        }
      }
    }
  }

  const char *getName() const override { return "amp:pooling_backward"; }

  void run(BufferPool &pool, void *const *data) const override {
    // With whole images, a thread finds its own winners still in its cache.
    int64_t threads = getThreadCount();
    int64_t parts = batch % threads == 0 || batch > 8 * threads ? threads : 1;
    int64_t stride = roundUp(channels, 16);
    int64_t partWinners = isMax ? windowCount * stride : 0;
    Buffer winners =
        pool.allocate((parts * partWinners + 1) * int64_t(sizeof(int32_t)));
    auto getImage = [&](int argument, int64_t firstPixel) {
      return operands.getRows(data, argument, channels).from(firstPixel);
    };
    auto runPart = [&](int64_t part) {
      for (int64_t image = batch * part / parts;
           image < batch * (part + 1) / parts; ++image)
        runImage({getImage(DNNL_ARG_DIFF_DST, image * windowCount),
                  getImage(DNNL_ARG_SRC, image * pixelCount),
                  getImage(DNNL_ARG_DST, image * pixelCount),
                  static_cast<int32_t *>(winners.get()) + part * partWinners,
                  stride, channels, roundsNatively});
    };
    parallelFor(parts, batch * pixelCount * channels,
                [&](int64_t part, int64_t end) {
                  for (; part < end; ++part)
                    runPart(part);
                });
  }

private:
  void runImage(const PoolGradientOperands &op) const {
    int64_t work = pixelCount * channels;
    if (isMax)
      parallelFor(windowCount, work, [&](int64_t begin, int64_t end) {
        find(op, taps, begin, end);
      });
    parallelFor(pixelCount, work, [&](int64_t begin, int64_t end) {
      collect(op, windows, begin, end);
    });
  }

  DenseOperands operands;
  bool isMax;
  int64_t batch, channels, pixelCount, windowCount;
  /// The pixels of each window, and the windows of each pixel.
  PixelLinks taps, windows;
  PoolGradientPass find = AMP_SELECT_TARGET(findWinners), collect;
  bool roundsNatively = hasIsa(dnnl::cpu_isa::avx512_core_bf16);
};

} // namespace

static void describePoolingBackward(const AmpPoolingParams &params,
                                    Problem &problem) {
  AmpPoolingKind kind = toPoolingKind(params.kind);
  require((kind == AMP_POOLING_MAX) == (problem.find(DNNL_ARG_SRC) != nullptr),
          "max pooling, and no other kind, needs its source");
  Layout source = problem[DNNL_ARG_DST].view.channelsLast();
  Layout gradient = problem[DNNL_ARG_DIFF_DST].view;
  Window window(params.window, source, params.windowSizes);
  window.requireResult(source, source.sizes[1], gradient);
  gradient = gradient.channelsLast();
  require(std::max(countPixels(source), countPixels(gradient)) <= INT32_MAX,
          "an image of shape ", source, " has too many pixels");
  offerLike(problem, DNNL_ARG_DIFF_DST, "gradient", gradient);
  offerLike(problem, DNNL_ARG_SRC, "source", source);
  offerLike(problem, DNNL_ARG_DST, "destination", source);
  problem.createOwnKernel =
      [=, operands = DenseOperands(problem)](const std::vector<Layout> &) {
        return std::make_unique<PoolingBackwardKernel>(operands, kind, window,
                                                       source, gradient);
      };
}

AmpStatus ampPoolingBackward(const char *location,
                             const AmpPoolingParams *params,
                             const AmpTensor *gradient, const AmpTensor *source,
                             const AmpTensor *sourceGradient) {
  return invoke(location, "pooling_backward", [&](Invocation &op) {
    op.add(DNNL_ARG_DIFF_DST, Role::Input, "gradient", gradient);
    if (source)
      op.addSource(source);
    op.addDestination(sourceGradient);
    addPoolingKey(op, params, sourceGradient->rank);
    op.finish(
        [&](Problem &problem) { describePoolingBackward(*params, problem); });
  });
}
