//===- Depthwise.cpp - Depthwise convolution ------------------------------===//

#include "Primitives/Depthwise.h"
#include "Parallel.h"
#include "Simd/Simd.h"

#define AMP_SIMD_BODY "Simd/Activations.h"
#include "Simd/ForEachWideTarget.h"

namespace mlir::amp::runtime {
namespace {

/// The pixels of a tile. Most networks' widths are multiples of it.
constexpr int depthwisePixels = 7;

/// Images are dense and channels-last.
struct DepthwiseProblem {
  char *source = nullptr;
  const float *bias = nullptr;
  int64_t channels = 0, width = 0;
  AmpPostOps postOps = {};
  /// Whether the post-ops amount to a clip to these bounds.
  bool onlyClips = false;
  float low = -INFINITY, high = INFINITY;
};

/// Up to `depthwisePixels` of a row of the result, and the window's real rows.
struct DepthwiseStrip {
  /// Of the first column, which may lie in the padding.
  int64_t sourceOffset;
  const float *weights;
  char *result;
  int64_t rows, pixels;
  /// A bit for each column under the windows, which is clear in the padding.
  uint32_t realColumns;
};

using DepthwiseFunction = void (*)(const DepthwiseProblem &,
                                   const DepthwiseStrip &, int64_t firstChannel,
                                   int64_t endChannel);

} // namespace
} // namespace mlir::amp::runtime

#define AMP_SIMD_BODY "Primitives/DepthwiseTiles.h"
#include "Simd/ForEachWideTarget.h"

using namespace mlir::amp::runtime;

namespace {

/// One spatial dimension.
struct DepthwiseAxis {
  int64_t size = 1, results = 1, window = 1, stride = 1, pad = 0;
};

class DepthwiseKernel final : public Kernel {
public:
  DepthwiseKernel(DepthwiseFunction convolve, const Window &window,
                  const AmpPostOps &postOps, const std::vector<Layout> &layouts)
      : convolve(convolve), batch(layouts.front().sizes[0]),
        hasBias(layouts.size() == 4) {
    auto getAxis = [&](size_t i) -> DepthwiseAxis {
      return {layouts.front().sizes[i + 2], layouts.back().sizes[i + 2],
              window.sizes[i], window.strides[i], window.padsBegin[i]};
    };
    across = getAxis(window.sizes.size() - 1);
    if (window.sizes.size() == 2)
      down = getAxis(0);
    shapes.channels = layouts.front().sizes[1];
    shapes.width = across.size;
    pixelBytes = shapes.channels * getElementBytes(layouts.front().type);

    shapes.postOps = postOps;
    const AmpPostOp &op = postOps.ops[0];
    bool isRelu = op.kind == AMP_POST_OP_RELU && op.alpha == 0;
    if (postOps.count == 1 && (isRelu || op.kind == AMP_POST_OP_CLIP)) {
      shapes.onlyClips = true;
      shapes.low = op.alpha;
      shapes.high = isRelu ? INFINITY : op.beta;
    }
    shapes.onlyClips |= postOps.count == 0;
  }

  const char *getName() const override { return "amp:depthwise"; }

  void run(BufferPool &, void *const *data) const override {
    DepthwiseProblem problem = shapes;
    problem.source = static_cast<char *>(data[0]);
    problem.bias = hasBias ? static_cast<float *>(data[2]) : nullptr;
    int64_t strips =
        batch * down.results * divideUp(across.results, depthwisePixels);
    parallelFor(strips * divideUp(shapes.channels, taskChannels),
                strips * depthwisePixels * shapes.channels,
                [&](int64_t begin, int64_t end) {
                  runTasks(problem, static_cast<float *>(data[1]),
                           static_cast<char *>(data[hasBias ? 3 : 2]), begin,
                           end);
                });
  }

private:
  /// A task is this many channels of a strip.
  static constexpr int64_t taskChannels = 256;

  void runTasks(const DepthwiseProblem &problem, const float *weights,
                char *results, int64_t task, int64_t end) const {
    int64_t parts = divideUp(problem.channels, taskChannels);
    int64_t stripsInRow = divideUp(across.results, depthwisePixels);
    int64_t part = task % parts;
    int64_t x = task / parts % stripsInRow * depthwisePixels;
    int64_t y = task / parts / stripsInRow % down.results;
    int64_t image = task / parts / stripsInRow / down.results;
    while (task < end) {
      int64_t top = y * down.stride - down.pad;
      int64_t left = x * across.stride - across.pad;
      int64_t firstRow = std::clamp<int64_t>(-top, 0, down.window);
      auto getBitsBelow = [](int64_t column) {
        return (uint32_t(1) << std::clamp<int64_t>(column, 0, 31)) - 1;
      };
      DepthwiseStrip strip = {
          ((image * down.size + top + firstRow) * across.size + left) *
              pixelBytes,
          weights + firstRow * across.window * problem.channels,
          results +
              ((image * down.results + y) * across.results + x) * pixelBytes,
          std::min(down.window, down.size - top) - firstRow,
          std::min<int64_t>(depthwisePixels, across.results - x),
          getBitsBelow(across.size - left) & ~getBitsBelow(-left)};
      int64_t taken = std::min(parts - part, end - task);
      convolve(problem, strip, part * taskChannels,
               std::min((part + taken) * taskChannels, problem.channels));

      task += taken;
      part = 0;
      x += depthwisePixels;
      if (x < across.results)
        continue;
      x = 0;
      if (++y == down.results) {
        y = 0;
        ++image;
      }
    }
  }

  DepthwiseFunction convolve;
  int64_t batch, pixelBytes;
  bool hasBias;
  DepthwiseAxis down, across;
  /// All of a call's problem but its addresses.
  DepthwiseProblem shapes;
};

} // namespace

static DepthwiseFunction findDepthwise(AmpFloatType type, int64_t width,
                                       int64_t stride) {
#ifdef __x86_64__
  if (type == AMP_BF16 && hasIsa(dnnl::cpu_isa::avx512_core_bf16))
    return avx512::selectDepthwise<AMP_BF16>(width, stride);
  if (type == AMP_F32 && hasIsa(dnnl::cpu_isa::avx512_core))
    return avx512::selectDepthwise<AMP_F32>(width, stride);
  if (type == AMP_F32 && hasIsa(dnnl::cpu_isa::avx2))
    return avx2::selectDepthwise<AMP_F32>(width, stride);
#endif
  return nullptr;
}

bool mlir::amp::runtime::offerDepthwise(Problem &problem, const Window &window,
                                        int64_t groups) {
  Operand &weights = problem[DNNL_ARG_WEIGHTS];
  const Layout &source = problem[DNNL_ARG_SRC].view;
  const Layout &destination = problem[DNNL_ARG_DST].view;
  bool isDilated = std::any_of(window.gaps.begin(), window.gaps.end(),
                               [](int64_t gap) { return gap > 0; });
  if (groups == 1 || groups != source.sizes[1] ||
      groups != destination.sizes[1] || source.type != destination.type ||
      window.sizes.size() > 2 || isDilated || window.strides.back() > 2)
    return false;
  DepthwiseFunction convolve =
      findDepthwise(source.type, window.sizes.back(), window.strides.back());
  if (!convolve)
    return false;

  // The kernel reads f32 weights, with the channels of each tap together.
  Layout taps = weights.view.withInnermost(0).withType(AMP_F32);
  weights.offer(taps);
  if (weights.isPacked)
    weights.ownFormat = toDnnl(taps);
  if (Operand *bias = problem.find(DNNL_ARG_BIAS))
    bias->offer(bias->preferred.withType(AMP_F32));
  problem.createOwnKernel =
      [=, postOps = problem.postOps](const std::vector<Layout> &layouts) {
        return std::make_unique<DepthwiseKernel>(convolve, window, postOps,
                                                 layouts);
      };
  return true;
}
