//===- PanelWeightsGradient.cpp - Weight gradients on panels --------------===//
//
// The gradient of a convolution's weights is a matrix product that sums over
// the pixels of the result. Its left factor is the transposed gradient. Its
// right one has the window of each pixel as a row, and is gathered a chunk of a
// panel at a time. One more panel, of ones, gives the gradient of the bias.
//
//===----------------------------------------------------------------------===//

#include "Primitives/PanelWeightsGradient.h"
#include "Panels/Panels.h"
#include "Parallel.h"
#include "Selection.h"

#include <cstring>

using namespace mlir::amp::runtime;

/// Runs are read and written in whole vectors, which have at most this size.
constexpr int64_t gatherSlackBytes = 64;

static Layout getPaddedImages(Layout images, const Window &window) {
  for (size_t i = 0; i < window.sizes.size(); ++i)
    images.sizes[i + 2] += window.padsBegin[i] + window.padsEnd[i];
  return images.channelsLast();
}

namespace {

/// Copies images into the middle of channels-last ones with a border of zeros.
class PaddedCopy {
public:
  PaddedCopy(const Layout &source, const Layout &padded, const Window &window)
      : source(source), padded(padded), pads(window.padsBegin) {
    Layout middle = padded;
    middle.sizes = source.sizes;
    copy = createCopy(source, middle);
    for (size_t i = 0; i < pads.size(); ++i)
      offset += pads[i] * padded.strides[i + 2] * getElementBytes(padded.type);
  }

  Buffer run(BufferPool &pool, const void *from) const {
    const int64_t bytes = padded.getDenseBytes();
    Buffer buffer = pool.allocate(bytes + gatherSlackBytes);
    auto *to = static_cast<char *>(buffer.get());
    const int64_t imageBytes = bytes / padded.sizes[0];
    parallelFor(padded.sizes[0], bytes / 64, [&](int64_t begin, int64_t end) {
      for (int64_t image = begin; image < end; ++image)
        clearBorder(to + image * imageBytes, 2);
    });
    std::memset(to + bytes, 0, gatherSlackBytes);
    copy->copy(pool, from, to + offset);
    return buffer;
  }

private:
  void clearBorder(char *to, int dim) const {
    const int64_t step = padded.strides[dim] * getElementBytes(padded.type);
    const int64_t begin = pads[dim - 2], end = begin + source.sizes[dim];
    std::memset(to, 0, begin * step);
    for (int64_t i = begin; i < end && dim + 1 < padded.rank; ++i)
      clearBorder(to + i * step, dim + 1);
    std::memset(to + end * step, 0, (padded.sizes[dim] - end) * step);
  }

  Layout source, padded;
  dnnl::memory::dims pads;
  std::unique_ptr<Kernel> copy;
  int64_t offset = 0;
};

class WeightsGradientKernel final : public Kernel {
public:
  /// The operands are the gradient, the source, and the f32 results. `type` is
  /// that of the factors.
  WeightsGradientKernel(const std::vector<Layout> &layouts,
                        const Window &window, AmpFloatType type)
      : gradient(layouts[0]), weights(layouts[2]), type(type),
        hasBias(layouts.size() == 4), rows(gradient.sizes[1]),
        pixels(gradient.getElementCount() / rows) {
    const Layout &source = layouts[1];
    const Layout padded = getPaddedImages(source, window).withType(type);
    if (source.type != type || !source.hasSameSizes(padded) ||
        !source.hasSameStrides(padded) || source.sizes[1] % 16 != 0)
      padding.emplace(source, padded, window);
    pixelSteps[0] = padded.strides[0] * getElementBytes(type);
    for (int dim = 2; dim < padded.rank; ++dim)
      pixelSteps[dim] =
          padded.strides[dim] * window.strides[dim - 2] * getElementBytes(type);
    listColumns(padded, window);
    shareOutWork();
  }

  const char *getName() const override {
    return type == AMP_BF16 ? "amp:matmul:bf16" : "amp:matmul:f32";
  }

  void run(BufferPool &pool, void *const *data) const override {
    const Buffer padded = padding ? padding->run(pool, data[1]) : nullptr;
    const auto *source = static_cast<char *>(padded ? padded.get() : data[1]);
    const int64_t scratchBytes =
        chunkBytes + roundUp(rows, 16) * getChunkRowBytes();
    const int64_t tasks = pixelParts * panelParts;
    const Buffer scratch = pool.allocate(tasks * scratchBytes);
    const Buffer buffer = pool.allocate(pixelParts * getSumCount() * 4);
    auto *sums = static_cast<float *>(buffer.get());

    parallelFor(tasks, pixels * rows * panels, [&](int64_t begin, int64_t end) {
      for (int64_t task = begin; task < end; ++task)
        multiplyPart(task, static_cast<char *>(data[0]), source, sums,
                     static_cast<char *>(scratch.get()) + task * scratchBytes);
    });
    parallelFor(rows, getSumCount(), [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row)
        finishRow(row, sums, static_cast<float *>(data[2]),
                  hasBias ? static_cast<float *>(data[3]) : nullptr);
    });
  }

private:
  static constexpr int64_t chunkBytes =
      maxChunkSteps * panelColumns * 4 + gatherSlackBytes;

  int64_t getChunkTerms() const {
    return maxChunkSteps * 4 / getElementBytes(type);
  }
  int64_t getChunkRowBytes() const {
    return getPackedRowBytes(getChunkTerms(), type);
  }
  int64_t getSumCount() const { return panels * rows * panelColumns; }

  /// The columns are the channels of one tap of the window after another.
  void listColumns(const Layout &padded, const Window &window) {
    const int64_t channels = weights.sizes[1], bytes = getElementBytes(type);
    const int64_t columns = weights.getElementCount() / rows;
    runs.resize(divideUp(columns, panelColumns));
    for (int64_t column = 0; column < columns; ++column) {
      int64_t from = column % channels, to = from * weights.strides[1];
      int64_t tap = column / channels;
      for (int dim = weights.rank - 1; dim >= 2; tap /= weights.sizes[dim--]) {
        int64_t index = tap % weights.sizes[dim];
        from += index * (window.gaps[dim - 2] + 1) * padded.strides[dim];
        to += index * weights.strides[dim];
      }
      places.push_back(to);
      std::vector<PanelRun> &panel = runs[column / panelColumns];
      if (!panel.empty() &&
          panel.back().sourceBytes + panel.back().count * bytes == from * bytes)
        ++panel.back().count;
      else
        panel.push_back({column % panelColumns, 1, from * bytes});
    }
    panels = int64_t(runs.size()) + (hasBias ? 1 : 0);
  }

  /// Threads that share out the panels each transpose the gradient, and those
  /// that share out the pixels each have sums to add up. Costs are in products.
  void shareOutWork() {
    constexpr int64_t transposeCost = 16, sumCost = 64;
    const int64_t threads = getThreadCount();
    int64_t best = INT64_MAX;
    for (int64_t parts = 1; parts <= std::min(threads, pixels); ++parts) {
      int64_t others = std::min(threads / parts, panels);
      int64_t columns = divideUp(panels, others) * panelColumns;
      int64_t cost = divideUp(pixels, parts) * (columns + transposeCost) +
                     sumCost * columns;
      if (cost >= best)
        continue;
      best = cost;
      pixelParts = parts;
      panelParts = others;
    }
  }

  /// Where the windows of `count` pixels begin.
  void findWindows(const char *source, int64_t first, int64_t count,
                   const char **windows) const {
    const int last = gradient.rank - 1;
    const int64_t width = gradient.sizes[last];
    for (int64_t done = 0; done < count;) {
      int64_t x = (first + done) % width, outer = (first + done) / width;
      const char *line = source;
      for (int dim = last - 1; dim >= 2; outer /= gradient.sizes[dim--])
        line += outer % gradient.sizes[dim] * pixelSteps[dim];
      line += outer * pixelSteps[0];
      for (; x < width && done < count; ++x)
        windows[done++] = line + x * pixelSteps[last];
    }
  }

  void fillChunk(int64_t panel, const char *const *windows,
                 Panels &chunk) const {
    if (size_t(panel) < runs.size()) {
      chunk.columns = runs[panel].back().column + runs[panel].back().count;
      return gatherPanel(windows, runs[panel], chunk);
    }
    float one = 1;
    chunk.columns = 1;
    packPanels({reinterpret_cast<char *>(&one), 0, 4, AMP_F32}, chunk);
  }

  void multiplyPart(int64_t task, char *gradients, const char *source,
                    float *sums, char *scratch) const {
    const int64_t part = task / panelParts, share = task % panelParts;
    const int64_t begin = pixels * part / pixelParts;
    const int64_t count = pixels * (part + 1) / pixelParts - begin;
    const int64_t chunks = divideUp(count, getChunkTerms());
    const int64_t bytes = getElementBytes(gradient.type);
    const Matrix transposed = {gradients, bytes, rows * bytes, gradient.type};
    const Matrix left = {scratch + chunkBytes, getChunkRowBytes(),
                         getElementBytes(type), type};
    // Columns that no run fills are multiplied too, and denormals can be slow.
    std::memset(scratch, 0, chunkBytes);
    std::array<const char *, 2 * maxChunkSteps> windows;
    for (int64_t index = 0; index < chunks; ++index) {
      const int64_t first = begin + count * index / chunks;
      const int64_t terms = begin + count * (index + 1) / chunks - first;
      packRows(transposed.from(0, first), rows, terms, left);
      findWindows(source, first, terms, windows.data());
      for (int64_t panel = panels * share / panelParts;
           panel < panels * (share + 1) / panelParts; ++panel) {
        Panels chunk = {scratch, terms, 0, type};
        fillChunk(panel, windows.data(), chunk);
        multiplyChunk(left, rows, chunk,
                      sums + part * getSumCount() + panel * rows * panelColumns,
                      /*accumulates=*/index > 0);
      }
    }
  }

  /// Adds up the parts of one output channel, always in the same order.
  void finishRow(int64_t row, float *sums, float *byWeights,
                 float *byBias) const {
    float *to = byWeights + row * weights.strides[0];
    for (int64_t panel = 0; panel < panels; ++panel) {
      const bool isBias = size_t(panel) == runs.size();
      const int64_t first = panel * panelColumns;
      const int64_t count =
          isBias ? 1 : std::min(panelColumns, int64_t(places.size()) - first);
      float *total = sums + (panel * rows + row) * panelColumns;
      for (int64_t part = 1; part < pixelParts; ++part)
        for (int64_t i = 0; i < count; ++i)
          total[i] += total[part * getSumCount() + i];
      if (isBias)
        byBias[row] = *total;
      else
        for (int64_t i = 0; i < count; ++i)
          to[places[first + i]] = total[i];
    }
  }

  Layout gradient, weights;
  AmpFloatType type;
  bool hasBias;
  int64_t rows, pixels, panels = 0, pixelParts = 1, panelParts = 1;
  std::optional<PaddedCopy> padding;
  /// The bytes between neighbouring windows, by dimension.
  std::array<int64_t, AMP_MAX_RANK> pixelSteps = {};
  /// What each panel gathers from a window.
  std::vector<std::vector<PanelRun>> runs;
  /// Where each column lies among the weights of an output channel.
  std::vector<int64_t> places;
};

} // namespace

bool mlir::amp::runtime::offerPanelWeightsGradient(Problem &problem,
                                                   const Window &window) {
  Operand &source = problem[DNNL_ARG_SRC];
  Operand &weights = problem[DNNL_ARG_DIFF_WEIGHTS];
  const AmpFloatType given = problem[DNNL_ARG_DIFF_DST].view.type;
  AmpContext &context = AmpCall::getCurrent()->context;
  // Few output channels do not repay the gathering. Padding is multiplied like
  // the rest, whereas oneDNN skips it.
  constexpr int64_t minOutputs = 16, maxGrowth = 4;
  double growth = 1;
  for (size_t i = 0; i < window.sizes.size(); ++i)
    growth *= 1 + double(window.padsBegin[i] + window.padsEnd[i]) /
                      double(source.view.sizes[i + 2]);
  const bool isMixed = given != source.view.type;
  if (weights.view.sizes[0] < minOutputs || growth > maxGrowth ||
      !prefersPanels(isMixed ? AMP_F32 : given, context.forceNarrow))
    return false;

  const bool inPairs = multipliesPairs(given, source.view.type);
  if (!inPairs && !isMixed && given != AMP_F32)
    notifyOfWidening(context, given);
  source.offer(source.view);
  weights.needsBlocking = false;
  weights.offer(weights.preferred.withType(AMP_F32));
  if (Operand *bias = problem.find(DNNL_ARG_DIFF_BIAS))
    bias->offer(bias->preferred.withType(AMP_F32));
  problem.createOwnKernel = [=](const std::vector<Layout> &layouts) {
    return std::make_unique<WeightsGradientKernel>(
        layouts, window, inPairs ? AMP_BF16 : AMP_F32);
  };
  return true;
}
