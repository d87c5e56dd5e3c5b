//===- WidthFolding.cpp - Convolutions of very few channels ---------------===//

#include "Primitives/WidthFolding.h"
#include "Capabilities.h"
#include "Parallel.h"

#include <cstring>

using namespace mlir::amp::runtime;

namespace {

/// Copies the row of the window at each position into a pixel of its own.
class WindowRowCopy final : public Kernel {
public:
  WindowRowCopy(const Layout &source, const Window &window, const Layout &to)
      : pixels(to.sizes[to.rank - 1]),
        rows(to.getElementCount() / to.sizes[1] / pixels) {
    Layout dense = source.channelsLast().withType(to.type);
    if (source.type != to.type || !source.hasSameStrides(dense))
      makeDense = createCopy(source, dense);
    int64_t pixelBytes = source.sizes[1] * getElementBytes(to.type);
    rowBytes = source.sizes[source.rank - 1] * pixelBytes;
    windowBytes = window.sizes.back() * pixelBytes;
    strideBytes = window.strides.back() * pixelBytes;
    padBytes = window.padsBegin.back() * pixelBytes;
  }

  const char *getName() const override { return "amp:copy"; }

  void run(BufferPool &pool, void *const *data) const override {
    auto *from = static_cast<const char *>(data[0]);
    auto *to = static_cast<char *>(data[1]);
    Buffer dense;
    if (makeDense) {
      dense = pool.allocate(rows * rowBytes);
      makeDense->copy(pool, from, dense.get());
      from = static_cast<char *>(dense.get());
    }
    parallelFor(
        rows, rows * pixels * windowBytes / 4, [&](int64_t begin, int64_t end) {
          for (int64_t row = begin; row < end; ++row)
            copyRow(from + row * rowBytes, to + row * pixels * windowBytes);
        });
  }

private:
  void copyRow(const char *from, char *to) const {
    // Whole chunks need no call. The next pixel overwrites the excess.
    constexpr int64_t chunk = 16;
    const int64_t size = windowBytes, stride = strideBytes, limit = rowBytes;
    const int64_t padded = (size + chunk - 1) / chunk * chunk;
    const char *end = to + pixels * size;
    for (int64_t start = -padBytes; to < end; start += stride, to += size) {
      if (start >= 0 && start + padded <= limit && padded <= end - to) {
#pragma GCC unroll 1
        for (int64_t byte = 0; byte < padded; byte += chunk) {
          std::memcpy(to + byte, from + start + byte, chunk);
          asm("" ::: "memory"); // Or the loop becomes a call to memcpy.
        }
        continue;
      }
      std::memset(to, 0, size);
      int64_t first = std::max<int64_t>(start, 0);
      int64_t count = std::min(start + size, limit) - first;
      if (count > 0)
        std::memcpy(to + (first - start), from + first, count);
    }
  }

  std::unique_ptr<Kernel> makeDense;
  int64_t pixels, rows, rowBytes, windowBytes, strideBytes, padBytes;
};

} // namespace

void mlir::amp::runtime::foldWidthIntoChannels(Problem &problem,
                                               Window &window) {
  Operand &source = problem[DNNL_ARG_SRC];
  Operand &weights = problem[DNNL_ARG_WEIGHTS];
  const Layout image = source.view;
  const int last = image.rank - 1;
  const int64_t width = window.sizes.back(), stride = window.strides.back();
  // The copy is `width / stride` times the source, and each output channel
  // helps to repay it. oneDNN's AMX kernels do as much themselves.
  if (image.sizes[1] > 4 || width < 4 || window.gaps.back() > 0 ||
      weights.view.sizes[0] * stride < 4 * width ||
      hasIsa(dnnl::cpu_isa::avx512_core_amx))
    return;

  // [O, I, ..., W] is read as [O, W, I, ...].
  Layout order = weights.view;
  for (auto *values : {&order.sizes, &order.strides})
    std::rotate(values->begin() + 1, values->begin() + last,
                values->begin() + last + 1);
  if (weights.isPacked)
    weights.packingOrder = order;
  else
    weights.createCopyIn = [order](const Layout &to) {
      return createCopy(order, order.rowMajor().withType(to.type));
    };
  weights.view.sizes[1] *= width;
  weights.view.sizes[last] = 1;
  weights.view = weights.view.rowMajor();

  source.view.sizes[1] *= width;
  source.view.sizes[last] = problem[DNNL_ARG_DST].view.sizes[last];
  source.view = source.view.channelsLast();
  // Patches that tile each row are such pixels already.
  bool isInPlace = width == stride && window.padsBegin.back() == 0 &&
                   source.view.sizes[last] * width == image.sizes[last] &&
                   image.hasSameStrides(image.channelsLast());
  if (!isInPlace)
    source.createCopyIn = [image, window](const Layout &to) {
      return std::make_unique<WindowRowCopy>(image, window, to);
    };
  window.sizes.back() = window.strides.back() = 1;
  window.padsBegin.back() = window.padsEnd.back() = 0;
}
