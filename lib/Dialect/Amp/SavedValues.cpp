//===- SavedValues.cpp - What one function saves for another --------------===//

#include "Dialect/Amp/SavedValues.h"
#include "Dialect/Amp/Arguments.h"
#include "amp/Dialect/Amp/AmpOps.h"

#include "mlir/IR/BuiltinOps.h"

using namespace mlir;
using namespace mlir::amp;

std::map<uint64_t, SavedValue> mlir::amp::findSavedValues(Operation *module) {
  std::map<uint64_t, SavedValue> values;
  for (auto function : module->getRegion(0).getOps<FunctionOpInterface>()) {
    for (unsigned index : llvm::seq(function.getNumResults()))
      if (auto number =
              function.getResultAttrOfType<IntegerAttr>(index, kSavedAttrName))
        values[number.getValue().getZExtValue()].results.push_back(
            {function, index});
    for (unsigned index : llvm::seq(function.getNumArguments()))
      if (auto number =
              function.getArgAttrOfType<IntegerAttr>(index, kSavedAttrName))
        values[number.getValue().getZExtValue()].arguments.push_back(
            {function, index});
  }
  return values;
}

static LogicalResult verifySavedValue(uint64_t number, SavedValue &value) {
  auto fail = [&](SavedPort port, StringRef role) {
    return emitError(port.function.getLoc())
           << role << " " << port.index << " of '" << port.function.getName()
           << "' is saved value " << number << ", but ";
  };
  if (value.results.empty())
    return fail(value.arguments[0], "argument") << "no function returns that";
  auto [producer, position] = value.results[0];
  if (value.results.size() > 1)
    return fail(value.results[1], "result")
           << "so is result " << position << " of '" << producer.getName()
           << "'";
  if (value.arguments.empty())
    return fail(value.results[0], "result") << "no function takes that";
  for (unsigned index : llvm::seq(producer.getNumArguments()))
    if (auto result =
            producer.getArgAttrOfType<IntegerAttr>(index, kStateAttrName);
        result && result.getValue() == position)
      return fail(value.results[0], "result") << "it is also state";

  Type type = producer.getResultTypes()[position];
  for (SavedPort port : value.arguments) {
    auto [function, index] = port;
    if (function == producer)
      return fail(port, "argument") << "the same function returns that";
    if (Type own = function.getArgumentTypes()[index]; own != type)
      return fail(port, "argument") << "it has type " << own << " and '"
                                    << producer.getName() << "' gives " << type;
    if (function.getArgAttr(index, kFrozenAttrName) ||
        function.getArgAttr(index, kStateAttrName))
      return fail(port, "argument") << "it is also frozen or state";
  }
  return success();
}

static LogicalResult verifySavedInModule(ModuleOp module) {
  DenseSet<StringAttr> names;
  for (auto &[number, value] : findSavedValues(module)) {
    if (failed(verifySavedValue(number, value)))
      return failure();
    for (auto [function, index] :
         llvm::concat<SavedPort>(value.results, value.arguments)) {
      if (function.isExternal())
        return emitError(function.getLoc())
               << "'" << function.getName()
               << "' has saved values, so it needs a body";
      names.insert(function.getNameAttr());
    }
  }
  if (names.empty())
    return success();

  // SymbolTable's own walks give up at unregistered ops with regions.
  WalkResult result = module.walk([&](Operation *op) {
    if (op->getParentOfType<ModuleOp>() != module)
      return WalkResult::advance();
    return op->getAttrDictionary().walk([&](FlatSymbolRefAttr reference) {
      if (!names.contains(reference.getAttr()))
        return WalkResult::advance();
      emitError(op->getLoc()) << "'" << reference.getValue()
                              << "' has saved values, so only the host may "
                                 "call it";
      return WalkResult::interrupt();
    });
  });
  return failure(result.wasInterrupted());
}

LogicalResult mlir::amp::verifySavedValues(Operation *root) {
  WalkResult result = root->walk<WalkOrder::PreOrder>([](Operation *op) {
    auto module = dyn_cast<ModuleOp>(op);
    return module ? WalkResult(verifySavedInModule(module))
                  : WalkResult::skip();
  });
  return failure(result.wasInterrupted());
}

bool mlir::amp::isSavedArgument(Value value) {
  return getArgumentAttribute(value, kSavedAttrName) != nullptr;
}

SetVector<Operation *>
mlir::amp::findSavedPartners(FunctionOpInterface function) {
  std::map<uint64_t, SavedValue> values =
      findSavedValues(function->getParentOp());
  SetVector<Operation *> partners;
  partners.insert(function);
  for (size_t next = 0; next < partners.size(); ++next) {
    for (auto &[number, value] : values) {
      SmallVector<Operation *> joined;
      for (SavedPort port :
           llvm::concat<SavedPort>(value.results, value.arguments))
        joined.push_back(port.function);
      if (llvm::is_contained(joined, partners[next]))
        partners.insert_range(joined);
    }
  }
  return partners;
}

void mlir::amp::removeSavedMarks(FunctionOpInterface function) {
  auto name = StringAttr::get(function.getContext(), kSavedAttrName);
  for (unsigned index : llvm::seq(function.getNumArguments()))
    function.removeArgAttr(index, name);
  for (unsigned index : llvm::seq(function.getNumResults()))
    function.removeResultAttr(index, name);
}
