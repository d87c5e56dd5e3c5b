//===- Tosa.h - What the models of TOSA ops share ---------------*- C++ -*-===//

#ifndef AMP_PRECISION_MODELS_TOSA_H
#define AMP_PRECISION_MODELS_TOSA_H

#include "Precision/Models/Models.h"

namespace mlir::amp {

struct TosaModel : OpModel {
  Value createCast(Value value, FloatType type, Location location,
                   OpBuilder &builder) const override;
};

/// For an op that is one step on its data operands.
class TosaStepModel : public TosaModel {
public:
  explicit TosaStepModel(OpKind kind) : kind(kind) {}

  void describe(Operation *op, OpDescriber &describer) const override;

protected:
  virtual Term compute(Operation *op, ArrayRef<Term> inputs,
                       OpDescriber &describer) const {
    return describer.apply(kind, inputs);
  }

private:
  OpKind kind;
};

/// The one constant in all the elements of `value`, if it is known.
std::optional<double> findTosaSplat(Value value);

Value createTosaConstant(TypedAttr value, Location location,
                         OpBuilder &builder);

/// Adds the models of clamps, comparisons and selects.
void addTosaPiecewiseModels(ModelTable &models);

} // namespace mlir::amp

#endif // AMP_PRECISION_MODELS_TOSA_H
