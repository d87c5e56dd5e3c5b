//===- LayerNorm.cpp - Layer and RMS normalization ------------------------===//
//
// oneDNN's layer norm takes no addend. This one reads a few rows at a time into
// an f32 tile, which stays in the first-level cache until they are written out.
//
//===----------------------------------------------------------------------===//

#include "BFloat16.h"
#include "Capabilities.h"
#include "Invocation.h"
#include "Parallel.h"

#include <cmath>

using namespace mlir::amp::runtime;

namespace {

/// A tile has several short rows, so that the latencies of their sums, square
/// roots and divisions overlap.
constexpr int64_t normTileElements = 2048;
constexpr int64_t maxNormTileRows = 16;

/// Contiguous rows of one operand. The stride counts elements.
struct NormRows {
  template <typename Element>
  Element *get(int64_t row) const {
    return static_cast<Element *>(data) + row * stride;
  }

  void *data = nullptr;
  int64_t stride = 0;
};

/// What one call of the kernel works on. Absent operands are null.
struct NormOperands {
  NormRows source, addend, destination;
  const float *scale = nullptr, *shift = nullptr;
  int64_t width = 0;
  AmpLayerNormParams params = {};
};

struct NormTile {
  int64_t firstRow, rows;
  NormRows values;
  /// An element `x` of a row becomes `(x - center) * factor + offset`.
  std::array<float, maxNormTileRows> centers, factors, offsets;
};

using NormStep = void (*)(const NormOperands &, NormTile &);

/// Fills the tile, and estimates each row's mean. `Addend` may be void.
template <typename Source, typename Addend>
struct LoadRows {
  [[gnu::always_inline]] static void run(const NormOperands &operands,
                                         NormTile &tile) {
    int64_t width = operands.width;
    for (int64_t row = 0; row < tile.rows; ++row) {
      const auto *source = operands.source.get<Source>(tile.firstRow + row);
      const Addend *addend = nullptr;
      if constexpr (!std::is_void_v<Addend>)
        addend = operands.addend.get<Addend>(tile.firstRow + row);
      auto *values = tile.values.get<float>(row);
      float sum = 0;
#pragma omp simd reduction(+ : sum)
      for (int64_t i = 0; i < width; ++i) {
        auto value = float(source[i]);
        if constexpr (!std::is_void_v<Addend>)
          value += float(addend[i]);
        values[i] = value;
        sum += value;
      }
      tile.centers[row] = operands.params.rms ? 0 : sum / float(width);
    }
  }
};

/// Sums deviations from the estimated mean, so that a large mean cancels
/// nothing. Their own mean is the estimate's error, and corrects it.
struct MeasureRows {
  [[gnu::always_inline]] static void run(const NormOperands &operands,
                                         NormTile &tile) {
    int64_t width = operands.width;
    double share = 1 / double(width);
    for (int64_t row = 0; row < tile.rows; ++row) {
      const auto *values = tile.values.get<float>(row);
      float center = tile.centers[row];
      // Summing a long row in parts keeps the error from growing with it.
      double error = 0, variance = 0;
      for (int64_t begin = 0; begin < width; begin += normTileElements) {
        int64_t end = std::min(width, begin + normTileElements);
        float sum = 0, squares = 0;
#pragma omp simd reduction(+ : sum, squares)
        for (int64_t i = begin; i < end; ++i) {
          float deviation = values[i] - center;
          sum += deviation;
          squares += deviation * deviation;
        }
        error += sum * share;
        variance += squares * share;
      }
      if (operands.params.rms)
        error = 0;
      variance = std::max(variance - error * error, 0.0);
      float factor = 1 / std::sqrt(float(variance) + operands.params.epsilon);
      tile.factors[row] = factor;
      tile.offsets[row] = -float(error) * factor;
    }
  }
};

template <typename Result, bool Scales, bool Shifts>
struct StoreRows {
  [[gnu::always_inline]] static void run(const NormOperands &operands,
                                         NormTile &tile) {
    int64_t width = operands.width;
    const float *scale = operands.scale, *shift = operands.shift;
    for (int64_t row = 0; row < tile.rows; ++row) {
      const auto *values = tile.values.get<float>(row);
      auto *results = operands.destination.get<Result>(tile.firstRow + row);
      float center = tile.centers[row], factor = tile.factors[row],
            offset = tile.offsets[row];
#pragma omp simd
      for (int64_t i = 0; i < width; ++i) {
        float value = (values[i] - center) * factor + offset;
        if constexpr (Scales && Shifts)
          value = value * scale[i] + shift[i];
        else if constexpr (Scales)
          value *= scale[i];
        else if constexpr (Shifts)
          value += shift[i];
        results[i] = Result(value);
      }
    }
  }
};

} // namespace

#ifdef __x86_64__
template <typename Step>
[[gnu::target("avx2,fma,f16c")]] static void
runNormStepAvx2(const NormOperands &operands, NormTile &tile) {
  Step::run(operands, tile);
}

template <typename Step>
[[gnu::target("avx512f,avx512bw,avx512dq,avx512vl,fma,f16c")]] static void
runNormStepAvx512(const NormOperands &operands, NormTile &tile) {
  Step::run(operands, tile);
}
#endif

/// `Step`, compiled for the widest vectors that may be used.
template <typename Step>
static NormStep getNormStep() {
#ifdef __x86_64__
  if (hasIsa(dnnl::cpu_isa::avx512_core))
    return runNormStepAvx512<Step>;
  if (hasIsa(dnnl::cpu_isa::avx2))
    return runNormStepAvx2<Step>;
#endif
  return Step::run;
}

template <typename Source>
static NormStep getNormLoader(const Layout *addend) {
  if (!addend)
    return getNormStep<LoadRows<Source, void>>();
  if (addend->type == AMP_F32)
    return getNormStep<LoadRows<Source, float>>();
  return addend->type == AMP_BF16 ? getNormStep<LoadRows<Source, BFloat16>>()
                                  : getNormStep<LoadRows<Source, _Float16>>();
}

static NormStep getNormLoader(const Layout &source, const Layout *addend) {
  if (source.type == AMP_F32)
    return getNormLoader<float>(addend);
  return source.type == AMP_BF16 ? getNormLoader<BFloat16>(addend)
                                 : getNormLoader<_Float16>(addend);
}

template <typename Result>
static NormStep getNormStorer(bool scales, bool shifts) {
  if (scales)
    return shifts ? getNormStep<StoreRows<Result, true, true>>()
                  : getNormStep<StoreRows<Result, true, false>>();
  return shifts ? getNormStep<StoreRows<Result, false, true>>()
                : getNormStep<StoreRows<Result, false, false>>();
}

static NormStep getNormStorer(AmpFloatType type, bool scales, bool shifts) {
  if (type == AMP_F32)
    return getNormStorer<float>(scales, shifts);
  return type == AMP_BF16 ? getNormStorer<BFloat16>(scales, shifts)
                          : getNormStorer<_Float16>(scales, shifts);
}

/// `layout`, with as many of its outer dimensions merged as strides allow.
static Layout mergeIntoRows(Layout layout) {
  if (layout.rank == 1)
    layout.insert(0);
  while (layout.rank > 2 && layout.canMerge(0))
    layout.merge(0);
  return layout;
}

namespace {

class TiledLayerNorm final : public Kernel {
public:
  /// Where each optional operand is among all, or 0 if it is absent.
  struct Slots {
    int addend, scale, shift;
  };

  TiledLayerNorm(AmpLayerNormParams params, Slots slots,
                 const std::vector<Layout> &layouts)
      : slots(slots), destinationSlot(layouts.size() - 1) {
    Layout source = mergeIntoRows(layouts.front());
    const Layout *addend = slots.addend ? &layouts[slots.addend] : nullptr;
    rows = source.sizes[0];
    shapes.width = source.sizes[1];
    shapes.params = params;
    shapes.source.stride = source.strides[0];
    shapes.addend.stride = addend ? mergeIntoRows(*addend).strides[0] : 0;
    shapes.destination.stride = mergeIntoRows(layouts.back()).strides[0];
    tileStride = (shapes.width + lineFloats - 1) / lineFloats * lineFloats;
    tileRows =
        std::clamp<int64_t>(normTileElements / tileStride, 1, maxNormTileRows);
    steps = {getNormLoader(source, addend), getNormStep<MeasureRows>(),
             getNormStorer(layouts.back().type, slots.scale, slots.shift)};
  }

  const char *getName() const override { return "amp:layer_norm"; }

  void run(BufferPool &pool, void *const *data) const override {
    NormOperands operands = shapes;
    auto find = [&](int slot) { return slot ? data[slot] : nullptr; };
    operands.source.data = data[0];
    operands.addend.data = find(slots.addend);
    operands.scale = static_cast<const float *>(find(slots.scale));
    operands.shift = static_cast<const float *>(find(slots.shift));
    operands.destination.data = data[destinationSlot];

    // A thread that gets rows has a number below their count.
    int64_t threads = std::min<int64_t>(getThreadCount(), rows);
    int64_t tileSize = tileRows * tileStride;
    Buffer tiles = pool.allocate(threads * tileSize * int64_t(sizeof(float)));
    parallelFor(rows, rows * operands.width, [&](int64_t begin, int64_t end) {
      int64_t thread = threads == 1 ? 0 : omp_get_thread_num();
      NormTile tile;
      tile.values = {static_cast<float *>(tiles.get()) + thread * tileSize,
                     tileStride};
      for (tile.firstRow = begin; tile.firstRow < end;
           tile.firstRow += tileRows) {
        tile.rows = std::min(tileRows, end - tile.firstRow);
        for (NormStep step : steps)
          step(operands, tile);
      }
    });
  }

private:
  /// Each row of a tile starts a cache line.
  static constexpr int64_t lineFloats = 16;

  Slots slots;
  size_t destinationSlot;
  /// All of a call's operands but their addresses.
  NormOperands shapes;
  int64_t rows, tileRows, tileStride;
  std::array<NormStep, 3> steps;
};

} // namespace

static void describeLayerNorm(AmpLayerNormParams params, Problem &problem) {
  const Layout &source = problem[DNNL_ARG_SRC].view;
  require(source.rank > 0, "the source has rank 0, and so has no rows");
  problem.requireSameSizes();
  if (Operand *addend = problem.find(DNNL_ARG_SRC_1))
    require(addend->view.hasSameSizes(source), "the source has shape ", source,
            ", but the addend has shape ", addend->view);
  int64_t width = source.sizes[source.rank - 1];
  problem.offerVector(DNNL_ARG_SCALE, "scale", width);
  problem.offerVector(DNNL_ARG_SHIFT, "shift", width);
  if (params.rms)
    problem.name = "rms_norm";

  // What is not a matrix with contiguous rows is staged.
  for (Operand &operand : problem.operands) {
    Layout matrix = mergeIntoRows(operand.view);
    if (operand.role == Role::Parameter)
      operand.offer(operand.view.rowMajor().withType(AMP_F32));
    else if (matrix.rank > 2 || (width > 1 && matrix.strides[1] != 1))
      operand.offer(operand.view.rowMajor());
  }

  auto findSlot = [&](int argument) {
    Operand *operand = problem.find(argument);
    return operand ? operand->slot : 0;
  };
  TiledLayerNorm::Slots slots = {findSlot(DNNL_ARG_SRC_1),
                                 findSlot(DNNL_ARG_SCALE),
                                 findSlot(DNNL_ARG_SHIFT)};
  problem.createOwnKernel = [=](const std::vector<Layout> &layouts) {
    return std::make_unique<TiledLayerNorm>(params, slots, layouts);
  };
}

AmpStatus ampLayerNorm(const char *location, const AmpLayerNormParams *params,
                       const AmpTensor *source, const AmpTensor *addend,
                       const AmpTensor *scale, const AmpTensor *shift,
                       const AmpTensor *destination) {
  return invoke(location, "layer_norm", [&](Invocation &op) {
    op.addSource(source);
    if (addend)
      op.add(DNNL_ARG_SRC_1, Role::Input, "addend", addend);
    if (scale)
      op.add(DNNL_ARG_SCALE, Role::Parameter, "scale", scale);
    if (shift)
      op.add(DNNL_ARG_SHIFT, Role::Parameter, "shift", shift);
    op.addDestination(destination);
    op.addKey(&requireParams(params));
    op.finish([&](Problem &problem) { describeLayerNorm(*params, problem); });
  });
}
