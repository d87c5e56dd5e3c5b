//===- BatchNormRows.h - The passes of batch norm in training ---*- C++ -*-===//
//
// A body for ForEachTarget.h. Each pass streams through whole rows, and keeps
// what it knows of each column in the first-level cache. The operands come by
// value, so that no store can change them.
//
//===----------------------------------------------------------------------===//

/// Welford's moments of the deviations from `center`, in which nothing cancels.
inline void measureBatch(BatchOperands op, RowBlock block) {
  for (int64_t row = block.begin; row < block.end; ++row) {
    Floats share = splat(1 / float(row - block.begin + 1));
    forEachStrip(op.width, [&](auto strip) __attribute__((always_inline)) {
      auto x = AnyMatrix{op.source}.read(row, strip);
      AMP_UNROLL
      for (int i = 0; i < strip.vectors; ++i) {
        int64_t at = strip.at(i);
        Floats value = x[i] - load(op.center + at);
        Floats mean = load(block.first + at), step = value - mean;
        mean = multiplyAdd(step, share, mean);
        store(block.first + at, mean);
        store(block.second + at,
              multiplyAdd(step, value - mean, load(block.second + at)));
      }
    });
  }
}

/// (source - center) * factor + offset + addend
inline void normalizeBatch(BatchOperands op, int64_t begin, int64_t end) {
  // No value is below this, and a NaN passes either way.
  Floats least = splat(op.relu ? 0 : -INFINITY);
  for (int64_t row = begin; row < end; ++row) {
    forEachStrip(op.width, [&](auto strip) __attribute__((always_inline)) {
      auto x = AnyMatrix{op.source}.read(row, strip);
      decltype(x) addend = {};
      if (op.addend.data)
        addend = AnyMatrix{op.addend}.read(row, strip);
      AMP_UNROLL
      for (int i = 0; i < strip.vectors; ++i) {
        int64_t at = strip.at(i);
        Floats y = multiplyAdd(x[i] - load(op.center + at),
                               load(op.factor + at), load(op.offset + at));
        x[i] = maximum(least, y + addend[i]);
      }
      AnyMatrix{op.result, op.roundsNatively}.write(row, strip, x.data());
    });
  }
}

template <int Vectors>
AMP_INLINE std::array<Floats, Vectors>
readGated(const BatchOperands &op, int64_t row, Strip<Vectors> strip) {
  auto gradient = AnyMatrix{op.gradient}.read(row, strip);
  if (op.gate.data) {
    auto gate = AnyMatrix{op.gate}.read(row, strip);
    AMP_UNROLL
    for (int i = 0; i < Vectors; ++i)
      gradient[i] = gate[i] <= 0.0F ? Floats{} : gradient[i];
  }
  return gradient;
}

/// Sums the gradient, and its product with source - center. If there is a
/// result, that becomes gradient * factor.
inline void sumBatchGradient(BatchOperands op, RowBlock block) {
  for (int64_t row = block.begin; row < block.end; ++row) {
    forEachStrip(op.width, [&](auto strip) __attribute__((always_inline)) {
      auto gradient = readGated(op, row, strip);
      auto x = AnyMatrix{op.source}.read(row, strip);
      AMP_UNROLL
      for (int i = 0; i < strip.vectors; ++i) {
        int64_t at = strip.at(i);
        store(block.first + at, load(block.first + at) + gradient[i]);
        store(block.second + at,
              multiplyAdd(gradient[i], x[i] - load(op.center + at),
                          load(block.second + at)));
      }
      if (!op.result.data)
        return;
      AMP_UNROLL
      for (int i = 0; i < strip.vectors; ++i)
        gradient[i] *= load(op.factor + strip.at(i));
      AnyMatrix{op.result, op.roundsNatively}.write(row, strip,
                                                    gradient.data());
    });
  }
}

/// (gradient + offset + (source - center) * slope) * factor
inline void projectBatchGradient(BatchOperands op, int64_t begin, int64_t end) {
  for (int64_t row = begin; row < end; ++row) {
    forEachStrip(op.width, [&](auto strip) __attribute__((always_inline)) {
      auto gradient = readGated(op, row, strip);
      auto x = AnyMatrix{op.source}.read(row, strip);
      AMP_UNROLL
      for (int i = 0; i < strip.vectors; ++i) {
        int64_t at = strip.at(i);
        x[i] = multiplyAdd(x[i] - load(op.center + at), load(op.slope + at),
                           gradient[i] + load(op.offset + at)) *
               load(op.factor + at);
      }
      AnyMatrix{op.result, op.roundsNatively}.write(row, strip, x.data());
    });
  }
}

/// Widens the first row of the source into `center`.
inline void centerOnFirstRow(BatchOperands op) {
  forEachStrip(op.width, [&](auto strip) __attribute__((always_inline)) {
    store(op.center + strip.column, AnyMatrix{op.source}.read(0, strip));
  });
}

constexpr BatchPasses batchPasses = {centerOnFirstRow, measureBatch,
                                     normalizeBatch, sumBatchGradient,
                                     projectBatchGradient};
