//===- PackPanel.h - Packing of one panel -----------------------*- C++ -*-===//
//
// A body for ForEachTarget.h. Values pass through f32, which is exact.
//
//===----------------------------------------------------------------------===//

/// Writes a square of `lanes` rows, of which those past the depth are zeros.
inline void writeSquare(const Floats *square, int64_t rows, bool isExact,
                        AmpFloatType type, char *to, int64_t width) {
  rows = std::min<int64_t>(rows, lanes);
  if (type == AMP_BF16) {
    auto round = [=](Floats x) {
      return Words(isExact ? x : widenBf16(roundToBf16(x)));
    };
    for (int64_t row = 0; row < rows; row += 2)
      store(to + row * width * 2,
            round(square[row]) >> 16 | round(square[row + 1]));
    return;
  }
  for (int64_t row = 0; row < rows; ++row) {
    if (type == AMP_F32)
      store(to + row * width * 4, square[row]);
    else
      store(to + row * width * 2, roundToF16(square[row]));
  }
}

/// With `IsTransposed`, `from` has a row for each column of the weights.
template <bool IsTransposed, AmpFloatType Type, bool IsDense>
void packSquares(TypedMatrix<Type, IsDense> from, Panels to, int64_t panel) {
  const int64_t width = to.getWidth(panel);
  for (int64_t row = 0; row < to.depth; row += lanes) {
    for (int64_t offset = 0; offset < width; offset += lanes) {
      int64_t column = panel * panelColumns + offset;
      int64_t rows = to.depth - row, columns = to.columns - column;
      Floats square[lanes] = {};
      AMP_UNROLL
      for (int i = 0; i < lanes; ++i) {
        if (IsTransposed && i < columns)
          square[i] = from.read(column + i, row, rows);
        if (!IsTransposed && i < rows && columns > 0)
          square[i] = from.read(row + i, column, columns);
      }
      if constexpr (IsTransposed)
        transpose(square);
      writeSquare(square, rows, Type == to.type, to.type,
                  to.at(panel, row) + offset * (to.type == AMP_F16 ? 2 : 4),
                  width);
    }
  }
}

inline void packPanel(const Matrix &from, const Panels &to, int64_t panel) {
  Matrix transposed = {from.data, from.columnBytes, from.rowBytes, from.type};
  if (transposed.hasDenseRows())
    withType<true>(transposed,
                   [&](auto matrix) { packSquares<true>(matrix, to, panel); });
  else
    withTypeAndStride(
        from, [&](auto matrix) { packSquares<false>(matrix, to, panel); });
}
