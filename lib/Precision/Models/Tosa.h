//===- Tosa.h - What the models of TOSA ops share ---------------*- C++ -*-===//

#ifndef AMP_PRECISION_MODELS_TOSA_H
#define AMP_PRECISION_MODELS_TOSA_H

#include "Precision/Models/Models.h"

namespace mlir::amp {

Value createTosaCast(Value value, FloatType type, Location location,
                     OpBuilder &builder);

/// `Base`, with casts that are TOSA ops.
template <typename Base>
struct WithTosaCasts : Base {
  using Base::Base;

  Value createCast(Value value, FloatType type, Location location,
                   OpBuilder &builder) const override {
    return createTosaCast(value, type, location, builder);
  }
};

using TosaModel = WithTosaCasts<OpModel>;

/// For an op that is one step on its data operands.
struct TosaStepModel : WithTosaCasts<UniformModel> {
  using WithTosaCasts::WithTosaCasts;

  void describe(Operation *op, OpDescriber &describer) const override;
};

/// The one constant in all the elements of `value`, if it is known.
std::optional<double> findTosaSplat(Value value);

Value createTosaConstant(TypedAttr value, Location location,
                         OpBuilder &builder);

/// Adds the models of clamps, comparisons and selects.
void addTosaPiecewiseModels(ModelTable &models);

} // namespace mlir::amp

#endif // AMP_PRECISION_MODELS_TOSA_H
