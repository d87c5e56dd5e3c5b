//===- FoldingModel.cpp - What folding asks of a dialect ------------------===//

#include "Transforms/Folding/FoldingModel.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace mlir::amp::folding;

const FoldingModel &FoldingModel::get(Operation *op) {
  static const FoldingModel unknown;
  return *StringSwitch<const FoldingModel *>(
              op->getName().getDialectNamespace())
              .Case("dnn", &getDnnFoldingModel())
              .Case("linalg", &getLinalgFoldingModel())
              .Case("tensor", &getTensorFoldingModel())
              .Default(&unknown);
}

Value FoldingModel::buildConstant(OpBuilder &builder, Location loc,
                                  TypedAttr value) const {
  return builder.create<arith::ConstantOp>(loc, value);
}

void FoldingModel::bypass(RewriterBase &rewriter, OpOperand &use,
                          Value outcome) const {
  Operation *op = use.getOwner();
  rewriter.setInsertionPoint(op);
  rewriter.replaceOp(op, rewriter.createOrFold<tensor::CastOp>(
                             op->getLoc(), outcome.getType(), use.get()));
}
