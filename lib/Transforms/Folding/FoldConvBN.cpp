//===- FoldConvBN.cpp - Fold batch norm into convolutions -----------------===//

#include "Transforms/Folding/Norm.h"
#include "Transforms/Folding/Tracer.h"
#include "Transforms/Folding/Weights.h"
#include "amp/Dialect/Amp/AmpDialect.h"
#include "amp/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

namespace mlir::amp {
#define GEN_PASS_DEF_FOLDCONVBNPASS
#include "amp/Transforms/Passes.h.inc"
} // namespace mlir::amp

using namespace mlir;
using namespace mlir::amp;
using namespace mlir::amp::folding;

static std::optional<Convolution> matchFoldTarget(Operation *op) {
  return FoldingModel::get(op).matchConvolution(op);
}

/// Erases the producers of `values` that nothing uses any more. Convolutions
/// stay, since the pass holds a list of them.
static void eraseUnusedProducers(RewriterBase &rewriter,
                                 ArrayRef<Value> values) {
  SetVector<Operation *> worklist;
  auto enqueue = [&](ArrayRef<Value> candidates) {
    for (Value value : candidates)
      if (Operation *producer = value.getDefiningOp())
        worklist.insert(producer);
  };
  enqueue(values);
  while (!worklist.empty()) {
    Operation *op = worklist.pop_back_val();
    bool hasNestedOps = op->getNumRegions() != 0 && !isa<linalg::LinalgOp>(op);
    if (!op->use_empty() || !isPureArithmetic(op) || hasNestedOps ||
        matchFoldTarget(op))
      continue;
    enqueue(getUsedValues(op));
    rewriter.eraseOp(op);
  }
}

/// The sizes of the channel dimensions. A dynamic or empty one is never folded,
/// but gets a nominal size so that a norm after it can be reported.
static SmallVector<int64_t> getChannelShape(const Convolution &convolution) {
  auto type = cast<ShapedType>(convolution.weights->get().getType());
  return llvm::map_to_vector(convolution.weightDimensions, [&](int64_t dim) {
    return type.getDimSize(dim) > 0 ? type.getDimSize(dim) : int64_t{2};
  });
}

namespace {
/// One attempt to fold a norm into a convolution.
class NormFolder {
public:
  explicit NormFolder(const Convolution &convolution)
      : convolution(convolution), model(FoldingModel::get(convolution.op)),
        weights(convolution.weights->get()),
        elementType(getElementTypeOrSelf(weights)),
        channelShape(getChannelShape(convolution)),
        formula(computeProduct(channelShape)), tracer(formula) {}

  std::optional<Norm> match();

  /// Folds `norm`, or changes nothing and returns the reason.
  std::string fold(RewriterBase &rewriter, const Norm &norm);

private:
  /// A term, with its values if it is constant.
  struct Coefficient {
    Term term;
    std::optional<SmallVector<double>> values;
  };

  ChannelIndex getIndex(Value value, ArrayRef<int64_t> dimensions) const {
    return ChannelIndex::get(cast<ShapedType>(value.getType()), dimensions,
                             channelShape);
  }

  std::string findConvolutionObstacle() const;

  /// Fails if the coefficient is constant and not finite in the weights' type.
  LogicalResult evaluate(Coefficient &coefficient) const;

  Value materialize(RewriterBase &rewriter, const Coefficient &coefficient);
  void rewrite(RewriterBase &rewriter, const Norm &norm, Value newWeights,
               Value newBias);

  const Convolution &convolution;
  const FoldingModel &model;
  Value weights;
  Type elementType;
  SmallVector<int64_t> channelShape;
  Formula formula;
  Tracer tracer;
};

struct FoldConvBN final : amp::impl::FoldConvBNPassBase<FoldConvBN> {
  void runOnOperation() override;

  /// Returns whether a norm was folded.
  bool foldOrReport(RewriterBase &rewriter, const Convolution &convolution);
};
} // namespace

std::optional<Norm> NormFolder::match() {
  OpResult result = convolution.op->getResult(0);
  return findNorm(result, getIndex(result, convolution.resultDimensions),
                  tracer);
}

std::string NormFolder::findConvolutionObstacle() const {
  if (isPinned(convolution.op))
    return ("the convolution is pinned by '" + kPrecisionAttrName + "'").str();
  auto type = dyn_cast<RankedTensorType>(weights.getType());
  if (!type)
    return "the weights are already packed";
  if (!isa<Float32Type, Float64Type>(elementType) ||
      getElementTypeOrSelf(convolution.source) != elementType ||
      getElementTypeOrSelf(convolution.op->getResult(0)) != elementType)
    return "the convolution must be in f32 or f64 throughout";
  if (!type.hasStaticShape() || type.getNumElements() == 0)
    return "the weights must have a static shape that is not empty";
  return describeObstacle("the weights", getOrigin(weights));
}

LogicalResult NormFolder::evaluate(Coefficient &coefficient) const {
  if (coefficient.term.origin != Origin::Constant)
    return success();
  coefficient.values = formula.evaluate(coefficient.term);
  double largest = getLargestValue(elementType);
  return success(coefficient.values &&
                 llvm::all_of(*coefficient.values, [&](double value) {
                   return std::abs(value) <= largest;
                 }));
}

Value NormFolder::materialize(RewriterBase &rewriter,
                              const Coefficient &coefficient) {
  Location loc = convolution.op->getLoc();
  if (!coefficient.values)
    return reshapeVector(
        rewriter, loc,
        formula.emit(rewriter, convolution.op, coefficient.term, elementType),
        channelShape);
  auto type = RankedTensorType::get(channelShape, elementType);
  ArrayRef<double> values = *coefficient.values;
  return model.buildConstant(
      rewriter, loc,
      elementType.isF64()
          ? DenseElementsAttr::get(type, values)
          : DenseElementsAttr::get(
                type, ArrayRef<float>(llvm::to_vector_of<float>(values))));
}

std::string NormFolder::fold(RewriterBase &rewriter, const Norm &norm) {
  if (std::string obstacle = findConvolutionObstacle(); !obstacle.empty())
    return obstacle;
  if (!norm.obstacle.empty())
    return norm.obstacle;
  std::optional<Term> oldBias =
      convolution.bias
          ? tracer.trace(convolution.bias,
                         getIndex(convolution.bias, convolution.biasDimensions))
          : formula.addLiteral(0);
  if (!oldBias)
    return "the convolution accumulates into something other than a bias";
  if (oldBias->origin > Origin::Frozen)
    return describeObstacle("the bias", oldBias->origin);

  Coefficient scale{formula.addLiteral(1), std::nullopt};
  Coefficient bias{*oldBias, std::nullopt};
  for (const Step &step : norm.steps) {
    bias.term = formula.apply(step.kind, {bias.term, step.coefficient});
    if (step.isScaling())
      scale.term = formula.apply(step.kind, {scale.term, step.coefficient});
  }
  if (failed(evaluate(scale)) || failed(evaluate(bias)))
    return "a folded scale or bias would not be finite";

  Location loc = convolution.op->getLoc();
  rewriter.setInsertionPoint(convolution.op);
  std::optional<ConstantWeights> constant = ConstantWeights::get(weights);
  Value newWeights;
  if (constant && scale.values) {
    TypedAttr scaled =
        constant->scale(convolution.weightDimensions, *scale.values);
    if (!scaled)
      return "a folded weight would not be finite";
    newWeights = model.buildConstant(rewriter, loc, scaled);
  } else {
    newWeights =
        buildScaledWeights(rewriter, loc, weights, convolution.weightDimensions,
                           materialize(rewriter, scale));
  }
  rewrite(rewriter, norm, newWeights, materialize(rewriter, bias));
  return {};
}

void NormFolder::rewrite(RewriterBase &rewriter, const Norm &norm,
                         Value newWeights, Value newBias) {
  SmallVector<Value> released = convolution.op->getOperands();
  rewriter.modifyOpInPlace(convolution.op,
                           [&] { convolution.weights->set(newWeights); });
  model.setBias(rewriter, convolution, newBias);

  for (auto [position, step] : llvm::enumerate(norm.steps)) {
    // The last step of an op takes the earlier ones with it.
    if (position + 1 < norm.steps.size() &&
        norm.steps[position + 1].use == step.use)
      continue;
    Operation *op = step.use->getOwner();
    released.append(getUsedValues(op));
    FoldingModel::get(op).bypass(rewriter, *step.use, step.outcome);
  }
  eraseUnusedProducers(rewriter, released);
}

bool FoldConvBN::foldOrReport(RewriterBase &rewriter,
                              const Convolution &convolution) {
  NormFolder folder(convolution);
  std::optional<Norm> norm = folder.match();
  if (!norm)
    return false;
  std::string obstacle = folder.fold(rewriter, *norm);
  if (obstacle.empty()) {
    ++numFolded;
    return true;
  }
  ++numSkipped;
  emitRemark(convolution.op->getLoc()) << "batch norm not folded: " << obstacle;
  return false;
}

void FoldConvBN::runOnOperation() {
  SmallVector<Operation *> convolutions;
  getOperation()->walk([&](Operation *op) {
    if (op != getOperation() && matchFoldTarget(op))
      convolutions.push_back(op);
  });

  IRRewriter rewriter(&getContext());
  for (Operation *op : convolutions) {
    // After a fold, what is left may be another norm to report.
    std::optional<Convolution> convolution = matchFoldTarget(op);
    while (convolution && foldOrReport(rewriter, *convolution))
      convolution = matchFoldTarget(op);
  }
}
