//===- Layout.h - Type, sizes and strides of a tensor -----------*- C++ -*-===//

#ifndef AMP_LIB_RUNTIME_LAYOUT_H
#define AMP_LIB_RUNTIME_LAYOUT_H

#include "amp/Runtime/Ops.h"

#include <array>
#include <iosfwd>

namespace mlir::amp::runtime {

AmpFloatType toFloatType(int32_t type);
const char *getTypeName(AmpFloatType type);
int64_t getElementBytes(AmpFloatType type);

/// A permutation of dimensions, from the outermost to the innermost.
using DimOrder = std::array<int, AMP_MAX_RANK>;

struct Layout {
  /// Validates what compiled code passed. Null strides stand for row-major.
  static Layout get(const AmpTensor &tensor);

  /// A tensor whose elements all lie at one address.
  static Layout splat(AmpFloatType type, int rank, const int64_t *sizes);

  int64_t getElementCount() const;
  int64_t getDenseBytes() const;
  bool isEmpty() const { return getElementCount() == 0; }
  bool hasSameSizes(const Layout &other) const;

  /// Compares the strides that matter: those of dimensions larger than 1.
  bool hasSameStrides(const Layout &other) const;

  /// Whether strides are positive and dimensions nest, as oneDNN demands.
  bool isNested() const;
  bool isDense() const;

  /// The dimensions by decreasing magnitude of stride.
  DimOrder getOrder() const;

  Layout withType(AmpFloatType newType) const;

  /// Dense layouts of the same sizes. `dense` keeps the order of dimensions,
  /// and `withInnermost` is row-major but for one dimension.
  Layout dense() const;
  Layout rowMajor() const;
  Layout withInnermost(int dim) const;
  Layout channelsLast() const { return withInnermost(1); }

  /// Gives dimensions of size 1 the strides by which oneDNN knows a layout.
  Layout normalized() const;

  /// Whether `dim` and the next dimension can be walked as one.
  bool canMerge(int dim) const;

  // These renumber the dimensions, and move no element.
  void merge(int dim);
  void split(int dim, int64_t outerSize);
  void insert(int dim);
  void erase(int dim);

  AmpFloatType type = AMP_F32;
  int rank = 0;
  std::array<int64_t, AMP_MAX_RANK> sizes = {};
  std::array<int64_t, AMP_MAX_RANK> strides = {};
};

/// Prints the sizes, as in "1x64x56x56".
std::ostream &operator<<(std::ostream &stream, const Layout &layout);

} // namespace mlir::amp::runtime

#endif // AMP_LIB_RUNTIME_LAYOUT_H
