//===- AbsorbMoves.cpp - Pads and slices that dnn ops do not need ---------===//

#include "Transforms/Graph/Access.h"
#include "Transforms/Graph/Groups.h"
#include "Transforms/Graph/Raising/SlidingWindow.h"
#include "Transforms/Graph/Tensors.h"
#include "amp/Transforms/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/RegionKindInterface.h"
#include "mlir/IR/TypeUtilities.h"

#include <limits>

namespace mlir::amp {
#define GEN_PASS_DEF_ABSORBMOVESPASS
#include "amp/Transforms/Passes.h.inc"
} // namespace mlir::amp

using namespace mlir;
using namespace mlir::amp;

namespace {
/// What convolutions and pools have in common.
struct WindowGeometry {
  template <typename OpType>
  WindowGeometry(OpType op, ArrayRef<int64_t> window)
      : strides(op.getStrides()), padsBegin(op.getPadsBegin()),
        padsEnd(op.getPadsEnd()) {
    for (auto [size, dilation] : llvm::zip_equal(window, op.getDilations()))
      spans.push_back((size - 1) * dilation + 1);
  }

  /// Takes over `padded`'s pad by `value`, and returns what was padded. `order`
  /// is the image order of `padded`.
  Value absorbPad(Value padded, ArrayRef<int64_t> order, double value,
                  bool isPool);

  /// The source of `sliced`, if the slice cuts off only what no window reaches.
  Value skipSlice(Value sliced, ArrayRef<int64_t> order) const;

  SmallVector<int64_t> spans, strides, padsBegin, padsEnd;
};
} // namespace

Value WindowGeometry::absorbPad(Value padded, ArrayRef<int64_t> order,
                                double value, bool isPool) {
  std::optional<SlidingWindow::Source> pad =
      matchSpatialPad(padded, order, value);
  if (!pad)
    return nullptr;
  for (auto [index, dimension] : llvm::enumerate(order.drop_front(2))) {
    int64_t begin = pad->padsBegin[index] += padsBegin[index];
    int64_t end = pad->padsEnd[index] += padsEnd[index];
    if (getTensorType(pad->tensor).isDynamicDim(dimension) ||
        (isPool && std::max(begin, end) >= spans[index]))
      return nullptr;
  }
  padsBegin = pad->padsBegin;
  padsEnd = pad->padsEnd;
  return pad->tensor;
}

static bool keepsWholeDimension(tensor::ExtractSliceOp slice,
                                int64_t dimension) {
  if (!slice.isDynamicSize(dimension))
    return slice.getStaticSize(dimension) ==
           slice.getSourceType().getDimSize(dimension);
  auto size = slice.getDynamicSize(dimension).getDefiningOp<tensor::DimOp>();
  return size && size.getSource() == slice.getSource() &&
         size.getConstantIndex() == dimension;
}

Value WindowGeometry::skipSlice(Value sliced, ArrayRef<int64_t> order) const {
  auto slice = sliced.getDefiningOp<tensor::ExtractSliceOp>();
  if (!slice || slice.getDroppedDims().any() || !slice.hasZeroOffset() ||
      !slice.hasUnitStride() || !keepsWholeDimension(slice, order[0]) ||
      !keepsWholeDimension(slice, order[1]))
    return nullptr;
  for (auto [index, dimension] : llvm::enumerate(order.drop_front(2))) {
    int64_t whole = slice.getSourceType().getDimSize(dimension);
    int64_t kept = slice.getType().getDimSize(dimension);
    if (ShapedType::isDynamic(whole) || ShapedType::isDynamic(kept))
      return nullptr;
    if (kept == whole)
      continue;
    int64_t slack = padsBegin[index] + padsEnd[index] - spans[index];
    int64_t lastStart = (kept + slack) / strides[index] * strides[index];
    bool reachesCut = lastStart + spans[index] > padsBegin[index] + kept;
    bool gainsPosition = whole + slack >= lastStart + strides[index];
    if (kept + slack < 0 || reachesCut || gainsPosition)
      return nullptr;
  }
  return slice.getSource();
}

/// Returns how many pads and slices `op` now does without. `padValue` is what
/// its own padding counts as, if anything.
template <typename OpType>
static unsigned absorbPadsAndSlices(OpType op, ArrayRef<int64_t> window,
                                    std::optional<double> padValue) {
  if (ShapedType::isDynamicShape(window))
    return 0;
  WindowGeometry geometry(op, window);
  for (unsigned count = 0;; ++count) {
    auto [image, permutation] = skipTransposes(op.getSource());
    Operation *producer = image.getDefiningOp();
    if (!producer || !isOnPlainTensors(producer))
      return count;
    SmallVector<int64_t> order = applyPermutation(
        permutation,
        dnn::getImageOrder(op.getLayout(), getTensorType(image).getRank()));
    Value source = geometry.skipSlice(image, order);
    if (!source && padValue)
      source = geometry.absorbPad(image, order, *padValue,
                                  std::is_same_v<OpType, dnn::PoolOp>);
    if (!source)
      return count;
    OpBuilder builder(op);
    op.getSourceMutable().set(
        createTranspose(builder, op.getSource().getLoc(), source, permutation));
    op.setPadsBegin(geometry.padsBegin);
    op.setPadsEnd(geometry.padsEnd);
  }
}

static std::optional<double> getPoolPadValue(dnn::PoolKind kind) {
  if (kind == dnn::PoolKind::AverageExcludePadding)
    return std::nullopt;
  return kind == dnn::PoolKind::Max ? -std::numeric_limits<double>::infinity()
                                    : 0;
}

/// A fully connected layer may be written as a convolution of one-pixel images.
/// oneDNN takes one image at a time, so it needs them as one row of pixels to
/// use each weight more than once.
static void lineUpSinglePixels(dnn::ConvolutionOp op) {
  auto isAll = [](ArrayRef<int64_t> sizes, int64_t expected) {
    return llvm::all_of(sizes, [&](int64_t size) { return size == expected; });
  };
  RankedTensorType type = getTensorType(op.getResult());
  int64_t rank = type.getRank();
  SmallVector<int64_t> order = dnn::getImageOrder(op.getLayout(), rank);
  SmallVector<int64_t> source =
      applyPermutation(op.getSource().getType().getShape(), order);
  SmallVector<int64_t> result = applyPermutation(type.getShape(), order);
  if (source[0] == 1 || source[0] == 0 ||
      !isAll(ArrayRef(source).drop_front(2), 1) ||
      !isAll(ArrayRef(result).drop_front(2), 1) ||
      !isAll(op.getWeights().getType().getShape().drop_front(2), 1) ||
      !isAll(op.getPadsBegin(), 0) || !isAll(op.getPadsEnd(), 0))
    return;

  OpBuilder builder(op);
  auto createRow = [&](Value images, ArrayRef<int64_t> sizes) {
    SmallVector<int64_t> shape(rank - 2, 1);
    shape.append({sizes[0], sizes[1]});
    return reshapeUnitDimensions(builder, op.getLoc(), images, shape);
  };
  Value row = createRow(op.getSource(), source);
  Value init = createRow(op.getInit(), result);
  if (!cast<dnn::ContractionOpInterface>(op.getOperation()).hasSum())
    init = createEmptyLike(builder, op.getLoc(), init, type.getElementType());
  auto lined = cast<dnn::ConvolutionOp>(builder.clone(*op));
  lined.getSourceMutable().set(row);
  lined.getInitMutable().set(init);
  lined.getResult().setType(getTensorType(init));
  lined.setLayout(dnn::Layout::ChannelsLast);
  lined.setStrides(SmallVector<int64_t>(rank - 2, 1));
  op.getResult().replaceAllUsesWith(reshapeUnitDimensions(
      builder, op.getLoc(), lined.getResult(), type.getShape()));
}

/// Some producers give every product a batch. Only plain matrices merge with
/// their siblings, and suit every kernel.
static void dropUnitBatchOfWeights(dnn::MatmulOp op) {
  auto type = dyn_cast<RankedTensorType>(op.getWeights().getType());
  if (!type || type.getRank() == 2 || !type.hasStaticShape())
    return;
  SmallVector<int64_t> order = op.getWeightsOrder();
  int64_t columns = order.pop_back_val(), rows = order.pop_back_val();
  if (llvm::any_of(order,
                   [&](int64_t each) { return type.getDimSize(each) != 1; }))
    return;
  OpBuilder builder(op);
  op.getWeightsMutable().set(
      reshapeUnitDimensions(builder, op.getLoc(), op.getWeights(),
                            {type.getDimSize(std::min(rows, columns)),
                             type.getDimSize(std::max(rows, columns))}));
  op.setWeightsPermutationAttr(
      rows < columns ? nullptr : builder.getDenseI64ArrayAttr({1, 0}));
}

/// Whether `permutation` transposes each matrix of a batch.
static bool transposesMatrices(ArrayRef<int64_t> permutation) {
  auto rank = static_cast<int64_t>(permutation.size());
  return isIdentityPermutation(permutation.drop_back(2)) &&
         permutation.back() == rank - 2;
}

static DenseI64ArrayAttr getOrderAttr(Operation *op, ArrayRef<int64_t> order) {
  return isIdentityPermutation(order)
             ? nullptr
             : DenseI64ArrayAttr::get(op->getContext(), order);
}

/// A backward pass multiplies by the transposes of what the forward pass read.
/// As strides they cost no copy, and one cast of a weight serves both passes.
static void absorbMatrixTransposes(dnn::MatmulOp op) {
  auto absorb = [&](OpOperand &operand, ArrayRef<int64_t> order) {
    if (!isa<RankedTensorType>(operand.get().getType()))
      return getOrderAttr(op, order);
    auto [stored, permutation] = skipTransposes(operand.get());
    if (!transposesMatrices(permutation))
      return getOrderAttr(op, order);
    operand.set(stored);
    return getOrderAttr(op, applyPermutation(permutation, order));
  };
  op.setSourcePermutationAttr(
      absorb(op.getSourceMutable(), op.getSourceOrder()));
  op.setWeightsPermutationAttr(
      absorb(op.getWeightsMutable(), op.getWeightsOrder()));
}

namespace {
struct AbsorbMoves : amp::impl::AbsorbMovesPassBase<AbsorbMoves> {
  void runOnOperation() override {
    forEachOp([&](Operation *op) { absorb(op); });
    eraseDeadOps(getOperation());
    forEachOp([](Operation *op) {
      if (auto convolution = dyn_cast<dnn::ConvolutionOp>(op))
        lineUpSinglePixels(convolution);
      else if (auto matmul = dyn_cast<dnn::MatmulOp>(op))
        dropUnitBatchOfWeights(matmul);
    });
    eraseDeadOps(getOperation());
  }

  void forEachOp(function_ref<void(Operation *)> visit) {
    getOperation().walk([&](Operation *op) {
      if (isOnPlainTensors(op) && !mayBeGraphRegion(*op->getParentRegion()))
        visit(op);
    });
  }

  void absorb(Operation *op) {
    if (auto pool = dyn_cast<dnn::PoolOp>(op))
      numAbsorbed += absorbPadsAndSlices(pool, pool.getWindow(),
                                         getPoolPadValue(pool.getKind()));
    if (auto matmul = dyn_cast<dnn::MatmulOp>(op))
      absorbMatrixTransposes(matmul);
    auto convolution = dyn_cast<dnn::ConvolutionOp>(op);
    if (isa<tensor::ConcatOp, tensor::InsertSliceOp>(op)) {
      convolution = mergeConvolutionGroups(op);
      numMerged += convolution ? 1 : 0;
    }
    if (convolution)
      numAbsorbed += absorbPadsAndSlices(
          convolution,
          convolution.getWeights().getType().getShape().drop_front(2), 0.0);
  }
};
} // namespace
