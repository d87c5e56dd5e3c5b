//===- PlanBuffers.cpp - Share memory between buffers ---------------------===//

#include "amp/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/Transforms/BufferViewFlowAnalysis.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Interfaces/DataLayoutInterfaces.h"
#include "llvm/Support/CheckedArithmetic.h"

#include <map>

namespace mlir::amp {
#define GEN_PASS_DEF_PLANBUFFERSPASS
#include "amp/Transforms/Passes.h.inc"
} // namespace mlir::amp

using namespace mlir;

/// A cache line, so that no two buffers share one.
constexpr int64_t kArenaAlignment = 64;

/// Larger buffers keep their own allocations, so that offsets cannot overflow.
constexpr int64_t kMaxPlannedBytes = int64_t{1} << 40;

/// No cache holds a larger arena, so its size matters more than its order.
constexpr int64_t kMaxCachedArenaBytes = int64_t{64} << 20;

/// Packing takes quadratic time.
constexpr size_t kMaxPackedBuffers = 20000;

namespace {
struct PlannedBuffer {
  memref::AllocOp alloc;
  int64_t bytes;
  /// The positions of the first and the last op that need the buffer.
  size_t first, last;
  int64_t offset = 0;
};
} // namespace

static std::optional<int64_t> getPlannedBytes(memref::AllocOp alloc) {
  MemRefType type = alloc.getType();
  if (!type.hasStaticShape() || !type.getLayout().isIdentity() ||
      type.getMemorySpace() || !type.getElementType().isIntOrIndexOrFloat() ||
      alloc.getAlignment().value_or(1) > kArenaAlignment)
    return std::nullopt;
  std::optional<int64_t> bytes = llvm::PowerOf2Ceil(
      DataLayout::closest(alloc).getTypeSize(type.getElementType()));
  for (int64_t size : type.getShape())
    bytes = bytes ? llvm::checkedMul(*bytes, size) : std::nullopt;
  if (!bytes || *bytes > kMaxPlannedBytes)
    return std::nullopt;
  return llvm::alignTo(std::max<int64_t>(*bytes, 1), kArenaAlignment);
}

/// The buffers of `function` that can be planned, in order of their first use.
static SmallVector<PlannedBuffer> findTemporaries(func::FuncOp function) {
  Block &body = function.front();
  DenseMap<Operation *, size_t> positions;
  for (auto [position, op] : llvm::enumerate(body))
    positions[&op] = position;

  BufferViewFlowAnalysis flow(function);
  SmallVector<PlannedBuffer> buffers;
  for (auto alloc : body.getOps<memref::AllocOp>()) {
    std::optional<int64_t> bytes = getPlannedBytes(alloc);
    if (!bytes)
      continue;
    PlannedBuffer buffer{alloc, *bytes, positions.size(), 0};
    bool escapes = false;
    for (Value alias : flow.resolve(alloc)) {
      for (Operation *user : alias.getUsers()) {
        escapes |=
            isa<func::ReturnOp, memref::DeallocOp, memref::ReallocOp>(user);
        size_t position = positions[body.findAncestorOpInBlock(*user)];
        buffer.first = std::min(buffer.first, position);
        buffer.last = std::max(buffer.last, position);
      }
    }
    if (!escapes)
      buffers.push_back(buffer);
  }
  llvm::stable_sort(buffers, [](const auto &left, const auto &right) {
    return left.first < right.first;
  });
  return buffers;
}

/// Gives each buffer the lowest free offset, and returns the arena's size.
static int64_t assignOffsets(MutableArrayRef<PlannedBuffer> buffers) {
  std::map<int64_t, const PlannedBuffer *> liveByOffset;
  int64_t arenaBytes = 0;
  for (PlannedBuffer &buffer : buffers) {
    for (auto it = liveByOffset.begin(); it != liveByOffset.end();) {
      auto [offset, other] = *it;
      if (other->last < buffer.first) {
        it = liveByOffset.erase(it);
        continue;
      }
      if (buffer.offset + buffer.bytes <= offset)
        break;
      buffer.offset = offset + other->bytes;
      ++it;
    }
    liveByOffset[buffer.offset] = &buffer;
    arenaBytes = std::max(arenaBytes, buffer.offset + buffer.bytes);
  }
  return arenaBytes;
}

/// Places the largest buffers first, which leaves fewer holes but takes no heed
/// of what is in cache. Returns the arena's size.
static int64_t packOffsets(MutableArrayRef<PlannedBuffer> buffers) {
  auto bySize = llvm::to_vector(llvm::make_pointer_range(buffers));
  llvm::stable_sort(bySize, [](const auto *left, const auto *right) {
    return left->bytes > right->bytes;
  });
  auto liesLower = [](const auto *left, const auto *right) {
    return left->offset < right->offset;
  };
  SmallVector<const PlannedBuffer *> placed;
  int64_t arenaBytes = 0;
  for (PlannedBuffer *buffer : bySize) {
    buffer->offset = 0;
    for (const PlannedBuffer *other : placed) {
      if (buffer->offset + buffer->bytes <= other->offset)
        break;
      if (other->first <= buffer->last && buffer->first <= other->last)
        buffer->offset = std::max(buffer->offset, other->offset + other->bytes);
    }
    placed.insert(llvm::upper_bound(placed, buffer, liesLower), buffer);
    arenaBytes = std::max(arenaBytes, buffer->offset + buffer->bytes);
  }
  return arenaBytes;
}

static int64_t planArena(SmallVector<PlannedBuffer> &buffers) {
  int64_t arenaBytes = assignOffsets(buffers);
  if (arenaBytes <= kMaxCachedArenaBytes || buffers.size() > kMaxPackedBuffers)
    return arenaBytes;
  SmallVector<PlannedBuffer> packed = buffers;
  int64_t packedBytes = packOffsets(packed);
  if (packedBytes < arenaBytes)
    buffers = std::move(packed);
  return std::min(arenaBytes, packedBytes);
}

namespace {
struct PlanBuffers : amp::impl::PlanBuffersPassBase<PlanBuffers> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (!function.getBody().hasOneBlock())
      return;
    SmallVector<PlannedBuffer> buffers = findTemporaries(function);
    if (buffers.size() < 2)
      return;
    int64_t arenaBytes = planArena(buffers);
    numArenaBytes += arenaBytes;

    IRRewriter rewriter(&getContext());
    rewriter.setInsertionPointToStart(&function.front());
    Value arena = rewriter.create<memref::AllocOp>(
        function.getLoc(), MemRefType::get(arenaBytes, rewriter.getI8Type()),
        rewriter.getI64IntegerAttr(kArenaAlignment));
    for (PlannedBuffer &buffer : buffers) {
      numRequestedBytes += buffer.bytes;
      rewriter.setInsertionPoint(buffer.alloc);
      Value offset = rewriter.create<arith::ConstantIndexOp>(
          buffer.alloc.getLoc(), buffer.offset);
      rewriter.replaceOpWithNewOp<memref::ViewOp>(
          buffer.alloc, buffer.alloc.getType(), arena, offset, ValueRange());
    }
  }
};
} // namespace
