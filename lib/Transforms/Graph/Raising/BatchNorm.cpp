//===- BatchNorm.cpp - Raising batch norm ---------------------------------===//

#include "Transforms/Graph/Access.h"
#include "Transforms/Graph/Raising/Matchers.h"
#include "Transforms/Graph/Tensors.h"
#include "amp/Dialect/Amp/AmpDialect.h"
#include "amp/Dialect/Dnn/DnnOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;
using namespace mlir::amp;

namespace {
/// The scalars of `(source - mean) / sqrt(variance + epsilon) * scale + shift`.
struct BatchNormTerms {
  Value source, scale, shift, mean, variance;
  std::optional<double> epsilon;
};
} // namespace

/// Sets `term`, unless it is set already.
static bool bindTerm(Value &term, Value value) {
  return !std::exchange(term, value);
}

static bool matchGuardedVariance(Value value, BatchNormTerms &terms) {
  auto sum = value.getDefiningOp<arith::AddFOp>();
  if (!sum)
    return false;
  for (unsigned side : {1, 0}) {
    terms.epsilon = getUniformValue(sum.getOperand(side));
    if (terms.epsilon)
      return bindTerm(terms.variance, sum.getOperand(1 - side));
  }
  return false;
}

/// Matches the three factors, however they are ordered and grouped.
static bool matchNormalizedProduct(Value product, BatchNormTerms &terms) {
  constexpr size_t kMaxNodes = 8;
  SmallVector<Value> nodes{product};
  for (size_t next = 0; next < nodes.size(); ++next) {
    Value node = nodes[next];
    bool matched = nodes.size() <= kMaxNodes;
    if (auto multiply = node.getDefiningOp<arith::MulFOp>()) {
      nodes.append({multiply.getLhs(), multiply.getRhs()});
    } else if (auto divide = node.getDefiningOp<arith::DivFOp>()) {
      auto root = divide.getRhs().getDefiningOp<math::SqrtOp>();
      matched &= root && matchGuardedVariance(root.getOperand(), terms);
      if (getUniformValue(divide.getLhs()) != 1.0)
        nodes.push_back(divide.getLhs());
    } else if (auto root = node.getDefiningOp<math::RsqrtOp>()) {
      matched &= matchGuardedVariance(root.getOperand(), terms);
    } else if (auto centered = node.getDefiningOp<arith::SubFOp>()) {
      matched &= bindTerm(terms.source, centered.getLhs());
      terms.mean = centered.getRhs();
    } else {
      matched &= bindTerm(terms.scale, node);
    }
    if (!matched)
      return false;
  }
  return terms.source && terms.scale && terms.variance;
}

static std::optional<BatchNormTerms> matchBatchNormBody(linalg::LinalgOp op) {
  auto sum = getYieldedValue(op).getDefiningOp<arith::AddFOp>();
  if (!sum || !sum.getType().isF32())
    return std::nullopt;
  for (unsigned side : {0, 1}) {
    BatchNormTerms terms;
    terms.shift = sum.getOperand(1 - side);
    if (matchNormalizedProduct(sum.getOperand(side), terms) &&
        std::isfinite(*terms.epsilon))
      return terms;
  }
  return std::nullopt;
}

bool mlir::amp::raiseBatchNorm(OpBuilder &builder, Operation *op) {
  if (!isElementwiseLinalgOp(op))
    return false;
  RankedTensorType type = getTensorType(op->getResult(0));
  std::optional<BatchNormTerms> terms =
      matchBatchNormBody(cast<linalg::LinalgOp>(op));
  if (!terms || type.getRank() < 2 || type.getRank() > 5)
    return false;

  SmallVector<Access> reads;
  for (Value term : {terms->source, terms->scale, terms->shift, terms->mean,
                     terms->variance}) {
    OpOperand *operand = getOperandBehind(term);
    std::optional<Access> read = operand && operand->getOwner() == op
                                     ? Access::get(*operand)
                                     : std::nullopt;
    if (!read)
      return false;
    reads.push_back(*read);
  }
  if (!reads.front().isIdentity(type.getShape()))
    return false;

  for (auto layout : {dnn::Layout::ChannelsFirst, dnn::Layout::ChannelsLast}) {
    int64_t channel = dnn::getChannelDimension(layout, type.getRank());
    SmallVector<Value> vectors;
    for (const Access &read : llvm::drop_begin(reads))
      if (auto vector = findVectorAlong(read, type.getShape(), channel))
        vectors.push_back(vector->tensor);
    if (vectors.size() != reads.size() - 1)
      continue;

    Location location = op->getLoc();
    for (Value &vector : vectors)
      vector = createVector(builder, location, vector);
    Value init = createEmptyLike(builder, location, op->getOperands().back(),
                                 type.getElementType());
    auto raised = dnn::BatchNormOp::create(
        builder, location, type, reads.front().tensor, vectors[0], vectors[1],
        vectors[2], vectors[3], init, layout,
        APFloat(static_cast<float>(*terms->epsilon)));
    copyPin(op, raised);
    op->replaceAllUsesWith(raised);
    return true;
  }
  return false;
}
