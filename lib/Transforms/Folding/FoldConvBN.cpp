//===- FoldConvBN.cpp - Fold batch norm into convolutions -----------------===//

#include "Support/Limits.h"
#include "Support/Overrides.h"
#include "Support/Report.h"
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
#include <list>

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

/// Why the user does not want this fold, or nothing.
static std::string findVeto(Operation *convolution, const Norm &norm) {
  SmallVector<Operation *> ops = {convolution};
  for (const NormStep &step : norm.steps)
    ops.push_back(step.use->getOwner());
  for (Operation *op : ops)
    if (auto fold =
            dyn_cast_if_present<BoolAttr>(findSetting(op, setting::kFold));
        fold && !fold.getValue())
      return "the policy turns it off";

  // To keep a whole layer in f32 is no reason to make it slower still.
  auto isOnlyDenied = [](Operation *op) {
    return isDeniedByPolicy(op) && !findSetting(op, setting::kPinned);
  };
  auto *pinned = llvm::find_if(ops, isPinned);
  if (pinned == ops.end() || llvm::all_of(ops, isOnlyDenied))
    return {};
  StringRef part = *pinned == convolution ? "the convolution" : "the norm";
  if (isOnlyDenied(*pinned))
    return ("the policy denies " + part + ", but not all that would be folded")
        .str();
  return (part + " is pinned by '" + kPrecisionAttrName + "'").str();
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
        formula(ShapedType::getNumElements(channelShape)), tracer(formula) {}

  std::optional<Norm> match();

  /// Works out the new weights and bias, or returns why `norm` cannot be
  /// folded.
  std::string plan(const Norm &norm);

  /// Gives the convolution the planned weights and bias, and adds its old
  /// operands to `released`.
  void apply(RewriterBase &rewriter, SmallVectorImpl<Value> &released);

private:
  /// A term, with its values if it is constant.
  struct Coefficient {
    Term term;
    std::optional<SmallVector<double>> values;
  };

  /// The sizes of the channel `dimensions` of an operand or the result.
  SmallVector<int64_t> getShape(ArrayRef<int64_t> dimensions) const {
    if (dimensions.size() == 1)
      return {formula.getNumChannels()};
    return channelShape;
  }

  ChannelIndex getIndex(Value value, ArrayRef<int64_t> dimensions) const {
    return ChannelIndex::get(cast<ShapedType>(value.getType()), dimensions,
                             getShape(dimensions));
  }

  std::string findConvolutionObstacle() const;

  /// Fails if the coefficient is constant and not finite in the weights' type.
  LogicalResult evaluate(Coefficient &coefficient) const;

  Value materialize(RewriterBase &rewriter, const Coefficient &coefficient,
                    ArrayRef<int64_t> dimensions);

  Convolution convolution;
  const FoldingModel &model;
  Value weights;
  Type elementType;
  SmallVector<int64_t> channelShape;
  Formula formula;
  Tracer tracer;

  Coefficient scale, bias;
  /// Null unless both the weights and the scale are constant.
  TypedAttr scaledWeights;
};

struct FoldConvBN final : amp::impl::FoldConvBNPassBase<FoldConvBN> {
  void runOnOperation() override;

  /// Returns whether a norm was folded.
  bool foldOrReport(RewriterBase &rewriter, const Convolution &convolution,
                    const Reporter &reporter, llvm::json::Array &entries);
};
} // namespace

std::optional<Norm> NormFolder::match() {
  OpResult result = convolution.op->getResult(0);
  return findNorm(result, getIndex(result, convolution.resultDimensions),
                  tracer);
}

std::string NormFolder::findConvolutionObstacle() const {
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
                              const Coefficient &coefficient,
                              ArrayRef<int64_t> dimensions) {
  Location loc = convolution.op->getLoc();
  auto type = RankedTensorType::get(getShape(dimensions), elementType);
  if (!coefficient.values)
    return model.buildTerm(rewriter, convolution.op, formula, coefficient.term,
                           type);
  ArrayRef<double> values = *coefficient.values;
  return model.buildConstant(
      rewriter, loc,
      elementType.isF64()
          ? DenseElementsAttr::get(type, values)
          : DenseElementsAttr::get(
                type, ArrayRef<float>(llvm::to_vector_of<float>(values))));
}

std::string NormFolder::plan(const Norm &norm) {
  if (std::string veto = findVeto(convolution.op, norm); !veto.empty())
    return veto;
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

  scale.term = formula.addLiteral(1);
  bias.term = *oldBias;
  for (const Step &step : norm.steps) {
    bias.term = formula.apply(step.kind, {bias.term, step.coefficient});
    if (step.isScaling())
      scale.term = formula.apply(step.kind, {scale.term, step.coefficient});
  }
  if (failed(evaluate(scale)) || failed(evaluate(bias)))
    return "a folded scale or bias would not be finite";

  std::optional<ConstantWeights> constant = ConstantWeights::get(weights);
  if (constant && scale.values) {
    scaledWeights =
        constant->scale(convolution.weightDimensions, *scale.values);
    if (!scaledWeights)
      return "a folded weight would not be finite";
  }
  return {};
}

void NormFolder::apply(RewriterBase &rewriter,
                       SmallVectorImpl<Value> &released) {
  llvm::append_range(released, convolution.op->getOperands());
  Location loc = convolution.op->getLoc();
  ArrayRef<int64_t> dimensions = convolution.weightDimensions;
  rewriter.setInsertionPoint(convolution.op);
  Value newWeights =
      scaledWeights
          ? model.buildConstant(rewriter, loc, scaledWeights)
          : model.buildScaledWeights(rewriter, loc, weights, dimensions,
                                     materialize(rewriter, scale, dimensions));
  Value newBias = materialize(rewriter, bias, convolution.biasDimensions);
  rewriter.modifyOpInPlace(convolution.op,
                           [&] { convolution.weights->set(newWeights); });
  model.setBias(rewriter, convolution, newBias);
}

/// Plans the fold of `norm` into each convolution that it applies to, or
/// returns why it cannot be folded into all.
static std::string planForParts(const Norm &norm,
                                std::list<NormFolder> &folders) {
  for (Value operand : norm.concatenation->getOperands()) {
    Operation *part = operand.getDefiningOp();
    std::optional<Convolution> convolution =
        part ? matchFoldTarget(part) : std::nullopt;
    std::optional<Norm> own =
        convolution ? folders.emplace_back(*convolution).match() : std::nullopt;
    if (!own || own->concatenation != norm.concatenation ||
        own->steps.back().outcome != norm.steps.back().outcome)
      return "the norm also applies to other parts of a concatenation";
    if (std::string obstacle = folders.back().plan(*own); !obstacle.empty())
      return obstacle;
  }
  return {};
}

/// Folds `norm`, which `first` matched, or changes nothing and returns the
/// reason.
static std::string foldNorm(RewriterBase &rewriter, NormFolder &first,
                            const Norm &norm) {
  std::list<NormFolder> parts;
  std::string obstacle =
      norm.concatenation ? planForParts(norm, parts) : first.plan(norm);
  if (!obstacle.empty())
    return obstacle;

  SmallVector<Value> released;
  if (!norm.concatenation)
    first.apply(rewriter, released);
  for (NormFolder &part : parts)
    part.apply(rewriter, released);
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
  return {};
}

bool FoldConvBN::foldOrReport(RewriterBase &rewriter,
                              const Convolution &convolution,
                              const Reporter &reporter,
                              llvm::json::Array &entries) {
  // Folding makes a number for each channel, even out of splats.
  if (ShapedType::getNumElements(getChannelShape(convolution)) >
      kMaxExpandedSplat)
    return false;
  NormFolder folder(convolution);
  std::optional<Norm> norm = folder.match();
  if (!norm)
    return false;
  llvm::json::Object entry;
  if (reporter.isActive()) {
    entry = identifyOp(convolution.op);
    entry["norm"] = identifyOp(norm->steps.back().use->getOwner());
  }
  Location loc = convolution.op->getLoc();
  std::string obstacle = foldNorm(rewriter, folder, *norm);
  entry["folded"] = obstacle.empty();
  entry["reason"] = obstacle.empty() ? llvm::json::Value(nullptr) : obstacle;
  entries.push_back(std::move(entry));
  if (obstacle.empty()) {
    ++numFolded;
    if (reporter.wantsRemarks())
      emitRemark(loc, "batch norm folded");
    return true;
  }
  ++numSkipped;
  emitRemark(loc) << "batch norm not folded: " << obstacle;
  return false;
}

void FoldConvBN::runOnOperation() {
  SmallVector<Operation *> convolutions;
  getOperation()->walk([&](Operation *op) {
    if (op != getOperation() && matchFoldTarget(op))
      convolutions.push_back(op);
  });

  IRRewriter rewriter(&getContext());
  Reporter reporter(getOperation());
  llvm::json::Array entries;
  for (Operation *op : convolutions) {
    // After a fold, what is left may be another norm to report.
    std::optional<Convolution> convolution = matchFoldTarget(op);
    while (convolution &&
           foldOrReport(rewriter, *convolution, reporter, entries))
      convolution = matchFoldTarget(op);
  }
  reporter.set("folds", std::move(entries));
}
