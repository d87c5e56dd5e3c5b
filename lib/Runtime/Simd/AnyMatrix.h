//===- AnyMatrix.h - Dense rows of a type known at run time -----*- C++ -*-===//
//
// A body for ForEachTarget.h. A kernel with many operands cannot have a copy
// for each mix of types, so it branches on them, once for several vectors.
//
//===----------------------------------------------------------------------===//

/// `Vectors` neighbouring vectors of a row, each with `count` elements.
template <int Vectors>
struct Strip {
  static constexpr int vectors = Vectors;
  AMP_INLINE int64_t at(int vector) const {
    return column + int64_t(vector) * lanes;
  }

  int64_t column, count;
};

/// Calls `body` with strips that cover `width` columns.
template <typename Body>
AMP_INLINE void forEachStrip(int64_t width, const Body &body) {
  constexpr int64_t stripWidth = int64_t(4) * lanes;
  int64_t column = 0;
  for (; column + stripWidth <= width; column += stripWidth)
    body(Strip<4>{column, lanes});
  for (; column + lanes <= width; column += lanes)
    body(Strip<1>{column, lanes});
  if (column < width)
    body(Strip<1>{column, width - column});
}

/// Writes bf16 with the CPU's own conversion.
struct NativeBf16Matrix {
  AMP_INLINE void write(int64_t row, int64_t column, int64_t count,
                        Floats x) const {
    if constexpr (hasPairCode)
      storeElements<2, true>(matrix.at(row) + 2 * column, 2, count,
                             roundToBf16Natively(x));
  }

  Matrix matrix;
};

struct AnyMatrix {
  template <int Vectors>
  AMP_INLINE std::array<Floats, Vectors> read(int64_t row,
                                              Strip<Vectors> strip) const {
    std::array<Floats, Vectors> x;
    withType<true>(matrix, [&](auto typed) __attribute__((always_inline)) {
      AMP_UNROLL
      for (int i = 0; i < Vectors; ++i)
        x[i] = typed.read(row, strip.at(i), strip.count);
    });
    return x;
  }

  template <int Vectors>
  AMP_INLINE void write(int64_t row, Strip<Vectors> strip,
                        const Floats *x) const {
    auto writeAs = [&](auto typed) __attribute__((always_inline)) {
      AMP_UNROLL
      for (int i = 0; i < Vectors; ++i)
        typed.write(row, strip.at(i), strip.count, x[i]);
    };
    if (hasPairCode && roundsNatively && matrix.type == AMP_BF16)
      writeAs(NativeBf16Matrix{matrix});
    else
      withType<true>(matrix, writeAs);
  }

  Matrix matrix;
  bool roundsNatively = false;
};
