//===- Layout.cpp - Type, sizes and strides of a tensor -------------------===//

#include "Layout.h"
#include "Error.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>

namespace mlir::amp::runtime {

/// Beyond any address space, and small enough that byte counts cannot overflow.
constexpr int64_t maxElementCount = int64_t(1) << 56;

AmpFloatType toFloatType(int32_t type) {
  require(type >= AMP_F32 && type <= AMP_F16, "unknown element type ", type);
  return static_cast<AmpFloatType>(type);
}

const char *getTypeName(AmpFloatType type) {
  if (type == AMP_F32)
    return "f32";
  return type == AMP_BF16 ? "bf16" : "f16";
}

int64_t getElementBytes(AmpFloatType type) { return type == AMP_F32 ? 4 : 2; }

static DimOrder getRowMajorOrder() {
  DimOrder order;
  std::iota(order.begin(), order.end(), 0);
  return order;
}

static Layout makeDense(Layout layout, const DimOrder &order) {
  int64_t stride = 1;
  for (int i = layout.rank - 1; i >= 0; --i) {
    layout.strides[order[i]] = stride;
    stride *= std::max<int64_t>(layout.sizes[order[i]], 1);
  }
  return layout;
}

Layout Layout::get(const AmpTensor &tensor) {
  require(tensor.rank >= 0 && tensor.rank <= AMP_MAX_RANK, "rank ", tensor.rank,
          " is not between 0 and ", AMP_MAX_RANK);
  require(tensor.rank == 0 || tensor.sizes, "a tensor has no sizes");
  Layout layout = splat(toFloatType(tensor.type), tensor.rank, tensor.sizes);
  int64_t room = maxElementCount;
  for (int dim = 0; dim < layout.rank; ++dim) {
    require(layout.sizes[dim] >= 0, "shape ", layout, " has a negative size");
    room /= std::max<int64_t>(layout.sizes[dim], 1);
  }
  require(room > 0, "shape ", layout, " has too many elements");
  if (!tensor.strides)
    return layout.rowMajor();
  std::copy_n(tensor.strides, tensor.rank, layout.strides.begin());
  return layout;
}

Layout Layout::splat(AmpFloatType type, int rank, const int64_t *sizes) {
  Layout layout;
  layout.type = type;
  layout.rank = rank;
  std::copy_n(sizes, rank, layout.sizes.begin());
  return layout;
}

int64_t Layout::getElementCount() const {
  return std::accumulate(sizes.begin(), sizes.begin() + rank, int64_t(1),
                         std::multiplies<>());
}

int64_t Layout::getDenseBytes() const {
  return getElementCount() * getElementBytes(type);
}

bool Layout::hasSameSizes(const Layout &other) const {
  return rank == other.rank &&
         std::equal(sizes.begin(), sizes.begin() + rank, other.sizes.begin());
}

bool Layout::hasSameStrides(const Layout &other) const {
  for (int dim = 0; dim < rank; ++dim)
    if (sizes[dim] > 1 && strides[dim] != other.strides[dim])
      return false;
  return true;
}

bool Layout::isNested() const {
  DimOrder order = getOrder();
  int64_t extent = 1;
  for (int i = rank - 1; i >= 0; --i) {
    int dim = order[i];
    if (sizes[dim] <= 1)
      continue;
    if (strides[dim] < extent)
      return false;
    extent = strides[dim] * sizes[dim];
  }
  return true;
}

bool Layout::isDense() const { return hasSameStrides(dense()); }

DimOrder Layout::getOrder() const {
  DimOrder order = getRowMajorOrder();
  // A dimension of size 1 has the stride of the one just outside it.
  std::stable_sort(order.begin(), order.begin() + rank, [&](int a, int b) {
    return std::pair(std::abs(strides[a]), sizes[a] > 1) >
           std::pair(std::abs(strides[b]), sizes[b] > 1);
  });
  return order;
}

Layout Layout::withType(AmpFloatType newType) const {
  Layout layout = *this;
  layout.type = newType;
  return layout;
}

Layout Layout::dense() const { return makeDense(*this, getOrder()); }

Layout Layout::rowMajor() const { return makeDense(*this, getRowMajorOrder()); }

Layout Layout::withInnermost(int dim) const {
  DimOrder order = getRowMajorOrder();
  std::rotate(order.begin() + dim, order.begin() + dim + 1,
              order.begin() + rank);
  return makeDense(*this, order);
}

Layout Layout::normalized() const {
  Layout layout = *this;
  int64_t extent = 1;
  for (int dim = rank - 1; dim >= 0; --dim) {
    if (sizes[dim] == 1)
      layout.strides[dim] = extent;
    extent = std::max(extent, layout.strides[dim] * sizes[dim]);
  }
  return layout;
}

bool Layout::canMerge(int dim) const {
  return sizes[dim] == 1 || sizes[dim + 1] == 1 ||
         strides[dim] == strides[dim + 1] * sizes[dim + 1];
}

void Layout::merge(int dim) {
  if (sizes[dim + 1] == 1)
    strides[dim + 1] = strides[dim];
  sizes[dim + 1] *= sizes[dim];
  erase(dim);
}

void Layout::split(int dim, int64_t outerSize) {
  insert(dim);
  sizes[dim] = outerSize;
  sizes[dim + 1] /= outerSize;
  strides[dim] = strides[dim + 1] * sizes[dim + 1];
}

void Layout::insert(int dim) {
  for (int i = rank++; i > dim; --i) {
    sizes[i] = sizes[i - 1];
    strides[i] = strides[i - 1];
  }
  sizes[dim] = strides[dim] = 1;
}

void Layout::erase(int dim) {
  --rank;
  for (int i = dim; i < rank; ++i) {
    sizes[i] = sizes[i + 1];
    strides[i] = strides[i + 1];
  }
}

std::ostream &operator<<(std::ostream &stream, const Layout &layout) {
  for (int dim = 0; dim < layout.rank; ++dim)
    stream << (dim ? "x" : "") << layout.sizes[dim];
  return stream;
}

} // namespace mlir::amp::runtime
