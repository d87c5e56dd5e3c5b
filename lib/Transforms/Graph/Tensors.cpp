//===- Tensors.cpp - Building and tidying tensor ops ----------------------===//

#include "Transforms/Graph/Tensors.h"
#include "Dialect/Amp/Probe.h"
#include "amp/Dialect/Amp/AmpDialect.h"
#include "amp/Dialect/Dnn/DnnOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::amp;

bool mlir::amp::isOnPlainTensors(Operation *op) {
  auto isPlain = [](Type type) {
    if (auto tensor = dyn_cast<RankedTensorType>(type))
      return !tensor.getEncoding() && !isa<ShapedType>(tensor.getElementType());
    return isa<dnn::PackedType>(type) || !isa<ShapedType>(type);
  };
  return op->getNumResults() != 0 &&
         llvm::all_of(op->getOperandTypes(), isPlain) &&
         llvm::all_of(op->getResultTypes(), isPlain);
}

RankedTensorType mlir::amp::getTensorType(Value value) {
  return cast<RankedTensorType>(value.getType());
}

SmallVector<OpFoldResult>
mlir::amp::createSizes(OpBuilder &builder, Location location, Value tensor) {
  if (auto empty = tensor.getDefiningOp<tensor::EmptyOp>())
    return empty.getMixedSizes();
  SmallVector<OpFoldResult> sizes;
  for (auto [index, size] : llvm::enumerate(getTensorType(tensor).getShape())) {
    if (ShapedType::isDynamic(size))
      sizes.push_back(
          builder.createOrFold<tensor::DimOp>(location, tensor, index));
    else
      sizes.push_back(builder.getIndexAttr(size));
  }
  return sizes;
}

Value mlir::amp::createEmptyLike(OpBuilder &builder, Location location,
                                 Value like, Type elementType,
                                 ArrayRef<int64_t> permutation) {
  SmallVector<OpFoldResult> sizes = createSizes(builder, location, like);
  if (!permutation.empty())
    applyPermutationToVector(sizes, permutation);
  return tensor::EmptyOp::create(builder, location, sizes, elementType);
}

Value mlir::amp::createCastLoop(OpBuilder &builder, Location location,
                                Value value, Type elementType) {
  Value init = createEmptyLike(builder, location, value, elementType);
  unsigned rank = getTensorType(value).getRank();
  SmallVector<AffineMap> maps(2, builder.getMultiDimIdentityMap(rank));
  SmallVector<utils::IteratorType> loops(rank, utils::IteratorType::parallel);
  auto buildBody = [&](OpBuilder &body, Location, ValueRange arguments) {
    linalg::YieldOp::create(body, location,
                            convertScalarToDtype(body, location, arguments[0],
                                                 elementType,
                                                 /*isUnsignedCast=*/false));
  };
  return linalg::GenericOp::create(builder, location, init.getType(), value,
                                   init, maps, loops, buildBody)
      .getResult(0);
}

Value mlir::amp::createTranspose(OpBuilder &builder, Location location,
                                 Value value, ArrayRef<int64_t> permutation) {
  if (isIdentityPermutation(permutation))
    return value;
  Value init =
      createEmptyLike(builder, location, value,
                      getTensorType(value).getElementType(), permutation);
  return linalg::TransposeOp::create(builder, location, value, init,
                                     permutation)
      ->getResult(0);
}

bool mlir::amp::movesOnlyUnitDimensions(Value value,
                                        SmallVector<int64_t> permutation) {
  ArrayRef<int64_t> shape = getTensorType(value).getShape();
  llvm::erase_if(permutation, [&](int64_t index) { return shape[index] == 1; });
  return llvm::is_sorted(permutation);
}

/// Groups each dimension of size 1 with a neighbour of another size.
static SmallVector<ReassociationIndices>
groupUnitDimensions(ArrayRef<int64_t> shape) {
  SmallVector<ReassociationIndices> groups;
  ReassociationIndices pending;
  for (auto [index, size] : llvm::enumerate(shape)) {
    pending.push_back(static_cast<int64_t>(index));
    if (size != 1)
      groups.push_back(std::exchange(pending, {}));
  }
  if (!groups.empty())
    groups.back().append(pending);
  return groups;
}

Value mlir::amp::reshapeUnitDimensions(OpBuilder &builder, Location location,
                                       Value value, ArrayRef<int64_t> shape) {
  RankedTensorType type = getTensorType(value);
  if (type.getShape() == shape)
    return value;
  if (llvm::is_contained(type.getShape(), 1))
    value = builder.createOrFold<tensor::CollapseShapeOp>(
        location, value, groupUnitDimensions(type.getShape()));
  if (llvm::is_contained(shape, 1))
    value = builder.createOrFold<tensor::ExpandShapeOp>(
        location, type.clone(shape), value, groupUnitDimensions(shape));
  return value;
}

Value mlir::amp::createVector(OpBuilder &builder, Location location,
                              Value value) {
  ArrayRef<int64_t> shape = getTensorType(value).getShape();
  const int64_t *size =
      llvm::find_if(shape, [](int64_t each) { return each != 1; });
  return reshapeUnitDimensions(builder, location, value,
                               size == shape.end() ? 1 : *size);
}

Value mlir::amp::createUniformVector(OpBuilder &builder, Location location,
                                     int64_t size, double element) {
  auto type = RankedTensorType::get(size, builder.getF32Type());
  return arith::ConstantOp::create(
      builder, location,
      DenseElementsAttr::get(type, static_cast<float>(element)));
}

linalg::GenericOp
mlir::amp::createGenericLike(OpBuilder &builder, linalg::LinalgOp op,
                             ValueRange inputs, ValueRange inits,
                             ArrayRef<AffineMap> maps,
                             ArrayRef<utils::IteratorType> loops) {
  auto generic = linalg::GenericOp::create(
      builder, op.getLoc(), inits.getTypes(), inputs, inits, maps, loops);
  IRMapping mapping;
  op->getRegion(0).cloneInto(&generic.getRegion(), mapping);
  // The body of `linalg.map` has no argument for the destination.
  Block *body = generic.getBody();
  for (Value init : generic->getOperands().drop_front(body->getNumArguments()))
    body->addArgument(getElementTypeOrSelf(init), op.getLoc());
  copyPin(op, generic);
  copyProbeMarks(op, generic);
  return generic;
}

void mlir::amp::bypassDimensionQueries(Operation *root) {
  root->walk([](tensor::DimOp query) {
    while (auto op =
               query.getSource().getDefiningOp<DestinationStyleOpInterface>())
      query.getSourceMutable().set(
          op.getTiedOpOperand(cast<OpResult>(query.getSource()))->get());
  });
}

void mlir::amp::eraseDeadOps(Operation *root) {
  root->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (op != root && isOpTriviallyDead(op))
      op->erase();
  });
}
