//===- ScalarMath.cpp - Post-ops as scalar arithmetic ---------------------===//

#include "Transforms/Folding/ScalarMath.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/Support/MathExtras.h"

using namespace mlir;
using namespace mlir::amp;

Value ScalarMath::constant(double value) {
  return apply<arith::ConstantOp>(
      builder.getF32FloatAttr(static_cast<float>(value)));
}

Value ScalarMath::add(Value lhs, Value rhs) {
  return apply<arith::AddFOp>(lhs, rhs);
}

Value ScalarMath::subtract(Value lhs, Value rhs) {
  return apply<arith::SubFOp>(lhs, rhs);
}

Value ScalarMath::multiply(Value lhs, Value rhs) {
  return apply<arith::MulFOp>(lhs, rhs);
}

Value ScalarMath::divide(Value lhs, Value rhs) {
  return apply<arith::DivFOp>(lhs, rhs);
}

Value ScalarMath::convert(Value value, Type type) {
  return convertScalarToDtype(builder, builder.getLoc(), value, type,
                              /*isUnsignedCast=*/false);
}

Value ScalarMath::clip(Value x, double low, double high) {
  Value raised = apply<arith::MaximumFOp>(x, constant(low));
  return apply<arith::MinimumFOp>(raised, constant(high));
}

Value ScalarMath::sigmoid(Value x) {
  Value one = constant(1);
  return divide(one, add(one, apply<math::ExpOp>(apply<arith::NegFOp>(x))));
}

Value ScalarMath::relu(Value x, double slope) {
  Value zero = constant(0);
  Value positive = apply<arith::CmpFOp>(arith::CmpFPredicate::UGT, x, zero);
  // Multiplying by a slope of zero would turn -inf into NaN.
  Value negative = slope == 0 ? zero : multiply(x, constant(slope));
  return apply<arith::SelectOp>(positive, x, negative);
}

Value ScalarMath::gate(Value x, Value curve) {
  Value half = multiply(x, constant(0.5));
  return multiply(half, add(curve, constant(1)));
}

Value ScalarMath::applyPostOp(dnn::PostOpAttr postOp, Value x, Value addend) {
  using namespace llvm::numbers;
  switch (postOp.getKind()) {
  case dnn::PostOpKind::Sum:
    return add(x, addend);
  case dnn::PostOpKind::Relu:
    return relu(x, postOp.getAlpha());
  case dnn::PostOpKind::Clip:
    return clip(x, postOp.getAlpha(), postOp.getBeta());
  case dnn::PostOpKind::GeluErf:
    return gate(x, apply<math::ErfOp>(multiply(x, constant(inv_sqrt2))));
  case dnn::PostOpKind::GeluTanh: {
    Value cube = multiply(multiply(x, x), x);
    Value inner = add(x, multiply(cube, constant(0.044715)));
    return gate(
        x, apply<math::TanhOp>(multiply(inner, constant(sqrt2 * inv_sqrtpi))));
  }
  case dnn::PostOpKind::Sigmoid:
    return sigmoid(x);
  case dnn::PostOpKind::Tanh:
    return apply<math::TanhOp>(x);
  case dnn::PostOpKind::Silu:
    return multiply(x, sigmoid(x));
  case dnn::PostOpKind::Hardswish: {
    Value sixth = divide(x, constant(6));
    return multiply(x, clip(add(sixth, constant(0.5)), 0, 1));
  }
  }
  llvm_unreachable("unknown post-op");
}
