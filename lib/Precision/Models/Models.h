//===- Models.h - The built-in op models ------------------------*- C++ -*-===//

#ifndef AMP_LIB_PRECISION_MODELS_MODELS_H
#define AMP_LIB_PRECISION_MODELS_MODELS_H

#include "amp/Precision/OpModel.h"
#include "llvm/ADT/StringMap.h"

namespace mlir::amp {

using ModelTable = llvm::StringMap<std::shared_ptr<const OpModel>>;
using Term = OpDescriber::Term;

void addAmpModels(ModelTable &models);
void addArithModels(ModelTable &models);
void addControlFlowModels(ModelTable &models);
void addDnnModels(ModelTable &models);
void addDnnTrainingModels(ModelTable &models);
void addFuncModels(ModelTable &models);
void addLinalgModels(ModelTable &models);
void addMathModels(ModelTable &models);
void addScfModels(ModelTable &models);
void addStableHloModels(ModelTable &models);
void addTensorModels(ModelTable &models);
void addTosaModels(ModelTable &models);

/// Makes `model` that of each of `Ops`.
template <typename... Ops>
void addModel(ModelTable &models, const std::shared_ptr<const OpModel> &model) {
  for (StringRef name : {StringRef(Ops::getOperationName())...})
    models[name] = model;
}

/// For an op that the model of another speaks for, such as a terminator.
struct SilentModel : OpModel {
  void describe(Operation *, OpDescriber &) const override {}
};

/// For an op that is one step on its float operands, all of the result's type.
class UniformModel : public OpModel {
public:
  explicit UniformModel(OpKind kind) : kind(kind) {}

  void describe(Operation *op, OpDescriber &describer) const override;

protected:
  /// The result, given the float operands, or all operands if there are none.
  virtual Term compute(Operation *op, ArrayRef<Term> inputs,
                       OpDescriber &describer) const {
    return describer.apply(kind, inputs);
  }

private:
  OpKind kind;
};

/// The same, for an op that works on scalars and on tensors alike. Its casts do
/// too, so that IR which is not in linalg stays out of it.
struct ElementwiseModel : UniformModel {
  using UniformModel::UniformModel;

  Value createCast(Value value, FloatType type, Location location,
                   OpBuilder &builder) const override;
};

/// Rounding makes an integer, and holds it in a float.
template <typename Uniform>
struct RoundingModel : Uniform {
  RoundingModel() : Uniform(OpKind::ToInteger) {}

  Term compute(Operation *, ArrayRef<Term> inputs,
               OpDescriber &describer) const override {
    return describer.apply(OpKind::FromInteger,
                           describer.apply(OpKind::ToInteger, inputs));
  }
};

bool hasFloatElements(Value value);

/// Says that `to` receives `from` as it is, over a branch or a call.
void describeEdge(OpOperand &from, Value to, OpDescriber &describer);

/// `value`, cast to elements of `type` by an arith op if it has others.
Value createArithCast(Value value, FloatType type, Location location,
                      OpBuilder &builder);

/// The same for a scalar, which is folded if it is constant.
Value convertScalar(Value scalar, FloatType type, Location location,
                    OpBuilder &builder);

} // namespace mlir::amp

#endif // AMP_LIB_PRECISION_MODELS_MODELS_H
