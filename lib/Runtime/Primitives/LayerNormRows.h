//===- LayerNormRows.h - Normalizing rows with vectors ----------*- C++ -*-===//
//
// A body for ForEachTarget.h. A row is read from memory once, for its moments,
// and again from the first-level cache as its result is written.
//
//===----------------------------------------------------------------------===//

/// The source, plus the addend if there is one.
template <typename Source, typename... Addend>
struct NormInput {
  AMP_INLINE Floats read(int64_t row, int64_t column, int64_t count) const {
    Floats x = Source{source}.read(row, column, count);
    return (x + ... + Addend{addend}.read(row, column, count));
  }

  Matrix source, addend;
};

/// The means of a row's deviations from `center`, and of their squares.
struct RowMoments {
  double getVariance() const { return square - mean * mean; }

  float center;
  double mean, square;
};

template <typename Input>
AMP_INLINE RowMoments measureRow(const Input &input, int64_t row, int64_t width,
                                 float center) {
  // Summing a long row in parts keeps the error from growing with it.
  constexpr int64_t partWidth = 4096;
  double sum = 0, square = 0;
  for (int64_t column = 0; column < width;) {
    int64_t end = std::min(width, column + partWidth);
    // Two of each hide the latency of the additions.
    std::array<Floats, 2> sums = {}, squares = {};
    for (; column + 2 * lanes <= end; column += 2 * lanes) {
      AMP_UNROLL
      for (int i = 0; i < 2; ++i) {
        Floats x = input.read(row, column + i * lanes, lanes) - center;
        sums[i] += x;
        squares[i] = multiplyAdd(x, x, squares[i]);
      }
    }
    for (; column < end; column += lanes) {
      auto count = int(end - column);
      Floats x = keepFirst(count, input.read(row, column, count) - center, 0);
      sums[0] += x;
      squares[0] = multiplyAdd(x, x, squares[0]);
    }
    sum += sumOfLanes(sums[0] + sums[1]);
    square += sumOfLanes(squares[0] + squares[1]);
  }
  double share = 1 / double(width);
  return {center, sum * share, square * share};
}

template <typename Input>
[[gnu::noinline]] RowMoments remeasureRow(const NormOperands &operands,
                                          int64_t row, float center) {
  return measureRow(Input{operands.source, operands.addend}, row,
                    operands.width, center);
}

/// An element `x` of a row becomes `(x - center) * factor + offset`.
struct RowTransform {
  float center, factor, offset;
};

template <typename Input>
AMP_INLINE RowTransform findRowTransform(const NormOperands &operands,
                                         int64_t row) {
  RowMoments moments = measureRow(Input{operands.source, operands.addend}, row,
                                  operands.width, 0);
  // A mean within one standard deviation of 0 cancels at most one bit of the
  // variance. Any other row is measured again, around its mean.
  if (operands.params.rms)
    moments.mean = 0;
  else if (moments.mean * moments.mean > moments.getVariance() ||
           std::isinf(moments.square))
    moments = remeasureRow<Input>(operands, row, float(moments.mean));
  auto variance = float(std::max(moments.getVariance(), 0.0));
  float factor = 1 / std::sqrt(variance + operands.params.epsilon);
  return {moments.center, factor, -float(moments.mean) * factor};
}

template <typename Input, typename Result>
void normalizeRows(const NormOperands &operands, int64_t begin, int64_t end) {
  // Local copies, which no store to the result can change.
  const Input input = {operands.source, operands.addend};
  const Result result = {operands.result};
  const TypedMatrix<AMP_F32, true> scale = {operands.scale};
  const TypedMatrix<AMP_F32, true> shift = {operands.shift};
  // Choosing its type as it is written costs less than a kernel for each.
  const AnyMatrix copy = {operands.copy, operands.roundsNatively};
  const int64_t width = operands.width;

  // Each row is measured before the one above is written, which hides the
  // latency of its sums, square root and division.
  RowTransform current = {}, next = {};
  for (int64_t row = begin - 1; row < end; ++row, current = next) {
    if (row + 1 < end)
      next = findRowTransform<Input>(operands, row + 1);
    if (row < begin)
      continue;
    auto write = [&](int64_t column,
                     int64_t count) __attribute__((always_inline)) {
      Floats x = multiplyAdd(input.read(row, column, count) - current.center,
                             splat(current.factor), splat(current.offset));
      if (scale.matrix.data)
        x *= scale.read(0, column, count);
      if (shift.matrix.data)
        x += shift.read(0, column, count);
      result.write(row, column, count, x);
      if (copy.matrix.data)
        copy.write(row, Strip<1>{column, count}, &x);
    };
    int64_t column = 0;
    for (; column + lanes <= width; column += lanes)
      write(column, lanes);
    if (column < width)
      write(column, width - column);
  }
}

template <typename Input>
NormFunction selectNormForInput(const Matrix &result, bool roundsNatively) {
  if constexpr (hasPairCode)
    if (roundsNatively && result.type == AMP_BF16)
      return normalizeRows<Input, NativeBf16Matrix>;
  NormFunction function = nullptr;
  withType<true>(result, [&](auto typed) {
    function = normalizeRows<Input, decltype(typed)>;
  });
  return function;
}

inline NormFunction selectNorm(const NormOperands &operands, bool hasAddend) {
  bool roundsNatively = operands.roundsNatively;
  NormFunction function = nullptr;
  withType<true>(operands.source, [&](auto source) {
    using Source = decltype(source);
    if (!hasAddend) {
      function = selectNormForInput<NormInput<Source>>(operands.result,
                                                       roundsNatively);
      return;
    }
    withType<true>(operands.addend, [&](auto addend) {
      function = selectNormForInput<NormInput<Source, decltype(addend)>>(
          operands.result, roundsNatively);
    });
  });
  return function;
}
