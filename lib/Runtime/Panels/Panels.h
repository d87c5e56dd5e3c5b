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

namespace mlir::amp::runtime {

constexpr int64_t panelColumns = 64;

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
  /// May be null.
  const float *bias = nullptr;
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

/// Each result is summed in one order, whatever the threads and other rows.
void multiplyPanels(const PanelProduct &product, BufferPool &pool);

} // namespace mlir::amp::runtime

#endif // AMP_RUNTIME_PANELS_PANELS_H
