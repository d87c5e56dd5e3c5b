//===- TileBatch.cpp - Run chains of ops on a few images at a time --------===//

#include "amp/Dialect/Dnn/DnnOps.h"
#include "amp/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::amp {
#define GEN_PASS_DEF_TILEBATCHPASS
#include "amp/Transforms/Passes.h.inc"
} // namespace mlir::amp

using namespace mlir;

/// The runtime's function that knows the threads and the caches.
constexpr StringLiteral kChooseBatchTile = "ampChooseBatchTile";

using BatchedOperands = SmallVector<OpOperand *, 4>;

static BatchedOperands getBatchedLinalgOperands(linalg::LinalgOp op) {
  if (op.getNumLoops() == 0 || op.hasIndexSemantics() ||
      !linalg::isParallelIterator(op.getIteratorTypesArray().front()))
    return {};
  BatchedOperands batched;
  for (OpOperand &operand : op->getOpOperands()) {
    AffineMap map = op.getMatchingIndexingMap(&operand);
    if (!map.isFunctionOfDim(0) && op.isDpsInput(&operand))
      continue;
    if (map.getNumResults() == 0 ||
        map.getResult(0) != getAffineDimExpr(0, op.getContext()) ||
        map.dropResult(0).isFunctionOfDim(0))
      return {};
    batched.push_back(&operand);
  }
  return batched;
}

/// The operands whose first dimension is the batch, or none unless `op` treats
/// each image by itself.
static BatchedOperands getBatchedOperands(Operation *op) {
  auto withInit = dyn_cast<DestinationStyleOpInterface>(op);
  if (!withInit || op->getNumResults() == 0 || !isMemoryEffectFree(op))
    return {};
  if (auto linalgOp = dyn_cast<linalg::LinalgOp>(op))
    return getBatchedLinalgOperands(linalgOp);
  auto reorder = dyn_cast<dnn::ReorderOp>(op);
  bool keepsBatch = reorder && !reorder.getPermutation().empty() &&
                    reorder.getPermutation().front() == 0;
  if (keepsBatch || isa<dnn::ConvolutionOp, dnn::PoolOp, dnn::BatchNormOp>(op))
    return {&op->getOpOperand(0), withInit.getDpsInitOperand(0)};
  return {};
}

/// Counts a dynamic size as 1, and saturates.
static int64_t getStaticBytes(Value value, unsigned firstDimension = 0) {
  auto type = cast<ShapedType>(value.getType());
  Type element = type.getElementType();
  uint64_t bytes = element.isIntOrFloat()
                       ? llvm::divideCeil(element.getIntOrFloatBitWidth(), 8)
                       : 8;
  for (int64_t size : type.getShape().drop_front(firstDimension))
    if (!ShapedType::isDynamic(size))
      bytes = llvm::SaturatingMultiply<uint64_t>(bytes, size);
  return int64_t(std::min<uint64_t>(bytes, uint64_t{1} << 48));
}

static Value getTiedInit(Value result) {
  return result.getDefiningOp<DestinationStyleOpInterface>()
      .getTiedOpOperand(cast<OpResult>(result))
      ->get();
}

namespace {

/// Connected ops of one block that can all move down to the last of them.
struct ImageChain {
  bool defines(Value value) const {
    return ops.contains(value.getDefiningOp());
  }

  /// Whether `op` needs a whole result, which exists only after the loop.
  bool isReadWholeBy(Operation *op, ArrayRef<OpOperand *> batched = {}) const {
    auto check = [&](Operation *nested) {
      for (OpOperand &operand : nested->getOpOperands())
        if (defines(operand.get()) && !llvm::is_contained(batched, &operand))
          return WalkResult::interrupt();
      return WalkResult::advance();
    };
    return op->walk(check).wasInterrupted();
  }

  bool sharesImagesWith(ArrayRef<OpOperand *> batched) const {
    return llvm::any_of(batched, [&](OpOperand *operand) {
      return defines(operand->get()) || inputs.contains(operand->get());
    });
  }

  void add(Operation *op, ArrayRef<OpOperand *> batched) {
    for (OpOperand *operand : batched)
      if (!defines(operand->get()) &&
          !operand->get().getDefiningOp<tensor::EmptyOp>())
        inputs.insert(operand->get());
    ops.insert(op);
    if (auto convolution = dyn_cast<dnn::ConvolutionOp>(op)) {
      ++convolutions;
      weightBytes += getStaticBytes(convolution.getWeights());
    }
  }

  /// The results that other ops use.
  SmallVector<Value> getOutputs() const {
    SmallVector<Value> outputs;
    for (Operation *op : ops)
      for (Value result : op->getResults())
        if (llvm::any_of(result.getUsers(),
                         [&](Operation *user) { return !ops.contains(user); }))
          outputs.push_back(result);
    return outputs;
  }

  /// How many of its inputs and results `next` or a later op uses.
  size_t countLiveImages(Operation &next) const {
    auto isLive = [&](Value input) {
      return llvm::any_of(input.getUsers(), [&](Operation *user) {
        return user->getBlock() != next.getBlock() ||
               !user->isBeforeInBlock(&next);
      });
    };
    return getOutputs().size() + llvm::count_if(inputs, isLive);
  }

  /// The tensor outside the chain whose buffer `result` would take.
  Value getRoot(Value result, OpOperand **use = nullptr) const {
    while (defines(getTiedInit(result)))
      result = getTiedInit(result);
    if (use)
      *use =
          result.getDefiningOp<DestinationStyleOpInterface>().getTiedOpOperand(
              cast<OpResult>(result));
    return getTiedInit(result);
  }

  SetVector<Operation *> ops;
  SetVector<Value> inputs;
  int64_t convolutions = 0, weightBytes = 0;
};

/// Replaces a chain by a loop over tiles of the batch.
class ChainTiler {
public:
  explicit ChainTiler(const ImageChain &chain)
      : chain(chain), outputs(chain.getOutputs()),
        builder(chain.ops.front()->getLoc(), chain.ops.back()) {}

  void tile(func::FuncOp chooser);

private:
  Value index(OpFoldResult value) {
    return getValueOrCreateConstantIndexOp(builder, builder.getLoc(), value);
  }
  Value index(int64_t value) { return index(builder.getIndexAttr(value)); }
  SmallVector<OpFoldResult> getSizes(Value tensor) {
    return tensor::getMixedSizes(builder, builder.getLoc(), tensor);
  }

  /// Returns the size of the batch, which slices would not check.
  Value checkBatches();
  Value chooseTile(func::FuncOp chooser, Value batch);
  SmallVector<Value> createBody(ValueRange destinations);

  struct Slice {
    SmallVector<OpFoldResult> offsets, sizes, strides;
  };
  Slice getSlice(Value whole);
  Value extractTile(Value whole);

  const ImageChain &chain;
  SmallVector<Value> outputs;
  ImplicitLocOpBuilder builder;
  /// The images of the current iteration.
  Value first, count;
};

} // namespace

Value ChainTiler::checkBatches() {
  SetVector<Value> tensors;
  for (Operation *op : chain.ops)
    for (OpOperand *operand : getBatchedOperands(op))
      if (!chain.defines(operand->get()))
        tensors.insert(operand->get());

  SmallVector<OpFoldResult> sizes;
  for (Value each : tensors) {
    auto empty = each.getDefiningOp<tensor::EmptyOp>();
    OpFoldResult size =
        empty ? empty.getMixedSizes()[0]
              : tensor::getMixedSize(builder, each.getLoc(), each, 0);
    if (!llvm::is_contained(sizes, size))
      sizes.push_back(size);
  }
  Value batch = index(sizes.front());
  for (OpFoldResult size : llvm::drop_begin(sizes))
    builder.create<cf::AssertOp>(
        builder.create<arith::CmpIOp>(arith::CmpIPredicate::eq, batch,
                                      index(size)),
        "the operands' batches differ in size");
  return batch;
}

Value ChainTiler::chooseTile(func::FuncOp chooser, Value batch) {
  Value imageBytes = index(0);
  for (Operation *op : chain.ops) {
    Value root = chain.getRoot(op->getResult(0));
    Value bytes = index(getStaticBytes(root, 1));
    auto type = cast<ShapedType>(root.getType());
    for (int64_t dimension : llvm::seq<int64_t>(1, type.getRank()))
      if (type.isDynamicDim(dimension))
        bytes = builder.create<arith::MulIOp>(
            bytes, builder.create<tensor::DimOp>(root, dimension));
    imageBytes = builder.createOrFold<arith::MaxUIOp>(imageBytes, bytes);
  }
  auto call = builder.create<func::CallOp>(
      chooser, ValueRange{batch, imageBytes, index(chain.weightBytes)});
  return call.getResult(0);
}

ChainTiler::Slice ChainTiler::getSlice(Value whole) {
  Slice slice;
  slice.sizes = getSizes(whole);
  slice.offsets.assign(slice.sizes.size(), builder.getIndexAttr(0));
  slice.strides.assign(slice.sizes.size(), builder.getIndexAttr(1));
  slice.offsets[0] = first;
  slice.sizes[0] = count;
  return slice;
}

Value ChainTiler::extractTile(Value whole) {
  if (auto empty = whole.getDefiningOp<tensor::EmptyOp>()) {
    SmallVector<Value> dynamicSizes = {count};
    llvm::append_range(dynamicSizes, empty.getDynamicSizes().drop_front(
                                         empty.getType().isDynamicDim(0)));
    auto shape = llvm::to_vector(empty.getType().getShape());
    shape[0] = ShapedType::kDynamic;
    return builder.create<tensor::EmptyOp>(empty.getType().clone(shape),
                                           dynamicSizes);
  }
  Slice slice = getSlice(whole);
  return builder.create<tensor::ExtractSliceOp>(whole, slice.offsets,
                                                slice.sizes, slice.strides);
}

SmallVector<Value> ChainTiler::createBody(ValueRange destinations) {
  // An output is computed where it belongs, so inserting it copies nothing.
  DenseMap<Value, Value> tiles;
  DenseMap<OpOperand *, Value> rootTiles;
  SmallVector<Slice> slices;
  for (auto [output, destination] : llvm::zip_equal(outputs, destinations)) {
    const Slice &slice = slices.emplace_back(getSlice(destination));
    Value tile = builder.create<tensor::ExtractSliceOp>(
        destination, slice.offsets, slice.sizes, slice.strides);
    OpOperand *use = nullptr;
    Value root = chain.getRoot(output, &use);
    if (root.getDefiningOp<tensor::EmptyOp>())
      rootTiles[use] = tile;
    else
      tiles[root] = tile;
  }

  for (Operation *op : chain.ops) {
    SmallVector<Value> operands(op->getOperands());
    for (OpOperand *operand : getBatchedOperands(op)) {
      Value &tile = rootTiles.contains(operand) ? rootTiles[operand]
                                                : tiles[operand->get()];
      if (!tile)
        tile = extractTile(operand->get());
      operands[operand->getOperandNumber()] = tile;
    }
    Operation *clone = builder.clone(*op);
    clone->setOperands(operands);
    for (OpResult result : clone->getResults()) {
      result.setType(getTiedInit(result).getType());
      tiles[op->getResult(result.getResultNumber())] = result;
    }
  }

  SmallVector<Value> updated;
  for (auto [output, destination, slice] :
       llvm::zip_equal(outputs, destinations, slices))
    updated.push_back(builder.create<tensor::InsertSliceOp>(
        tiles[output], destination, slice.offsets, slice.sizes, slice.strides));
  return updated;
}

void ChainTiler::tile(func::FuncOp chooser) {
  Value batch = checkBatches();
  Value step = chooseTile(chooser, batch);
  SmallVector<Value> inits = llvm::map_to_vector(outputs, [&](Value output) {
    Value root = chain.getRoot(output);
    auto empty = root.getDefiningOp<tensor::EmptyOp>();
    return empty ? builder.clone(*empty)->getResult(0) : root;
  });
  auto loop = builder.create<scf::ForOp>(index(0), batch, step, inits);
  builder.setInsertionPointToStart(loop.getBody());
  first = loop.getInductionVar();
  count = builder.create<arith::MinUIOp>(
      step, builder.create<arith::SubIOp>(batch, first));
  builder.create<scf::YieldOp>(createBody(loop.getRegionIterArgs()));

  for (auto [output, result] : llvm::zip_equal(outputs, loop.getResults()))
    output.replaceAllUsesWith(result);
  for (Operation *op : llvm::reverse(chain.ops))
    op->erase();
}

namespace {
struct TileBatch : amp::impl::TileBatchPassBase<TileBatch> {
  using Base::Base;

  void runOnOperation() override {
    for (auto function : llvm::to_vector(getOperation().getOps<func::FuncOp>()))
      for (Block &block : function.getBody())
        tileChains(block);
  }

private:
  void tileChains(Block &block) {
    ImageChain chain;
    for (Operation &op : llvm::make_early_inc_range(block)) {
      BatchedOperands batched = getBatchedOperands(&op);
      bool joins = chain.sharesImagesWith(batched);
      bool starts = !joins && !batched.empty() && !isa<linalg::LinalgOp>(op);
      // A cut stores what is live, so it waits for the end of a residual block.
      bool isFull = joins && chain.weightBytes > maxWeightBytes &&
                    isa<dnn::ConvolutionOp>(op) &&
                    chain.countLiveImages(op) == 1;
      if (starts || isFull || chain.isReadWholeBy(&op, batched)) {
        finish(chain);
        chain = {};
      }
      if (joins || starts)
        chain.add(&op, batched);
    }
  }

  bool isWorthTiling(const ImageChain &chain) const {
    bool isLarge = false;
    for (Operation *op : chain.ops) {
      Value result = op->getResult(0);
      auto type = cast<ShapedType>(result.getType());
      if (!type.isDynamicDim(0) && type.getDimSize(0) <= 1)
        return false;
      isLarge |= !type.hasStaticShape() || getStaticBytes(result) > minBytes;
    }
    return isLarge && chain.convolutions > 1 && !chain.getOutputs().empty();
  }

  void finish(const ImageChain &chain) {
    if (!isWorthTiling(chain))
      return;
    auto chooser = getOperation().lookupSymbol<func::FuncOp>(kChooseBatchTile);
    auto builder = OpBuilder::atBlockEnd(getOperation().getBody());
    Type size = builder.getIndexType();
    FunctionType type = builder.getFunctionType({size, size, size}, size);
    if (!getOperation().lookupSymbol(kChooseBatchTile)) {
      chooser = builder.create<func::FuncOp>(getOperation().getLoc(),
                                             kChooseBatchTile, type);
      chooser.setPrivate();
    }
    // The input may have taken the name for something else.
    if (!chooser || !chooser.isExternal() || chooser.getFunctionType() != type)
      return;
    ChainTiler(chain).tile(chooser);
    ++numLoops;
  }
};
} // namespace
