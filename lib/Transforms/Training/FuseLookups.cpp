//===- FuseLookups.cpp - No dense tensors around gathers and scatters -----===//

#include "Transforms/Folding/ScalarMath.h"
#include "Transforms/Graph/Access.h"
#include "Transforms/Graph/Tensors.h"
#include "amp/Dialect/Amp/AmpDialect.h"
#include "amp/Transforms/TrainingPasses.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/RegionKindInterface.h"

namespace mlir::amp {
#define GEN_PASS_DEF_FUSELOOKUPSPASS
#include "amp/Transforms/TrainingPasses.h.inc"
} // namespace mlir::amp

using namespace mlir;
using namespace mlir::amp;

//===----------------------------------------------------------------------===//
// A log-softmax that is gathered from
//===----------------------------------------------------------------------===//

/// Takes an element, its row's maximum and the log of its row's sum. The two
/// stay apart, since a large maximum would absorb the other.
static Value buildLogProbability(ScalarMath &math, ValueRange x) {
  return math.subtract(math.subtract(x[0], x[1]), x[2]);
}

namespace {
/// Builds loops over the source of a softmax, and over values for its rows.
class RowLoops {
public:
  using Body = function_ref<Value(ScalarMath &, ValueRange)>;

  explicit RowLoops(dnn::SoftmaxOp op)
      : op(op), builder(op.getLoc(), op),
        elements(builder.getMultiDimIdentityMap(
            getTensorType(op.getSource()).getRank())),
        rows(elements.dropResult(static_cast<int64_t>(op.getAxis()))) {}

  Value reduce(ValueRange rowValues, double start, Body body) {
    SmallVector<OpFoldResult> sizes =
        createSizes(builder, op.getLoc(), op.getSource());
    sizes.erase(sizes.begin() + op.getAxis());
    Value init = builder.create<tensor::EmptyOp>(sizes, builder.getF32Type());
    Value first = ScalarMath(builder, op.getLoc()).constant(start);
    auto fill = builder.create<linalg::FillOp>(first, init);
    copyPin(op, fill);
    return overElements(rowValues, fill.result(), rows, body);
  }

  Value mapElements(ValueRange rowValues, Body body) {
    return overElements(rowValues, createLike(op.getSource()), elements, body);
  }

  Value mapRows(Value rowValue, Body body) {
    AffineMap map = builder.getMultiDimIdentityMap(rows.getNumResults());
    return build(rowValue, createLike(rowValue), {map, map}, body);
  }

private:
  Value createLike(Value like) {
    return createEmptyLike(builder, op.getLoc(), like, builder.getF32Type());
  }

  Value overElements(ValueRange rowValues, Value init, AffineMap written,
                     Body body) {
    SmallVector<Value> inputs = {op.getSource()};
    llvm::append_range(inputs, rowValues);
    SmallVector<AffineMap> maps = {elements};
    maps.append(rowValues.size(), rows);
    maps.push_back(written);
    return build(inputs, init, maps, body);
  }

  Value build(ValueRange inputs, Value init, ArrayRef<AffineMap> maps,
              Body body) {
    SmallVector<utils::IteratorType> loops;
    for (unsigned loop : llvm::seq(maps.back().getNumDims()))
      loops.push_back(maps.back().isFunctionOfDim(loop)
                          ? utils::IteratorType::parallel
                          : utils::IteratorType::reduction);
    auto generic = builder.create<linalg::GenericOp>(
        init.getType(), inputs, init, maps, loops,
        [&](OpBuilder &nested, Location location, ValueRange arguments) {
          ScalarMath math(nested, location);
          linalg::YieldOp::create(nested, location, body(math, arguments));
        });
    copyPin(op, generic);
    return generic.getResult(0);
  }

  dnn::SoftmaxOp op;
  ImplicitLocOpBuilder builder;
  AffineMap elements, rows;
};
} // namespace

static bool isGatheredLogSoftmax(dnn::SoftmaxOp op) {
  return op.getLog() && isOnPlainTensors(op) &&
         getTensorType(op.getSource()).getElementType().isF32() &&
         op.getSource().getType() == op.getInit().getType() &&
         llvm::any_of(op->getUsers(), llvm::IsaPred<tensor::ExtractOp>) &&
         llvm::all_of(op->getUsers(),
                      llvm::IsaPred<tensor::ExtractOp, linalg::GenericOp>);
}

static void expandLogSoftmax(dnn::SoftmaxOp op) {
  RowLoops loops(op);
  Value maxima = loops.reduce({}, -INFINITY, [](ScalarMath &math, auto x) {
    return math.apply<arith::MaximumFOp>(x[1], x[0]);
  });
  Value sums = loops.reduce(maxima, 0, [](ScalarMath &math, auto x) {
    return math.add(x[2], math.apply<math::ExpOp>(math.subtract(x[0], x[1])));
  });
  Value logs = loops.mapRows(sums, [](ScalarMath &math, auto x) {
    return math.apply<math::LogOp>(x[0]);
  });

  for (Operation *user : llvm::make_early_inc_range(op->getUsers())) {
    auto gather = dyn_cast<tensor::ExtractOp>(user);
    if (!gather)
      continue;
    OpBuilder builder(gather);
    ScalarMath math(builder, gather.getLoc());
    SmallVector<Value> row = gather.getIndices();
    Value element = math.apply<tensor::ExtractOp>(op.getSource(), row);
    row.erase(row.begin() + op.getAxis());
    gather.replaceAllUsesWith(buildLogProbability(
        math, {element, math.apply<tensor::ExtractOp>(maxima, row),
               math.apply<tensor::ExtractOp>(logs, row)}));
    gather.erase();
  }
  op->getResult(0).replaceAllUsesWith(
      loops.mapElements({maxima, logs}, buildLogProbability));
}

//===----------------------------------------------------------------------===//
// A sum with a tensor that is mostly zeros
//===----------------------------------------------------------------------===//

/// Whether `op` adds its two inputs, which have the type of its result.
static bool isPlainTensorSum(linalg::LinalgOp op) {
  if (!isElementwiseLinalgOp(op) || op.getNumDpsInputs() != 2 || isPinned(op) ||
      !llvm::all_equal(op->getOperandTypes()) ||
      !llvm::all_of(op.getIndexingMapsArray(),
                    [](AffineMap map) { return map.isIdentity(); }))
    return false;
  Block *body = op.getBlock();
  auto add = body->back().getOperand(0).getDefiningOp<arith::AddFOp>();
  return add && body->getOperations().size() == 2 &&
         llvm::is_contained(add->getOperands(), body->getArgument(0)) &&
         llvm::is_contained(add->getOperands(), body->getArgument(1));
}

/// Whether all that `loop` does with the tensor that it carries is to add to
/// some of its elements.
static bool isScatterAdd(scf::ForOp loop) {
  if (loop.getNumResults() != 1)
    return false;
  Value carried = loop.getRegionIterArg(0), next = loop.getYieldedValues()[0];
  if (!next.hasOneUse())
    return false;
  if (auto inner = next.getDefiningOp<scf::ForOp>())
    return carried.hasOneUse() && inner.getInitArgs()[0] == carried &&
           isScatterAdd(inner);
  auto write = next.getDefiningOp<tensor::InsertOp>();
  if (!write || write.getDest() != carried || !carried.hasNUses(2))
    return false;
  auto add = write.getScalar().getDefiningOp<arith::AddFOp>();
  return add && add->hasOneUse() &&
         llvm::any_of(add->getOperands(), [&](Value term) {
           auto read = term.getDefiningOp<tensor::ExtractOp>();
           return read && term.hasOneUse() && read.getTensor() == carried &&
                  llvm::equal(read.getIndices(), write.getIndices());
         });
}

/// Computes `sum` by adding only what `sparse` writes over zeros to `dense`.
static bool addSparsely(linalg::LinalgOp sum, Value dense, Value sparse) {
  Operation *op = sparse.getDefiningOp();
  if (!op || !sparse.hasOneUse() || op->getBlock() != sum->getBlock() ||
      isPinned(op) || !isMemoryEffectFree(op))
    return false;
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    // In a narrow type, `dense` would absorb terms that count only together.
    if (getTensorType(dense).getElementTypeBitWidth() < 32 ||
        !isScatterAdd(loop) || getUniformValue(loop.getInitArgs()[0]) != 0.0)
      return false;
    loop.getInitArgsMutable()[0].set(dense);
  } else {
    auto insert = dyn_cast<tensor::InsertSliceOp>(op);
    if (!insert || getUniformValue(insert.getDest()) != 0.0)
      return false;
    OpBuilder builder(sum);
    RankedTensorType type = insert.getSourceType();
    Value old = tensor::ExtractSliceOp::create(
        builder, sum.getLoc(), type, dense, insert.getMixedOffsets(),
        insert.getMixedSizes(), insert.getMixedStrides());
    AffineMap map = builder.getMultiDimIdentityMap(type.getRank());
    SmallVector<utils::IteratorType> loops(type.getRank(),
                                           utils::IteratorType::parallel);
    linalg::GenericOp part = createGenericLike(
        builder, sum, {old, insert.getSource()},
        createEmptyLike(builder, sum.getLoc(), old, type.getElementType()),
        {map, map, map}, loops);
    insert.getSourceMutable().set(part.getResult(0));
    insert.getDestMutable().set(dense);
  }
  op->moveBefore(sum);
  sum->getResult(0).replaceAllUsesWith(sparse);
  sum->erase();
  return true;
}

namespace {
struct FuseLookups : amp::impl::FuseLookupsPassBase<FuseLookups> {
  void runOnOperation() override {
    SmallVector<Operation *> candidates;
    getOperation().walk([&](Operation *op) {
      if (isa<dnn::SoftmaxOp, linalg::GenericOp, linalg::AddOp>(op) &&
          !mayBeGraphRegion(*op->getParentRegion()))
        candidates.push_back(op);
    });
    bool hasChanged = false;
    for (Operation *op : candidates)
      hasChanged |= rewrite(op);
    if (hasChanged)
      eraseDeadOps(getOperation());
  }

  static bool rewrite(Operation *op) {
    if (auto softmax = dyn_cast<dnn::SoftmaxOp>(op)) {
      if (!isGatheredLogSoftmax(softmax))
        return false;
      expandLogSoftmax(softmax);
      return true;
    }
    auto sum = cast<linalg::LinalgOp>(op);
    if (!isPlainTensorSum(sum))
      return false;
    Value left = op->getOperand(0), right = op->getOperand(1);
    return addSparsely(sum, left, right) || addSparsely(sum, right, left);
  }
};
} // namespace
