//===- VectorMemory.h - Loads and stores of any type and stride -*- C++ -*-===//
//
// A body for ForEachTarget.h. A `count` is how many elements remain in a row:
// no memory beyond them is touched, and missing lanes read as 0.
//
//===----------------------------------------------------------------------===//

template <typename Vector = Floats>
AMP_INLINE Vector load(const void *from) {
  Vector vector;
  std::memcpy(&vector, from, sizeof vector);
  return vector;
}

template <typename Vector>
AMP_INLINE void store(void *to, Vector vector) {
  std::memcpy(to, &vector, sizeof vector);
}

/// Fills a vector with elements of `Size` bytes that lie `step` bytes apart.
template <typename Vector, int Size, bool IsDense>
AMP_INLINE Vector loadElements(const char *from, int64_t step, int64_t count) {
  constexpr int64_t capacity = sizeof(Vector) / Size;
  if constexpr (IsDense)
    return count >= capacity ? load<Vector>(from)
                             : loadBytes<Vector>(from, count * Size);
  std::array<char, sizeof(Vector)> gathered = {};
  for (int64_t i = 0; i < std::min(count, capacity); ++i)
    std::memcpy(&gathered[i * Size], from + i * step, Size);
  return load<Vector>(gathered.data());
}

template <int Size, bool IsDense, typename Vector>
AMP_INLINE void storeElements(char *to, int64_t step, int64_t count,
                              Vector vector) {
  if (IsDense && count >= lanes)
    return store(to, vector);
  std::array<char, sizeof(Vector)> elements;
  store(elements.data(), vector);
  for (int64_t i = 0; i < std::min<int64_t>(count, lanes); ++i)
    std::memcpy(to + i * step, &elements[i * Size], Size);
}

/// A matrix whose type, and whether its rows are dense, are known statically.
template <AmpFloatType Type, bool IsDense>
struct TypedMatrix {
  static constexpr int size = Type == AMP_F32 ? 4 : 2;

  AMP_INLINE int64_t getStep() const {
    return IsDense ? size : matrix.columnBytes;
  }
  AMP_INLINE char *at(int64_t row, int64_t column) const {
    return matrix.at(row) + column * getStep();
  }

  AMP_INLINE Floats read(int64_t row, int64_t column, int64_t count) const {
    if constexpr (Type == AMP_F32)
      return readBits(row, column, count);
    auto narrow =
        loadElements<Halves, 2, IsDense>(at(row, column), getStep(), count);
    return Type == AMP_BF16 ? widenBf16(narrow) : widenF16(narrow);
  }

  /// Does not convert, so it reads two narrow elements into each lane.
  AMP_INLINE Floats readBits(int64_t row, int64_t column, int64_t count) const {
    return loadElements<Floats, size, IsDense>(at(row, column), getStep(),
                                               count);
  }

  AMP_INLINE void write(int64_t row, int64_t column, int64_t count,
                        Floats x) const {
    char *to = at(row, column);
    if constexpr (Type == AMP_F32)
      storeElements<4, IsDense>(to, getStep(), count, x);
    else
      storeElements<2, IsDense>(to, getStep(), count,
                                Type == AMP_BF16 ? roundToBf16(x)
                                                 : roundToF16(x));
  }

  Matrix matrix;
};

template <bool IsDense, typename Body>
AMP_INLINE void withType(const Matrix &matrix, const Body &body) {
  if (matrix.type == AMP_F32)
    body(TypedMatrix<AMP_F32, IsDense>{matrix});
  else if (matrix.type == AMP_BF16)
    body(TypedMatrix<AMP_BF16, IsDense>{matrix});
  else
    body(TypedMatrix<AMP_F16, IsDense>{matrix});
}

/// Calls `body` with the TypedMatrix that `matrix` is.
template <typename Body>
AMP_INLINE void withTypeAndStride(const Matrix &matrix, const Body &body) {
  if (matrix.hasDenseRows())
    withType<true>(matrix, body);
  else
    withType<false>(matrix, body);
}

/// Starts to bring a dense row into the second-level cache.
AMP_INLINE void prefetchRow(const Matrix &matrix, int64_t row,
                            int64_t columns) {
  if (!matrix.hasDenseRows())
    return;
  for (int64_t byte = 0; byte < columns * matrix.columnBytes; byte += 64)
    __builtin_prefetch(matrix.at(row) + byte, /*rw=*/0, /*locality=*/2);
}
