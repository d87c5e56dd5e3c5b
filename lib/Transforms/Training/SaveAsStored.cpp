//===- SaveAsStored.cpp - Saved values keep their layouts -----------------===//

#include "Dialect/Amp/SavedValues.h"
#include "Transforms/Graph/Access.h"
#include "Transforms/Graph/Tensors.h"
#include "amp/Dialect/Dnn/DnnOps.h"
#include "amp/Transforms/Passes.h"
#include "amp/Transforms/TrainingPasses.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Pass/PassManager.h"

namespace mlir::amp {
#define GEN_PASS_DEF_SAVEASSTOREDPASS
#include "amp/Transforms/TrainingPasses.h.inc"
} // namespace mlir::amp

using namespace mlir;
using namespace mlir::amp;

/// Has `function` take an argument as `stored`, and transpose it first thing.
static void transposeOnEntry(SavedPort port, Type stored,
                             ArrayRef<int64_t> permutation, bool isReorder) {
  auto [function, index] = port;
  BlockArgument argument = function.getArgument(index);
  SmallVector<OpOperand *> uses(llvm::make_pointer_range(argument.getUses()));
  argument.setType(stored);
  function.setType(function.cloneTypeWith(function.front().getArgumentTypes(),
                                          function.getResultTypes()));

  auto builder = OpBuilder::atBlockBegin(&function.front());
  Location location = argument.getLoc();
  Value logical;
  if (isReorder) {
    Value init = createEmptyLike(builder, location, argument,
                                 getElementTypeOrSelf(stored), permutation);
    logical = dnn::ReorderOp::create(builder, location, init.getType(),
                                     argument, init, permutation)
                  .getResult();
  } else {
    logical = createTranspose(builder, location, argument, permutation);
  }
  for (OpOperand *use : uses)
    use->set(logical);
}

/// Moves a transpose that serves only to save `value` to those who take it.
static bool moveSavedTranspose(SavedValue &value) {
  auto [function, index] = value.results.front();
  auto exit = dyn_cast<func::ReturnOp>(function.front().getTerminator());
  if (!exit || !function.getFunctionBody().hasOneBlock())
    return false;
  Value logical = exit.getOperand(index);
  Operation *op = logical.getDefiningOp();
  if (!op || !logical.hasOneUse() || !isOnPlainTensors(op))
    return false;
  auto reorder = dyn_cast<dnn::ReorderOp>(op);
  std::optional<SmallVector<int64_t>> permutation =
      reorder ? llvm::to_vector(reorder.getPermutation()) : matchTranspose(op);
  if (!permutation)
    return false;
  Value stored = op->getOperand(0);
  if (!llvm::equal(
          applyPermutation(getTensorType(stored).getShape(), *permutation),
          getTensorType(logical).getShape()))
    return false;

  OpBuilder builder(op);
  if (Type element = getElementTypeOrSelf(logical);
      element != getElementTypeOrSelf(stored))
    stored = createCastLoop(builder, op->getLoc(), stored, element);
  exit.setOperand(index, stored);
  op->erase();
  function.setType(function.cloneTypeWith(function.getArgumentTypes(),
                                          exit.getOperandTypes()));
  for (SavedPort port : value.arguments)
    transposeOnEntry(port, stored.getType(), *permutation, reorder != nullptr);
  return true;
}

namespace {
struct SaveAsStored : amp::impl::SaveAsStoredPassBase<SaveAsStored> {
  void runOnOperation() override {
    if (failed(verifySavedValues(getOperation())))
      return signalPassFailure();
    std::map<uint64_t, SavedValue> values = findSavedValues(getOperation());
    if (values.empty())
      return markAllAnalysesPreserved();

    OpPassManager layouts(func::FuncOp::getOperationName());
    layouts.addPass(createAssignLayoutsPass());
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      SmallVector<SavedValue *> returned;
      for (auto &[number, value] : values)
        if (value.results.front().function == function.getOperation())
          returned.push_back(&value);
      if (returned.empty())
        continue;
      if (failed(runPipeline(layouts, function)))
        return signalPassFailure();
      bypassDimensionQueries(function);
      for (SavedValue *value : returned)
        numMoved += moveSavedTranspose(*value);
    }
  }
};
} // namespace
