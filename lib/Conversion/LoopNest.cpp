//===- LoopNest.cpp - The loops of one linalg op --------------------------===//

#include "Conversion/LoopNest.h"
#include "Conversion/Extremum.h"

#include "mlir/Analysis/SliceAnalysis.h"
#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

#include <numeric>

using namespace mlir;
using namespace mlir::amp;

/// Iterations of the inner loop per task: enough to hide a task's set-up, and
/// few enough for a reduction's partial results to stay in L1.
constexpr int64_t kChunkSize = 1024;

/// Shorter where chunks are the only tasks of a reduction, as in the column
/// sums of a matrix, so that there are some for each thread.
static int64_t chooseChunkSize(const LoopSchedule &schedule, Value length) {
  constexpr int64_t kWantedTasks = 8, kShortest = 64;
  if (!schedule.outer.empty() || schedule.sequential.empty())
    return kChunkSize;
  int64_t share =
      getConstantIntValue(length).value_or(kChunkSize) / kWantedTasks;
  return std::clamp(share / kShortest * kShortest, kShortest, kChunkSize);
}

/// Lets LLVM vectorise the sums and products that `op` reduces with.
static void allowReassociation(linalg::LinalgOp op) {
  for (int64_t result : llvm::seq(op.getNumDpsInits())) {
    SmallVector<Operation *> combiners;
    if (!matchReduction(op.getRegionOutputArgs(), result, combiners) ||
        !isa<arith::AddFOp, arith::MulFOp>(combiners.front()))
      continue;
    auto combiner = cast<arith::ArithFastMathInterface>(combiners.front());
    combiner->setAttr(combiner.getFastMathAttrName(),
                      arith::FastMathFlagsAttr::get(
                          op.getContext(), arith::FastMathFlags::reassoc));
  }
}

LoopNest::LoopNest(OpBuilder &builder, linalg::LinalgOp op)
    : op(op), loc(op.getLoc()), schedule(LoopSchedule::compute(op)) {
  if (schedule.accumulatesInRegisters && !schedule.sequential.empty())
    allowReassociation(op);
  for (Value operand : op->getOperands())
    if (isa<MemRefType>(operand.getType()) && !views.contains(operand))
      views[operand] = createFlatView(builder, operand);

  sizes = getValueOrCreateConstantIndexOp(builder, loc,
                                          createLoopSizes(builder, op));
  auto multiply = [&](Value left, Value right) {
    return builder.createOrFold<arith::MulIOp>(loc, left, right);
  };
  Value one = createIndex(builder, 1);
  numIterations = std::accumulate(sizes.begin(), sizes.end(), one, multiply);

  auto mergeSizes = [&](const LoopSchedule::Loop &loop) {
    for (unsigned merged : loop.merged)
      sizes[loop.position] = multiply(sizes[loop.position], sizes[merged]);
    return sizes[loop.position];
  };
  llvm::for_each(schedule.sequential, mergeSizes);
  numChunks = one;
  if (schedule.inner) {
    Value length = mergeSizes(*schedule.inner);
    chunkSize = chooseChunkSize(schedule, length);
    numChunks = builder.createOrFold<arith::CeilDivUIOp>(
        loc, length, createIndex(builder, chunkSize));
  }
  numTasks = numChunks;
  for (const LoopSchedule::Loop &loop : schedule.outer)
    numTasks = multiply(numTasks, mergeSizes(loop));
}

Value LoopNest::createIndex(OpBuilder &builder, int64_t value) const {
  return builder.create<arith::ConstantIndexOp>(loc, value);
}

LoopNest::FlatView LoopNest::createFlatView(OpBuilder &builder,
                                            Value operand) const {
  auto metadata =
      builder.create<memref::ExtractStridedMetadataOp>(loc, operand);
  FlatView view;
  view.strides = getValueOrCreateConstantIndexOp(
      builder, loc, metadata.getConstifiedMixedStrides());

  Value one = createIndex(builder, 1);
  Value span = one;
  for (auto [size, stride] :
       llvm::zip_equal(metadata.getSizes(), view.strides)) {
    Value last = builder.create<arith::SubIOp>(loc, size, one);
    span = builder.create<arith::AddIOp>(
        loc, span, builder.create<arith::MulIOp>(loc, last, stride));
  }
  auto type = cast<MemRefType>(operand.getType());
  auto flatType = MemRefType::get(
      ShapedType::kDynamic, type.getElementType(),
      builder.getAttr<StridedLayoutAttr>(ShapedType::kDynamic, 1),
      type.getMemorySpace());
  view.buffer = builder.create<memref::ReinterpretCastOp>(
      loc, flatType, metadata.getBaseBuffer(),
      OpFoldResult(metadata.getOffset()), ArrayRef<OpFoldResult>{span},
      ArrayRef<OpFoldResult>{builder.getIndexAttr(1)});
  return view;
}

void LoopNest::emitTasks(OpBuilder &builder, Value begin, Value end) {
  indices.assign(op.getNumLoops(), createIndex(builder, 0));
  scf::buildLoopNest(builder, loc, begin, end, createIndex(builder, 1),
                     [&](OpBuilder &nested, Location, ValueRange task) {
                       emitTask(nested, task.front());
                     });
}

void LoopNest::emitTask(OpBuilder &builder, Value task) {
  auto takeDigit = [&](Value base) {
    Value digit = builder.createOrFold<arith::RemUIOp>(loc, task, base);
    task = builder.createOrFold<arith::DivUIOp>(loc, task, base);
    return digit;
  };
  Value chunk = schedule.outer.empty() ? task : takeDigit(numChunks);
  for (const LoopSchedule::Loop &loop : llvm::reverse(schedule.outer))
    indices[loop.position] = &loop == &schedule.outer.front()
                                 ? task
                                 : takeDigit(sizes[loop.position]);
  emitSequentialLoops(builder, chunk);
}

void LoopNest::emitSequentialLoops(OpBuilder &builder, Value chunk) {
  size_t depth = schedule.sequential.size();
  SmallVector<Value> zeros(depth, createIndex(builder, 0));
  SmallVector<Value> ones(depth, createIndex(builder, 1));
  SmallVector<Value> bounds = llvm::map_to_vector(
      schedule.sequential, [&](auto &loop) { return sizes[loop.position]; });
  SmallVector<Value> accumulators;
  if (schedule.accumulatesInRegisters)
    accumulators = emitResultLoads(builder);
  std::optional<Extremum> extremum;
  if (schedule.accumulatesInRegisters && depth != 0)
    extremum = Extremum::match(op);
  if (extremum)
    accumulators = {extremum->encode(builder, accumulators.front())};

  SmallVector<Value> outerIndices = indices;
  scf::LoopNest nest = scf::buildLoopNest(
      builder, loc, zeros, bounds, ones, accumulators,
      [&](OpBuilder &nested, Location, ValueRange inductions,
          ValueRange carried) -> scf::ValueVector {
        for (auto [loop, index] : llvm::zip(schedule.sequential, inductions))
          indices[loop.position] = index;
        if (extremum) {
          Value previous = extremum->decode(nested, carried.front());
          return {extremum->update(nested, carried.front(),
                                   emitBody(nested, previous).front())};
        }
        if (schedule.accumulatesInRegisters)
          return emitBody(nested, carried);
        emitInnerLoop(nested, chunk);
        return {};
      });
  indices = outerIndices;
  if (extremum)
    nest.results = {extremum->decode(builder, nest.results.front())};
  if (schedule.accumulatesInRegisters)
    emitResultStores(builder, nest.results);
}

void LoopNest::emitInnerLoop(OpBuilder &builder, Value chunk) {
  auto emitElement = [&](OpBuilder &nested) {
    emitResultStores(nested, emitBody(nested, emitResultLoads(nested)));
  };
  if (!schedule.inner)
    return emitElement(builder);

  unsigned position = schedule.inner->position;
  Value begin = createIndex(builder, 0);
  Value end = sizes[position];
  if (!isOneInteger(numChunks)) {
    Value length = createIndex(builder, chunkSize);
    begin = builder.create<arith::MulIOp>(loc, chunk, length);
    end = builder.create<arith::MinSIOp>(
        loc, end, builder.create<arith::AddIOp>(loc, begin, length));
  }
  scf::buildLoopNest(builder, loc, begin, end, createIndex(builder, 1),
                     [&](OpBuilder &nested, Location, ValueRange index) {
                       indices[position] = index.front();
                       emitElement(nested);
                     });
}

SmallVector<Value> LoopNest::emitBody(OpBuilder &builder,
                                      ValueRange accumulators) {
  IRMapping mapping;
  for (OpOperand *operand : op.getOpOperandsMatchingBBargs())
    mapping.map(
        op.getMatchingBlockArgument(operand),
        op.isDpsInput(operand)
            ? emitLoad(builder, *operand)
            : accumulators[operand->getOperandNumber() - op.getNumDpsInputs()]);
  op.getBlock()->walk([&](linalg::IndexOp index) {
    mapping.map(index.getResult(), indices[index.getDim()]);
  });
  for (Operation &nested : op.getBlock()->without_terminator()) {
    if (isa<linalg::IndexOp>(nested))
      continue;
    builder.clone(nested, mapping)->walk([&](linalg::IndexOp index) {
      index.replaceAllUsesWith(indices[index.getDim()]);
      index.erase();
    });
  }
  return llvm::map_to_vector(
      op.getBlock()->getTerminator()->getOperands(),
      [&](Value value) { return mapping.lookupOrDefault(value); });
}

Value LoopNest::emitAddress(OpBuilder &builder, OpOperand &operand) {
  Value address = createIndex(builder, 0);
  for (auto [expression, stride] :
       llvm::zip_equal(op.getMatchingIndexingMap(&operand).getResults(),
                       views[operand.get()].strides)) {
    Value index =
        affine::expandAffineExpr(builder, loc, expression, indices, {});
    address = builder.createOrFold<arith::AddIOp>(
        loc, address, builder.createOrFold<arith::MulIOp>(loc, index, stride));
  }
  return address;
}

Value LoopNest::emitLoad(OpBuilder &builder, OpOperand &operand) {
  if (!isa<MemRefType>(operand.get().getType()))
    return operand.get();
  return builder.create<memref::LoadOp>(loc, views[operand.get()].buffer,
                                        emitAddress(builder, operand));
}

SmallVector<Value> LoopNest::emitResultLoads(OpBuilder &builder) {
  SmallVector<Value> values;
  for (OpOperand &init : op.getDpsInitsMutable())
    values.push_back(emitLoad(builder, init));
  return values;
}

void LoopNest::emitResultStores(OpBuilder &builder, ValueRange values) {
  for (auto [init, value] : llvm::zip_equal(op.getDpsInitsMutable(), values))
    builder.create<memref::StoreOp>(loc, value, views[init.get()].buffer,
                                    emitAddress(builder, init));
}
