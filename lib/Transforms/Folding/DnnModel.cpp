//===- DnnModel.cpp - Folding in the dnn dialect --------------------------===//

#include "Transforms/Folding/FoldingModel.h"
#include "Transforms/Folding/Tracer.h"
#include "amp/Dialect/Dnn/DnnOps.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::amp::folding;

namespace {
struct DnnFoldingModel final : FoldingModel {
  std::optional<Convolution> matchConvolution(Operation *op) const override {
    auto convolution = dyn_cast<dnn::ConvolutionOp>(op);
    if (!convolution || !convolution.getResult() ||
        !cast<dnn::ContractionOpInterface>(op).getPostOpList().empty())
      return std::nullopt;
    return Convolution{op,
                       convolution.getSource(),
                       &convolution.getWeightsMutable(),
                       convolution.getBias(),
                       /*weightDimensions=*/{0},
                       /*biasDimensions=*/{0},
                       /*resultDimensions=*/{convolution.getBiasDimension()}};
  }

  void setBias(RewriterBase &rewriter, const Convolution &convolution,
               Value bias) const override {
    auto op = cast<dnn::ConvolutionOp>(convolution.op);
    rewriter.modifyOpInPlace(op, [&] { op.getBiasMutable().assign(bias); });
  }

  std::optional<Rearrangement>
  matchRearrangement(Operation *op) const override {
    auto reorder = dyn_cast<dnn::ReorderOp>(op);
    if (!reorder || !reorder.getResult() ||
        getElementTypeOrSelf(reorder.getSource()) !=
            getElementTypeOrSelf(reorder.getInit()))
      return std::nullopt;
    return Rearrangement{
        reorder.getSource(), llvm::to_vector(reorder.getPermutation()), {}};
  }

  bool readsElements(OpOperand &use) const override {
    auto op = dyn_cast<DestinationStyleOpInterface>(use.getOwner());
    auto contraction = dyn_cast<dnn::ContractionOpInterface>(use.getOwner());
    return !op || !op.isDpsInit(&use) || (contraction && contraction.hasSum());
  }

  std::optional<ChannelIndex>
  follow(OpOperand &use, const ChannelIndex &index, Tracer &tracer,
         SmallVectorImpl<Step> &steps) const override {
    auto norm = dyn_cast<dnn::BatchNormOp>(use.getOwner());
    if (!norm || &use != &norm.getSourceMutable())
      return std::nullopt;
    ShapedType type = norm.getInit().getType();
    ChannelIndex vectorIndex({index.getPositions()[dnn::getChannelDimension(
        norm.getLayout(), type.getRank())]});
    std::optional<Term> mean = tracer.trace(norm.getMean(), vectorIndex);
    std::optional<Term> variance =
        tracer.trace(norm.getVariance(), vectorIndex);
    std::optional<Term> scale = tracer.trace(norm.getScale(), vectorIndex);
    std::optional<Term> shift = tracer.trace(norm.getShift(), vectorIndex);
    if (!mean || !variance || !scale || !shift)
      return std::nullopt;

    Formula &formula = tracer.getFormula();
    Term epsilon = formula.addLiteral(norm.getEpsilon().convertToDouble());
    Term deviation = formula.apply(
        Operator::Sqrt, formula.apply(Operator::Add, {*variance, epsilon}));
    steps.push_back({Operator::Subtract, *mean, nullptr});
    steps.push_back({Operator::Divide, deviation, nullptr});
    steps.push_back({Operator::Multiply, *scale, nullptr});
    steps.push_back({Operator::Add, *shift, norm.getResult(),
                     type.getElementType() != getElementTypeOrSelf(use.get())});
    return index;
  }
};
} // namespace

const FoldingModel &mlir::amp::folding::getDnnFoldingModel() {
  static const DnnFoldingModel model;
  return model;
}
