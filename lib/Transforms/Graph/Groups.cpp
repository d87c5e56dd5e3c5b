//===- Groups.cpp - Convolutions that are split by group ------------------===//

#include "Transforms/Graph/Groups.h"
#include "Transforms/Graph/Access.h"
#include "Transforms/Graph/Tensors.h"
#include "amp/Dialect/Amp/AmpDialect.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace mlir::amp;
using dnn::ConvolutionOp;

/// Whether `slice` is piece `index` of `whole`, cut into `count` equal pieces
/// along `dimension`.
static bool isEqualPiece(OffsetSizeAndStrideOpInterface slice,
                         RankedTensorType whole, int64_t dimension,
                         int64_t index, int64_t count) {
  if (!whole.hasStaticShape() || whole.getDimSize(dimension) % count != 0)
    return false;
  SmallVector<int64_t> sizes(whole.getShape()), offsets(whole.getRank(), 0);
  sizes[dimension] /= count;
  offsets[dimension] = index * sizes[dimension];
  return slice.hasUnitStride() && llvm::equal(slice.getStaticSizes(), sizes) &&
         llvm::equal(slice.getStaticOffsets(), offsets);
}

static int64_t getResultChannels(ConvolutionOp op) {
  return op.getInit().getType().getDimSize(op.getBiasDimension());
}

/// The convolutions whose results `join` lines up along their channels.
static SmallVector<ConvolutionOp> findJoinedConvolutions(Operation *join) {
  RankedTensorType whole = getTensorType(join->getResult(0));
  auto first = join->getOperand(0).getDefiningOp<ConvolutionOp>();
  if (!first || !whole.hasStaticShape() || getResultChannels(first) <= 0 ||
      first.getInit().getType().getRank() != whole.getRank())
    return {};
  int64_t dimension = first.getBiasDimension();

  SmallVector<Value> pieces;
  if (auto concat = dyn_cast<tensor::ConcatOp>(join)) {
    if (static_cast<int64_t>(concat.getDim()) == dimension)
      pieces = concat.getInputs();
  } else {
    int64_t count = whole.getDimSize(dimension) / getResultChannels(first);
    Value rest = join->getResult(0);
    for (int64_t index = count - 1; index >= 0; --index) {
      auto insert = rest.getDefiningOp<tensor::InsertSliceOp>();
      if (!insert || (insert != join && !insert->hasOneUse()) ||
          !isEqualPiece(insert, whole, dimension, index, count))
        return {};
      pieces.push_back(insert.getSource());
      rest = insert.getDest();
    }
    std::reverse(pieces.begin(), pieces.end());
  }

  SmallVector<ConvolutionOp> parts;
  for (Value piece : pieces) {
    auto part = piece.getDefiningOp<ConvolutionOp>();
    if (!part || !piece.hasOneUse() || part->getBlock() != join->getBlock() ||
        !isOnPlainTensors(part) || part.getPostOpsAttr() ||
        piece.getType() != first.getResult().getType() ||
        part->getAttrDictionary() != first->getAttrDictionary())
      return {};
    parts.push_back(part);
  }
  return parts;
}

/// The tensor of which operand `number` of `parts` are the consecutive pieces
/// along `dimension`.
static std::optional<Transposed> findWholeOperand(ArrayRef<ConvolutionOp> parts,
                                                  unsigned number,
                                                  int64_t dimension) {
  std::optional<Transposed> whole;
  for (auto [index, part] : llvm::enumerate(parts)) {
    Value operand = part->getOperand(number);
    if (!isa<RankedTensorType>(operand.getType()))
      return std::nullopt;
    Transposed piece = skipTransposes(operand);
    auto slice = piece.source.getDefiningOp<tensor::ExtractSliceOp>();
    if (!slice || !isOnPlainTensors(slice) || slice.getDroppedDims().any() ||
        !isEqualPiece(slice, slice.getSourceType(),
                      piece.permutation[dimension], static_cast<int64_t>(index),
                      std::ptrdiff_t(parts.size())))
      return std::nullopt;
    if (!whole)
      whole = {slice.getSource(), piece.permutation};
    if (whole->source != slice.getSource() ||
        whole->permutation != piece.permutation)
      return std::nullopt;
  }
  return whole;
}

ConvolutionOp mlir::amp::mergeConvolutionGroups(Operation *join) {
  SmallVector<ConvolutionOp> parts = findJoinedConvolutions(join);
  if (parts.size() < 2 || isPinned(join) != isPinned(parts.front()))
    return nullptr;
  ConvolutionOp first = parts.front();
  if (llvm::any_of(parts, [&](ConvolutionOp part) {
        return part->getNumOperands() != first->getNumOperands();
      }))
    return nullptr;

  // The image is cut along its channels, the weights and the bias by filter.
  SmallVector<Transposed> wholes;
  for (unsigned number : llvm::seq(first->getNumOperands() - 1)) {
    std::optional<Transposed> whole = findWholeOperand(
        parts, number, number == 0 ? first.getBiasDimension() : 0);
    if (!whole)
      return nullptr;
    wholes.push_back(*whole);
  }

  OpBuilder builder(join);
  Location location = first.getLoc();
  RankedTensorType type = getTensorType(join->getResult(0));
  SmallVector<Value> operands;
  for (const Transposed &whole : wholes)
    operands.push_back(
        createTranspose(builder, location, whole.source, whole.permutation));
  operands.push_back(
      tensor::EmptyOp::create(builder, location, type, ValueRange()));
  auto merged = cast<ConvolutionOp>(builder.clone(*first));
  merged->setOperands(operands);
  merged.getResult().setType(type);
  merged.setGroups(first.getGroups() * parts.size());
  join->replaceAllUsesWith(merged);
  return merged;
}
