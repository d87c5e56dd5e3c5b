//===- Copy.cpp - Copies between any strides and types --------------------===//
//
// oneDNN's reorder is reference code for types that the CPU lacks, and takes no
// broadcast or reversed view. These loops do all but the transposes that it has
// generated code for.
//
//===----------------------------------------------------------------------===//

#include "Capabilities.h"
#include "Kernel.h"
#include "Parallel.h"

#include <cstring>

namespace mlir::amp::runtime {
namespace {

struct BFloat16 {
  explicit BFloat16(float value) {
    uint32_t wide;
    std::memcpy(&wide, &value, sizeof wide);
    uint32_t nearestEven = wide + 0x7fff + (wide >> 16 & 1);
    // Rounding could carry a NaN into infinity, so make it quiet instead.
    bool isNan = (wide & 0x7fffffff) > 0x7f800000;
    bits = uint16_t((isNan ? wide | 0x400000 : nearestEven) >> 16);
  }

  explicit operator float() const {
    uint32_t wide = uint32_t(bits) << 16;
    float value;
    std::memcpy(&value, &wide, sizeof value);
    return value;
  }

  uint16_t bits;
};

/// One loop of a copy. Strides count elements.
struct CopyLoop {
  int64_t size = 1;
  int64_t fromStride = 0;
  int64_t toStride = 0;
};

using TileCopier = void (*)(const void *from, void *to, CopyLoop rows,
                            CopyLoop columns);

} // namespace

template <typename From, typename To>
[[gnu::always_inline]] static inline To convertElement(From value) {
  if constexpr (std::is_same_v<From, To>)
    return value;
  else
    return To(float(value));
}

/// Whether a copy weaves three planes into pixels, as for a colour image.
static bool weavesColours(CopyLoop planes, CopyLoop pixels) {
  return planes.size == 3 && planes.toStride == 1 && pixels.toStride == 3 &&
         pixels.fromStride == 1;
}

template <typename From, typename To>
[[gnu::always_inline]] static inline void
weaveColours(const From *__restrict in, To *__restrict out, int64_t planeStride,
             int64_t pixels) {
  for (int64_t i = 0; i < pixels; ++i)
    for (int64_t plane = 0; plane < 3; ++plane)
      out[3 * i + plane] =
          convertElement<From, To>(in[plane * planeStride + i]);
}

template <typename From, typename To>
[[gnu::always_inline]] static inline void
copyTile(const void *from, void *to, CopyLoop rows, CopyLoop columns) {
  if (weavesColours(rows, columns))
    return weaveColours(static_cast<const From *>(from), static_cast<To *>(to),
                        rows.fromStride, columns.size);
  for (int64_t row = 0; row < rows.size; ++row) {
    const From *in = static_cast<const From *>(from) + row * rows.fromStride;
    To *out = static_cast<To *>(to) + row * rows.toStride;
    if (columns.fromStride == 1 && columns.toStride == 1) {
      for (int64_t i = 0; i < columns.size; ++i)
        out[i] = convertElement<From, To>(in[i]);
    } else {
      for (int64_t i = 0; i < columns.size; ++i)
        out[i * columns.toStride] =
            convertElement<From, To>(in[i * columns.fromStride]);
    }
  }
}

#ifdef __x86_64__
template <typename From, typename To>
[[gnu::target("avx2,f16c")]] static void
copyTileAvx2(const void *from, void *to, CopyLoop rows, CopyLoop columns) {
  copyTile<From, To>(from, to, rows, columns);
}
#endif

template <typename From, typename To>
static TileCopier getTileCopier() {
#ifdef __x86_64__
  if (hasIsa(dnnl::cpu_isa::avx2))
    return copyTileAvx2<From, To>;
#endif
  return copyTile<From, To>;
}

template <typename From>
static TileCopier getTileCopier(AmpFloatType to) {
  if (to == AMP_F32)
    return getTileCopier<From, float>();
  return to == AMP_BF16 ? getTileCopier<From, BFloat16>()
                        : getTileCopier<From, _Float16>();
}

static TileCopier getTileCopier(AmpFloatType from, AmpFloatType to) {
  if (from == AMP_F32)
    return getTileCopier<float>(to);
  return from == AMP_BF16 ? getTileCopier<BFloat16>(to)
                          : getTileCopier<_Float16>(to);
}

/// The fewest loops that do the copy, the destination's innermost first.
static std::vector<CopyLoop> getCopyLoops(const Layout &from,
                                          const Layout &to) {
  std::vector<CopyLoop> loops;
  DimOrder order = to.getOrder();
  for (int i = to.rank - 1; i >= 0; --i) {
    int dim = order[i];
    CopyLoop loop = {to.sizes[dim], from.strides[dim], to.strides[dim]};
    if (loop.size == 1)
      continue;
    CopyLoop *inner = loops.empty() ? nullptr : &loops.back();
    if (inner && loop.fromStride == inner->fromStride * inner->size &&
        loop.toStride == inner->toStride * inner->size)
      inner->size *= loop.size;
    else
      loops.push_back(loop);
  }
  return loops;
}

/// The loop that reads the source most densely. It is the first one unless the
/// copy transposes.
static size_t findDensestRead(const std::vector<CopyLoop> &loops) {
  size_t densest = 0;
  for (size_t i = 1; i < loops.size(); ++i)
    if (loops[i].fromStride != 0 &&
        std::abs(loops[i].fromStride) < std::abs(loops[densest].fromStride))
      densest = i;
  return densest;
}

namespace {

class TiledCopy final : public Kernel {
public:
  TiledCopy(AmpFloatType from, AmpFloatType to, std::vector<CopyLoop> loops)
      : copier(getTileCopier(from, to)), fromBytes(getElementBytes(from)),
        toBytes(getElementBytes(to)) {
    size_t densestRead = findDensestRead(loops);
    loops.resize(std::max<size_t>(loops.size(), 2));
    if (densestRead != 0)
      std::swap(loops[1], loops[densestRead]);
    columns = loops[0];
    rows = loops[1];
    outerLoops.assign(loops.begin() + 2, loops.end());
    if (densestRead != 0 && columns.size < std::min(rows.size, transposeWidth))
      std::swap(rows, columns);
    int64_t width = tileElements;
    if (densestRead != 0)
      width /= std::clamp<int64_t>(rows.size, 1, tileElements / transposeWidth);
    tileColumns = std::clamp<int64_t>(columns.size, 1, width);
    tileRows = tileElements / tileColumns;
  }

  const char *getName() const override { return "amp:copy"; }

  void run(BufferPool &, void *const *data) const override {
    int64_t planes = 1;
    for (const CopyLoop &loop : outerLoops)
      planes *= loop.size;
    int64_t across = (columns.size + tileColumns - 1) / tileColumns;
    int64_t down = (rows.size + tileRows - 1) / tileRows;
    parallelFor(planes * down * across, planes * rows.size * columns.size,
                [&](int64_t begin, int64_t end) {
                  for (int64_t tile = begin; tile < end; ++tile)
                    runTile(data, tile / across / down,
                            tile / across % down * tileRows,
                            tile % across * tileColumns);
                });
  }

private:
  /// Both sides of a tile fit in the first-level cache.
  static constexpr int64_t tileElements = 2048;
  static constexpr int64_t transposeWidth = 32;

  void runTile(void *const *data, int64_t plane, int64_t row,
               int64_t column) const {
    int64_t from = row * rows.fromStride + column * columns.fromStride;
    int64_t to = row * rows.toStride + column * columns.toStride;
    for (const CopyLoop &loop : outerLoops) {
      from += plane % loop.size * loop.fromStride;
      to += plane % loop.size * loop.toStride;
      plane /= loop.size;
    }
    CopyLoop someRows = rows, someColumns = columns;
    someRows.size = std::min(tileRows, rows.size - row);
    someColumns.size = std::min(tileColumns, columns.size - column);
    copier(static_cast<char *>(data[0]) + from * fromBytes,
           static_cast<char *>(data[1]) + to * toBytes, someRows, someColumns);
  }

  TileCopier copier;
  int64_t fromBytes, toBytes;
  CopyLoop rows, columns;
  int64_t tileRows, tileColumns;
  std::vector<CopyLoop> outerLoops;
};

} // namespace

std::unique_ptr<Kernel> createCopy(const Layout &from, const Layout &to) {
  std::vector<CopyLoop> loops = getCopyLoops(from, to);
  bool isImage = loops.size() >= 2 && weavesColours(loops[0], loops[1]);
  if (findDensestRead(loops) != 0 && !isImage && from.isNested() &&
      to.isNested() && !to.isEmpty()) {
    dnnl::reorder::primitive_desc reorder =
        describeReorder(toDnnl(from.normalized()), toDnnl(to.normalized()),
                        /*allowEmpty=*/true);
    if (isGeneratedReorder(reorder))
      return createKernel(reorder, {DNNL_ARG_FROM, DNNL_ARG_TO});
  }
  return std::make_unique<TiledCopy>(from.type, to.type, std::move(loops));
}

} // namespace mlir::amp::runtime
