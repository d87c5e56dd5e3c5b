//===- WeightOnly.cpp - What depends on weights alone ---------------------===//

#include "Dialect/Amp/WeightOnly.h"
#include "Dialect/Amp/Probe.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::amp;

SetVector<Value> mlir::amp::getValuesRead(Operation *op) {
  SetVector<Value> values(op->operand_begin(), op->operand_end());
  getUsedValuesDefinedAbove(op->getRegions(), values);
  return values;
}

static bool onlyComputesAndAsserts(Operation *op) {
  auto linalgOp = dyn_cast<linalg::LinalgOp>(op);
  if (!linalgOp || !linalgOp.hasPureTensorSemantics())
    return isMemoryEffectFree(op);
  return llvm::all_of(*linalgOp.getBlock(), [](Operation &scalar) {
    return isa<cf::AssertOp>(scalar) || isMemoryEffectFree(&scalar);
  });
}

bool mlir::amp::dependsOnWeightsAlone(Operation *op,
                                      function_ref<bool(Operation *)> isKnown) {
  // An op that may not run at all can move only if it cannot fail.
  bool alwaysRuns = isa<FunctionOpInterface>(op->getParentOp()) &&
                    op->getBlock()->isEntryBlock();
  bool canMove = !op->hasTrait<OpTrait::IsTerminator>() &&
                 onlyComputesAndAsserts(op) &&
                 (alwaysRuns || isSpeculatable(op));
  return (canMove || isProbeOfWeights(op)) &&
         llvm::all_of(getValuesRead(op), [&](Value value) {
           return isFrozenArgument(value) || isKnown(value.getDefiningOp());
         });
}
