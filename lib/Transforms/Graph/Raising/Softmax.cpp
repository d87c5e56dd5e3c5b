//===- Softmax.cpp - Raising softmax --------------------------------------===//

#include "Transforms/Graph/Raising/Matchers.h"
#include "Transforms/Graph/Tensors.h"
#include "amp/Dialect/Amp/AmpDialect.h"
#include "amp/Dialect/Dnn/DnnOps.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::amp;

bool mlir::amp::raiseSoftmax(OpBuilder &builder, Operation *op) {
  auto softmax = dyn_cast<linalg::SoftmaxOp>(op);
  if (!softmax || softmax.getInputOperandRank() > dnn::kMaxRank ||
      !dnn::isSupportedElementType(getElementTypeOrSelf(softmax.getInput())) ||
      softmax.getOutput().getType() != op->getResult(0).getType())
    return false;
  Value init = createEmptyLike(builder, op->getLoc(), softmax.getOutput(),
                               getElementTypeOrSelf(softmax.getOutput()));
  auto raised =
      dnn::SoftmaxOp::create(builder, op->getLoc(), init.getType(),
                             softmax.getInput(), init, softmax.getDimension());
  copyPin(op, raised);
  op->replaceAllUsesWith(raised);
  return true;
}
