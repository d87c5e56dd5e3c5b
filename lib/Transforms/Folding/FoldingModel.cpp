//===- FoldingModel.cpp - What folding asks of a dialect ------------------===//

#include "Transforms/Folding/FoldingModel.h"
#include "Transforms/Folding/Weights.h"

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
              .Case("tosa", &getTosaFoldingModel())
              .Default(&unknown);
}

Value FoldingModel::buildConstant(OpBuilder &builder, Location loc,
                                  TypedAttr value) const {
  return builder.create<arith::ConstantOp>(loc, value);
}

Value FoldingModel::buildTerm(RewriterBase &rewriter, Operation *user,
                              const Formula &formula, Term term,
                              RankedTensorType type) const {
  Value vector = formula.emit(rewriter, user, term, type.getElementType());
  return reshapeVector(rewriter, user->getLoc(), vector, type.getShape());
}

Value FoldingModel::buildScaledWeights(OpBuilder &builder, Location loc,
                                       Value weights,
                                       ArrayRef<int64_t> dimensions,
                                       Value scales) const {
  return amp::folding::buildScaledWeights(builder, loc, weights, dimensions,
                                          scales);
}

void FoldingModel::bypass(RewriterBase &rewriter, OpOperand &use,
                          Value outcome) const {
  Operation *op = use.getOwner();
  rewriter.setInsertionPoint(op);
  rewriter.replaceOp(op, rewriter.createOrFold<tensor::CastOp>(
                             op->getLoc(), outcome.getType(), use.get()));
}
