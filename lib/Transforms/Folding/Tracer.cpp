//===- Tracer.cpp - From IR values to formulas ----------------------------===//

#include "Transforms/Folding/Tracer.h"
#include "Support/Constants.h"
#include "Transforms/Folding/FoldingModel.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::amp;
using namespace mlir::amp::folding;

/// Bounds the recursion, well above what a norm's coefficients need.
constexpr unsigned kMaxTraceDepth = 64;

std::optional<Operator> folding::matchOperator(Operation *op) {
  return TypeSwitch<Operation *, std::optional<Operator>>(op)
      .Case([](arith::AddFOp) { return Operator::Add; })
      .Case([](arith::SubFOp) { return Operator::Subtract; })
      .Case([](arith::MulFOp) { return Operator::Multiply; })
      .Case([](arith::DivFOp) { return Operator::Divide; })
      .Case([](math::PowFOp) { return Operator::Power; })
      .Case([](math::SqrtOp) { return Operator::Sqrt; })
      .Case([](math::RsqrtOp) { return Operator::Rsqrt; })
      .Default([](Operation *) { return std::nullopt; });
}

std::optional<Term> Tracer::trace(Value value, const ChannelIndex &index) {
  if (depth == kMaxTraceDepth || !isa<FloatType>(getElementTypeOrSelf(value)))
    return std::nullopt;
  std::pair key(value, index.getKey(value.getContext()));
  if (auto found = known.find(key); found != known.end())
    return found->second;

  llvm::SaveAndRestore deeper(depth, depth + 1);
  std::optional<Term> term;
  if (auto type = dyn_cast<RankedTensorType>(value.getType()))
    term = traceTensor(value, index.clampTo(type));
  else if (isa<FloatType>(value.getType()))
    term = traceScalar(value, index);
  return known[key] = term;
}

std::optional<Term> Tracer::traceOperand(OpOperand &operand,
                                         const ChannelIndex &loops) {
  bool captured =
      isa<FloatType>(operand.get().getType()) &&
      operand.get().getParentBlock() != operand.getOwner()->getBlock();
  return trace(operand.get(), captured ? ChannelIndex() : loops);
}

std::optional<Term> Tracer::traceTensor(Value value,
                                        const ChannelIndex &index) {
  std::optional<FloatConstant> constant = FloatConstant::get(value);
  std::optional<Term> term;
  if (constant && constant->isSplat()) {
    term = formula.addLiteral((*constant)[0]);
  } else if (!index.isFixed()) {
    // It has several elements per channel, but may be a broadcast.
    return traceProducer(value, index);
  } else if (constant) {
    term = readTensor(value, index, Origin::Constant);
  } else {
    // Ops that cannot be evaluated now stay in the IR, and are not repeated.
    Origin origin = getOrigin(value);
    if (origin != Origin::Constant)
      term = readTensor(value, index, origin);
    if (!term)
      term = traceProducer(value, index);
    if (!term)
      term = readTensor(value, index, std::max(origin, Origin::Frozen));
  }
  if (term && index.isFixed() && !index.getPositions().empty())
    term->perChannel |=
        index.dependsOnChannel() || formula.getNumChannels() == 1;
  return term;
}

std::optional<Term> Tracer::traceScalar(Value value,
                                        const ChannelIndex &loops) {
  FloatAttr literal;
  if (matchPattern(value, m_Constant(&literal)))
    return formula.addLiteral(literal.getValueAsDouble());
  if (std::optional<Term> term = traceProducer(value, loops))
    return term;
  if (isa<linalg::LinalgOp>(value.getParentBlock()->getParentOp()))
    return std::nullopt;
  return formula.addInput(value, nullptr,
                          std::max(getOrigin(value), Origin::Frozen));
}

std::optional<Term> Tracer::traceProducer(Value value,
                                          const ChannelIndex &index) {
  Operation *op = value.getDefiningOp();
  if (!op) {
    Operation *owner = value.getParentBlock()->getParentOp();
    return FoldingModel::get(owner).trace(value, index, *this);
  }
  if (op->hasTrait<OpTrait::Elementwise>())
    return traceArithmetic(op, index);

  const FoldingModel &model = FoldingModel::get(op);
  std::optional<Rearrangement> view = model.matchRearrangement(op);
  if (!view)
    return model.trace(value, index, *this);
  if (view->permutation)
    return trace(view->source,
                 index.permute(invertPermutationVector(*view->permutation)));
  return trace(view->source,
               index.reshape(cast<ShapedType>(value.getType()),
                             cast<ShapedType>(view->source.getType()),
                             view->groups));
}

std::optional<Term> Tracer::traceArithmetic(Operation *op,
                                            const ChannelIndex &index) {
  // Rounding to f32 can be left to the end, but a narrower cast is observable.
  bool isIdentity = isa<arith::ExtFOp>(op) ||
                    (isa<arith::TruncFOp>(op) &&
                     getElementTypeOrSelf(op->getResult(0)).isF32());
  std::optional<Operator> kind = matchOperator(op);
  if (!kind && !isIdentity && !isa<arith::NegFOp>(op))
    return std::nullopt;

  SmallVector<Term> operands;
  for (OpOperand &operand : op->getOpOperands()) {
    std::optional<Term> term = traceOperand(operand, index);
    if (!term)
      return std::nullopt;
    operands.push_back(*term);
  }
  if (kind)
    return formula.apply(*kind, operands);
  if (isIdentity)
    return operands.front();
  return formula.apply(Operator::Multiply,
                       {operands.front(), formula.addLiteral(-1)});
}

std::optional<Term> Tracer::readTensor(Value value, const ChannelIndex &index,
                                       Origin origin) {
  auto type = cast<ShapedType>(value.getType());
  // Nothing is ever read from a term that cannot be folded.
  if (origin > Origin::Frozen)
    return formula.addInput(value, nullptr, origin);
  if (!type.hasStaticShape())
    return std::nullopt;

  AffineExpr offset = index.getOffset(type);
  SmallVector<int64_t> offsets =
      evaluateForChannels(offset, formula.getNumChannels());
  // A cast through dynamic sizes can hide a tensor that is too small.
  if (llvm::any_of(offsets,
                   [&](int64_t at) { return at >= type.getNumElements(); }))
    return std::nullopt;
  if (llvm::equal(offsets, llvm::seq(formula.getNumChannels())))
    offset = getAffineDimExpr(0, type.getContext());
  return formula.addInput(value, offset, origin);
}
