//===- AmpDialect.cpp - What mixed precision adds -------------------------===//

#include "amp/Dialect/Amp/AmpDialect.h"
#include "Dialect/Amp/Arguments.h"
#include "Dialect/Amp/Probe.h"
#include "Dialect/Amp/TrainingAttributes.h"
#include "Support/TypeNames.h"
#include "amp/Dialect/Amp/AmpOps.h"
#include "amp/Dialect/Amp/FormatOps.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace mlir::amp;

#include "amp/Dialect/Amp/AmpDialect.cpp.inc"

void AmpDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "amp/Dialect/Amp/AmpOps.cpp.inc"
      >();
  addOperations<FakeQuantOp>();
}

static LogicalResult verifyPrepareFunction(Operation *op, Attribute value) {
  auto function = dyn_cast<FunctionOpInterface>(op);
  auto name = dyn_cast<FlatSymbolRefAttr>(value);
  auto prepare =
      function && name && op->getParentOp()
          ? SymbolTable::lookupNearestSymbolFrom<FunctionOpInterface>(op, name)
          : nullptr;
  if (!prepare || prepare == function)
    return op->emitError() << "'" << kPrepareAttrName
                           << "' belongs on a function and must name another";

  SmallVector<Type> frozen, prepared;
  for (auto [index, type] : llvm::enumerate(function.getArgumentTypes())) {
    if (function.getArgAttr(index, kPreparedAttrName))
      prepared.push_back(type);
    else if (!prepared.empty())
      return op->emitError("prepared arguments must come last");
    else if (function.getArgAttr(index, kFrozenAttrName))
      frozen.push_back(type);
  }
  if (!llvm::equal(frozen, prepare.getArgumentTypes()) ||
      !llvm::equal(prepared, prepare.getResultTypes()))
    return op->emitError()
           << name
           << " must take the frozen arguments and return the prepared ones";
  return success();
}

static LogicalResult verifyNarrowPorts(Operation *op, Attribute value) {
  auto record = dyn_cast<DictionaryAttr>(value);
  auto type = record ? record.getAs<TypeAttr>("type") : nullptr;
  if (!type || !isa<BFloat16Type, Float16Type>(type.getValue()))
    return op->emitError()
           << "'" << kNarrowAttrName
           << "' must be a dictionary whose 'type' is bf16 or f16";

  int64_t numArguments = 0;
  for (Region &region : op->getRegions())
    for (Block &block : region)
      numArguments += block.getNumArguments();

  for (NamedAttribute entry : record) {
    if (entry.getName() == "type")
      continue;
    auto count = llvm::StringSwitch<std::optional<int64_t>>(entry.getName())
                     .Case("operands", op->getNumOperands())
                     .Case("results", op->getNumResults())
                     .Case("arguments", numArguments)
                     .Default(std::nullopt);
    if (!count)
      return op->emitError() << "unknown key " << entry.getName() << " in '"
                             << kNarrowAttrName << "'";
    auto positions = dyn_cast<DenseI32ArrayAttr>(entry.getValue());
    if (!positions || llvm::any_of(positions.asArrayRef(), [&](int position) {
          return position < 0 || position >= *count;
        }))
      return op->emitError()
             << entry.getName() << " in '" << kNarrowAttrName
             << "' must be an i32 array of positions below " << *count;
  }
  return success();
}

LogicalResult AmpDialect::verifyOperationAttribute(Operation *op,
                                                   NamedAttribute attribute) {
  if (std::optional<LogicalResult> result = verifyStepAttribute(op, attribute))
    return *result;
  if (attribute.getName() == kPrecisionAttrName) {
    auto type = dyn_cast<StringAttr>(attribute.getValue());
    if (type && getCanonicalTypeName(type) == "f32")
      return success();
    return op->emitError() << "'" << kPrecisionAttrName
                           << "' must be \"f32\", not " << attribute.getValue();
  }
  if (attribute.getName() == kPrepareAttrName)
    return verifyPrepareFunction(op, attribute.getValue());
  if (attribute.getName() == kNarrowAttrName)
    return verifyNarrowPorts(op, attribute.getValue());
  StringRef name = attribute.getName();
  if (name == kReasonAttrName || name == "amp.policy") {
    if (isa<StringAttr>(attribute.getValue()))
      return success();
    return op->emitError() << "'" << name << "' must be a string";
  }
  if (name == kProbedAttrName) {
    auto number = dyn_cast<IntegerAttr>(attribute.getValue());
    if (number && number.getType().isSignlessInteger(64))
      return success();
    return op->emitError() << "'" << name << "' must be an i64";
  }
  if (name == "amp.part_of") {
    auto places = dyn_cast<ArrayAttr>(attribute.getValue());
    if (places ? llvm::all_of(places, llvm::IsaPred<StringAttr>)
               : isa<UnitAttr>(attribute.getValue()))
      return success();
    return op->emitError() << "'" << name
                           << "' must be a list of strings, or have no value";
  }
  if (name == "amp.report") {
    if (isa<DictionaryAttr>(attribute.getValue()))
      return success();
    return op->emitError() << "'" << name << "' must be a dictionary";
  }
  return op->emitError() << "unknown op attribute " << attribute.getName();
}

LogicalResult AmpDialect::verifyRegionArgAttribute(Operation *op, unsigned,
                                                   unsigned argIndex,
                                                   NamedAttribute attribute) {
  if (std::optional<LogicalResult> result =
          verifyStepArgument(op, argIndex, attribute))
    return *result;
  StringAttr name = attribute.getName();
  if (name == kRoleAttrName) {
    auto role = dyn_cast<StringAttr>(attribute.getValue());
    if (role && llvm::is_contained(kRoleNames, role.getValue()))
      return success();
    return op->emitError() << name << " on argument " << argIndex
                           << " must be one of the strings "
                           << llvm::join(ArrayRef(kRoleNames), ", ");
  }
  if (name != kFrozenAttrName && name != kPreparedAttrName)
    return op->emitError() << "unknown attribute " << name << " on argument "
                           << argIndex;
  if (!isa<UnitAttr>(attribute.getValue()))
    return op->emitError() << name << " on argument " << argIndex
                           << " takes no value";
  if (name == kPreparedAttrName && !op->hasAttr(kPrepareAttrName))
    return op->emitError() << "argument " << argIndex << " is " << name
                           << ", but the function has no '" << kPrepareAttrName
                           << "'";
  return success();
}

LogicalResult AmpDialect::verifyRegionResultAttribute(
    Operation *op, unsigned, unsigned resultIndex, NamedAttribute attribute) {
  // Results could always carry other attributes, so stored IR may have some.
  return verifyStepResult(op, resultIndex, attribute).value_or(success());
}

bool mlir::amp::isPinned(Operation *op) {
  for (; op; op = op->getParentOp())
    if (op->getDiscardableAttr(kPrecisionAttrName))
      return true;
  return false;
}

void mlir::amp::copyPin(Operation *from, Operation *to) {
  if (Attribute pin = from->getDiscardableAttr(kPrecisionAttrName))
    to->setDiscardableAttr(kPrecisionAttrName, pin);
}

bool mlir::amp::isFrozenArgument(Value value) {
  return getArgumentAttribute(value, kFrozenAttrName) != nullptr;
}
