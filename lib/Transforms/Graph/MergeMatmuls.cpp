//===- MergeMatmuls.cpp - One product for siblings that share a source ----===//

#include "Dialect/Amp/WeightOnly.h"
#include "Transforms/Graph/Access.h"
#include "Transforms/Graph/Tensors.h"
#include "amp/Dialect/Amp/AmpDialect.h"
#include "amp/Dialect/Dnn/DnnOps.h"
#include "amp/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::amp {
#define GEN_PASS_DEF_MERGEMATMULSPASS
#include "amp/Transforms/Passes.h.inc"
} // namespace mlir::amp

using namespace mlir;
using namespace mlir::amp;

using Siblings = SmallVector<dnn::MatmulOp>;

static int64_t countColumns(dnn::MatmulOp op) {
  return op.getWeights().getType().getDimSize(op.getWeightsOrder().back());
}

/// Whether two products of one source differ only in their columns.
static bool areSiblings(dnn::MatmulOp lhs, dnn::MatmulOp rhs) {
  auto getTypeWithoutColumns = [](Value value, int64_t dimension) {
    auto shape = llvm::to_vector(getTensorType(value).getShape());
    shape[dimension] = 0;
    return getTensorType(value).clone(shape);
  };
  auto describe = [&](dnn::MatmulOp op) {
    return std::tuple(
        op.getSourceOrder(), op.getWeightsOrder(), op.getResultOrder(),
        op.getPostOpList(), isPinned(op),
        getTypeWithoutColumns(op.getWeights(), op.getWeightsOrder().back()),
        getTypeWithoutColumns(op.getResult(), op.getBiasDimension()));
  };
  return describe(lhs) == describe(rhs);
}

/// Moves what computes `value` from weights to before `user`, in their block.
static void defineBefore(Value value, Operation *user) {
  SetVector<Operation *> late;
  auto add = [&](Value each) {
    Operation *op = each.getDefiningOp();
    if (op && user->isBeforeInBlock(op))
      late.insert(op);
  };
  add(value);
  for (size_t next = 0; next != late.size();)
    llvm::for_each(getValuesRead(late[next++]), add);
  SmallVector<Operation *> ops = late.takeVector();
  llvm::sort(ops, [](Operation *lhs, Operation *rhs) {
    return lhs->isBeforeInBlock(rhs);
  });
  for (Operation *op : ops)
    op->moveBefore(user);
}

/// Where each part is cast from f32, the whole is cast instead, which
/// `dnn.pack` can then take over.
static Value concatenateWeights(OpBuilder &builder, Location location,
                                int64_t dimension, ArrayRef<Value> parts) {
  auto wide = llvm::map_to_vector(parts, matchNarrowing);
  if (llvm::is_contained(wide, Value()))
    return tensor::ConcatOp::create(builder, location, dimension, parts);
  return createCastLoop(
      builder, location,
      tensor::ConcatOp::create(builder, location, dimension, wide),
      getElementTypeOrSelf(parts.front()));
}

static Value concatenateBiases(OpBuilder &builder, Location location,
                               const Siblings &siblings) {
  if (llvm::none_of(siblings, [](dnn::MatmulOp op) { return op.getBias(); }))
    return {};
  auto parts = llvm::map_to_vector(siblings, [&](dnn::MatmulOp op) -> Value {
    if (!op.getBias())
      return createUniformVector(builder, location, countColumns(op), 0);
    if (getElementTypeOrSelf(op.getBias()).isF32())
      return op.getBias();
    return createCastLoop(builder, location, op.getBias(),
                          builder.getF32Type());
  });
  return tensor::ConcatOp::create(builder, location, 0, parts);
}

static void mergeSiblings(const Siblings &siblings) {
  dnn::MatmulOp first = siblings.front();
  SmallVector<Location> locations;
  SmallVector<Value> weights;
  int64_t columns = 0;
  for (dnn::MatmulOp op : siblings) {
    defineBefore(op.getWeights(), first);
    if (op.getBias())
      defineBefore(op.getBias(), first);
    locations.push_back(op.getLoc());
    weights.push_back(op.getWeights());
    columns += countColumns(op);
  }

  OpBuilder builder(first);
  Location location = builder.getFusedLoc(locations);
  int64_t dimension = first.getBiasDimension();
  SmallVector<OpFoldResult> sizes =
      createSizes(builder, location, first.getInit());
  sizes[dimension] = builder.getIndexAttr(columns);
  Value init = tensor::EmptyOp::create(builder, location, sizes,
                                       getElementTypeOrSelf(first.getInit()));
  Value allWeights = concatenateWeights(
      builder, location, first.getWeightsOrder().back(), weights);
  Value bias = concatenateBiases(builder, location, siblings);
  auto merged = cast<dnn::MatmulOp>(builder.clone(*first));
  merged->setLoc(location);
  merged.getWeightsMutable().set(allWeights);
  if (bias)
    merged.getBiasMutable().assign(bias);
  merged.getInitMutable().set(init);
  merged.getResult().setType(getTensorType(init));

  SmallVector<OpFoldResult> offsets(sizes.size(), builder.getIndexAttr(0));
  SmallVector<OpFoldResult> strides(sizes.size(), builder.getIndexAttr(1));
  int64_t offset = 0;
  for (dnn::MatmulOp op : siblings) {
    offsets[dimension] = builder.getIndexAttr(offset);
    sizes[dimension] = builder.getIndexAttr(countColumns(op));
    offset += countColumns(op);
    op.getResult().replaceAllUsesWith(tensor::ExtractSliceOp::create(
        builder, op.getLoc(), merged.getResult(), offsets, sizes, strides));
  }
}

namespace {
/// Sorts the matmuls of a function's entry block into sets of siblings.
class SiblingFinder {
public:
  SmallVector<Siblings> run(Block &block) {
    for (Operation &op : block) {
      if (dependsOnWeightsAlone(
              &op, [&](Operation *each) { return weightOnly.contains(each); }))
        weightOnly.insert(&op);
      else if (isa<dnn::ContractionOpInterface, dnn::AttentionOp>(op))
        add(&op);
    }
    return std::move(found);
  }

private:
  bool isStaticWeight(Value value) const {
    auto type = dyn_cast<RankedTensorType>(value.getType());
    return type && type.hasStaticShape() &&
           (isFrozenArgument(value) ||
            weightOnly.contains(value.getDefiningOp()));
  }

  bool isMergeable(dnn::MatmulOp op) const {
    return op && isOnPlainTensors(op) && isStaticWeight(op.getWeights()) &&
           op.getWeights().getType().getRank() == 2 &&
           (!op.getBias() || isStaticWeight(op.getBias())) &&
           !op.getInit().getType().isDynamicDim(op.getBiasDimension()) &&
           !cast<dnn::ContractionOpInterface>(op.getOperation()).hasSum();
  }

  void add(Operation *product) {
    // Across other products, a result would leave the cache before it is read.
    if (product->getOperand(0) != source)
      firstOpen = found.size();
    source = product->getOperand(0);
    auto op = dyn_cast<dnn::MatmulOp>(product);
    if (!isMergeable(op))
      return;
    for (Siblings &siblings : llvm::drop_begin(found, firstOpen))
      if (areSiblings(siblings.front(), op))
        return siblings.push_back(op);
    found.push_back({op});
  }

  DenseSet<Operation *> weightOnly;
  SmallVector<Siblings> found;
  /// The source of the last product, and the first set that reads it.
  Value source;
  size_t firstOpen = 0;
};

struct MergeMatmuls : amp::impl::MergeMatmulsPassBase<MergeMatmuls> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    // Without a prepare function, every call would concatenate the weights.
    if (function.isExternal() || !function.isPublic() ||
        function->hasAttr(kPrepareAttrName))
      return;
    for (const Siblings &siblings : SiblingFinder().run(function.front())) {
      if (siblings.size() < 2)
        continue;
      mergeSiblings(siblings);
      numMerged += siblings.size();
    }
    eraseDeadOps(function);
  }
};
} // namespace
