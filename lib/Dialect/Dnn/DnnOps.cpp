//===- DnnOps.cpp - Verifiers and effects of dnn ops ----------------------===//

#include "amp/Dialect/Dnn/DnnOps.h"
#include "Dialect/Dnn/PostOpSyntax.h"
#include "Dialect/Dnn/Verifiers.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::dnn;

static void
getPrimitiveEffects(DestinationStyleOpInterface op,
                    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  auto contraction = dyn_cast<ContractionOpInterface>(op.getOperation());
  for (OpOperand &operand : op->getOpOperands()) {
    if (!isa<MemRefType>(operand.get().getType()))
      continue;
    bool isInit = op.isDpsInit(&operand);
    if (!isInit || (contraction && contraction.hasSum()))
      effects.emplace_back(MemoryEffects::Read::get(), &operand);
    if (isInit)
      effects.emplace_back(MemoryEffects::Write::get(), &operand);
  }
}

#define GET_OP_CLASSES
#include "amp/Dialect/Dnn/DnnOps.cpp.inc"

//===----------------------------------------------------------------------===//
// Shared checks
//===----------------------------------------------------------------------===//

static SmallVector<int64_t>
getOrder(std::optional<ArrayRef<int64_t>> permutation, ShapedType type) {
  if (permutation)
    return llvm::to_vector(*permutation);
  return llvm::to_vector(llvm::seq<int64_t>(type.getRank()));
}

static LogicalResult verifyOrder(Operation *op, StringRef name,
                                 ArrayRef<int64_t> order, ShapedType type) {
  auto sorted = llvm::to_vector(order);
  llvm::sort(sorted);
  if (llvm::equal(sorted, llvm::seq<int64_t>(type.getRank())))
    return success();
  return op->emitOpError("expects '") << name << "' to be a permutation of "
                                      << type.getRank() << " dimensions";
}

static LogicalResult verifyShape(Operation *op, StringRef name, Value value,
                                 ArrayRef<int64_t> expected) {
  return verifyShapes(op, expected, {{name, value}});
}

/// As `verifyShape`, for an operand that is used through `order`.
static LogicalResult verifyPermutedShape(Operation *op, StringRef name,
                                         Value value, ArrayRef<int64_t> order,
                                         ArrayRef<int64_t> expected) {
  return verifyShape(
      op, name, value,
      applyPermutation(expected, invertPermutationVector(order)));
}

static LogicalResult verifyContraction(ContractionOpInterface op,
                                       int64_t channels) {
  SmallVector<PostOpAttr> postOps = op.getPostOpList();
  if (postOps.size() > kMaxPostOps)
    return op.emitOpError("takes at most ") << kMaxPostOps << " post-ops";
  if (llvm::count(postOps, PostOpAttr::get(op.getContext(), PostOpKind::Sum)) >
      1)
    return op.emitOpError("takes at most one 'sum' post-op");
  return verifyShape(op, "a bias", op.getBias(), channels);
}

//===----------------------------------------------------------------------===//
// Ops
//===----------------------------------------------------------------------===//

LogicalResult ConvolutionOp::verify() {
  if (failed(verifyConvolution(*this, getGroups(), getSource(), getWeights(),
                               {"a result", getInit()})))
    return failure();
  return verifyContraction(*this, getWeights().getType().getDimSize(0));
}

SmallVector<int64_t> MatmulOp::getSourceOrder() {
  return getOrder(getSourcePermutation(), getSource().getType());
}

SmallVector<int64_t> MatmulOp::getWeightsOrder() {
  return getOrder(getWeightsPermutation(), getWeights().getType());
}

SmallVector<int64_t> MatmulOp::getResultOrder() {
  return getOrder(getResultPermutation(), getInit().getType());
}

LogicalResult MatmulOp::verify() {
  ShapedType sourceType = getSource().getType();
  ShapedType weightsType = getWeights().getType();
  int64_t rank = sourceType.getRank();
  if (rank < 2 || getInit().getType().getRank() != rank)
    return emitOpError("expects a source and a result of one rank, at least 2");
  if (weightsType.getRank() != 2 && weightsType.getRank() != rank)
    return emitOpError("expects weights of rank 2 or of the source's rank");
  if (isa<PackedType>(weightsType) && getWeightsPermutation())
    return emitOpError("cannot permute packed weights");
  if (failed(verifyOperands(*this)) ||
      failed(verifyOrder(*this, getSourcePermutationAttrName(),
                         getSourceOrder(), sourceType)) ||
      failed(verifyOrder(*this, getWeightsPermutationAttrName(),
                         getWeightsOrder(), weightsType)) ||
      failed(verifyOrder(*this, getResultPermutationAttrName(),
                         getResultOrder(), getInit().getType())))
    return failure();

  SmallVector<int64_t> source =
      applyPermutation(sourceType.getShape(), getSourceOrder());
  SmallVector<int64_t> weights =
      applyPermutation(weightsType.getShape(), getWeightsOrder());
  SmallVector<int64_t> expected = weights;
  expected[weights.size() - 2] = source.back();
  for (size_t batch = 0; batch + 2 < weights.size(); ++batch)
    if (weights[batch] != 1)
      expected[batch] = source[batch];
  if (failed(verifyPermutedShape(*this, "weights", getWeights(),
                                 getWeightsOrder(), expected)))
    return failure();

  expected = source;
  expected.back() = weights.back();
  if (failed(verifyPermutedShape(*this, "a result", getInit(), getResultOrder(),
                                 expected)))
    return failure();
  return verifyContraction(*this, weights.back());
}

LogicalResult PoolOp::verify() {
  return verifyPooling(*this, getWindow(), getSource(),
                       {"a result", getInit()});
}

LogicalResult BatchNormOp::verify() {
  return verifyBatchNorm(*this, getLayout(), getSource(),
                         {{"a scale", getScale()},
                          {"a shift", getShift()},
                          {"a mean", getMean()},
                          {"a variance", getVariance()}},
                         {{"a result", getInit()}});
}

LogicalResult LayerNormOp::verify() {
  ArrayRef<int64_t> shape = getSource().getType().getShape();
  if (shape.empty())
    return emitOpError("expects a source of rank 1 or more");
  if (failed(verifyOperands(*this)) ||
      failed(verifyShapes(*this, shape.back(),
                          {{"a scale", getScale()}, {"a shift", getShift()}})))
    return failure();
  return verifyShapes(*this, shape,
                      {{"an addend", getAddend()},
                       {"a result", getInit()},
                       {"a rounded result", getRounded()}});
}

SmallVector<int64_t> AttentionOp::getQueryOrder() {
  return getOrder(getQueryPermutation(), getQuery().getType());
}

SmallVector<int64_t> AttentionOp::getKeyOrder() {
  return getOrder(getKeyPermutation(), getKey().getType());
}

SmallVector<int64_t> AttentionOp::getValueOrder() {
  return getOrder(getValuePermutation(), getValue().getType());
}

SmallVector<int64_t> AttentionOp::getResultOrder() {
  return getOrder(getResultPermutation(), getInit().getType());
}

LogicalResult AttentionOp::verify() {
  int64_t rank = getQuery().getType().getRank();
  if (rank < 2 || rank > 5 || llvm::any_of(getOperands(), [&](Value operand) {
        return cast<ShapedType>(operand.getType()).getRank() != rank;
      }))
    return emitOpError("expects operands of one rank, from 2 to 5");
  if (failed(verifyOperands(*this)) ||
      failed(verifyOrder(*this, getQueryPermutationAttrName(), getQueryOrder(),
                         getQuery().getType())) ||
      failed(verifyOrder(*this, getKeyPermutationAttrName(), getKeyOrder(),
                         getKey().getType())) ||
      failed(verifyOrder(*this, getValuePermutationAttrName(), getValueOrder(),
                         getValue().getType())) ||
      failed(verifyOrder(*this, getResultPermutationAttrName(),
                         getResultOrder(), getInit().getType())))
    return failure();

  SmallVector<int64_t> query =
      applyPermutation(getQuery().getType().getShape(), getQueryOrder());
  SmallVector<int64_t> key =
      applyPermutation(getKey().getType().getShape(), getKeyOrder());
  SmallVector<int64_t> value =
      applyPermutation(getValue().getType().getShape(), getValueOrder());
  // The query's batch and then `rows` and `columns`, but 1 wherever `unit` is.
  auto expect = [&](int64_t rows, int64_t columns, ArrayRef<int64_t> unit) {
    SmallVector<int64_t> shape = query;
    shape[rank - 2] = rows;
    shape[rank - 1] = columns;
    for (auto [size, given] : llvm::zip(shape, unit))
      if (given == 1)
        size = 1;
    return shape;
  };
  int64_t queries = query[rank - 2], keys = key[rank - 2];
  return success(
      succeeded(verifyPermutedShape(
          *this, "a key", getKey(), getKeyOrder(),
          expect(keys, query.back(), ArrayRef(key).drop_back(2)))) &&
      succeeded(verifyPermutedShape(
          *this, "a value", getValue(), getValueOrder(),
          expect(keys, value.back(), ArrayRef(value).drop_back(2)))) &&
      (!getMask() ||
       succeeded(verifyShape(
           *this, "a mask", getMask(),
           expect(queries, keys, getMask().getType().getShape())))) &&
      succeeded(verifyPermutedShape(*this, "a result", getInit(),
                                    getResultOrder(),
                                    expect(queries, value.back(), {}))));
}

LogicalResult SoftmaxOp::verify() {
  ArrayRef<int64_t> shape = getSource().getType().getShape();
  if (getAxis() >= shape.size())
    return emitOpError("has no dimension ") << getAxis();
  if (failed(verifyOperands(*this)))
    return failure();
  return verifyShape(*this, "a result", getInit(), shape);
}

LogicalResult ReorderOp::verify() {
  ShapedType source = getSource().getType();
  if (failed(verifyOperands(*this)) ||
      failed(verifyOrder(*this, getPermutationAttrName(), getPermutation(),
                         source)))
    return failure();
  return verifyShape(*this, "a result", getInit(),
                     applyPermutation(source.getShape(), getPermutation()));
}

SmallVector<int64_t> PackOp::getSourceOrder() {
  return getOrder(getPermutation(), getSource().getType());
}

void PackOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  if (isa<MemRefType>(getSource().getType()))
    effects.emplace_back(MemoryEffects::Read::get(), &getSourceMutable());
}

LogicalResult PackOp::verify() {
  ShapedType source = getSource().getType();
  if (failed(verifyOperands(*this)) ||
      failed(verifyOrder(*this, getPermutationAttrName(), getSourceOrder(),
                         source)))
    return failure();
  if (!source.hasStaticShape())
    return emitOpError("expects a static shape");
  auto expected = PackedType::get(
      getContext(), applyPermutation(source.getShape(), getSourceOrder()),
      source.getElementType().isF32() ? getType().getElementType()
                                      : source.getElementType());
  if (getType() != expected)
    return emitOpError("expects a result of type ") << expected;
  return success();
}
