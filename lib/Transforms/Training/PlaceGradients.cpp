//===- PlaceGradients.cpp - Gradients computed in their flat buffer -------===//
//
// On tensors, One-Shot Bufferize cannot tell that slices of one buffer are
// disjoint, and so would copy whenever two are alive. On buffers it is enough
// to move an allocation, whichever ops write it.
//
//===----------------------------------------------------------------------===//

#include "amp/Dialect/Amp/Groups.h"
#include "amp/Transforms/TrainingPasses.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/Transforms/BufferViewFlowAnalysis.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::amp {
#define GEN_PASS_DEF_PLACEGRADIENTSPASS
#include "amp/Transforms/TrainingPasses.h.inc"
} // namespace mlir::amp

using namespace mlir;
using namespace mlir::amp;

constexpr int64_t kGradientBytes = sizeof(float), kGradientAlignment = 64;

namespace {
/// A copy into a flat buffer.
struct GradientPiece {
  memref::CopyOp copy;
  int64_t offset, size;
  /// The allocation that can lie there instead, if there is one.
  memref::AllocOp source = nullptr;
  bool isGap = false;
};
} // namespace

static bool isPlainF32Allocation(memref::AllocOp alloc) {
  MemRefType type = alloc.getType();
  return type.hasStaticShape() && type.getLayout().isIdentity() &&
         !type.getMemorySpace() && type.getElementType().isF32();
}

/// The copies that fill disjoint parts of `flat`, if all else that happens to
/// it is that `reader` reads it afterwards.
static SmallVector<GradientPiece> findGradientPieces(memref::AllocOp flat,
                                                     Operation *reader) {
  SmallVector<GradientPiece> pieces;
  for (Operation *user : flat->getUsers()) {
    if (user == reader)
      continue;
    auto part = dyn_cast<memref::SubViewOp>(user);
    if (!part || !part->hasOneUse() || part->getNumOperands() != 1 ||
        !part.hasUnitStride())
      return {};
    auto copy = dyn_cast<memref::CopyOp>(*part->user_begin());
    if (!copy || copy.getTarget() != part ||
        copy->getBlock() != reader->getBlock() ||
        !copy->isBeforeInBlock(reader))
      return {};
    pieces.push_back({copy, part.getStaticOffset(0), part.getStaticSize(0)});
  }
  llvm::sort(pieces, [](const auto &left, const auto &right) {
    return left.offset < right.offset;
  });
  for (size_t next = 1; next < pieces.size(); ++next)
    if (pieces[next - 1].offset + pieces[next - 1].size > pieces[next].offset)
      return {};
  return pieces;
}

/// Whether `copy` reads a buffer that nothing writes: the gap after a member.
static bool copiesGap(memref::CopyOp copy) {
  Value source = copy.getSource();
  return source.getDefiningOp<memref::AllocOp>() &&
         llvm::all_of(source.getUsers(), [&](Operation *user) {
           auto other = dyn_cast<memref::CopyOp>(user);
           return other && other.getTarget() != source;
         });
}

/// The allocation of which `copy` reads all, if it is not needed afterwards.
static memref::AllocOp findDyingSource(memref::CopyOp copy,
                                       const BufferViewFlowAnalysis &flow) {
  Value source = copy.getSource();
  while (isa_and_present<memref::CastOp, memref::CollapseShapeOp,
                         memref::ExpandShapeOp>(source.getDefiningOp()))
    source = source.getDefiningOp()->getOperand(0);
  auto alloc = source.getDefiningOp<memref::AllocOp>();
  if (!alloc || !isPlainF32Allocation(alloc) ||
      alloc.getAlignment().value_or(1) > kGradientAlignment)
    return nullptr;
  Operation *guard = copy->getParentOp();
  for (Value alias : flow.resolve(alloc))
    for (Operation *user : alias.getUsers()) {
      Operation *inside = copy->getBlock()->findAncestorOpInBlock(*user);
      Operation *outside = guard->getBlock()->findAncestorOpInBlock(*user);
      if (inside ? copy->isBeforeInBlock(inside)
                 : guard->isBeforeInBlock(outside))
        return nullptr;
    }
  return alloc;
}

/// Makes `flat` and the sources of `pieces` views of one allocation. A view of
/// bytes has no offset in its type, so no user changes.
static void shareFlatBuffer(memref::AllocOp flat,
                            ArrayRef<GradientPiece> pieces) {
  IRRewriter rewriter(flat.getContext());
  rewriter.setInsertionPointToStart(
      &flat->getParentOfType<func::FuncOp>().front());
  Value bytes = memref::AllocOp::create(
      rewriter, flat.getLoc(),
      MemRefType::get(flat.getType().getNumElements() * kGradientBytes,
                      rewriter.getI8Type()),
      rewriter.getI64IntegerAttr(kGradientAlignment));
  auto replaceWithView = [&](memref::AllocOp alloc, int64_t offset) {
    rewriter.setInsertionPoint(alloc);
    Value shift = rewriter.create<arith::ConstantIndexOp>(
        alloc.getLoc(), offset * kGradientBytes);
    rewriter.replaceOpWithNewOp<memref::ViewOp>(alloc, alloc.getType(), bytes,
                                                shift, ValueRange());
  };
  for (const GradientPiece &piece : pieces)
    if (piece.source)
      replaceWithView(piece.source, piece.offset);
  replaceWithView(flat, 0);
}

namespace {
struct PlaceGradients : amp::impl::PlaceGradientsPassBase<PlaceGradients> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (!function.getBody().hasOneBlock() || function.getNumArguments() == 0 ||
        !function.getArgAttr(0, kMembersAttrName))
      return;
    for (auto guard : function.getOps<scf::IfOp>())
      for (auto loop : guard.thenBlock()->getOps<linalg::GenericOp>())
        for (OpOperand *input : loop.getDpsInputOperands())
          if (auto flat = input->get().getDefiningOp<memref::AllocOp>())
            place(flat, loop);
  }

  void place(memref::AllocOp flat, Operation *reader) {
    if (!isPlainF32Allocation(flat) || flat.getType().getRank() != 1)
      return;
    SmallVector<GradientPiece> pieces = findGradientPieces(flat, reader);
    if (pieces.empty())
      return;
    BufferViewFlowAnalysis flow(getOperation());
    for (GradientPiece &piece : pieces) {
      piece.isGap = copiesGap(piece.copy);
      if (!piece.isGap)
        piece.source = findDyingSource(piece.copy, flow);
    }
    for (GradientPiece &piece : pieces) {
      if (!piece.isGap && !piece.source)
        continue;
      numPlaced += piece.isGap ? 0 : 1;
      Operation *from = piece.copy.getSource().getDefiningOp();
      Operation *part = piece.copy.getTarget().getDefiningOp();
      piece.copy.erase();
      part->erase();
      if (piece.isGap && from->use_empty())
        from->erase();
    }
    shareFlatBuffer(flat, pieces);
  }
};
} // namespace
