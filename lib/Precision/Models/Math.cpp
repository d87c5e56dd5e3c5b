//===- Math.cpp - Models of math ops --------------------------------------===//

#include "Precision/Models/Models.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::amp;

namespace {

struct PowerModel : ElementwiseModel {
  PowerModel() : ElementwiseModel(OpKind::Power) {}

  Term compute(Operation *op, ArrayRef<Term> inputs,
               OpDescriber &describer) const override {
    APFloat exponent(0.0);
    if (!matchPattern(op->getOperand(1), m_ConstantFloat(&exponent)))
      return describer.apply(OpKind::Power, inputs);
    Term root = describer.apply(std::abs(exponent.convertToDouble()) > 1
                                    ? OpKind::Power
                                    : OpKind::Elementwise,
                                inputs);
    return exponent.isNegative() ? describer.apply(OpKind::Reciprocal, root)
                                 : root;
  }
};

struct FmaModel : ElementwiseModel {
  FmaModel() : ElementwiseModel(OpKind::Add) {}

  Term compute(Operation *, ArrayRef<Term> inputs,
               OpDescriber &describer) const override {
    Term product = describer.apply(OpKind::Multiply, inputs.take_front(2));
    return describer.apply(OpKind::Add, {product, inputs[2]});
  }
};

} // namespace

void mlir::amp::addMathModels(ModelTable &models) {
  using namespace math;
  auto elementwise = [](OpKind kind) {
    return std::make_shared<ElementwiseModel>(kind);
  };
  addModel<AbsFOp, SqrtOp, CbrtOp, CopySignOp>(
      models, elementwise(OpKind::Elementwise));
  addModel<TanhOp, ErfOp, ErfcOp, AtanOp, Atan2Op>(
      models, elementwise(OpKind::Bounded));
  addModel<SinOp, CosOp, TanOp>(models, elementwise(OpKind::Periodic));
  addModel<ExpOp, Exp2Op, ExpM1Op, SinhOp, CoshOp>(models,
                                                   elementwise(OpKind::Exp));
  // The inverse functions are as sensitive near 1 as a log is.
  addModel<LogOp, Log2Op, Log10Op, Log1pOp, AsinOp, AcosOp, AsinhOp, AcoshOp,
           AtanhOp>(models, elementwise(OpKind::Log));
  addModel<RsqrtOp>(models, elementwise(OpKind::Reciprocal));
  addModel<IsNaNOp, IsInfOp, IsFiniteOp, IsNormalOp>(
      models, elementwise(OpKind::Compare));
  addModel<PowFOp, FPowIOp>(models, std::make_shared<PowerModel>());
  addModel<FmaOp>(models, std::make_shared<FmaModel>());
  addModel<FloorOp, CeilOp, RoundOp, RoundEvenOp, TruncOp>(
      models, std::make_shared<RoundingModel<ElementwiseModel>>());
}
