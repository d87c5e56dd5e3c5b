//===- Panels.h - Matrix products with packed weights -----------*- C++ -*-===//
//
// Weights are cut into panels of 64 columns, which follow each other in memory.
// A panel is row-major, so a product reads all weights as one stream. The last
// panel is padded with zeros to a multiple of 16 columns, and bf16 panels
// interleave their rows in pairs. This one layout serves every instruction set,
// source type and number of rows.
//
//===----------------------------------------------------------------------===//

#ifndef AMP_RUNTIME_PANELS_PANELS_H
#define AMP_RUNTIME_PANELS_PANELS_H

#include "BufferPool.h"
#include "Simd/Matrix.h"
#include "amp/Runtime/Ops.h"

#include <algorithm>
#include <vector>

namespace mlir::amp::runtime {

constexpr int64_t panelColumns = 64;

/// The most steps along the depth, of a term or a pair, that tiles take at
/// once.
constexpr int64_t maxChunkSteps = 384;

/// Packed weights of `depth` rows and `columns` columns.
struct Panels {
  int64_t getCount() const { return divideUp(columns, panelColumns); }

  /// The columns that `panel` holds, with its padding.
  int64_t getWidth(int64_t panel) const {
    return std::min(panelColumns, roundUp(columns, 16) - panel * panelColumns);
  }

  int64_t getElementBytes() const { return type == AMP_F32 ? 4 : 2; }
  int64_t getColumnBytes() const {
    return roundUp(depth, type == AMP_BF16 ? 2 : 1) * getElementBytes();
  }
  int64_t getBytes() const { return roundUp(columns, 16) * getColumnBytes(); }

  /// Where `row` of `panel` begins. In bf16, `row` is even.
  char *at(int64_t panel, int64_t row = 0) const {
    return data + panel * panelColumns * getColumnBytes() +
           row * getWidth(panel) * getElementBytes();
  }

  char *data = nullptr;
  int64_t depth = 0;
  int64_t columns = 0;
  AmpFloatType type = AMP_F32;
};

/// result = postOps(source * weights + bias). No size is 0.
struct PanelProduct {
  /// Has dense rows. It is f32, or bf16 where `multipliesPairs`.
  Matrix source;
  Panels weights;
  /// If this has data, `weights` has none, and each thread packs a chunk of
  /// this at a time. The panels then have the type of the source.
  Matrix unpacked;
  /// May be null.
  const float *bias = nullptr;
  /// If not 0, each row has a bias of its own, padded to whole panels.
  int64_t biasStride = 0;
  /// Has dense rows.
  Matrix result;
  int64_t rows = 0;
  AmpPostOps postOps = {};
};

/// Whether panels beat oneDNN's matmul for weights of `type` on this CPU.
bool prefersPanels(AmpFloatType type, bool isNarrowForced);

/// Whether a product takes a source of this type as it is, in bf16.
bool multipliesPairs(AmpFloatType source, AmpFloatType weights);

/// Fills `to` from a matrix of its sizes, with any type and strides.
void packPanels(const Matrix &from, const Panels &to);

/// The row length, in bytes, that `packRows` needs for `terms` of `type`.
inline int64_t getPackedRowBytes(int64_t terms, AmpFloatType type) {
  // An odd number of cache lines spreads the rows over all sets.
  return (divideUp(terms * (type == AMP_F32 ? 4 : 2), 64) | 1) * 64;
}

/// Makes a product's source from a matrix of any type and strides. `to` is f32,
/// or bf16 if `from` is, and has room for a multiple of 16 rows.
void packRows(const Matrix &from, int64_t rows, int64_t terms,
              const Matrix &to);

/// Neighbouring columns of a panel that are neighbours in memory too.
struct PanelRun {
  int64_t column, count, sourceBytes;
};

/// Fills the one panel of `to`, whose type the elements have. Its row `i` is
/// the runs from `rows[i]` on. Runs are read, and written, in multiples of 16.
void gatherPanel(const char *const *rows, const std::vector<PanelRun> &runs,
                 const Panels &to);

/// Multiplies by one panel of the source's type, on this thread. The rows of
/// `sums` are `panelColumns` apart.
void multiplyChunk(const Matrix &source, int64_t rows, const Panels &chunk,
                   float *sums, bool accumulates);

/// Each result is summed in one order, whatever the threads and other rows.
void multiplyPanels(const PanelProduct &product, BufferPool &pool);

/// The same for `unpacked` weights, and a source of any type and strides.
void multiplyUnpacked(const PanelProduct &product, BufferPool &pool);

} // namespace mlir::amp::runtime

#endif // AMP_RUNTIME_PANELS_PANELS_H
