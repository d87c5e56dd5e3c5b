//===- Origin.cpp - What a value is computed from -------------------------===//

#include "Transforms/Folding/Origin.h"
#include "Support/Constants.h"
#include "amp/Dialect/Amp/AmpDialect.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::amp;
using namespace mlir::amp::folding;

static bool isDivisorCheck(Operation *op) {
  auto check = dyn_cast<cf::AssertOp>(op);
  auto compare =
      check ? check.getArg().getDefiningOp<arith::CmpFOp>() : nullptr;
  if (!compare || !matchPattern(compare.getRhs(), m_AnyZeroFloat()) ||
      (compare.getPredicate() != arith::CmpFPredicate::ONE &&
       compare.getPredicate() != arith::CmpFPredicate::UNE))
    return false;
  return llvm::any_of(compare.getLhs().getUses(), [](OpOperand &use) {
    return isa<arith::DivFOp>(use.getOwner()) && use.getOperandNumber() == 1;
  });
}

bool folding::isPureArithmetic(Operation *op) {
  auto generic = dyn_cast<linalg::GenericOp>(op);
  if (!generic || !generic.hasPureTensorSemantics())
    return isMemoryEffectFree(op);
  return llvm::all_of(*generic.getBody(), [](Operation &nested) {
    return isMemoryEffectFree(&nested) || isDivisorCheck(&nested);
  });
}

SmallVector<Value> folding::getUsedValues(Operation *op) {
  SmallVector<Value> values = op->getOperands();
  visitUsedValuesDefinedAbove(
      op->getRegions(), [&](OpOperand *use) { values.push_back(use->get()); });
  return values;
}

static bool isElided(Value value) {
  DenseResourceElementsAttr resource;
  return matchPattern(value, m_Constant(&resource)) &&
         !getConstantBytes(resource);
}

/// Finds the origin of `root`, and unless that is `Runtime`, all the ops that
/// compute it.
static Origin collectProducers(Value root, SetVector<Operation *> &producers) {
  Origin origin = Origin::Constant;
  SmallVector<Value> worklist = {root};
  while (!worklist.empty()) {
    Value value = worklist.pop_back_val();
    Operation *producer = value.getDefiningOp();
    if (isFrozenArgument(value))
      origin = std::max(origin, Origin::Frozen);
    else if (!producer || !isPureArithmetic(producer))
      return Origin::Runtime;
    else if (isElided(value))
      origin = Origin::Elided;
    else if (producers.insert(producer))
      worklist.append(getUsedValues(producer));
  }
  return origin;
}

Origin folding::getOrigin(Value value) {
  SetVector<Operation *> producers;
  return collectProducers(value, producers);
}

void folding::makeAvailable(RewriterBase &rewriter, Value value,
                            Operation *op) {
  SetVector<Operation *> producers;
  collectProducers(value, producers);
  SmallVector<Operation *> late =
      llvm::filter_to_vector(producers, [&](Operation *producer) {
        return producer->getBlock() == op->getBlock() &&
               op->isBeforeInBlock(producer);
      });
  llvm::sort(late,
             [](Operation *a, Operation *b) { return a->isBeforeInBlock(b); });
  for (Operation *producer : late)
    rewriter.moveOpBefore(producer, op);
}
