//===- Arith.cpp - Models of arith ops ------------------------------------===//

#include "Precision/Models/Models.h"
#include "Support/Constants.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::amp;

static bool isConstantValue(Value value) {
  return matchPattern(value, m_Constant());
}

/// Whether two values are the same, or are equal constants.
static bool areAlike(Value left, Value right) {
  Attribute first, second;
  return left == right ||
         (matchPattern(left, m_Constant(&first)) &&
          matchPattern(right, m_Constant(&second)) && first == second);
}

/// `Minimum` or `Maximum` if `select` picks one of the two values it compares.
static std::optional<OpKind> getExtremumKind(arith::SelectOp select) {
  auto compare = select.getCondition().getDefiningOp<arith::CmpFOp>();
  if (!compare)
    return std::nullopt;
  using Predicate = arith::CmpFPredicate;
  bool isGreater = llvm::is_contained(
      {Predicate::OGT, Predicate::OGE, Predicate::UGT, Predicate::UGE},
      compare.getPredicate());
  bool isLess = llvm::is_contained(
      {Predicate::OLT, Predicate::OLE, Predicate::ULT, Predicate::ULE},
      compare.getPredicate());
  auto picks = [&](Value ifTrue, Value ifFalse) {
    return (isGreater || isLess) && areAlike(select.getTrueValue(), ifTrue) &&
           areAlike(select.getFalseValue(), ifFalse);
  };
  if (picks(compare.getLhs(), compare.getRhs()))
    return isGreater ? OpKind::Maximum : OpKind::Minimum;
  if (picks(compare.getRhs(), compare.getLhs()))
    return isGreater ? OpKind::Minimum : OpKind::Maximum;
  return std::nullopt;
}

/// Whether `user` joins two pieces of a function of a compared value, as a relu
/// does. Rounding then moves the result a little, and makes no other choice.
static bool joinsPieces(arith::CmpFOp compare, Operation *user) {
  auto select = dyn_cast<arith::SelectOp>(user);
  if (!select || !hasFloatElements(select))
    return false;
  if (getExtremumKind(select))
    return true;
  Value variable = compare.getLhs(), threshold = compare.getRhs();
  if (isConstantValue(variable))
    std::swap(variable, threshold);
  return isConstantValue(threshold) &&
         llvm::is_contained(select->getOperands(), variable);
}

namespace {

struct ConstantModel : OpModel {
  void describe(Operation *op, OpDescriber &describer) const override {
    auto constant = cast<arith::ConstantOp>(op);
    TypedAttr value = constant.getValue();
    describer.define(constant, describer.constant(value));
    if (isa<FloatAttr>(value) || FloatConstant::get(value))
      describer.markRebuildable();
  }

  Value rebuild(Operation *op, FloatType type,
                OpBuilder &builder) const override {
    Value result = op->getResult(0);
    if (std::optional<FloatConstant> data = FloatConstant::get(result))
      return builder.create<arith::ConstantOp>(op->getLoc(),
                                               data->convert(type));
    return convertScalar(result, type, op->getLoc(), builder);
  }
};

struct DivideModel : ElementwiseModel {
  DivideModel() : ElementwiseModel(OpKind::Multiply) {}

  Term compute(Operation *op, ArrayRef<Term> inputs,
               OpDescriber &describer) const override {
    Term inverse = describer.apply(OpKind::Reciprocal, inputs[1]);
    if (matchPattern(op->getOperand(0), m_OneFloat()) &&
        !isa<TensorType>(op->getOperand(0).getType()))
      return inverse;
    return describer.apply(OpKind::Multiply, {inputs[0], inverse});
  }
};

struct CompareModel : ElementwiseModel {
  CompareModel() : ElementwiseModel(OpKind::Compare) {}

  Term compute(Operation *op, ArrayRef<Term> inputs,
               OpDescriber &describer) const override {
    bool isSmooth = llvm::all_of(op->getUsers(), [&](Operation *user) {
      return joinsPieces(cast<arith::CmpFOp>(op), user);
    });
    return describer.apply(isSmooth ? OpKind::Bounded : OpKind::Compare,
                           inputs);
  }
};

struct SelectModel : ElementwiseModel {
  SelectModel() : ElementwiseModel(OpKind::Move) {}

  Term compute(Operation *op, ArrayRef<Term> inputs,
               OpDescriber &describer) const override {
    return describer.apply(
        getExtremumKind(cast<arith::SelectOp>(op)).value_or(OpKind::Move),
        inputs.take_back(2));
  }
};

/// A conversion keeps its types: the user asked for them.
class ConversionModel : public OpModel {
public:
  explicit ConversionModel(OpKind kind) : kind(kind) {}

  void describe(Operation *op, OpDescriber &describer) const override {
    Type source = getElementTypeOrSelf(op->getOperand(0));
    bool isSmall =
        kind == OpKind::FromInteger && source.getIntOrFloatBitWidth() <= 8;
    describer.define(op->getResult(0),
                     describer.apply(isSmall ? OpKind::FromSmallInteger : kind,
                                     describer.read(op->getOpOperand(0))));
  }

private:
  OpKind kind;
};

} // namespace

void mlir::amp::addArithModels(ModelTable &models) {
  using namespace arith;
  auto elementwise = [](OpKind kind) {
    return std::make_shared<ElementwiseModel>(kind);
  };
  auto conversion = [](OpKind kind) {
    return std::make_shared<ConversionModel>(kind);
  };
  addModel<arith::ConstantOp>(models, std::make_shared<ConstantModel>());
  addModel<AddFOp, SubFOp, NegFOp>(models, elementwise(OpKind::Add));
  addModel<MulFOp>(models, elementwise(OpKind::Multiply));
  addModel<DivFOp>(models, std::make_shared<DivideModel>());
  addModel<RemFOp>(models, elementwise(OpKind::Periodic));
  addModel<MinimumFOp, MinNumFOp>(models, elementwise(OpKind::Minimum));
  addModel<MaximumFOp, MaxNumFOp>(models, elementwise(OpKind::Maximum));
  addModel<CmpFOp>(models, std::make_shared<CompareModel>());
  addModel<arith::SelectOp>(models, std::make_shared<SelectModel>());
  addModel<ExtFOp, TruncFOp>(models, conversion(OpKind::Convert));
  addModel<SIToFPOp, UIToFPOp>(models, conversion(OpKind::FromInteger));
  addModel<FPToSIOp, FPToUIOp>(models, conversion(OpKind::ToInteger));
}
