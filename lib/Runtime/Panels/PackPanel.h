//===- PackPanel.h - Packing of a product's factors -------------*- C++ -*-===//
//
// A body for ForEachTarget.h. Values pass through f32, which is exact.
//
//===----------------------------------------------------------------------===//

/// Writes a square of `lanes` rows, of which those past the depth are zeros.
AMP_INLINE void writeSquare(const Floats *square, int64_t rows, bool isExact,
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

/// Calls `body(rows, columns)`, with constants if both fill a square, so that
/// the usual case checks no bounds.
template <typename Body>
AMP_INLINE void withSquareSizes(int64_t rows, int64_t columns, int64_t fullRows,
                                const Body &body) {
  if (rows >= fullRows && columns >= lanes)
    body(fullRows, lanes);
  else
    body(rows, columns);
}

/// With `IsTransposed`, `from` has a row for each column of the weights.
template <bool IsTransposed, AmpFloatType Type, bool IsDense>
void packSquares(TypedMatrix<Type, IsDense> from, Panels to, int64_t panel) {
  const int64_t width = to.getWidth(panel);
  for (int64_t row = 0; row < to.depth; row += lanes) {
    char *const start = to.at(panel, row);
    for (int64_t offset = 0; offset < width; offset += lanes) {
      const int64_t column = panel * panelColumns + offset;
      auto pack = [&](int64_t rows,
                      int64_t columns) __attribute__((always_inline)) {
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
                    start + offset * (to.type == AMP_F16 ? 2 : 4), width);
      };
      withSquareSizes(to.depth - row, to.columns - column, lanes, pack);
    }
  }
}

inline void packPanel(const Matrix &from, const Panels &to, int64_t panel) {
  if (from.transposed().hasDenseRows())
    withType<true>(from.transposed(),
                   [&](auto matrix) { packSquares<true>(matrix, to, panel); });
  else
    withTypeAndStride(
        from, [&](auto matrix) { packSquares<false>(matrix, to, panel); });
}

/// Two vectors of widened bf16 as one of pairs.
AMP_INLINE Floats joinPairs(Floats first, Floats second) {
  return Floats(Words(first) >> 16 | Words(second));
}

/// `from` has a row for each term, which is read from start to end.
template <bool InPairs, AmpFloatType Type>
void transposeIntoRows(TypedMatrix<Type, true> from, int64_t rows,
                       int64_t terms, Matrix to) {
  constexpr int wordTerms = InPairs ? 2 : 1, squareTerms = lanes * wordTerms;
  for (int64_t term = 0; term < terms; term += squareTerms) {
    for (int64_t row = 0; row < rows; row += lanes) {
      auto pack = [&](int64_t termCount,
                      int64_t rowCount) __attribute__((always_inline)) {
        auto read = [&](int i) __attribute__((always_inline)) {
          return i < termCount ? from.read(term + i, row, rowCount) : Floats{};
        };
        Floats square[lanes];
        AMP_UNROLL
        for (int i = 0; i < lanes; ++i)
          square[i] =
              InPairs ? joinPairs(read(2 * i), read(2 * i + 1)) : read(i);
        transpose(square);
        AMP_UNROLL
        for (int i = 0; i < lanes; ++i)
          store(to.at(row + i, term), square[i]);
      };
      withSquareSizes(terms - term, rows - row, squareTerms, pack);
    }
  }
}

inline void packSourceRows(const Matrix &from, int64_t rows, int64_t terms,
                           const Matrix &to) {
  const bool inPairs = to.type == AMP_BF16;
  const Matrix columns = from.transposed();
  if (from.hasDenseRows() || !columns.hasDenseRows())
    packLeft(from, rows, terms, inPairs, reinterpret_cast<float *>(to.data),
             to.rowBytes / 4);
  else if (inPairs)
    transposeIntoRows<true, AMP_BF16>({columns}, rows, terms, to);
  else
    withType<true>(columns, [&](auto matrix) {
      transposeIntoRows<false>(matrix, rows, terms, to);
    });
}

/// What a run writes too much, the next run or row overwrites.
template <bool InPairs>
void gatherRuns(const char *const *rows, const std::vector<PanelRun> &runs,
                Panels to) {
  std::array<int64_t, panelColumns> reads, writes;
  int count = 0;
  for (const PanelRun &run : runs) {
    for (int64_t i = 0; i < run.count; i += lanes, ++count) {
      reads[count] = run.sourceBytes + i * to.getElementBytes();
      writes[count] = (run.column + i) * 4;
    }
  }
  const int64_t stepBytes = to.getWidth(0) * 4;
  char *step = to.data;
  for (int64_t row = 0; row < to.depth; row += InPairs ? 2 : 1) {
    // A tile multiplies the odd half of a last pair by 0, so it must be finite.
    const bool hasSecond = InPairs && row + 1 < to.depth;
    const char *first = rows[row], *second = rows[row + hasSecond];
    const uint32_t mask = hasSecond ? 0xffffffff : 0xffff;
    for (int i = 0; i < count; ++i) {
      if constexpr (InPairs)
        store(step + writes[i],
              mask &
                  Words(joinPairs(widenBf16(load<Halves>(first + reads[i])),
                                  widenBf16(load<Halves>(second + reads[i])))));
      else
        store(step + writes[i], load(first + reads[i]));
    }
    step += stepBytes;
  }
}
