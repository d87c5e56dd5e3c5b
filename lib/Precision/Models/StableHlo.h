//===- StableHlo.h - What the StableHLO models share ------------*- C++ -*-===//
//
// StableHLO is not linked in, so its ops are known by name, their attributes
// are text, and nothing has verified them.
//
//===----------------------------------------------------------------------===//

#ifndef AMP_PRECISION_MODELS_STABLEHLO_H
#define AMP_PRECISION_MODELS_STABLEHLO_H

#include "Precision/Models/Models.h"

namespace mlir::amp::hlo {

/// Treats a malformed op as an unknown one, and casts by `stablehlo.convert`.
class Model : public OpModel {
public:
  void describe(Operation *op, OpDescriber &describer) const final;
  Value createCast(Value value, FloatType type, Location location,
                   OpBuilder &builder) const final;

protected:
  /// Whether `op` has all that `describeWellFormed` relies on.
  virtual bool isWellFormed(Operation *op) const = 0;
  virtual void describeWellFormed(Operation *op,
                                  OpDescriber &describer) const = 0;
};

void addElementwiseModels(ModelTable &models);
void addProductModels(ModelTable &models);
void addRegionModels(ModelTable &models);

/// Whether `op` is not null and has the full name `name`.
bool isNamed(Operation *op, StringRef name);

/// Whether all operands and results are tensors of floats or integers.
bool isOnTensors(Operation *op);

/// Whether `op` is on tensors, has these counts, and has no region.
bool hasSignature(Operation *op, unsigned numOperands, unsigned numResults = 1);

bool haveSameElementType(ValueRange values);

/// The text of an attribute, whether or not its dialect is loaded.
std::string getText(Attribute attribute);

/// The splat that `value` is, directly or through broadcasts, or null.
SplatElementsAttr getSplat(Value value);

/// Says that integer `operands` are sizes or positions.
void describeIndices(MutableArrayRef<OpOperand> operands,
                     OpDescriber &describer);

/// The function of the enclosing module that the attribute `name` of `op`
/// refers to, if it is a single block that has the signature of `op`.
Block *getCalledBlock(Operation *op, StringRef name);

} // namespace mlir::amp::hlo

#endif // AMP_PRECISION_MODELS_STABLEHLO_H
