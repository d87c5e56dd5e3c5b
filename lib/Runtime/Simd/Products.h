//===- Products.h - Small matrix products on one thread ---------*- C++ -*-===//
//
// A body for ForEachTarget.h. Packed operands hold 32-bit words, each an f32
// or, with `inPairs`, two bf16 that are neighbours along the sum. The left
// operand is row-major. The right one is a series of panels, each `lanes`
// columns wide, with one vector for each word of the sum. Packing pads with
// zeros.
//
//===----------------------------------------------------------------------===//

/// How many words hold `count` terms of a sum.
AMP_INLINE int64_t countWords(int64_t count, bool inPairs) {
  return inPairs ? divideUp(count, 2) : count;
}

/// result = left * right, in f32. Strides count words.
struct Product {
  const float *left;
  int64_t leftStride;
  const float *right;
  int64_t panelStride;
  /// Its rows are written in whole vectors.
  float *result;
  int64_t resultStride;
  int64_t words;
  bool inPairs;
  /// Whether to add to what `result` holds.
  bool accumulates;
};

template <bool InPairs, int Rows, int Vectors>
void multiplyTile(const Product &product, int64_t firstRow, int64_t panel) {
  const int64_t leftStride = product.leftStride;
  const int64_t panelStride = product.panelStride;
  const int64_t resultStride = product.resultStride;
  const float *left = product.left + firstRow * leftStride;
  const float *right = product.right + panel * panelStride;
  float *result = product.result + firstRow * resultStride + panel * lanes;

  Floats sums[Rows * Vectors] = {};
  for (int64_t word = 0; word < product.words; ++word) {
    Floats columns[Vectors];
    AMP_UNROLL
    for (int i = 0; i < Vectors; ++i)
      columns[i] = load(right + i * panelStride + word * lanes);
    AMP_UNROLL
    for (int row = 0; row < Rows; ++row) {
      auto factor =
          Floats(load<uint32_t>(left + row * leftStride + word) + Words{});
      AMP_UNROLL
      for (int i = 0; i < Vectors; ++i) {
        Floats &sum = sums[row * Vectors + i];
        if constexpr (InPairs)
          sum = multiplyAddPairs(factor, columns[i], sum);
        else
          sum = multiplyAdd(factor, columns[i], sum);
      }
    }
  }

  const bool accumulates = product.accumulates;
  AMP_UNROLL
  for (int row = 0; row < Rows; ++row) {
    AMP_UNROLL
    for (int i = 0; i < Vectors; ++i) {
      float *to = result + row * resultStride + i * lanes;
      Floats sum = sums[row * Vectors + i];
      store(to, accumulates ? sum + load(to) : sum);
    }
  }
}

template <bool InPairs, int... Shape>
constexpr auto listTiles(std::integer_sequence<int, Shape...>) {
  return std::array{multiplyTile<InPairs, Shape / tileVectors + 1,
                                 Shape % tileVectors + 1>...};
}

inline void multiply(const Product &product, int64_t rows, int64_t columns) {
  using EachShape = std::make_integer_sequence<int, tileRows * tileVectors>;
  static constexpr std::array tiles = {listTiles<false>(EachShape()),
                                       listTiles<hasPairCode>(EachShape())};
  int64_t panels = divideUp(columns, lanes);
  for (int64_t panel = 0, width; panel < panels; panel += width) {
    width = std::min<int64_t>(panels - panel, tileVectors);
    // A tile of one vector has too few sums to hide their latency.
    if (width > 2 && panels - panel == width + 1)
      --width;
    for (int64_t row = 0; row < rows; row += tileRows) {
      int64_t height = std::min<int64_t>(rows - row, tileRows);
      tiles[product.inPairs][(height - 1) * tileVectors + width - 1](
          product, row, panel);
    }
  }
}

/// One vector of the words of a row whose `columns` are the terms of the sum.
template <typename Typed>
AMP_INLINE Floats readWords(const Typed &matrix, int64_t row, int64_t word,
                            int64_t columns, bool inPairs) {
  return inPairs ? matrix.readBits(row, 2 * word, columns - 2 * word)
                 : matrix.read(row, word, columns - word);
}

/// Packs a left operand. `stride` is a multiple of `lanes`.
inline void packLeft(const Matrix &from, int64_t rows, int64_t columns,
                     bool inPairs, float *to, int64_t stride) {
  int64_t words = countWords(columns, inPairs);
  withTypeAndStride(from, [=](auto matrix) {
    for (int64_t row = 0; row < rows; ++row)
      for (int64_t word = 0; word < words; word += lanes)
        store(to + row * stride + word,
              readWords(matrix, row, word, columns, inPairs));
  });
}

/// Packs a right operand.
inline void packRight(const Matrix &from, int64_t rows, int64_t columns,
                      bool inPairs, float *to, int64_t panelStride) {
  int64_t words = countWords(rows, inPairs);
  withTypeAndStride(from, [=](auto matrix) {
    for (int64_t word = 0; word < words; ++word) {
      float *panel = to + word * lanes;
      int64_t row = inPairs ? 2 * word : word;
      for (int64_t column = 0; column < columns; column += lanes) {
        Floats x = matrix.read(row, column, columns - column);
        if (inPairs) {
          Floats next = row + 1 < rows
                            ? matrix.read(row + 1, column, columns - column)
                            : Floats{};
          x = Floats(Words(x) >> 16 | Words(next));
        }
        store(panel, x);
        panel += panelStride;
      }
    }
  });
}

/// Packs the transpose of `from` as a right operand. A panel has room for a
/// multiple of `lanes` vectors.
inline void packRightTransposed(const Matrix &from, int64_t rows,
                                int64_t columns, bool inPairs, float *to,
                                int64_t panelStride) {
  int64_t words = countWords(columns, inPairs);
  withTypeAndStride(from, [=](auto matrix) {
    for (int64_t row = 0; row < rows; row += lanes) {
      float *panel = to + row / lanes * panelStride;
      for (int64_t word = 0; word < words; word += lanes) {
        Floats block[lanes];
        AMP_UNROLL
        for (int i = 0; i < lanes; ++i)
          block[i] = row + i < rows
                         ? readWords(matrix, row + i, word, columns, inPairs)
                         : Floats{};
        transpose(block);
        AMP_UNROLL
        for (int i = 0; i < lanes; ++i)
          store(panel + (word + i) * lanes, block[i]);
      }
    }
  });
}

// One row on the left cannot repay packing, so these two read a matrix with
// dense rows where it lies. Their f32 vectors are padded to whole `lanes`.

/// result = vector * transpose(from)
inline void multiplyRowByTransposed(const float *vector, const Matrix &from,
                                    int64_t rows, int64_t columns,
                                    float *result) {
  withType<true>(from, [=](auto matrix) {
    constexpr int group = 4;
    for (int64_t first = 0; first < rows; first += lanes) {
      Floats sums[lanes] = {};
      AMP_UNROLL
      for (int part = 0; part < lanes; part += group) {
        for (int64_t column = 0; column < columns; column += lanes) {
          AMP_UNROLL
          for (int i = part; i < part + group; ++i)
            sums[i] = multiplyAdd(load(vector + column),
                                  matrix.read(std::min(first + i, rows - 1),
                                              column, columns - column),
                                  sums[i]);
        }
      }
      store(result + first, sumEach(sums));
    }
  });
}

/// Does `Vectors` vectors of `multiplyRow`, of which the last has `lastCount`.
template <int Vectors, typename Typed>
AMP_INLINE void multiplyRowTile(const float *vector, const Typed &matrix,
                                int64_t rows, int64_t column, int64_t lastCount,
                                float *result, bool accumulates) {
  Floats sums[Vectors] = {};
  for (int64_t row = 0; row < rows; ++row) {
    AMP_UNROLL
    for (int i = 0; i < Vectors; ++i)
      sums[i] = multiplyAdd(splat(vector[row]),
                            matrix.read(row, column + i * lanes,
                                        i + 1 < Vectors ? lanes : lastCount),
                            sums[i]);
  }
  AMP_UNROLL
  for (int i = 0; i < Vectors; ++i) {
    float *to = result + column + i * lanes;
    store(to, accumulates ? sums[i] + load(to) : sums[i]);
  }
}

/// result = vector * from, or adds that to the result.
inline void multiplyRow(const float *vector, const Matrix &from, int64_t rows,
                        int64_t columns, float *result, bool accumulates) {
  withType<true>(from, [=](auto matrix) {
    int64_t column = 0;
    for (; column + 8 * lanes <= columns; column += 8 * lanes)
      multiplyRowTile<8>(vector, matrix, rows, column, lanes, result,
                         accumulates);
    for (; column + 4 * lanes <= columns; column += 4 * lanes)
      multiplyRowTile<4>(vector, matrix, rows, column, lanes, result,
                         accumulates);
    for (; column < columns; column += lanes)
      multiplyRowTile<1>(vector, matrix, rows, column, columns - column, result,
                         accumulates);
  });
}
