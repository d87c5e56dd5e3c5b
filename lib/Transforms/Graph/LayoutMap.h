//===- LayoutMap.h - Where each tensor's elements are -----------*- C++ -*-===//

#ifndef AMP_LIB_TRANSFORMS_GRAPH_LAYOUTMAP_H
#define AMP_LIB_TRANSFORMS_GRAPH_LAYOUTMAP_H

#include "mlir/IR/Builders.h"

namespace mlir::amp {

/// An order of a tensor's dimensions in memory: dimension `i` of the stored
/// tensor is dimension `order[i]` of the logical one.
using DimensionOrder = SmallVector<int64_t>;

/// Maps values of the original graph to the tensors that hold their elements,
/// and makes each other order that is asked for, once.
///
/// Transposes and casts are only recorded. They are carried out when a user
/// asks for the value, and so merge with the reorder that it needs, or cancel.
class LayoutMap {
public:
  /// Records that `stored` replaces `value`, in `order`.
  void replace(Value value, Value stored, ArrayRef<int64_t> order);

  /// Records that `value` is `source`, transposed by `permutation` and cast.
  void recordMove(Value value, Value source, ArrayRef<int64_t> permutation);

  /// Whether `value`, or what it is moved from, has been replaced.
  bool isReplaced(Value value) const;

  /// The tensor of the original graph of which `value` is only a cast, if any.
  Value getCastSource(Value value) const;

  /// The order in which `value` is to be had without moving its elements.
  DimensionOrder getOrder(Value value) const;

  /// Whether `value` in `order` differs from what is stored by a mere reshape.
  bool isReshapeAway(Value value, ArrayRef<int64_t> order) const;

  /// `value` in `order`, defined right after the tensor that stores it.
  Value get(Value value, ArrayRef<int64_t> order);

  /// `value` in its logical order.
  Value getLogical(Value value);

  /// A `tensor.empty` of the type that `get` would return.
  Value createEmpty(OpBuilder &builder, Value value,
                    ArrayRef<int64_t> order) const;

  /// The stored tensor, and its dimension that is `dimension` of `value`.
  std::pair<Value, int64_t> locate(Value value, int64_t dimension) const;

private:
  /// A value, as `stored` transposed by `permutation` and cast to its type.
  struct View {
    Value stored;
    SmallVector<int64_t> permutation;
    bool replaced = false;
  };

  View lookUp(Value value) const;

  DenseMap<Value, View> views;
  /// By stored tensor, permutation and element type.
  DenseMap<std::tuple<Value, Attribute, Type>, Value> reordered;
};

} // namespace mlir::amp

#endif // AMP_LIB_TRANSFORMS_GRAPH_LAYOUTMAP_H
