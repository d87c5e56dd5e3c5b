//===- TrainingAttributes.cpp - Checks of a step's attributes -------------===//

#include "Dialect/Amp/TrainingAttributes.h"
#include "Dialect/Amp/Arguments.h"
#include "Dialect/Amp/Scaler.h"
#include "amp/Dialect/Amp/AmpOps.h"
#include "amp/Dialect/Amp/Groups.h"

#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace mlir::amp;

static std::optional<unsigned> getPosition(Attribute value) {
  auto integer = dyn_cast_if_present<IntegerAttr>(value);
  if (!integer || integer.getValue().isNegative() ||
      !integer.getValue().isIntN(31))
    return std::nullopt;
  return integer.getValue().getZExtValue();
}

static LogicalResult verifyState(FunctionOpInterface function, unsigned index,
                                 Attribute value) {
  auto fail = [&] {
    return function.emitError() << "argument " << index << " is state, so ";
  };
  std::optional<unsigned> result = getPosition(value);
  if (!result || *result >= function.getNumResults())
    return fail() << "'" << kStateAttrName
                  << "' must be the position of one of "
                  << "the " << function.getNumResults() << " results";
  auto type = dyn_cast<ShapedType>(function.getArgumentTypes()[index]);
  if (!type || !type.hasStaticShape() ||
      type != function.getResultTypes()[*result])
    return fail() << "it and result " << *result
                  << " must be tensors of one static type";
  if (function.getArgAttr(index, kFrozenAttrName))
    return fail() << "it cannot be frozen";
  for (unsigned earlier : llvm::seq(index))
    if (getPosition(function.getArgAttr(earlier, kStateAttrName)) == result)
      return fail() << "argument " << earlier << " cannot have its result too";
  return success();
}

static LogicalResult verifySaved(Operation *op, Attribute value) {
  if (getPosition(value))
    return success();
  return op->emitError() << "'" << kSavedAttrName
                         << "' must be a small number, at least 0";
}

std::optional<LogicalResult>
mlir::amp::verifyStepAttribute(Operation *op, NamedAttribute attribute) {
  if (attribute.getName() == kGroupAttrName) {
    if (isa<UnitAttr>(attribute.getValue()) && isa<FunctionOpInterface>(op))
      return success();
    return LogicalResult(op->emitError()
                         << "'" << kGroupAttrName
                         << "' belongs on a function, and takes no value");
  }
  if (attribute.getName() != kScalerAttrName)
    return std::nullopt;
  auto settings = dyn_cast<DictionaryAttr>(attribute.getValue());
  if (!settings || !isa<FunctionOpInterface>(op))
    return LogicalResult(op->emitError()
                         << "'" << kScalerAttrName
                         << "' must be a dictionary on a function");
  return LogicalResult(Scaler::parse(settings, op));
}

std::optional<LogicalResult>
mlir::amp::verifyStepArgument(Operation *op, unsigned index,
                              NamedAttribute attribute) {
  auto function = cast<FunctionOpInterface>(op);
  if (attribute.getName() == kStateAttrName)
    return verifyState(function, index, attribute.getValue());
  if (attribute.getName() == kSavedAttrName)
    return verifySaved(op, attribute.getValue());
  if (attribute.getName() != kInitialAttrName)
    return verifyGroupArgument(function, index, attribute);
  Type element = getElementTypeOrSelf(function.getArgumentTypes()[index]);
  if (isa<FloatAttr, IntegerAttr>(attribute.getValue()) &&
      cast<TypedAttr>(attribute.getValue()).getType() == element)
    return success();
  return LogicalResult(op->emitError()
                       << "'" << kInitialAttrName << "' on argument " << index
                       << " must be a number of type " << element);
}

std::optional<LogicalResult>
mlir::amp::verifyStepResult(Operation *op, unsigned index,
                            NamedAttribute attribute) {
  if (attribute.getName() == kSavedAttrName)
    return verifySaved(op, attribute.getValue());
  if (attribute.getName() != kStatusAttrName)
    return std::nullopt;
  auto type = dyn_cast<ShapedType>(
      cast<FunctionOpInterface>(op).getResultTypes()[index]);
  if (type && type.hasRank() && type.getRank() == 0 &&
      type.getElementType().isSignlessInteger(32))
    return success();
  return LogicalResult(op->emitError()
                       << "result " << index
                       << " is the status, so it must be a tensor<i32>");
}

std::optional<unsigned> mlir::amp::getStateResult(BlockArgument argument) {
  return getPosition(getArgumentAttribute(argument, kStateAttrName));
}
