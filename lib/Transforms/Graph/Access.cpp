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

#include <cmath>

using namespace mlir;
using namespace mlir::amp;

/// These bound each walk up the graph, which keeps the passes linear.
constexpr int kMaxLookThrough = 32;
constexpr int kMaxConstantDepth = 5;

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

Value mlir::amp::matchNarrowing(Value tensor) {
  Operation *op = tensor.getDefiningOp();
  auto type = dyn_cast<RankedTensorType>(tensor.getType());
  if (!type || !isa<BFloat16Type, Float16Type>(type.getElementType()))
    return {};
  Value source = isPlainFloatCast(op) ? op->getOperand(0) : Value();
  if (std::optional<Move> move = Move::match(op);
      move && move->source.isIdentity(type.getShape()))
    source = move->source.tensor;
  return source && getElementTypeOrSelf(source).isF32() ? source : Value();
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

std::optional<double> mlir::amp::getUniformValue(Value value) {
  SmallVector<FloatType> types;
  for (; value && types.size() < kMaxLookThrough;
       value = getUniformSource(value)) {
    auto type = dyn_cast<FloatType>(getElementTypeOrSelf(value));
    if (!type || type.getWidth() > 64)
      break;
    types.push_back(type);
    std::optional<APFloat> literal = getUniformLiteral(value);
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

static std::optional<double> applyToConstants(Operation *op,
                                              ArrayRef<double> operands) {
  double first = operands.front(), last = operands.back();
  if (isPlainFloatCast(op))
    return first;
  if (isa<arith::SIToFPOp>(op))
    return getElementTypeOrSelf(op->getOperand(0)).isInteger(1) ? -first
                                                                : first;
  if (isa<arith::NegFOp>(op))
    return -first;
  if (isa<arith::AddFOp>(op))
    return first + last;
  if (isa<arith::SubFOp>(op))
    return first - last;
  if (isa<arith::MulFOp>(op))
    return first * last;
  if (isa<arith::DivFOp>(op))
    return first / last;
  if (isa<math::SqrtOp>(op))
    return std::sqrt(first);
  if (isa<math::RsqrtOp>(op))
    return 1 / std::sqrt(first);
  if (isa<math::PowFOp>(op))
    return std::pow(first, last);
  if (auto compare = dyn_cast<arith::CmpFOp>(op))
    return arith::applyCmpPredicate(compare.getPredicate(), APFloat(first),
                                    APFloat(last));
  return std::nullopt;
}

static std::optional<double> evaluateToDepth(Value value, int depth) {
  // A cast rounds, and so is a step of its own.
  for (int step = 0; step < kMaxLookThrough; ++step) {
    Value source = getUniformSource(value);
    if (!source || isPlainFloatCast(value.getDefiningOp()))
      break;
    value = source;
  }
  Operation *op = value.getDefiningOp();
  APInt integer;
  if (matchPattern(value, m_ConstantInt(&integer)))
    return integer.roundToDouble(/*isSigned=*/integer.getBitWidth() != 1);
  if (matchPattern(value, m_Constant()))
    return getUniformValue(value);
  if (!op || depth == 0 || op->getNumOperands() == 0 ||
      !op->hasTrait<OpTrait::Elementwise>())
    return std::nullopt;

  SmallVector<double> operands;
  for (Value operand : op->getOperands()) {
    std::optional<double> known = evaluateToDepth(operand, depth - 1);
    if (!known)
      return std::nullopt;
    operands.push_back(*known);
  }
  std::optional<double> exact = applyToConstants(op, operands);
  auto type = dyn_cast<FloatType>(getElementTypeOrSelf(value));
  if (!exact || !type || type.getWidth() >= 64)
    return exact;
  APFloat rounded(*exact);
  bool losesInfo = false;
  rounded.convert(type.getFloatSemantics(), APFloat::rmNearestTiesToEven,
                  &losesInfo);
  return rounded.convertToDouble();
}

std::optional<double> mlir::amp::evaluateUniformValue(Value value) {
  return evaluateToDepth(value, kMaxConstantDepth);
}
