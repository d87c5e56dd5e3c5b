//===- AssignLayouts.cpp - Channels-last between convolutions -------------===//
//
// One walk builds a copy of each op that can work in its operands' order. The
// originals stay valid throughout, and are erased at the end for lack of users.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Amp/SavedValues.h"
#include "Transforms/Graph/Access.h"
#include "Transforms/Graph/LayoutMap.h"
#include "Transforms/Graph/LoopOrder.h"
#include "Transforms/Graph/Tensors.h"
#include "Transforms/Graph/Views.h"
#include "amp/Dialect/Amp/AmpDialect.h"
#include "amp/Dialect/Amp/FormatOps.h"
#include "amp/Dialect/Dnn/DnnOps.h"
#include "amp/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::amp {
#define GEN_PASS_DEF_ASSIGNLAYOUTSPASS
#include "amp/Transforms/Passes.h.inc"
} // namespace mlir::amp

using namespace mlir;
using namespace mlir::amp;

namespace {
class LayoutPropagation {
public:
  explicit LayoutPropagation(MLIRContext *context) : builder(context) {}

  void visit(Operation *op);

private:
  /// Each of these returns false if `op` needs its operands in logical order.
  bool propagate(Operation *op);
  bool recordMove(Operation *op);
  bool recordView(Operation *op);
  template <typename OpType>
  bool toChannelsLast(OpType op);
  bool moveImages(dnn::ImageOpInterface op);
  bool absorbTransposes(dnn::AttentionOp op);
  bool follow(dnn::SoftmaxOp op);
  bool follow(FakeQuantOp op);
  bool follow(linalg::LinalgOp op);
  bool follow(tensor::ConcatOp op);
  bool follow(tensor::DimOp op);
  bool follow(tensor::PadOp op);
  bool followSlice(OffsetSizeAndStrideOpInterface op);
  bool followElementwise(Operation *op);

  void recordReshapedCast(Operation *op);
  DimensionOrder getLeadingOrder(Operation *op) const;
  Operation *clonePrimitive(Operation *op, ArrayRef<int64_t> order);
  Operation *cloneInOrder(Operation *op, ValueRange operands,
                          ArrayRef<int64_t> order);
  SmallVector<Value> getOperandsInOrder(Operation *op, ArrayRef<int64_t> order);
  void replace(Operation *op, Operation *copy, ArrayRef<DimensionOrder> orders);
  void restoreOperands(Operation *op);

  OpBuilder builder;
  LayoutMap layouts;
};
} // namespace

static RankedTensorType getResultTypeInOrder(Operation *op,
                                             ArrayRef<int64_t> order) {
  RankedTensorType type = getTensorType(op->getResult(0));
  return type.clone(applyPermutation(type.getShape(), order));
}

void LayoutPropagation::visit(Operation *op) {
  builder.setInsertionPoint(op);
  if (!isOnPlainTensors(op) || !propagate(op))
    restoreOperands(op);
}

bool LayoutPropagation::propagate(Operation *op) {
  if (recordMove(op) || recordView(op))
    return true;
  if (isa<tensor::CollapseShapeOp, tensor::ExpandShapeOp>(op))
    recordReshapedCast(op);
  if (auto convolution = dyn_cast<dnn::ConvolutionOp>(op))
    return toChannelsLast(convolution);
  if (auto training = dyn_cast<dnn::ImageOpInterface>(op))
    return moveImages(training);
  if (auto attention = dyn_cast<dnn::AttentionOp>(op))
    return absorbTransposes(attention);
  if (llvm::none_of(op->getOperands(),
                    [&](Value value) { return layouts.isReplaced(value); })) {
    if (auto generic = dyn_cast<linalg::GenericOp>(op))
      readInputsAsStored(layouts, generic);
    return false;
  }
  return TypeSwitch<Operation *, bool>(op)
      .Case<dnn::BatchNormOp, dnn::PoolOp>([&](auto each) {
        return layouts.isReplaced(each.getSource()) && toChannelsLast(each);
      })
      .Case<dnn::SoftmaxOp, FakeQuantOp, linalg::LinalgOp, tensor::ConcatOp,
            tensor::DimOp, tensor::PadOp>(
          [&](auto each) { return follow(each); })
      .Case<tensor::ExtractSliceOp, tensor::InsertSliceOp>(
          [&](auto each) { return followSlice(each); })
      .Default([&](Operation *) { return followElementwise(op); });
}

bool LayoutPropagation::recordMove(Operation *op) {
  if (op->hasAttr(kPrecisionAttrName))
    return false;
  Value source;
  std::optional<SmallVector<int64_t>> permutation;
  if (auto reorder = dyn_cast<dnn::ReorderOp>(op)) {
    source = reorder.getSource();
    permutation = llvm::to_vector(reorder.getPermutation());
  } else if (std::optional<Move> move = Move::match(op)) {
    source = move->source.tensor;
    permutation = move->getPermutation();
  }
  if (!permutation)
    return false;

  RankedTensorType from = getTensorType(source);
  RankedTensorType to = getTensorType(op->getResult(0));
  bool isRecordable =
      from.getElementType() == to.getElementType()
          ? !isCloneOp(op)
          : dnn::isSupportedElementType(from.getElementType()) &&
                dnn::isSupportedElementType(to.getElementType()) &&
                to.getRank() <= dnn::kMaxRank;
  if (!isRecordable ||
      !llvm::equal(applyPermutation(from.getShape(), *permutation),
                   to.getShape()))
    return false;
  // What is computed from a saved image follows it, as in its own function.
  if (isa<dnn::ReorderOp>(op) && isSavedArgument(source) &&
      from.getElementType() == to.getElementType()) {
    layouts.replace(op->getResult(0), source,
                    invertPermutationVector(*permutation));
    return true;
  }
  layouts.recordMove(op->getResult(0), source, *permutation);
  // An op that stays must not keep a replaced destination alive.
  if (!layouts.isReplaced(source))
    restoreOperands(op);
  return true;
}

bool LayoutPropagation::recordView(Operation *op) {
  bool isReplaced =
      op->getNumOperands() != 0 && layouts.isReplaced(op->getOperand(0));
  // What splits or selects an image's channels mostly goes on to whole planes.
  if (isReplaced && !isa<tensor::CollapseShapeOp>(op))
    return false;
  std::optional<OrderedView> view = viewAsStored(builder, layouts, op);
  if (view && isReplaced)
    layouts.replace(op->getResult(0), view->stored, view->order);
  else if (view)
    layouts.recordMove(op->getResult(0), view->stored,
                       invertPermutationVector(view->order));
  return view.has_value();
}

/// A reshape of a cast is also a cast of a reshape, and as such can merge with
/// a reorder that follows.
void LayoutPropagation::recordReshapedCast(Operation *op) {
  Value source = layouts.getCastSource(op->getOperand(0));
  if (!source || op->hasAttr(kPrecisionAttrName))
    return;
  RankedTensorType type = getTensorType(op->getResult(0));
  Operation *copy = builder.clone(*op);
  copy->setOperand(0, source);
  copy->getResult(0).setType(type.clone(getElementTypeOrSelf(source)));
  layouts.recordMove(op->getResult(0), copy->getResult(0),
                     llvm::to_vector(llvm::seq(type.getRank())));
}

void LayoutPropagation::restoreOperands(Operation *op) {
  for (OpOperand &operand : op->getOpOperands())
    if (layouts.isReplaced(operand.get()))
      operand.set(layouts.getLogical(operand.get()));
}

/// `orders` has the order of each of `copy`'s results.
void LayoutPropagation::replace(Operation *op, Operation *copy,
                                ArrayRef<DimensionOrder> orders) {
  copy->walk([&](Operation *nested) { restoreOperands(nested); });
  for (auto [result, stored, order] :
       llvm::zip_equal(op->getResults(), copy->getResults(), orders))
    layouts.replace(result, stored, order);
}

/// The order of the first operand that has been replaced.
DimensionOrder LayoutPropagation::getLeadingOrder(Operation *op) const {
  return layouts.getOrder(*llvm::find_if(
      op->getOperands(), [&](Value each) { return layouts.isReplaced(each); }));
}

SmallVector<Value>
LayoutPropagation::getOperandsInOrder(Operation *op, ArrayRef<int64_t> order) {
  return llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return isa<TensorType>(operand.getType()) ? layouts.get(operand, order)
                                              : operand;
  });
}

Operation *LayoutPropagation::cloneInOrder(Operation *op, ValueRange operands,
                                           ArrayRef<int64_t> order) {
  Operation *copy = builder.clone(*op);
  copy->setOperands(operands);
  copy->getResult(0).setType(getResultTypeInOrder(op, order));
  replace(op, copy, DimensionOrder(order));
  return copy;
}

//===----------------------------------------------------------------------===//
// dnn ops
//===----------------------------------------------------------------------===//

/// Only a primitive's source and destination change their order.
Operation *LayoutPropagation::clonePrimitive(Operation *op,
                                             ArrayRef<int64_t> order) {
  auto contraction = dyn_cast<dnn::ContractionOpInterface>(op);
  SmallVector<Value> operands = op->getOperands();
  operands.front() = layouts.get(operands.front(), order);
  operands.back() = contraction && contraction.hasSum()
                        ? layouts.get(operands.back(), order)
                        : layouts.createEmpty(builder, operands.back(), order);
  return cloneInOrder(op, operands, order);
}

/// The order that makes `image`, which is in `layout`, channels-last.
static DimensionOrder getChannelsLastOrder(Value image, dnn::Layout layout) {
  int64_t rank = getTensorType(image).getRank();
  return applyPermutation(dnn::getImageOrder(layout, rank),
                          invertPermutationVector(dnn::getImageOrder(
                              dnn::Layout::ChannelsLast, rank)));
}

template <typename OpType>
bool LayoutPropagation::toChannelsLast(OpType op) {
  DimensionOrder order = getChannelsLastOrder(op.getSource(), op.getLayout());
  cast<OpType>(clonePrimitive(op, order)).setLayout(dnn::Layout::ChannelsLast);
  return true;
}

/// The kernels of training all want channels-last images.
bool LayoutPropagation::moveImages(dnn::ImageOpInterface op) {
  DimensionOrder order =
      getChannelsLastOrder(op->getOperand(0), op.getLayout());
  auto original = cast<DestinationStyleOpInterface>(*op);
  auto copy = cast<dnn::ImageOpInterface>(builder.clone(*op));
  copy.setLayout(dnn::Layout::ChannelsLast);
  for (OpOperand &operand : op->getOpOperands()) {
    bool isInit = original.isDpsInit(&operand);
    Value value = operand.get();
    if (op.isImage(operand))
      value = isInit ? layouts.createEmpty(builder, value, order)
                     : layouts.get(value, order);
    copy->setOperand(operand.getOperandNumber(), value);
    if (!isInit)
      continue;
    OpResult result = original.getTiedOpResult(&operand);
    Value stored = copy->getResult(result.getResultNumber());
    stored.setType(value.getType());
    if (op.isImage(operand))
      layouts.replace(result, stored, order);
    else
      result.replaceAllUsesWith(stored);
  }
  // The destinations and reorders were made after the copy.
  copy->moveBefore(op);
  restoreOperands(copy);
  return true;
}

/// Attention reaches its heads by strides, so it reads each operand as stored,
/// and writes what a sole transposing user would, if features stay innermost.
bool LayoutPropagation::absorbTransposes(dnn::AttentionOp op) {
  auto absorb = [&](OpOperand &operand, ArrayRef<int64_t> used,
                    StringAttr name) {
    DimensionOrder order = layouts.getOrder(operand.get());
    if (isIdentityPermutation(order) || order.back() != used.back())
      return;
    operand.set(layouts.get(operand.get(), order));
    op->setAttr(name, builder.getDenseI64ArrayAttr(applyPermutation(
                          invertPermutationVector(order), used)));
  };
  absorb(op.getQueryMutable(), op.getQueryOrder(),
         op.getQueryPermutationAttrName());
  absorb(op.getKeyMutable(), op.getKeyOrder(), op.getKeyPermutationAttrName());
  absorb(op.getValueMutable(), op.getValueOrder(),
         op.getValuePermutationAttrName());

  std::optional<DimensionOrder> order = getOrderWantedByUser(op.getResult());
  SmallVector<int64_t> used = op.getResultOrder();
  if (!order || isIdentityPermutation(*order) || order->back() != used.back())
    return false;
  SmallVector<Value> operands = op->getOperands();
  operands.back() = layouts.createEmpty(builder, op.getInit(), *order);
  cast<dnn::AttentionOp>(cloneInOrder(op, operands, *order))
      .setResultPermutation(
          applyPermutation(invertPermutationVector(*order), used));
  return true;
}

bool LayoutPropagation::follow(dnn::SoftmaxOp op) {
  DimensionOrder order = getLeadingOrder(op);
  cast<dnn::SoftmaxOp>(clonePrimitive(op, order))
      .setAxis(invertPermutationVector(order)[op.getAxis()]);
  return true;
}

bool LayoutPropagation::follow(FakeQuantOp op) {
  DimensionOrder order = getLeadingOrder(op);
  cast<FakeQuantOp>(cloneInOrder(op, getOperandsInOrder(op, order), order))
      .setAxis(invertPermutationVector(order)[op.getBlockedAxis()]);
  return true;
}

//===----------------------------------------------------------------------===//
// linalg ops
//===----------------------------------------------------------------------===//

bool LayoutPropagation::follow(linalg::LinalgOp op) {
  SmallVector<AffineMap> oldMaps = op.getIndexingMapsArray();
  if (!llvm::all_of(oldMaps, [](AffineMap map) {
        return map.isProjectedPermutation(/*allowZeroInResults=*/true);
      }))
    return false;
  // With a side effect in its body, the original could not be erased.
  if (!wouldOpBeTriviallyDead(op))
    return false;
  std::optional<SmallVector<int64_t>> loops = chooseLoopOrder(layouts, op);
  if (!loops || loops->empty())
    return false;
  SmallVector<int64_t> depths = invertPermutationVector(*loops);
  AffineMap toOldLoops = AffineMap::getPermutationMap(depths, op.getContext());

  SmallVector<Value> inputs, inits;
  SmallVector<AffineMap> maps;
  SmallVector<DimensionOrder> resultOrders;
  for (auto [operand, map] : llvm::zip_equal(op->getOpOperands(), oldMaps)) {
    Value value = operand.get();
    DimensionOrder order = getWalkOrder(map, depths);
    if (op.isDpsInit(&operand)) {
      bool isOverwritten =
          !op.payloadUsesValueFromOperand(&operand) && map.isPermutation();
      inits.push_back(isOverwritten ? layouts.createEmpty(builder, value, order)
                                    : layouts.get(value, order));
      resultOrders.push_back(order);
    } else if (isa<TensorType>(value.getType())) {
      if (layouts.isReshapeAway(value, order))
        order = layouts.getOrder(value);
      inputs.push_back(layouts.get(value, order));
    } else {
      inputs.push_back(value);
    }
    maps.push_back(
        map.getSubMap(SmallVector<unsigned>(order.begin(), order.end()))
            .compose(toOldLoops));
  }

  if (maps == oldMaps && isElementwiseLinalgOp(op) && !op.hasIndexSemantics()) {
    inputs.append(inits);
    cloneInOrder(op, inputs, resultOrders.front());
    return true;
  }
  linalg::GenericOp copy =
      createGenericLike(builder, op, inputs, inits, maps,
                        applyPermutation(op.getIteratorTypesArray(), *loops));
  for (linalg::IndexOp index : copy.getBody()->getOps<linalg::IndexOp>())
    index.setDim(depths[index.getDim()]);
  replace(op, copy, resultOrders);
  return true;
}

//===----------------------------------------------------------------------===//
// tensor, arith and math ops
//===----------------------------------------------------------------------===//

bool LayoutPropagation::followElementwise(Operation *op) {
  bool isElementwise =
      isa<tensor::CastOp>(op) || OpTrait::hasElementwiseMappableTraits(op);
  if (!isElementwise || op->getNumResults() != 1 || !isMemoryEffectFree(op))
    return false;
  DimensionOrder order = getLeadingOrder(op);
  cloneInOrder(op, getOperandsInOrder(op, order), order);
  return true;
}

bool LayoutPropagation::follow(tensor::ConcatOp op) {
  DimensionOrder order = getLeadingOrder(op);
  cast<tensor::ConcatOp>(cloneInOrder(op, getOperandsInOrder(op, order), order))
      .setDim(invertPermutationVector(order)[op.getDim()]);
  return true;
}

bool LayoutPropagation::follow(tensor::DimOp op) {
  std::optional<int64_t> index = op.getConstantIndex();
  if (!index || *index < 0 || *index >= getTensorType(op.getSource()).getRank())
    return false;
  auto [stored, dimension] = layouts.locate(op.getSource(), *index);
  op.replaceAllUsesWith(
      builder.createOrFold<tensor::DimOp>(op.getLoc(), stored, dimension));
  return true;
}

bool LayoutPropagation::follow(tensor::PadOp op) {
  if (!op.getConstantPaddingValue())
    return false;
  DimensionOrder order = getLeadingOrder(op);
  auto copy = tensor::PadOp::create(
      builder, op.getLoc(), getResultTypeInOrder(op, order),
      layouts.get(op.getSource(), order),
      applyPermutation(op.getMixedLowPad(), order),
      applyPermutation(op.getMixedHighPad(), order), op.getNofold());
  IRMapping mapping;
  op.getRegion().cloneInto(&copy.getRegion(), mapping);
  copyPin(op, copy);
  replace(op, copy, order);
  return true;
}

bool LayoutPropagation::followSlice(OffsetSizeAndStrideOpInterface op) {
  if (getTensorType(op->getOperand(0)).getRank() !=
      getTensorType(op->getResult(0)).getRank())
    return false;
  DimensionOrder order = getLeadingOrder(op);
  SmallVector<Value> operands = getOperandsInOrder(op, order);
  auto offsets = applyPermutation(op.getMixedOffsets(), order);
  auto sizes = applyPermutation(op.getMixedSizes(), order);
  auto strides = applyPermutation(op.getMixedStrides(), order);
  Operation *copy = nullptr;
  if (isa<tensor::InsertSliceOp>(op))
    copy = tensor::InsertSliceOp::create(builder, op.getLoc(), operands[0],
                                         operands[1], offsets, sizes, strides);
  else
    copy = tensor::ExtractSliceOp::create(builder, op.getLoc(),
                                          getResultTypeInOrder(op, order),
                                          operands[0], offsets, sizes, strides);
  copyPin(op, copy);
  replace(op, copy, order);
  return true;
}

namespace {
struct AssignLayouts : amp::impl::AssignLayoutsPassBase<AssignLayouts> {
  void runOnOperation() override {
    SmallVector<Operation *> ops;
    getOperation().walk<WalkOrder::PreOrder>(
        [&](Operation *op) { ops.push_back(op); });
    LayoutPropagation propagation(&getContext());
    for (Operation *op : ops)
      propagation.visit(op);
    reshapeUnitTransposes(getOperation());
    eraseDeadOps(getOperation());
    getOperation().walk([&](dnn::ReorderOp) { ++numReorders; });
  }
};
} // namespace
