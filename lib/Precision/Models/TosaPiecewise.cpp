//===- TosaPiecewise.cpp - Clamps, comparisons and selects in TOSA --------===//

#include "Precision/Models/Tosa.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/TypeUtilities.h"

#include <cfloat>
#include <cmath>

using namespace mlir;
using namespace mlir::amp;

/// `Minimum` or `Maximum` if `select` picks one of the two values it compares.
static std::optional<OpKind> getExtremumKind(tosa::SelectOp select) {
  Operation *compare = select.getInput1().getDefiningOp();
  if (!isa_and_present<tosa::GreaterOp, tosa::GreaterEqualOp>(compare))
    return std::nullopt;
  auto picks = [&](unsigned choice, unsigned side) {
    Value picked = select.getOperand(choice), seen = compare->getOperand(side);
    std::optional<double> splat = findTosaSplat(picked);
    return picked == seen || (splat && splat == findTosaSplat(seen));
  };
  if (picks(1, 0) && picks(2, 1))
    return OpKind::Maximum;
  if (picks(1, 1) && picks(2, 0))
    return OpKind::Minimum;
  return std::nullopt;
}

/// Whether `user` joins two pieces of a function of a compared value, as a
/// leaky relu does. Rounding then makes no discrete choice.
static bool joinsTosaPieces(Operation *compare, Operation *user) {
  auto select = dyn_cast<tosa::SelectOp>(user);
  if (!select || isa<tosa::EqualOp>(compare) || !hasFloatElements(select))
    return false;
  if (getExtremumKind(select))
    return true;
  Value variable = compare->getOperand(0), threshold = compare->getOperand(1);
  if (findTosaSplat(variable))
    std::swap(variable, threshold);
  return findTosaSplat(threshold) &&
         llvm::is_contained(select->getOperands(), variable);
}

namespace {

/// Exporters write "no bound" as the largest f32, which no narrow type holds.
struct TosaClampModel : TosaStepModel {
  TosaClampModel() : TosaStepModel(OpKind::Elementwise) {}

  static double getMagnitude(Attribute bound) {
    return std::abs(cast<FloatAttr>(bound).getValueAsDouble());
  }

  Term compute(Operation *op, ArrayRef<Term> inputs,
               OpDescriber &describer) const override {
    auto clamp = cast<tosa::ClampOp>(op);
    Attribute low = clamp.getMinVal(), high = clamp.getMaxVal();
    if (!isa<FloatAttr>(low) || !isa<FloatAttr>(high))
      return describer.apply(OpKind::Elementwise, inputs);
    Term raised =
        describer.apply(OpKind::Maximum, {inputs[0], describer.constant(low)});
    SmallVector<Term> outcomes = {
        describer.apply(OpKind::Minimum, {raised, describer.constant(high)})};

    // A large bound is there to be reached, unless it is the open side of a
    // clamp that has a real one.
    bool hasRealBound =
        std::min(getMagnitude(low), getMagnitude(high)) < FLT_MAX;
    for (Attribute bound : {low, high})
      if (double magnitude = getMagnitude(bound);
          magnitude > 1 && std::isfinite(magnitude) &&
          (magnitude < FLT_MAX || !hasRealBound))
        outcomes.push_back(describer.constant(bound));
    return describer.apply(OpKind::Move, outcomes);
  }

  void updateTypes(Operation *op, OpBuilder &builder) const override {
    auto clamp = cast<tosa::ClampOp>(op);
    auto type = cast<FloatType>(getElementTypeOrSelf(clamp.getType()));
    Attribute low = clamp.getMinVal(), high = clamp.getMaxVal();
    auto narrow = [&](Attribute bound) {
      APFloat value = cast<FloatAttr>(bound).getValue();
      bool losesInfo = false;
      value.convert(type.getFloatSemantics(),
                    getMagnitude(bound) == FLT_MAX
                        ? APFloat::rmTowardZero
                        : APFloat::rmNearestTiesToEven,
                    &losesInfo);
      return builder.getFloatAttr(type, value);
    };
    clamp.setMinValAttr(narrow(low));
    clamp.setMaxValAttr(narrow(high));
    bool isOpenAbove = getMagnitude(high) == FLT_MAX;
    if (!type.isF16() || op->use_empty() ||
        (!isOpenAbove && getMagnitude(low) != FLT_MAX))
      return;

    // The largest f16 would be a real bound, and would hide an overflow.
    builder.setInsertionPoint(op);
    auto result = cast<ShapedType>(clamp.getType());
    Value bound = createTosaConstant(
        DenseElementsAttr::get(
            result.clone(SmallVector<int64_t>(result.getRank(), 1)),
            narrow(isOpenAbove ? low : high)),
        op->getLoc(), builder);
    OperationState state(op->getLoc(),
                         isOpenAbove ? tosa::MaximumOp::getOperationName()
                                     : tosa::MinimumOp::getOperationName(),
                         {clamp.getInput(), bound}, result,
                         llvm::to_vector(op->getDiscardableAttrs()));
    state.addAttribute(clamp.getNanModeAttrName(), clamp.getNanModeAttr());
    op->replaceAllUsesWith(builder.create(state));
  }
};

struct TosaCompareModel : TosaStepModel {
  TosaCompareModel() : TosaStepModel(OpKind::Compare) {}

  Term compute(Operation *op, ArrayRef<Term> inputs,
               OpDescriber &describer) const override {
    // A comparison of integers may be part of a loop bound.
    if (!hasFloatElements(op->getOperand(0)))
      return describer.apply(OpKind::Elementwise, inputs);
    bool isSmooth = llvm::all_of(op->getUsers(), [&](Operation *user) {
      return joinsTosaPieces(op, user);
    });
    return describer.apply(isSmooth ? OpKind::Bounded : OpKind::Compare,
                           inputs);
  }
};

struct TosaSelectModel : TosaStepModel {
  TosaSelectModel() : TosaStepModel(OpKind::Move) {}

  Term compute(Operation *op, ArrayRef<Term> inputs,
               OpDescriber &describer) const override {
    auto select = cast<tosa::SelectOp>(op);
    if (!hasFloatElements(select))
      return describer.apply(
          OpKind::Elementwise,
          {describer.read(op->getOpOperand(0)), inputs[0], inputs[1]});
    return describer.apply(getExtremumKind(select).value_or(OpKind::Move),
                           inputs);
  }
};

} // namespace

void mlir::amp::addTosaPiecewiseModels(ModelTable &models) {
  addModel<tosa::ClampOp>(models, std::make_shared<TosaClampModel>());
  addModel<tosa::EqualOp, tosa::GreaterOp, tosa::GreaterEqualOp>(
      models, std::make_shared<TosaCompareModel>());
  addModel<tosa::SelectOp>(models, std::make_shared<TosaSelectModel>());
}
