//===- ColumnSums.h - Two sums for each column of a matrix ------*- C++ -*-===//
//
// Each thread sums its rows in blocks, in f32, and adds the blocks up in f64.
// So the error does not grow with the batch, and the order of the additions
// depends only on the number of threads.
//
//===----------------------------------------------------------------------===//

#ifndef AMP_LIB_RUNTIME_PRIMITIVES_COLUMNSUMS_H
#define AMP_LIB_RUNTIME_PRIMITIVES_COLUMNSUMS_H

#include "Kernel.h"
#include "Parallel.h"
#include "Simd/Matrix.h"

#include <utility>

namespace mlir::amp::runtime {

/// Arrays that have room for whole vectors, and share no cache line.
template <typename T>
class PaddedArrays {
public:
  PaddedArrays(BufferPool &pool, int64_t count, int64_t width)
      : stride(roundUp(width + 1, 16)),
        buffer(pool.allocate(count * stride * int64_t(sizeof(T)))) {
    std::fill_n((*this)[0], count * stride, T());
  }

  T *operator[](int64_t index) const {
    return static_cast<T *>(buffer.get()) + index * stride;
  }

private:
  int64_t stride;
  Buffer buffer;
};

/// Some rows, and the two arrays that their sums go to, which start at zero.
struct RowBlock {
  int64_t begin, end;
  float *first, *second;
};

class ColumnSums {
public:
  struct Pair {
    double first = 0, second = 0;
  };

  ColumnSums(BufferPool &pool, int64_t rows, int64_t width)
      : rows(rows), width(width),
        parts(std::clamp<int64_t>(rows / 4, 1, getThreadCount())),
        blocks(pool, 2 * parts, width), totals(pool, 2 * parts, width) {}

  /// Has `sum(RowBlock)` visit all rows. If `AreMoments`, it leaves the block's
  /// means and its sums of squared deviations, and the totals are the sums of
  /// the elements and of their squares.
  template <bool AreMoments = false, typename Sum>
  void add(const Sum &sum) {
    parallelFor(parts, rows * width, [&](int64_t part, int64_t end) {
      for (; part < end; ++part)
        addPart<AreMoments>(part, sum);
    });
  }

  /// Calls `use(column, Pair)` for the first `period` columns, each with the
  /// totals of all columns that are a multiple of `period` away.
  template <typename Use>
  void finish(int64_t period, const Use &use) const {
    parallelFor(period, 8 * parts * width, [&](int64_t column, int64_t end) {
      for (; column < end; ++column) {
        Pair total;
        for (int64_t part = 0; part < parts; ++part) {
          for (int64_t i = column; i < width; i += period) {
            total.first += totals[2 * part][i];
            total.second += totals[2 * part + 1][i];
          }
        }
        use(column, total);
      }
    });
  }

private:
  template <bool AreMoments, typename Sum>
  void addPart(int64_t part, const Sum &sum) const {
    constexpr int64_t blockRows = 128;
    float *first = blocks[2 * part], *second = blocks[2 * part + 1];
    double *firstTotal = totals[2 * part], *secondTotal = totals[2 * part + 1];
    int64_t end = rows * (part + 1) / parts;
    for (int64_t row = rows * part / parts; row < end; row += blockRows) {
      int64_t count = std::min(blockRows, end - row);
      sum(RowBlock{row, row + count, first, second});
      for (int64_t i = 0; i < width; ++i) {
        double a = std::exchange(first[i], 0), b = std::exchange(second[i], 0);
        firstTotal[i] += AreMoments ? a * double(count) : a;
        secondTotal[i] += AreMoments ? b + a * a * double(count) : b;
      }
    }
  }

  int64_t rows, width, parts;
  PaddedArrays<float> blocks;
  PaddedArrays<double> totals;
};

} // namespace mlir::amp::runtime

#endif // AMP_LIB_RUNTIME_PRIMITIVES_COLUMNSUMS_H
