//===- DecomposeDnn.cpp - The reference meaning of dnn ops ----------------===//

#include "Transforms/Folding/Decomposer.h"
#include "amp/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

namespace mlir::amp {
#define GEN_PASS_DEF_DECOMPOSEDNNPASS
#include "amp/Transforms/Passes.h.inc"
} // namespace mlir::amp

namespace mlir::amp::decomposition {

//===----------------------------------------------------------------------===//
// Building blocks
//===----------------------------------------------------------------------===//

/// The subscripts of an image. `channels` are several if it has groups.
static Subscripts indexImage(dnn::Layout layout, AffineExpr batch,
                             ArrayRef<AffineExpr> channels,
                             ArrayRef<AffineExpr> spatial) {
  bool channelsFirst = layout == dnn::Layout::ChannelsFirst;
  Subscripts subscripts = {batch};
  llvm::append_range(subscripts, channelsFirst ? channels : spatial);
  llvm::append_range(subscripts, channelsFirst ? spatial : channels);
  return subscripts;
}

/// Where in the padded source each `offsets` of the window at `positions` is.
template <typename OpType>
static Subscripts slideWindow(OpType op, const Subscripts &positions,
                              const Subscripts &offsets) {
  Subscripts subscripts;
  for (auto [position, stride, offset, dilation] :
       llvm::zip_equal(positions, op.getStrides(), offsets, op.getDilations()))
    subscripts.push_back(position * stride + offset * dilation);
  return subscripts;
}

/// The reassociation that joins `dimension` to the next, giving `rank`.
static SmallVector<ReassociationIndices> joinWithNext(int64_t dimension,
                                                      int64_t rank) {
  SmallVector<ReassociationIndices> groups;
  for (int64_t index : llvm::seq(rank))
    groups.push_back({index > dimension ? index + 1 : index});
  groups[dimension].push_back(dimension + 1);
  return groups;
}

template <typename OpType>
Value Decomposer::buildPad(OpType op, Value image, double value) {
  auto isZero = [](int64_t pad) { return pad == 0; };
  if (llvm::all_of(op.getPadsBegin(), isZero) &&
      llvm::all_of(op.getPadsEnd(), isZero))
    return image;
  SmallVector<int64_t> order =
      dnn::getImageOrder(op.getLayout(), getTensorRank(image));
  auto spread = [&](ArrayRef<int64_t> pads) {
    SmallVector<OpFoldResult> all(order.size(), builder.getIndexAttr(0));
    for (auto [dimension, pad] :
         llvm::zip_equal(llvm::drop_begin(order, 2), pads))
      all[dimension] = builder.getIndexAttr(pad);
    return all;
  };
  Value padding = builder.create<arith::ConstantOp>(
      builder.getFloatAttr(getElementTypeOrSelf(image), value));
  return builder.create<tensor::PadOp>(Type(), image, spread(op.getPadsBegin()),
                                       spread(op.getPadsEnd()), padding);
}

Value Decomposer::splitGroups(Value tensor, int64_t dimension, int64_t groups) {
  auto type = cast<RankedTensorType>(tensor.getType());
  auto shape = llvm::to_vector(type.getShape());
  if (!type.isDynamicDim(dimension))
    shape[dimension] /= groups;
  shape.insert(shape.begin() + dimension, groups);
  return builder.create<tensor::ExpandShapeOp>(
      type.clone(shape), tensor, joinWithNext(dimension, type.getRank()));
}

Value Decomposer::unpack(Value weights) {
  auto pack = weights.getDefiningOp<dnn::PackOp>();
  if (!pack)
    return weights;
  Type type = pack.getType().getElementType();
  bool rounds = type != pack.getSource().getType().getElementType();
  if (!pack.getPermutation() && !rounds)
    return pack.getSource();
  Value empty =
      builder.create<tensor::EmptyOp>(pack.getType().getShape(), type);
  if (!rounds)
    return builder
        .create<linalg::TransposeOp>(pack.getSource(), empty,
                                     pack.getSourceOrder())
        ->getResult(0);
  LoopOperand result = indexInOrder(empty);
  LoopOperand source = {pack.getSource(),
                        placeInOrder(result.subscripts, pack.getSourceOrder())};
  return buildLoops(source, result, copyElement);
}

Value Decomposer::buildEpilogue(dnn::ContractionOpInterface op,
                                Value products) {
  Value init = op.getInitMutable().get();
  SmallVector<dnn::PostOpAttr> postOps = op.getPostOpList();
  if (!op.getBias() && postOps.empty() && products.getType() == init.getType())
    return products;
  SmallVector<LoopOperand> inputs = {indexInOrder(products)};
  if (op.getBias())
    inputs.push_back({op.getBias(), getLoops(op.getBiasDimension(), 1)});
  return buildLoops(inputs, indexInOrder(init),
                    [&](ScalarMath &math, ArrayRef<Value> x) {
                      Value y = op.getBias() ? math.add(x[0], x[1]) : x[0];
                      for (dnn::PostOpAttr postOp : postOps)
                        y = math.applyPostOp(postOp, y, x.back());
                      return y;
                    });
}

//===----------------------------------------------------------------------===//
// Ops
//===----------------------------------------------------------------------===//

Value Decomposer::decompose(dnn::ConvolutionOp op) {
  int64_t rank = getTensorRank(op.getSource());
  int64_t channelDimension = op.getBiasDimension();
  auto groups = static_cast<int64_t>(op.getGroups());
  Value source = buildPad(op, op.getSource(), 0);
  Value weights = unpack(op.getWeights());
  Value zeros = buildFill(getSizes(op.getInit()), 0);
  if (groups > 1) {
    source = splitGroups(source, channelDimension, groups);
    weights = splitGroups(weights, 0, groups);
    zeros = splitGroups(zeros, channelDimension, groups);
  }

  // The loops: batch, group if any, filter, positions, input channel, window.
  int64_t numGroupLoops = groups > 1 ? 1 : 0;
  AffineExpr batch = builder.getAffineDimExpr(0);
  Subscripts filter = getLoops(1, numGroupLoops + 1);
  Subscripts positions = getLoops(numGroupLoops + 2, rank - 2);
  Subscripts reduced = getLoops(numGroupLoops + rank, rank - 1);
  Subscripts window(llvm::drop_begin(reduced));
  Subscripts channel = filter;
  channel.back() = reduced.front();

  Value products = buildLoops(
      {{source, indexImage(op.getLayout(), batch, channel,
                           slideWindow(op, positions, window))},
       {weights, llvm::to_vector(llvm::concat<AffineExpr>(filter, reduced))}},
      {zeros, indexImage(op.getLayout(), batch, filter, positions)},
      accumulateProduct);
  if (groups > 1)
    products = builder.create<tensor::CollapseShapeOp>(
        products, joinWithNext(channelDimension, rank));
  return buildEpilogue(op, products);
}

Value Decomposer::decompose(dnn::MatmulOp op) {
  int64_t rank = getTensorRank(op.getSource());
  Subscripts result = getLoops(0, rank);
  AffineExpr reduced = builder.getAffineDimExpr(rank);
  Subscripts source = result;
  source.back() = reduced;

  SmallVector<int64_t> weightsOrder = op.getWeightsOrder();
  Subscripts weights;
  for (auto [dimension, batch] :
       llvm::zip(ArrayRef(weightsOrder).drop_back(2), result))
    weights.push_back(op.getWeights().getType().getDimSize(dimension) == 1
                          ? builder.getAffineConstantExpr(0)
                          : batch);
  weights.append({reduced, result.back()});

  Value unpacked = unpack(op.getWeights());
  Value zeros = buildFill(getSizes(op.getInit()), 0);
  return buildEpilogue(
      op,
      buildLoops({{op.getSource(), placeInOrder(source, op.getSourceOrder())},
                  {unpacked, placeInOrder(weights, weightsOrder)}},
                 {zeros, placeInOrder(result, op.getResultOrder())},
                 accumulateProduct));
}

Value Decomposer::decompose(dnn::PoolOp op) {
  int64_t rank = getTensorRank(op.getSource());
  AffineExpr batch = builder.getAffineDimExpr(0);
  Subscripts channel = getLoops(1, 1);
  Subscripts positions = getLoops(2, rank - 2);
  Subscripts offsets = getLoops(rank, rank - 2);
  // This operand only gives the window's loops their extent.
  Value window =
      builder.create<tensor::EmptyOp>(op.getWindow(), builder.getF32Type());
  auto reduce = [&](Value image, double neutral, ElementFunction accumulate) {
    Value padded = buildPad(op, image, neutral);
    Value init = buildFill(getSizes(op.getInit()), neutral);
    return indexInOrder(buildLoops(
        {{padded, indexImage(op.getLayout(), batch, channel,
                             slideWindow(op, positions, offsets))},
         {window, offsets}},
        {init, indexImage(op.getLayout(), batch, channel, positions)},
        accumulate));
  };

  LoopOperand result = indexInOrder(op.getInit());
  if (op.getKind() == dnn::PoolKind::Max)
    return buildLoops(reduce(op.getSource(), -INFINITY, accumulateMaximum),
                      result, copyElement);
  LoopOperand sums = reduce(op.getSource(), 0, accumulateSum);
  if (op.getKind() == dnn::PoolKind::Average) {
    auto count =
        static_cast<double>(ShapedType::getNumElements(op.getWindow()));
    return buildLoops(sums, result, [&](ScalarMath &math, ArrayRef<Value> x) {
      return math.divide(x[0], math.constant(count));
    });
  }
  LoopOperand counts =
      reduce(buildFill(getSizes(op.getSource()), 1), 0, accumulateSum);
  return buildLoops({sums, counts}, result,
                    [](ScalarMath &math, ArrayRef<Value> x) {
                      return math.divide(x[0], x[1]);
                    });
}

Value Decomposer::decompose(dnn::ReorderOp op) {
  LoopOperand result = indexInOrder(op.getInit());
  LoopOperand source = {op.getSource(),
                        placeInOrder(result.subscripts, op.getPermutation())};
  return buildLoops(source, result, copyElement);
}

/// Whether all operands are tensors, or packed from a tensor in plain sight.
static bool hasVisibleTensors(Operation *op) {
  return llvm::all_of(op->getOperands(), [](Value operand) {
    if (auto pack = operand.getDefiningOp<dnn::PackOp>())
      operand = pack.getSource();
    return isa<RankedTensorType>(operand.getType());
  });
}

namespace {
struct DecomposeDnn final : amp::impl::DecomposeDnnPassBase<DecomposeDnn> {
  void runOnOperation() override;
};
} // namespace

void DecomposeDnn::runOnOperation() {
  IRRewriter rewriter(&getContext());
  getOperation()->walk([&](Operation *op) {
    TypeSwitch<Operation *>(op)
        .Case<dnn::ConvolutionOp, dnn::MatmulOp, dnn::PoolOp, dnn::BatchNormOp,
              dnn::LayerNormOp, dnn::SoftmaxOp, dnn::AttentionOp,
              dnn::ReorderOp>([&](auto primitive) {
          if (hasVisibleTensors(op))
            rewriter.replaceOp(op,
                               ValueRange(Decomposer(op).decompose(primitive)));
        });
  });
  getOperation()->walk([&](dnn::PackOp pack) {
    if (pack.use_empty())
      rewriter.eraseOp(pack);
  });
}

} // namespace mlir::amp::decomposition
