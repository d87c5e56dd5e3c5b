//===- SimplifyAttention.cpp - Smaller masks, keys and values -------------===//

#include "Transforms/Graph/MaskTerms.h"
#include "Transforms/Graph/Tensors.h"
#include "amp/Dialect/Dnn/DnnOps.h"
#include "amp/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/RegionKindInterface.h"

namespace mlir::amp {
#define GEN_PASS_DEF_SIMPLIFYATTENTIONPASS
#include "amp/Transforms/Passes.h.inc"
} // namespace mlir::amp

using namespace mlir;
using namespace mlir::amp;

constexpr int64_t kMaxAttentionRank = 5;

static bool simplifyMask(dnn::AttentionOp op) {
  Value mask = op.getMask();
  if (!mask)
    return false;
  MaskTerms terms = MaskTerms::get(mask);
  // Even beside the whole mask, this lets the kernel skip tiles.
  if (terms.isCausal)
    op.setCausal(true);
  if (terms.tensors.empty()) {
    op.getMaskMutable().clear();
  } else if (terms.tensors.size() == 1) {
    OpBuilder builder(op);
    op.getMaskMutable().assign(
        alignForBroadcast(builder, mask.getLoc(), terms.tensors.front(),
                          getTensorType(mask).getRank()));
  }
  return op.getMask() != mask;
}

/// The groups of a reshape of `rank` dimensions that splits one of them.
static SmallVector<ReassociationIndices> getSplitGroups(int64_t rank,
                                                        int64_t split) {
  SmallVector<ReassociationIndices> groups;
  for (int64_t dimension : llvm::seq(rank))
    groups.push_back({dimension + (dimension > split ? 1 : 0)});
  groups[split].push_back(split + 1);
  return groups;
}

/// `order`, once the dimension at `position` in it is split in two.
static SmallVector<int64_t> getSplitOrder(ArrayRef<int64_t> order,
                                          int64_t position) {
  SmallVector<ReassociationIndices> groups =
      getSplitGroups(static_cast<int64_t>(order.size()), order[position]);
  SmallVector<int64_t> split;
  for (int64_t dimension : order)
    split.append(groups[dimension]);
  return split;
}

namespace {
/// A key or a value in which each head is repeated for a group of queries.
struct RepeatedHeads {
  static std::optional<RepeatedHeads> match(Value tensor, int64_t dimension);

  Access source;
  int64_t heads, repeats;
};
} // namespace

std::optional<RepeatedHeads> RepeatedHeads::match(Value tensor,
                                                  int64_t dimension) {
  auto collapse = tensor.getDefiningOp<tensor::CollapseShapeOp>();
  if (!collapse || !isOnPlainTensors(collapse) ||
      getTensorType(tensor).isDynamicDim(dimension) ||
      collapse.getReassociationIndices() !=
          getSplitGroups(getTensorType(tensor).getRank(), dimension))
    return std::nullopt;
  ArrayRef<int64_t> shape = collapse.getSrcType().getShape();
  Access source = skipBroadcasts(collapse.getSrc());
  for (auto [index, size] : llvm::enumerate(shape)) {
    bool isRead = llvm::is_contained(source.dimensions, index);
    if (static_cast<int64_t>(index) == dimension + 1 ? isRead || size < 2
                                                     : !isRead && size != 1)
      return std::nullopt;
  }
  return RepeatedHeads{source, shape[dimension], shape[dimension + 1]};
}

/// Splits the queries' heads into groups, each of which shares a key and a
/// value by broadcasting.
static bool shareRepeatedHeads(dnn::AttentionOp op) {
  int64_t rank = op.getQuery().getType().getRank(), head = rank - 3;
  if (head < 0 || rank == kMaxAttentionRank)
    return false;
  SmallVector<int64_t> queryOrder = op.getQueryOrder(),
                       keyOrder = op.getKeyOrder(),
                       valueOrder = op.getValueOrder(),
                       resultOrder = op.getResultOrder();
  auto key = RepeatedHeads::match(op.getKey(), keyOrder[head]);
  auto value = RepeatedHeads::match(op.getValue(), valueOrder[head]);
  if (!key || !value || key->heads != value->heads ||
      key->repeats != value->repeats)
    return false;
  int64_t heads = key->heads * key->repeats;
  Value mask = op.getMask();
  if (op.getQuery().getType().getDimSize(queryOrder[head]) != heads ||
      op.getInit().getType().getDimSize(resultOrder[head]) != heads ||
      (mask && getTensorType(mask).isDynamicDim(head)))
    return false;

  OpBuilder builder(op);
  Location location = op.getLoc();
  auto split = [&](Value tensor, int64_t dimension) -> Value {
    auto shape = llvm::to_vector(getTensorType(tensor).getShape());
    int64_t inner = shape[dimension] == 1 ? 1 : key->repeats;
    shape[dimension] /= inner;
    shape.insert(shape.begin() + dimension + 1, inner);
    return tensor::ExpandShapeOp::create(
        builder, location, getTensorType(tensor).clone(shape), tensor,
        getSplitGroups(rank, dimension));
  };
  auto permute = [&](ArrayRef<int64_t> order) {
    return isIdentityPermutation(order)
               ? nullptr
               : builder.getDenseI64ArrayAttr(getSplitOrder(order, head));
  };
  op.getQueryMutable().set(split(op.getQuery(), queryOrder[head]));
  op.getKeyMutable().set(
      alignForBroadcast(builder, location, key->source, rank + 1));
  op.getValueMutable().set(
      alignForBroadcast(builder, location, value->source, rank + 1));
  if (mask)
    op.getMaskMutable().assign(split(mask, head));
  Value init = split(op.getInit(), resultOrder[head]);
  op.getInitMutable().set(createEmptyLike(
      builder, location, init, getTensorType(init).getElementType()));
  op.setQueryPermutationAttr(permute(queryOrder));
  op.setKeyPermutationAttr(permute(keyOrder));
  op.setValuePermutationAttr(permute(valueOrder));
  op.setResultPermutationAttr(permute(resultOrder));

  builder.setInsertionPointAfter(op);
  op.getResult().setType(getTensorType(init));
  auto merged =
      tensor::CollapseShapeOp::create(builder, location, op.getResult(),
                                      getSplitGroups(rank, resultOrder[head]));
  op.getResult().replaceAllUsesExcept(merged, merged);
  return true;
}

namespace {
struct SimplifyAttention
    : amp::impl::SimplifyAttentionPassBase<SimplifyAttention> {
  void runOnOperation() override {
    getOperation().walk([&](dnn::AttentionOp op) {
      if (!isOnPlainTensors(op) || mayBeGraphRegion(*op->getParentRegion()))
        return;
      numMasks += simplifyMask(op) ? 1 : 0;
      numGrouped += shareRepeatedHeads(op) ? 1 : 0;
    });
    eraseDeadOps(getOperation());
  }
};
} // namespace
