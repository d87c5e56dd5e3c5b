//===- Matrix.h - A strided matrix that vector code reads -------*- C++ -*-===//

#ifndef AMP_RUNTIME_SIMD_MATRIX_H
#define AMP_RUNTIME_SIMD_MATRIX_H

#include "amp/Runtime/Runtime.h"

namespace mlir::amp::runtime {

struct Matrix {
  char *at(int64_t row, int64_t column = 0) const {
    return data + row * rowBytes + column * columnBytes;
  }

  /// The part that begins at the given element.
  Matrix from(int64_t row, int64_t column = 0) const {
    return {at(row, column), rowBytes, columnBytes, type};
  }

  Matrix transposed() const { return {data, columnBytes, rowBytes, type}; }

  bool hasDenseRows() const { return columnBytes == (type == AMP_F32 ? 4 : 2); }

  char *data = nullptr;
  int64_t rowBytes = 0;
  int64_t columnBytes = 0;
  AmpFloatType type = AMP_F32;
};

constexpr int64_t divideUp(int64_t count, int64_t unit) {
  return (count + unit - 1) / unit;
}

constexpr int64_t roundUp(int64_t count, int64_t unit) {
  return divideUp(count, unit) * unit;
}

} // namespace mlir::amp::runtime

#endif // AMP_RUNTIME_SIMD_MATRIX_H
