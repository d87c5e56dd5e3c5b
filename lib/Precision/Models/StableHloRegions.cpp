//===- StableHloRegions.cpp - Models of StableHLO ops with regions --------===//
//
// Even the body of a reduction works on tensors. So it is no scalar body: its
// ops have their own models, and change type together with its arguments.
//
//===----------------------------------------------------------------------===//

#include "Precision/Models/StableHlo.h"

using namespace mlir;
using namespace mlir::amp;

constexpr StringLiteral kHloReturn = "stablehlo.return";

/// Whether `region` is one block that takes and returns so many values.
static bool hasHloBody(Region &region, size_t numArguments, size_t numResults) {
  if (!region.hasOneBlock() || region.front().empty())
    return false;
  Operation *exit = &region.front().back();
  return region.getNumArguments() == numArguments &&
         hlo::isNamed(exit, kHloReturn) &&
         exit->getNumOperands() == numResults && exit->getNumSuccessors() == 0;
}

static MutableArrayRef<OpOperand> getReturned(Region &region) {
  return region.front().back().getOpOperands();
}

static bool returnsTypes(Region &region, TypeRange types) {
  return llvm::equal(region.front().back().getOperandTypes(), types);
}

/// Whether a combining `body` returns one of its arguments as `returned`.
static bool picksArgument(Region &body, Value returned) {
  auto isArgument = [&](Value value) {
    return llvm::is_contained(body.getArguments(), value);
  };
  Operation *combiner = returned.getDefiningOp();
  if (hlo::isNamed(combiner, "stablehlo.maximum") ||
      hlo::isNamed(combiner, "stablehlo.minimum"))
    return llvm::all_of(combiner->getOperands(), isArgument);
  if (hlo::isNamed(combiner, "stablehlo.select"))
    return combiner->getNumOperands() == 3 &&
           llvm::all_of(combiner->getOperands().drop_front(), isArgument);
  return isArgument(returned);
}

/// Says that `body` folds `elements` into `start`, which gives `result`. A fold
/// that only picks, such as a maximum, is as exact in any type.
static void describeFold(Region &body, OpOperand &start, OpOperand &elements,
                         OpResult result, OpDescriber &describer) {
  unsigned position = result.getResultNumber();
  Value running = body.getArgument(position);
  Value next = body.getArgument(body.getNumArguments() / 2 + position);
  OpOperand &returned = getReturned(body)[position];
  describer.define(running, describer.read(start));
  describer.define(running, describer.read(elements));
  describer.define(next, describer.read(elements));

  // A position that no update hits keeps its start.
  Term folded = describer.read(returned);
  if (hlo::isNamed(result.getOwner(), "stablehlo.scatter"))
    folded = describer.apply(OpKind::Move, {folded, describer.read(start)});
  if (hasFloatElements(result) && !picksArgument(body, returned.get()))
    return describer.define(result, describer.apply(OpKind::Sum, folded));

  describer.define(result, folded);
  if (hlo::haveSameElementType(
          {start.get(), elements.get(), running, next, returned.get(), result}))
    describer.tie({&start, &elements, running, next, &returned, result});
}

namespace {

//===----------------------------------------------------------------------===//
// Reductions, scatters and sorts
//===----------------------------------------------------------------------===//

/// The operands are the inputs, and then the initial values.
class HloReduceModel : public hlo::Model {
public:
  explicit HloReduceModel(StringRef attribute) : attribute(attribute) {}

  bool isWellFormed(Operation *op) const override {
    size_t count = op->getNumResults();
    return hlo::isOnTensors(op) && op->hasAttr(attribute) &&
           op->getNumOperands() == 2 * count && op->getNumRegions() == 1 &&
           hasHloBody(op->getRegion(0), 2 * count, count);
  }

  void describeWellFormed(Operation *op,
                          OpDescriber &describer) const override {
    for (auto [index, result] : llvm::enumerate(op->getOpResults()))
      describeFold(op->getRegion(0),
                   op->getOpOperand(op->getNumResults() + index),
                   op->getOpOperand(index), result, describer);
  }

private:
  StringRef attribute;
};

/// The operands are the inputs, the indices, and then the updates.
struct HloScatterModel : hlo::Model {
  bool isWellFormed(Operation *op) const override {
    size_t count = op->getNumResults();
    return hlo::isOnTensors(op) && op->hasAttr("scatter_dimension_numbers") &&
           op->getNumOperands() == 2 * count + 1 && op->getNumRegions() == 1 &&
           hasHloBody(op->getRegion(0), 2 * count, count);
  }

  void describeWellFormed(Operation *op,
                          OpDescriber &describer) const override {
    unsigned count = op->getNumResults();
    hlo::describeIndices(op->getOpOperand(count), describer);
    for (auto [index, result] : llvm::enumerate(op->getOpResults()))
      describeFold(op->getRegion(0), op->getOpOperand(index),
                   op->getOpOperand(count + 1 + index), result, describer);
  }
};

/// The gradient of a max pool. It compares and sums, and so stays f32.
struct HloSelectAndScatterModel : hlo::Model {
  bool isWellFormed(Operation *op) const override {
    return hlo::isOnTensors(op) && op->getNumOperands() == 3 &&
           op->getNumResults() == 1 && op->getNumRegions() == 2 &&
           hasHloBody(op->getRegion(0), 2, 1) &&
           hasHloBody(op->getRegion(1), 2, 1);
  }

  void describeWellFormed(Operation *op,
                          OpDescriber &describer) const override {
    for (Value rival : op->getRegion(0).getArguments())
      describer.define(rival, describer.read(op->getOpOperand(0)));
    Term added =
        describer.apply(OpKind::Move, {describer.read(op->getOpOperand(1)),
                                       describer.read(op->getOpOperand(2))});
    for (Value addend : op->getRegion(1).getArguments())
      describer.define(addend, added);
    Term sum = describer.read(getReturned(op->getRegion(1))[0]);
    describer.define(op->getResult(0), describer.apply(OpKind::Sum, sum));
  }
};

/// The comparator holds the keys in f32. What is sorted along may be narrow.
struct HloSortModel : hlo::Model {
  bool isWellFormed(Operation *op) const override {
    return hlo::isOnTensors(op) && op->getNumRegions() == 1 &&
           llvm::equal(op->getOperandTypes(), op->getResultTypes()) &&
           hasHloBody(op->getRegion(0), size_t{2} * op->getNumOperands(), 1);
  }

  void describeWellFormed(Operation *op,
                          OpDescriber &describer) const override {
    for (auto [index, input, result] :
         llvm::enumerate(op->getOpOperands(), op->getResults())) {
      Term elements = describer.read(input);
      ArrayRef<BlockArgument> rivals =
          op->getRegion(0).getArguments().slice(2 * index, 2);
      for (Value rival : rivals)
        describer.define(rival, elements);
      describer.define(result, describer.apply(OpKind::Gather, elements));
      if (rivals[0].use_empty() && rivals[1].use_empty())
        describer.tie({&input, rivals[0], rivals[1], result});
    }
  }
};

//===----------------------------------------------------------------------===//
// Control flow
//===----------------------------------------------------------------------===//

/// For `if` and `case`, whose one operand chooses a region.
struct HloBranchModel : hlo::Model {
  bool isWellFormed(Operation *op) const override {
    unsigned numBranches = op->getNumRegions();
    return op->getNumOperands() == 1 && !hasFloatElements(op->getOperand(0)) &&
           (hlo::isNamed(op, "stablehlo.if") ? numBranches == 2
                                             : numBranches != 0) &&
           llvm::all_of(op->getRegions(), [&](Region &branch) {
             return hasHloBody(branch, 0, op->getNumResults()) &&
                    returnsTypes(branch, op->getResultTypes());
           });
  }

  void describeWellFormed(Operation *op,
                          OpDescriber &describer) const override {
    hlo::describeIndices(op->getOpOperands(), describer);
    for (Region &branch : op->getRegions())
      for (auto [returned, result] :
           llvm::zip_equal(getReturned(branch), op->getResults()))
        describeEdge(returned, result, describer);
  }
};

struct HloWhileModel : hlo::Model {
  bool isWellFormed(Operation *op) const override {
    TypeRange types = op->getOperandTypes();
    if (op->getNumRegions() != 2)
      return false;
    Region &condition = op->getRegion(0), &body = op->getRegion(1);
    return hasHloBody(condition, types.size(), 1) &&
           hasHloBody(body, types.size(), types.size()) &&
           !hasFloatElements(getReturned(condition)[0].get()) &&
           llvm::equal(op->getResultTypes(), types) &&
           llvm::equal(condition.getArgumentTypes(), types) &&
           llvm::equal(body.getArgumentTypes(), types) &&
           returnsTypes(body, types);
  }

  void describeWellFormed(Operation *op,
                          OpDescriber &describer) const override {
    Region &condition = op->getRegion(0), &body = op->getRegion(1);
    hlo::describeIndices(getReturned(condition), describer);
    for (auto [index, initial, next] :
         llvm::enumerate(op->getOpOperands(), getReturned(body))) {
      Value carried = body.getArgument(index);
      Value copies[] = {condition.getArgument(index), carried,
                        op->getResult(index)};
      for (Value copy : copies) {
        describeEdge(initial, copy, describer);
        if (next.get() != carried)
          describer.define(copy, describer.read(next));
      }
      describer.tie({&initial, &next});
    }
  }

  bool isLoop(Operation *) const override { return true; }

  /// JAX carries all that a loop reads, and returns the invariants unchanged.
  Value getInvariantSource(BlockArgument argument) const override {
    Operation *op = argument.getOwner()->getParentOp();
    unsigned index = argument.getArgNumber();
    if (!isWellFormed(op))
      return {};
    Region &body = op->getRegion(1);
    return getReturned(body)[index].get() == body.getArgument(index)
               ? op->getOperand(index)
               : Value();
  }
};

} // namespace

void hlo::addRegionModels(ModelTable &models) {
  models["stablehlo.reduce"] = std::make_shared<HloReduceModel>("dimensions");
  models["stablehlo.reduce_window"] =
      std::make_shared<HloReduceModel>("window_dimensions");
  models["stablehlo.scatter"] = std::make_shared<HloScatterModel>();
  models["stablehlo.select_and_scatter"] =
      std::make_shared<HloSelectAndScatterModel>();
  models["stablehlo.sort"] = std::make_shared<HloSortModel>();
  models["stablehlo.if"] = std::make_shared<HloBranchModel>();
  models["stablehlo.case"] = std::make_shared<HloBranchModel>();
  models["stablehlo.while"] = std::make_shared<HloWhileModel>();
  models[kHloReturn] = std::make_shared<SilentModel>();
}
