//===- Halves.cpp - Elementwise ops on rearranged halves of rows ----------===//

#include "Transforms/Graph/Halves.h"
#include "Transforms/Graph/Access.h"
#include "Transforms/Graph/Tensors.h"
#include "amp/Dialect/Amp/AmpDialect.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::amp;

namespace {
struct HalfRow {
  static std::optional<HalfRow> match(Value tensor);

  Value slice;
  bool isNegated = false;
};
} // namespace

std::optional<HalfRow> HalfRow::match(Value tensor) {
  if (tensor.getDefiningOp<tensor::ExtractSliceOp>())
    return HalfRow{tensor};
  auto op = tensor.getDefiningOp<linalg::LinalgOp>();
  if (!isElementwiseLinalgOp(op) || isPinned(op))
    return std::nullopt;
  auto negation = getYieldedValue(op).getDefiningOp<arith::NegFOp>();
  OpOperand *operand =
      negation ? getOperandBehind(negation.getOperand()) : nullptr;
  if (!operand || operand->getOwner() != op ||
      !operand->get().getDefiningOp<tensor::ExtractSliceOp>())
    return std::nullopt;
  std::optional<Access> read = Access::get(*operand);
  if (!read || !read->isIdentity(getTensorType(tensor).getShape()))
    return std::nullopt;
  return HalfRow{operand->get(), /*isNegated=*/true};
}

static std::optional<std::array<HalfRow, 2>> matchHalves(OpOperand &operand) {
  auto concat = operand.get().getDefiningOp<tensor::ConcatOp>();
  if (!concat || concat.getNumOperands() != 2 || isPinned(concat) ||
      static_cast<int64_t>(concat.getDim()) != concat.getRank() - 1)
    return std::nullopt;
  std::optional<Access> read = Access::get(operand);
  ArrayRef<int64_t> shape =
      getTensorType(operand.getOwner()->getResult(0)).getShape();
  auto half = llvm::to_vector(shape);
  if (!read || !read->isIdentity(shape) || shape.back() < 2)
    return std::nullopt;
  half.back() /= 2;
  auto first = HalfRow::match(concat.getOperand(0));
  auto second = HalfRow::match(concat.getOperand(1));
  if (!first || !second ||
      getTensorType(first->slice).getShape() != ArrayRef(half) ||
      first->slice.getType() != second->slice.getType())
    return std::nullopt;
  return std::array{*first, *second};
}

/// The groups of a reshape that splits the last of `rank` dimensions.
static SmallVector<ReassociationIndices> getHalvingGroups(int64_t rank) {
  SmallVector<ReassociationIndices> groups;
  for (int64_t dimension : llvm::seq(rank))
    groups.push_back({dimension});
  groups.back().push_back(rank);
  return groups;
}

static Value splitRows(OpBuilder &builder, Location location, Value tensor) {
  RankedTensorType type = getTensorType(tensor);
  auto shape = llvm::to_vector(type.getShape().drop_back());
  shape.append({2, type.getShape().back() / 2});
  return tensor::ExpandShapeOp::create(builder, location, type.clone(shape),
                                       tensor,
                                       getHalvingGroups(type.getRank()));
}

/// Whether each operand either ignores the last loop or has it as its rows.
static bool canSplitLastLoop(linalg::GenericOp op) {
  return llvm::all_of(op->getOpOperands(), [&](OpOperand &operand) {
    AffineMap map = op.getMatchingIndexingMap(&operand);
    unsigned last = op.getNumLoops() - 1;
    return map.isProjectedPermutation(/*allowZeroInResults=*/true) &&
           (!map.isFunctionOfDim(last) ||
            (map.getResults().back().isFunctionOfDim(last) &&
             !ShapedType::isDynamic(op.getShape(&operand).back())));
  });
}

/// The last loop becomes one over the halves and one within each.
static void rewriteOverHalves(linalg::GenericOp op, OpOperand &joined,
                              const std::array<HalfRow, 2> &halves) {
  OpBuilder builder(op);
  Location location = op.getLoc();
  unsigned side = op.getNumLoops() - 1, loops = side + 2;
  SmallVector<Value> operands;
  SmallVector<AffineMap> maps;
  auto addOperand = [&](Value value, ArrayRef<AffineExpr> subscripts) {
    operands.push_back(value);
    maps.push_back(AffineMap::get(loops, 0, subscripts, op.getContext()));
  };
  auto inHalf =
      llvm::to_vector(op.getMatchingIndexingMap(&joined).getResults());
  inHalf.back() = builder.getAffineDimExpr(side + 1);
  addOperand(halves[0].slice, inHalf);
  for (OpOperand &operand : op->getOpOperands()) {
    AffineMap map = op.getMatchingIndexingMap(&operand);
    auto subscripts = llvm::to_vector(map.getResults());
    if (&operand == &joined) {
      addOperand(halves[1].slice, inHalf);
    } else if (map.isFunctionOfDim(side)) {
      subscripts.push_back(inHalf.back());
      addOperand(splitRows(builder, location, operand.get()), subscripts);
    } else {
      addOperand(operand.get(), subscripts);
    }
  }

  auto buildBody = [&](OpBuilder &body, Location, ValueRange elements) {
    std::array<Value, 2> choices = {elements.front(),
                                    elements[joined.getOperandNumber() + 1]};
    for (auto [choice, half] : llvm::zip_equal(choices, halves))
      if (half.isNegated)
        choice = arith::NegFOp::create(body, location, choice);
    Value index = linalg::IndexOp::create(body, location, side);
    Value zero =
        arith::ConstantOp::create(body, location, body.getIndexAttr(0));
    Value isFirst = arith::CmpIOp::create(
        body, location, arith::CmpIPredicate::eq, index, zero);
    IRMapping mapping;
    mapping.map(op.getBody()->getArguments(), elements.drop_front());
    mapping.map(op.getMatchingBlockArgument(&joined),
                arith::SelectOp::create(body, location, isFirst, choices[0],
                                        choices[1]));
    for (Operation &scalar : *op.getBody())
      body.clone(scalar, mapping);
  };
  Value init = operands.pop_back_val();
  auto split = linalg::GenericOp::create(
      builder, location, init.getType(), operands, init, maps,
      SmallVector<utils::IteratorType>(loops, utils::IteratorType::parallel),
      buildBody);
  op.getResult(0).replaceAllUsesWith(tensor::CollapseShapeOp::create(
      builder, location, split.getResult(0), getHalvingGroups(side + 1)));
}

bool mlir::amp::absorbHalves(linalg::GenericOp op) {
  if (!isElementwiseLinalgOp(op) || isPinned(op) || op.hasIndexSemantics() ||
      op.getNumLoops() == 0 || !op.getIndexingMapsArray().back().isIdentity() ||
      !canSplitLastLoop(op))
    return false;
  for (OpOperand *operand : op.getDpsInputOperands()) {
    if (auto halves = matchHalves(*operand)) {
      rewriteOverHalves(op, *operand, *halves);
      return true;
    }
  }
  return false;
}
