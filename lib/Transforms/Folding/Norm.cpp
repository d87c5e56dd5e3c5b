//===- Norm.cpp - The arithmetic after a convolution ----------------------===//

#include "Transforms/Folding/Norm.h"
#include "amp/Dialect/Amp/AmpDialect.h"

using namespace mlir;
using namespace mlir::amp;
using namespace mlir::amp::folding;

std::string folding::describeObstacle(StringRef what, Origin origin) {
  if (origin == Origin::Elided)
    return ("the data of " + what + " is elided").str();
  if (origin == Origin::Runtime)
    return (what + " must be constant or marked '" + kFrozenAttrName + "'")
        .str();
  return {};
}

/// The index of `use` in the result of a concatenation along the channels.
static std::optional<ChannelIndex>
followConcatenation(OpOperand &use, const ChannelIndex &index) {
  Operation *op = use.getOwner();
  std::optional<int64_t> axis = FoldingModel::get(op).matchConcatenation(op);
  if (!axis || !index.getPositions()[*axis])
    return std::nullopt;
  SmallVector<int64_t> offsets(index.getPositions().size());
  for (Value part : op->getOperands().take_front(use.getOperandNumber())) {
    int64_t size = cast<ShapedType>(part.getType()).getDimSize(*axis);
    if (ShapedType::isDynamic(size))
      return std::nullopt;
    offsets[*axis] += size;
  }
  return index.shift(offsets);
}

/// Appends the steps of the op that has `use`, and returns its result's index
/// if the search can go on from there.
static std::optional<ChannelIndex> followUse(OpOperand &use,
                                             const ChannelIndex &index,
                                             Tracer &tracer,
                                             SmallVectorImpl<NormStep> &steps) {
  Operation *op = use.getOwner();
  const FoldingModel &model = FoldingModel::get(op);
  if (std::optional<Rearrangement> view = model.matchRearrangement(op)) {
    auto type = cast<ShapedType>(op->getResultTypes().front());
    if (view->permutation)
      return index.permute(*view->permutation).clampTo(type);
    return index.reshape(cast<ShapedType>(use.get().getType()), type,
                         view->groups);
  }
  SmallVector<Step> found;
  std::optional<ChannelIndex> next = model.follow(use, index, tracer, found);
  for (const Step &step : found)
    steps.push_back({step, &use});
  return next;
}

namespace {
/// The steps along one path from the convolution.
struct StepPath {
  SmallVector<NormStep> steps;
  /// How many of them come before the first value that has a second reader.
  std::optional<size_t> numUnshared;
  /// The readers of that value.
  SmallVector<OpOperand *> sharers;
  Operation *concatenation = nullptr;
};
} // namespace

static StepPath collectSteps(Value value, ChannelIndex index, Tracer &tracer) {
  StepPath path;
  Block *block = value.getParentBlock();
  // Ops outside a function may form a cycle.
  DenseSet<Value> visited;
  while (value && visited.insert(value).second) {
    SmallVector<OpOperand *> readers;
    for (OpOperand &use : value.getUses())
      if (FoldingModel::get(use.getOwner()).readsElements(use))
        readers.push_back(&use);
    size_t numSteps = path.steps.size();
    if (readers.size() > 1 && !path.numUnshared) {
      path.numUnshared = numSteps;
      path.sharers = readers;
    }

    // Past a shared value the path only serves to explain, so any one will do:
    // the first that has steps, or else the last that goes on.
    value = nullptr;
    const ChannelIndex current = index;
    for (OpOperand *use : readers) {
      if (use->getOwner()->getBlock() != block)
        continue;
      std::optional<ChannelIndex> next =
          followUse(*use, current, tracer, path.steps);
      if (!next && path.steps.empty() && visited.size() == 1 &&
          readers.size() == 1) {
        next = followConcatenation(*use, current);
        path.concatenation = next ? use->getOwner() : nullptr;
      }
      bool hasSteps = path.steps.size() > numSteps;
      if (next || hasSteps)
        value = next ? use->getOwner()->getResult(0) : Value();
      if (next)
        index = *next;
      if (hasSteps)
        break;
    }
  }
  return path;
}

/// Drops the uniform steps at the end, which may well begin an activation.
static ArrayRef<NormStep> trimToNorm(ArrayRef<NormStep> steps) {
  while (!steps.empty() &&
         !(steps.back().coefficient.perChannel && steps.back().outcome))
    steps = steps.drop_back();
  return steps;
}

/// Tells a norm from a bias, and from a gate that is computed at run time.
static bool looksLikeNorm(ArrayRef<NormStep> steps) {
  bool shifts = llvm::any_of(steps, [](const Step &step) {
    return !step.isScaling() && step.coefficient.perChannel;
  });
  return llvm::any_of(steps, [&](const Step &step) {
    return step.isScaling() &&
           (shifts || step.coefficient.origin != Origin::Runtime);
  });
}

/// Whether `steps` lead, with no fixed shift and through no other convolution,
/// to an op that also reads their source as it is. So it is with the slope of a
/// PReLU, and with `v` in `x * sigmoid(v * x)`.
static bool isBranchOfActivation(const StepPath &path,
                                 ArrayRef<NormStep> steps) {
  if (!path.numUnshared || !llvm::all_of(steps, [](const Step &step) {
        return step.isScaling() || step.coefficient.origin == Origin::Runtime;
      }))
    return false;
  // An activation is short, so the search need not cross the whole function.
  constexpr size_t kMaxOps = 16;
  SetVector<Operation *> branch;
  branch.insert(steps.back().use->getOwner());
  for (size_t next = 0; next < std::min(branch.size(), kMaxOps); ++next)
    for (Operation *user : branch[next]->getUsers())
      if (user->getNumResults() == 1 &&
          !FoldingModel::get(user).matchConvolution(user))
        branch.insert(user);
  return llvm::any_of(path.sharers, [&](OpOperand *sharer) {
    return sharer->getOwner() != branch.front() &&
           branch.contains(sharer->getOwner());
  });
}

static std::string findStepObstacle(const StepPath &path, size_t position) {
  const NormStep &step = path.steps[position];
  if (path.numUnshared == position)
    return "the convolution's result has another user";
  if (step.changesType)
    return "the norm changes the element type";
  return describeObstacle("the norm's parameters and statistics",
                          step.coefficient.origin);
}

std::optional<Norm> folding::findNorm(OpResult result, ChannelIndex index,
                                      Tracer &tracer) {
  StepPath path = collectSteps(result, std::move(index), tracer);
  ArrayRef<NormStep> steps = trimToNorm(path.steps);
  if (!looksLikeNorm(steps))
    return std::nullopt;

  Norm norm;
  norm.concatenation = path.concatenation;
  size_t numFoldable = 0;
  for (; numFoldable < steps.size(); ++numFoldable) {
    norm.obstacle = findStepObstacle(path, numFoldable);
    if (!norm.obstacle.empty())
      break;
  }
  ArrayRef<NormStep> foldable = trimToNorm(steps.take_front(numFoldable));
  if (looksLikeNorm(foldable)) {
    steps = foldable;
    norm.obstacle.clear();
  } else if (isBranchOfActivation(path, steps)) {
    return std::nullopt;
  }
  norm.steps.assign(steps.begin(), steps.end());
  return norm;
}
