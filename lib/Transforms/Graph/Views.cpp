//===- Views.cpp - Reshapes and slices of permuted tensors ----------------===//

#include "Transforms/Graph/Views.h"
#include "Transforms/Graph/Access.h"
#include "Transforms/Graph/Tensors.h"
#include "amp/Dialect/Amp/AmpDialect.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace mlir::amp;

namespace {
/// A reshape's groups of dimensions, put in another order.
struct ReorderedGroups {
  ReorderedGroups(ArrayRef<ReassociationIndices> original,
                  ArrayRef<int64_t> order) {
    for (int64_t index : order) {
      ReassociationIndices &group = groups.emplace_back();
      for (int64_t dimension : original[index]) {
        group.push_back(static_cast<int64_t>(expandedOrder.size()));
        expandedOrder.push_back(dimension);
      }
    }
  }

  SmallVector<ReassociationIndices> groups;
  /// The order of the reshape's side that has the higher rank.
  DimensionOrder expandedOrder;
};
} // namespace

static RankedTensorType getTypeInOrder(Value value, ArrayRef<int64_t> order) {
  RankedTensorType type = getTensorType(value);
  return type.clone(applyPermutation(type.getShape(), order));
}

static OrderedView expandAsStored(OpBuilder &builder, LayoutMap &layouts,
                                  tensor::ExpandShapeOp op) {
  DimensionOrder order = layouts.getOrder(op.getSrc());
  auto [groups, expanded] =
      ReorderedGroups(op.getReassociationIndices(), order);
  return {tensor::ExpandShapeOp::create(
              builder, op.getLoc(), getTypeInOrder(op, expanded),
              layouts.get(op.getSrc(), order), groups,
              applyPermutation(op.getMixedOutputShape(), expanded)),
          expanded};
}

static std::optional<OrderedView> collapseAsStored(OpBuilder &builder,
                                                   LayoutMap &layouts,
                                                   tensor::CollapseShapeOp op) {
  SmallVector<ReassociationIndices> original = op.getReassociationIndices();
  if (original.empty())
    return std::nullopt;
  SmallVector<int64_t> positions =
      invertPermutationVector(layouts.getOrder(op.getSrc()));
  // Where a dimension of size 1 is stored says nothing.
  auto getPosition = [&](int64_t group) {
    for (int64_t dimension : original[group])
      if (op.getSrcType().getDimSize(dimension) != 1)
        return positions[dimension];
    return positions[original[group].front()];
  };
  auto order = llvm::to_vector(llvm::seq<int64_t>(original.size()));
  llvm::sort(order, [&](int64_t lhs, int64_t rhs) {
    return getPosition(lhs) < getPosition(rhs);
  });
  auto [groups, expanded] = ReorderedGroups(original, order);
  if (!layouts.isReshapeAway(op.getSrc(), expanded))
    return std::nullopt;
  return OrderedView{
      tensor::CollapseShapeOp::create(
          builder, op.getLoc(), layouts.get(op.getSrc(), expanded), groups),
      order};
}

static OrderedView sliceAsStored(OpBuilder &builder, LayoutMap &layouts,
                                 tensor::ExtractSliceOp op) {
  DimensionOrder order = layouts.getOrder(op.getSource());
  llvm::SmallBitVector dropped = op.getDroppedDims();
  DimensionOrder kept;
  for (int64_t dimension : order)
    if (!dropped[dimension])
      kept.push_back(llvm::count_if(
          llvm::seq(dimension), [&](int64_t each) { return !dropped[each]; }));
  return {tensor::ExtractSliceOp::create(
              builder, op.getLoc(), getTypeInOrder(op, kept),
              layouts.get(op.getSource(), order),
              applyPermutation(op.getMixedOffsets(), order),
              applyPermutation(op.getMixedSizes(), order),
              applyPermutation(op.getMixedStrides(), order)),
          kept};
}

std::optional<OrderedView>
mlir::amp::viewAsStored(OpBuilder &builder, LayoutMap &layouts, Operation *op) {
  if (!isa<tensor::CollapseShapeOp, tensor::ExpandShapeOp,
           tensor::ExtractSliceOp>(op) ||
      op->hasAttr(kPrecisionAttrName) ||
      isIdentityPermutation(layouts.getOrder(op->getOperand(0))))
    return std::nullopt;
  if (auto expand = dyn_cast<tensor::ExpandShapeOp>(op))
    return expandAsStored(builder, layouts, expand);
  if (auto collapse = dyn_cast<tensor::CollapseShapeOp>(op))
    return collapseAsStored(builder, layouts, collapse);
  return sliceAsStored(builder, layouts, cast<tensor::ExtractSliceOp>(op));
}

std::optional<DimensionOrder> mlir::amp::getOrderWantedByUser(Value value) {
  auto readers = llvm::make_filter_range(value.getUsers(), [](Operation *user) {
    return !isa<tensor::DimOp>(user);
  });
  if (!llvm::hasSingleElement(readers))
    return std::nullopt;
  Operation *user = *readers.begin();
  if (user->hasAttr(kPrecisionAttrName))
    return std::nullopt;
  if (auto collapse = dyn_cast<tensor::CollapseShapeOp>(user)) {
    std::optional<DimensionOrder> order = getOrderWantedByUser(collapse);
    if (!order || order->empty())
      return std::nullopt;
    return ReorderedGroups(collapse.getReassociationIndices(), *order)
        .expandedOrder;
  }
  std::optional<Move> move = Move::match(user);
  return move && move->source.tensor == value ? move->getPermutation()
                                              : std::nullopt;
}

void mlir::amp::readInputsAsStored(LayoutMap &layouts, linalg::GenericOp op) {
  if (!isElementwiseLinalgOp(op))
    return;
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  for (auto [input, map] : llvm::zip(op.getInputsMutable(), maps)) {
    if (!isa<TensorType>(input.get().getType()))
      continue;
    DimensionOrder order = layouts.getOrder(input.get());
    if (isIdentityPermutation(order) || order.back() + 1 != map.getNumResults())
      continue;
    input.set(layouts.get(input.get(), order));
    map = map.getSubMap(SmallVector<unsigned>(order.begin(), order.end()));
  }
  op.setIndexingMapsAttr(Builder(op.getContext()).getAffineMapArrayAttr(maps));
}

void mlir::amp::reshapeUnitTransposes(Operation *root) {
  root->walk([](Operation *op) {
    std::optional<SmallVector<int64_t>> permutation = matchTranspose(op);
    if (!permutation || op->hasAttr(kPrecisionAttrName) ||
        !movesOnlyUnitDimensions(op->getOperand(0), *permutation))
      return;
    OpBuilder builder(op);
    Value result = op->getResult(0);
    result.replaceAllUsesWith(
        reshapeUnitDimensions(builder, op->getLoc(), op->getOperand(0),
                              getTensorType(result).getShape()));
  });
}
