//===- ScalarMath.h - Post-ops as scalar arithmetic -------------*- C++ -*-===//

#ifndef AMP_LIB_TRANSFORMS_FOLDING_SCALARMATH_H
#define AMP_LIB_TRANSFORMS_FOLDING_SCALARMATH_H

#include "amp/Dialect/Dnn/DnnOps.h"

#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace mlir::amp {

/// Builds f32 arithmetic in the body of a loop nest.
class ScalarMath {
public:
  ScalarMath(OpBuilder &builder, Location loc) : builder(loc, builder) {}

  template <typename OpType, typename... Operands>
  Value apply(const Operands &...operands) {
    return builder.create<OpType>(operands...);
  }

  Value constant(double value);
  Value add(Value lhs, Value rhs);
  Value subtract(Value lhs, Value rhs);
  Value multiply(Value lhs, Value rhs);
  Value divide(Value lhs, Value rhs);

  /// Widens to f32, or rounds from it.
  Value convert(Value value, Type type);

  /// Applies a post-op to `x`. Only `sum` reads `addend`.
  Value applyPostOp(dnn::PostOpAttr postOp, Value x, Value addend);

private:
  Value clip(Value x, double low, double high);
  Value sigmoid(Value x);
  Value relu(Value x, double slope);

  /// `x * (1 + curve) / 2`, the shape that both forms of GELU share.
  Value gate(Value x, Value curve);

  ImplicitLocOpBuilder builder;
};

} // namespace mlir::amp

#endif // AMP_LIB_TRANSFORMS_FOLDING_SCALARMATH_H
