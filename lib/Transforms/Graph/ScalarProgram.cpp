//===- ScalarProgram.cpp - Elementwise ops as one computation -------------===//

#include "Transforms/Graph/ScalarProgram.h"
#include "Transforms/Graph/Tensors.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::amp;

ScalarProgram::ScalarProgram(Value root) : root(root) { elements[root] = root; }

LogicalResult ScalarProgram::append(Operation *op) {
  if (op->getNumResults() != 1 || !isOnPlainTensors(op))
    return failure();
  Value result = op->getResult(0);
  auto type = dyn_cast<RankedTensorType>(result.getType());
  if (!type || type.getShape() != getTensorType(root).getShape())
    return failure();
  if (isElementwiseLinalgOp(op))
    return appendBody(cast<linalg::LinalgOp>(op));
  if (!OpTrait::hasElementwiseMappableTraits(op) || !isMemoryEffectFree(op))
    return failure();

  for (Value operand : op->getOperands())
    if (isa<TensorType>(operand.getType()) && !elements.contains(operand))
      reads[operand] = Access::getIdentity(operand);
  ops.push_back(op);
  elements[result] = result;
  return success();
}

LogicalResult ScalarProgram::appendBody(linalg::LinalgOp op) {
  for (BlockArgument argument : op.getBlock()->getArguments()) {
    if (argument.use_empty())
      continue;
    OpOperand *operand = getOperandBehind(argument);
    std::optional<Access> access = Access::get(*operand);
    if (Value element = elements.lookup(operand->get())) {
      if (!access || !access->isIdentity(getTensorType(root).getShape()))
        return failure();
      elements[argument] = element;
    } else if (access) {
      reads[argument] = *access;
    }
  }
  for (Operation &scalar : op.getBlock()->without_terminator()) {
    // A tensor that the body captures may be read at any position.
    if (llvm::any_of(scalar.getOperandTypes(), llvm::IsaPred<ShapedType>))
      return failure();
    ops.push_back(&scalar);
  }
  Value element = resolve(getYieldedValue(op));
  elements[op->getResult(0)] = element;
  return success();
}

Value ScalarProgram::resolve(Value value) const {
  Value element = elements.lookup(value);
  return element ? element : value;
}

std::optional<Access> ScalarProgram::getRead(Value value) const {
  value = resolve(value);
  if (auto widening = value.getDefiningOp<arith::ExtFOp>();
      widening && !reads.contains(value))
    value = resolve(widening.getIn());
  auto found = reads.find(value);
  if (found == reads.end())
    return std::nullopt;
  return found->second;
}
