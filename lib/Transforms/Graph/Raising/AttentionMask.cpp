//===- AttentionMask.cpp - What attention does to its scores --------------===//

#include "Transforms/Graph/Raising/AttentionMask.h"
#include "Transforms/Graph/Raising/Algebra.h"
#include "Transforms/Graph/Tensors.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

#include <limits>

using namespace mlir;
using namespace mlir::amp;

using MaskStep = AttentionMask::Step;

constexpr double kMaskedScore = -std::numeric_limits<double>::infinity();

/// To add this to a score is to replace the score: it rounds away.
constexpr double kAbsorbingScore = -1e30;

/// A replacement this low hides a key from any row that has another, and so may
/// be lowered further if it is the only step.
constexpr double kHidingScore = -1e9;

bool AttentionMask::canBeMerged() const {
  double highest = steps.size() == 1 ? kHidingScore : kAbsorbingScore;
  return llvm::all_of(steps, [&](const Step &step) {
    return step.kind == Step::Kind::Add || step.constant <= highest;
  });
}

/// Applies `steps` to a score of 0.
static Value createMaskAddend(OpBuilder &builder, Location location,
                              ArrayRef<MaskStep> steps, ValueRange elements) {
  auto number = [&](double value) -> Value {
    return arith::ConstantOp::create(
        builder, location, builder.getF32FloatAttr(static_cast<float>(value)));
  };
  Value mask = number(0);
  for (auto [step, given] : llvm::zip(steps, elements)) {
    Value element = given;
    if (step.kind != MaskStep::Kind::Add) {
      Value hidden = number(std::min(step.constant, kAbsorbingScore));
      bool keeps = step.kind == MaskStep::Kind::KeepIfTrue;
      mask =
          arith::SelectOp::create(builder, location, element,
                                  keeps ? mask : hidden, keeps ? hidden : mask);
      continue;
    }
    if (element.getType() != mask.getType())
      element =
          arith::ExtFOp::create(builder, location, mask.getType(), element);
    element = builder.createOrFold<arith::MulFOp>(location, element,
                                                  number(step.constant));
    mask = arith::AddFOp::create(builder, location, mask, element);
  }
  return mask;
}

/// Whether all of `steps` keep a score.
static Value createMaskCondition(OpBuilder &builder, Location location,
                                 ArrayRef<MaskStep> steps,
                                 ValueRange elements) {
  Value yes =
      arith::ConstantOp::create(builder, location, builder.getBoolAttr(true));
  Value mask = yes;
  for (auto [step, given] : llvm::zip(steps, elements)) {
    Value keeps = given;
    if (step.kind == MaskStep::Kind::KeepIfFalse)
      keeps = arith::XOrIOp::create(builder, location, keeps, yes);
    mask = builder.createOrFold<arith::AndIOp>(location, keeps, mask);
  }
  return mask;
}

Value AttentionMask::create(OpBuilder &builder, Location location,
                            ArrayRef<Value> tensors) const {
  if (steps.empty())
    return {};
  bool isBoolean = llvm::all_of(steps, [](const Step &step) {
    return step.kind != Step::Kind::Add && step.constant == kMaskedScore;
  });
  const Step &first = steps.front();
  if (steps.size() == 1 &&
      (isBoolean ? first.kind == Step::Kind::KeepIfTrue
                 : first.kind == Step::Kind::Add && first.constant == 1))
    return tensors.front();

  // The mask is broadcast wherever all of its parts are.
  int64_t rank = getTensorType(tensors.front()).getRank();
  SmallVector<OpFoldResult> sizes(rank, builder.getIndexAttr(1));
  SmallVector<AffineMap> maps;
  for (Value tensor : tensors) {
    SmallVector<AffineExpr> positions(rank, builder.getAffineConstantExpr(0));
    for (auto [index, size] :
         llvm::enumerate(getTensorType(tensor).getShape())) {
      if (size == 1)
        continue;
      positions[index] = builder.getAffineDimExpr(index);
      sizes[index] = builder.getIndexAttr(size);
      if (ShapedType::isDynamic(size))
        sizes[index] =
            builder.createOrFold<tensor::DimOp>(location, tensor, index);
    }
    maps.push_back(AffineMap::get(rank, 0, positions, builder.getContext()));
  }
  maps.push_back(builder.getMultiDimIdentityMap(rank));
  Type type = isBoolean ? Type(builder.getI1Type()) : builder.getF32Type();
  Value init = tensor::EmptyOp::create(builder, location, sizes, type);
  auto *combine = isBoolean ? createMaskCondition : createMaskAddend;
  return linalg::GenericOp::create(
             builder, location, init.getType(), tensors, init, maps,
             SmallVector<utils::IteratorType>(rank,
                                              utils::IteratorType::parallel),
             [&](OpBuilder &body, Location, ValueRange elements) {
               linalg::YieldOp::create(
                   body, location, combine(body, location, steps, elements));
             })
      .getResult(0);
}

std::optional<bool> mlir::amp::matchMaskedRowTest(Expression &expression,
                                                  Term condition,
                                                  const Term &scores,
                                                  ArrayRef<Axis> row) {
  bool isNegated = stripNegations(expression, condition);
  std::optional<Reduction> test = expression.matchReduction(condition);
  if (!test)
    return std::nullopt;
  // Either all are -inf, or any is not.
  bool isAll = test->kind == Reduction::Kind::All;
  if (test->start != (isAll ? 1 : 0))
    return std::nullopt;
  bool wantsEqual = isAll != stripNegations(expression, test->term);
  auto compare = dyn_cast_if_present<arith::CmpFOp>(
      expression.getProducer(expression.resolve(test->term)));
  auto sides = matchWithConstant<arith::CmpFOp>(expression, test->term);
  if (!sides || sides->constant != kMaskedScore ||
      compare.getPredicate() != (wantsEqual ? arith::CmpFPredicate::OEQ
                                            : arith::CmpFPredicate::UNE) ||
      !expression.unify(sides->term, scores) ||
      !expression.reducesOver(*test, row))
    return std::nullopt;
  return isAll != isNegated;
}
