//===- ExpandViews.cpp - From reshapes to sizes and strides ---------------===//

#include "amp/Conversion/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::amp {
#define GEN_PASS_DEF_EXPANDVIEWSPASS
#include "amp/Conversion/Passes.h.inc"
} // namespace mlir::amp

using namespace mlir;

static void replaceByStrides(RewriterBase &rewriter, memref::ExpandShapeOp op) {
  Location loc = op.getLoc();
  MemRefType type = op.getResultType();
  rewriter.setInsertionPoint(op);
  auto source =
      rewriter.create<memref::ExtractStridedMetadataOp>(loc, op.getSrc());
  SmallVector<Value> lengths = getValueOrCreateConstantIndexOp(
      rewriter, loc,
      getMixedValues(op.getStaticOutputShape(), op.getOutputShape(), rewriter));

  // Where the result's type has a number, the cast must have it too.
  auto choose = [&](int64_t known, Value computed) -> OpFoldResult {
    if (ShapedType::isDynamic(known))
      return computed;
    return rewriter.getIndexAttr(known);
  };
  auto [knownStrides, knownOffset] = type.getStridesAndOffset();
  SmallVector<OpFoldResult> sizes(type.getRank()), strides(type.getRank());
  for (auto [group, innermost] :
       llvm::zip_equal(op.getReassociationIndices(), source.getStrides())) {
    Value stride = innermost;
    for (int64_t axis : llvm::reverse(group)) {
      sizes[axis] = choose(type.getDimSize(axis), lengths[axis]);
      strides[axis] = choose(knownStrides[axis], stride);
      stride = rewriter.createOrFold<arith::MulIOp>(loc, stride, lengths[axis]);
    }
  }
  rewriter.replaceOpWithNewOp<memref::ReinterpretCastOp>(
      op, type, source.getBaseBuffer(), choose(knownOffset, source.getOffset()),
      sizes, strides);
}

namespace {
struct ExpandViews : amp::impl::ExpandViewsPassBase<ExpandViews> {
  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    getOperation().walk([&](memref::ExpandShapeOp op) {
      if (!op.getResultType().hasStaticShape())
        replaceByStrides(rewriter, op);
    });
  }
};
} // namespace
