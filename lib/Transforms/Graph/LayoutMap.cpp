//===- LayoutMap.cpp - Where each tensor's elements are -------------------===//

#include "Transforms/Graph/LayoutMap.h"
#include "Transforms/Graph/Tensors.h"
#include "amp/Dialect/Dnn/DnnOps.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::amp;

static DimensionOrder getLogicalOrder(Value value) {
  return llvm::to_vector(llvm::seq(getTensorType(value).getRank()));
}

/// Transposes and casts `stored` in the cheapest way.
static Value createReorder(OpBuilder &builder, Location location, Value stored,
                           ArrayRef<int64_t> permutation, Type elementType) {
  RankedTensorType type = getTensorType(stored);
  bool casts = type.getElementType() != elementType;
  auto createInit = [&] {
    return createEmptyLike(builder, location, stored, elementType, permutation);
  };
  if (stored.getDefiningOp<tensor::EmptyOp>())
    return createInit();
  if (auto fill = stored.getDefiningOp<linalg::FillOp>(); fill && !casts) {
    Value init = createEmptyLike(builder, location, fill.output(), elementType,
                                 permutation);
    return linalg::FillOp::create(builder, location, fill.value(), init)
        .getResult(0);
  }
  if (movesOnlyUnitDimensions(stored, llvm::to_vector(permutation))) {
    if (casts)
      stored = createCastLoop(builder, location, stored, elementType);
    return reshapeUnitDimensions(
        builder, location, stored,
        applyPermutation(type.getShape(), permutation));
  }
  // Casts of other tensors are never recorded.
  if (!dnn::isSupportedElementType(elementType) ||
      type.getRank() > dnn::kMaxRank)
    return createTranspose(builder, location, stored, permutation);
  Value init = createInit();
  return dnn::ReorderOp::create(builder, location, init.getType(), stored, init,
                                permutation)
      .getResult();
}

LayoutMap::View LayoutMap::lookUp(Value value) const {
  auto found = views.find(value);
  return found == views.end() ? View{value, getLogicalOrder(value)}
                              : found->second;
}

void LayoutMap::replace(Value value, Value stored, ArrayRef<int64_t> order) {
  views[value] = {stored, invertPermutationVector(order), /*replaced=*/true};
}

void LayoutMap::recordMove(Value value, Value source,
                           ArrayRef<int64_t> permutation) {
  View view = lookUp(source);
  Type sourceType = getElementTypeOrSelf(source);
  // Each cast rounds, so the first of two is carried out.
  if (getElementTypeOrSelf(view.stored) != sourceType &&
      getElementTypeOrSelf(value) != sourceType) {
    if (view.replaced)
      view.stored = get(source, getOrder(source));
    else
      view = {source, getLogicalOrder(source)};
  }
  applyPermutationToVector(view.permutation, permutation);
  views[value] = view;
}

bool LayoutMap::isReplaced(Value value) const {
  auto found = views.find(value);
  return found != views.end() && found->second.replaced;
}

Value LayoutMap::getCastSource(Value value) const {
  View view = lookUp(value);
  bool isCast =
      !view.replaced && isIdentityPermutation(view.permutation) &&
      getElementTypeOrSelf(view.stored) != getElementTypeOrSelf(value);
  return isCast ? view.stored : Value();
}

DimensionOrder LayoutMap::getOrder(Value value) const {
  return invertPermutationVector(lookUp(value).permutation);
}

bool LayoutMap::isReshapeAway(Value value, ArrayRef<int64_t> order) const {
  View view = lookUp(value);
  return movesOnlyUnitDimensions(view.stored,
                                 applyPermutation(view.permutation, order));
}

Value LayoutMap::get(Value value, ArrayRef<int64_t> order) {
  View view = lookUp(value);
  SmallVector<int64_t> permutation = applyPermutation(view.permutation, order);
  Type elementType = getElementTypeOrSelf(value);
  if (isIdentityPermutation(permutation)) {
    if (getElementTypeOrSelf(view.stored) == elementType)
      return view.stored;
    if (!view.replaced && isIdentityPermutation(order))
      return value;
  }

  OpBuilder builder(value.getContext());
  Value &result = reordered[{
      view.stored, builder.getDenseI64ArrayAttr(permutation), elementType}];
  if (!result) {
    builder.setInsertionPointAfterValue(view.stored);
    result = createReorder(builder, value.getLoc(), view.stored, permutation,
                           elementType);
  }
  return result;
}

Value LayoutMap::getLogical(Value value) {
  return isReplaced(value) ? get(value, getLogicalOrder(value)) : value;
}

Value LayoutMap::createEmpty(OpBuilder &builder, Value value,
                             ArrayRef<int64_t> order) const {
  View view = lookUp(value);
  return createEmptyLike(builder, value.getLoc(), view.stored,
                         getElementTypeOrSelf(value),
                         applyPermutation(view.permutation, order));
}

std::pair<Value, int64_t> LayoutMap::locate(Value value,
                                            int64_t dimension) const {
  View view = lookUp(value);
  return {view.stored, view.permutation[dimension]};
}
