//===- Access.cpp - How linalg ops read their operands --------------------===//

#include "Transforms/Graph/Access.h"
#include "Support/Constants.h"
#include "Transforms/Graph/Tensors.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

using namespace mlir;
using namespace mlir::amp;

/// Bounds each walk up the graph, which keeps the passes linear.
constexpr int kMaxLookThrough = 32;

Access Access::getIdentity(Value tensor) {
  Access access{tensor, {}};
  for (auto [index, size] : llvm::enumerate(getTensorType(tensor).getShape()))
    access.dimensions.push_back(size == 1 ? kUnit
                                          : static_cast<int64_t>(index));
  return access;
}

std::optional<Access> Access::get(OpOperand &operand) {
  auto op = cast<linalg::LinalgOp>(operand.getOwner());
  auto type = dyn_cast<RankedTensorType>(operand.get().getType());
  if (!type)
    return std::nullopt;
  AffineMap resultMap = op.getMatchingIndexingMap(op.getDpsInitOperand(0));
  Access access{operand.get(), {}};
  for (auto [index, size] : llvm::zip_equal(
           op.getMatchingIndexingMap(&operand).getResults(), type.getShape())) {
    if (size == 1 && (isa<AffineDimExpr>(index) || index == 0))
      access.dimensions.push_back(kUnit);
    else if (std::optional<unsigned> found = resultMap.getResultPosition(index))
      access.dimensions.push_back(*found);
    else
      return std::nullopt;
  }
  return access;
}

bool Access::isIdentity(ArrayRef<int64_t> shape) const {
  return getTensorType(tensor).getShape() == shape &&
         dimensions == getIdentity(tensor).dimensions;
}

std::optional<Move> Move::match(Operation *op) {
  if (!isElementwiseLinalgOp(op))
    return std::nullopt;
  auto linalgOp = cast<linalg::LinalgOp>(op);
  Value moved = getYieldedValue(linalgOp);
  if (isPlainFloatCast(moved.getDefiningOp()))
    moved = moved.getDefiningOp()->getOperand(0);
  OpOperand *operand = getOperandBehind(moved);
  if (!operand || operand->getOwner() != op)
    return std::nullopt;
  std::optional<Access> source = Access::get(*operand);
  if (!source)
    return std::nullopt;
  return Move{*source, getTensorType(op->getResult(0))};
}

std::optional<SmallVector<int64_t>> Move::getPermutation() const {
  ArrayRef<int64_t> shape = resultType.getShape();
  if (source.dimensions.size() != shape.size())
    return std::nullopt;
  // Dimensions of size 1 pair up in order.
  SmallVector<int64_t> inverse = source.dimensions;
  const int64_t *unit = shape.begin();
  for (int64_t &dimension : inverse) {
    if (dimension != Access::kUnit)
      continue;
    unit = std::find(unit, shape.end(), 1);
    if (unit == shape.end())
      return std::nullopt;
    dimension = unit++ - shape.begin();
  }
  if (!isPermutationVector(inverse) ||
      !llvm::equal(applyPermutation(shape, inverse),
                   getTensorType(source.tensor).getShape()))
    return std::nullopt;
  return invertPermutationVector(inverse);
}

bool Move::isCast() const {
  return getElementTypeOrSelf(source.tensor) != resultType.getElementType();
}

std::optional<SmallVector<int64_t>> mlir::amp::matchTranspose(Operation *op) {
  std::optional<Move> move = Move::match(op);
  if (!move || move->isCast() || isCloneOp(op) ||
      cast<linalg::LinalgOp>(op).getNumDpsInputs() != 1 ||
      move->source.tensor != op->getOperand(0))
    return std::nullopt;
  return move->getPermutation();
}

Transposed mlir::amp::skipTransposes(Value tensor) {
  Transposed view{tensor,
                  llvm::to_vector(llvm::seq(getTensorType(tensor).getRank()))};
  for (int step = 0; step < kMaxLookThrough; ++step) {
    Operation *producer = view.source.getDefiningOp();
    std::optional<SmallVector<int64_t>> inner = matchTranspose(producer);
    if (!inner)
      break;
    view = {producer->getOperand(0),
            applyPermutation(*inner, view.permutation)};
  }
  return view;
}

bool mlir::amp::isElementwiseLinalgOp(Operation *op) {
  auto linalgOp = dyn_cast_if_present<linalg::LinalgOp>(op);
  return linalgOp && op->getNumResults() == 1 && isOnPlainTensors(op) &&
         linalgOp.getNumReductionLoops() == 0 &&
         linalgOp.getIndexingMapsArray().back().isPermutation() &&
         llvm::all_of(*linalgOp.getBlock(), [](Operation &scalar) {
           return scalar.getNumRegions() == 0 && isMemoryEffectFree(&scalar);
         });
}

bool mlir::amp::isCloneOp(Operation *op) {
  return isa<linalg::CopyOp>(op) && getElementTypeOrSelf(op->getOperand(0)) ==
                                        getElementTypeOrSelf(op->getOperand(1));
}

bool mlir::amp::isPlainFloatCast(Operation *op) {
  if (auto narrowing = dyn_cast_if_present<arith::TruncFOp>(op))
    return !narrowing.getRoundingmode();
  return isa_and_present<arith::ExtFOp>(op);
}

Value mlir::amp::getYieldedValue(linalg::LinalgOp op) {
  return op.getBlock()->getTerminator()->getOperand(0);
}

OpOperand *mlir::amp::getOperandBehind(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  if (!argument)
    return nullptr;
  auto op = dyn_cast<linalg::LinalgOp>(argument.getOwner()->getParentOp());
  return op ? op.getOpOperandsMatchingBBargs()[argument.getArgNumber()]
            : nullptr;
}

std::optional<Access> mlir::amp::lookThroughMove(const Access &access) {
  std::optional<Move> move = Move::match(access.tensor.getDefiningOp());
  if (!move || move->isCast())
    return std::nullopt;
  for (int64_t &dimension : move->source.dimensions)
    if (dimension != Access::kUnit)
      dimension = access.dimensions[dimension];
  return move->source;
}

std::optional<Access> mlir::amp::findVectorAlong(Access access,
                                                 ArrayRef<int64_t> shape,
                                                 int64_t dimension) {
  SmallVector<int64_t> expected;
  if (shape[dimension] != 1)
    expected.push_back(dimension);
  for (int step = 0; step < kMaxLookThrough; ++step) {
    SmallVector<int64_t> varying = access.dimensions;
    llvm::erase(varying, Access::kUnit);
    if (varying == expected)
      return access;
    std::optional<Access> source = lookThroughMove(access);
    if (!source)
      break;
    access = *source;
  }
  return std::nullopt;
}

/// The value whose elements `value` repeats, moves or casts, if there is one.
static Value getUniformSource(Value value) {
  if (OpOperand *operand = getOperandBehind(value)) {
    auto op = cast<linalg::LinalgOp>(operand->getOwner());
    bool accumulates = op.isDpsInit(operand) && !isElementwiseLinalgOp(op);
    return accumulates ? Value() : operand->get();
  }
  Operation *op = value.getDefiningOp();
  if (isElementwiseLinalgOp(op))
    return getYieldedValue(cast<linalg::LinalgOp>(op));
  if (isPlainFloatCast(op) ||
      isa_and_present<tensor::CastOp, tensor::CollapseShapeOp,
                      tensor::ExpandShapeOp, tensor::ExtractSliceOp,
                      tensor::SplatOp>(op))
    return op->getOperand(0);
  return {};
}

static std::optional<APFloat> getUniformLiteral(Value value) {
  APFloat literal(0.0);
  if (matchPattern(value, m_ConstantFloat(&literal)))
    return literal;
  std::optional<FloatConstant> constant = FloatConstant::get(value);
  if (constant && constant->getNumStored() == 1)
    return APFloat((*constant)[0]);
  return std::nullopt;
}

static std::optional<double> findUniformValue(Value value, int depth);

static std::optional<APFloat> computeUniformResult(Value value, int depth) {
  Operation *op = value.getDefiningOp();
  if (depth == 0 || !getElementTypeOrSelf(value).isF32() ||
      !isa_and_present<arith::DivFOp, arith::MulFOp, math::PowFOp,
                       math::RsqrtOp, math::SqrtOp>(op))
    return std::nullopt;
  SmallVector<double, 2> in;
  for (Value operand : op->getOperands()) {
    std::optional<double> uniform = findUniformValue(operand, depth - 1);
    if (!uniform)
      return std::nullopt;
    in.push_back(*uniform);
  }
  return APFloat(TypeSwitch<Operation *, double>(op)
                     .Case([&](arith::DivFOp) { return in[0] / in[1]; })
                     .Case([&](arith::MulFOp) { return in[0] * in[1]; })
                     .Case([&](math::PowFOp) { return std::pow(in[0], in[1]); })
                     .Case([&](math::RsqrtOp) { return 1 / std::sqrt(in[0]); })
                     .Default([&](Operation *) { return std::sqrt(in[0]); }));
}

/// Goes through at most `depth` levels of arithmetic.
static std::optional<double> findUniformValue(Value value, int depth) {
  SmallVector<FloatType> types;
  for (; value && types.size() < kMaxLookThrough;
       value = getUniformSource(value)) {
    auto type = dyn_cast<FloatType>(getElementTypeOrSelf(value));
    if (!type || type.getWidth() > 64)
      break;
    types.push_back(type);
    std::optional<APFloat> literal = getUniformLiteral(value);
    if (!literal)
      literal = computeUniformResult(value, depth);
    if (!literal)
      continue;
    bool losesInfo = false;
    for (FloatType step : llvm::reverse(types))
      literal->convert(step.getFloatSemantics(), APFloat::rmNearestTiesToEven,
                       &losesInfo);
    return literal->convertToDouble();
  }
  return std::nullopt;
}

std::optional<double> mlir::amp::getUniformValue(Value value) {
  return findUniformValue(value, /*depth=*/0);
}

std::optional<double> mlir::amp::evaluateUniformValue(Value value) {
  return findUniformValue(value, /*depth=*/3);
}
