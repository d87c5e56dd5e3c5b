//===- Bufferize.cpp - From tensors to buffers ----------------------------===//

#include "Transforms/Buffers/Buffers.h"
#include "amp/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Transforms/BufferViewFlowAnalysis.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotAnalysis.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotModuleBufferize.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

namespace mlir::amp {
#define GEN_PASS_DEF_BUFFERIZEPASS
#include "amp/Transforms/Passes.h.inc"
} // namespace mlir::amp

using namespace mlir;
using namespace mlir::amp;

/// A splat with more elements than this is filled in rather than stored.
constexpr int64_t kMaxStoredSplat = 1024;

/// The analysis takes time in the square of a tensor's number of uses.
constexpr unsigned kMinUsesToSeparate = 256;

/// Rewrites the linalg ops that have no loops of their own, such as a softmax.
static void decomposeAggregates(ModuleOp module) {
  IRRewriter rewriter(module.getContext());
  module.walk([&](linalg::AggregatedOpInterface op) {
    rewriter.setInsertionPoint(op);
    FailureOr<SmallVector<Value>> results = op.decomposeOperation(rewriter);
    if (succeeded(results))
      rewriter.replaceOp(op, *results);
  });
}

static LogicalResult checkBufferizable(ModuleOp module) {
  auto hasTensor = [](TypeRange types) {
    return llvm::any_of(types, llvm::IsaPred<TensorType>);
  };
  WalkResult result =
      module.walk<WalkOrder::PreOrder>([&](Operation *op) -> WalkResult {
        bool onTensors =
            hasTensor(op->getOperandTypes()) || hasTensor(op->getResultTypes());
        if (!op->isRegistered() ||
            (onTensors && !isa<bufferization::BufferizableOpInterface>(op)))
          return emitError(op->getLoc()) << "unsupported op '" << op->getName()
                                         << "': it has no lowering to the CPU";
        return WalkResult::advance();
      });
  return failure(result.wasInterrupted());
}

/// The stack has no room for what an input may ask, and cannot say so.
static void moveBuffersOffStack(ModuleOp module) {
  IRRewriter rewriter(module.getContext());
  module.walk([&](memref::AllocaOp op) {
    rewriter.setInsertionPoint(op);
    rewriter.replaceOpWithNewOp<memref::AllocOp>(
        op, op.getType(), op.getDynamicSizes(), op.getSymbolOperands(),
        op.getAlignmentAttr());
  });
}

static void replaceLargeSplats(ModuleOp module) {
  IRRewriter rewriter(module.getContext());
  module.walk([&](arith::ConstantOp constant) {
    auto splat = dyn_cast<SplatElementsAttr>(constant.getValue());
    auto type = dyn_cast<RankedTensorType>(constant.getType());
    if (!splat || !type ||
        !type.getElementType().isSignlessIntOrIndexOrFloat() ||
        type.getNumElements() <= kMaxStoredSplat)
      return;
    rewriter.setInsertionPoint(constant);
    Location loc = constant.getLoc();
    Value scalar = rewriter.create<arith::ConstantOp>(
        loc, cast<TypedAttr>(splat.getSplatValue<Attribute>()));
    Value empty = rewriter.create<tensor::EmptyOp>(loc, type, ValueRange());
    rewriter.replaceOpWithNewOp<linalg::FillOp>(constant, scalar, empty);
  });
}

/// Gives each use of an `OpType` as a destination a copy of its own, right
/// before the user.
template <typename OpType>
static void unshareDestinations(ModuleOp module) {
  SmallVector<OpType> ops;
  module.walk([&](OpType op) { ops.push_back(op); });
  for (OpType op : ops) {
    if (op->getNumResults() != 1)
      continue;
    for (OpOperand &use : llvm::make_early_inc_range(op->getUses())) {
      auto user = dyn_cast<DestinationStyleOpInterface>(use.getOwner());
      if (user && user.isDpsInit(&use))
        use.set(OpBuilder(user).clone(*op)->getResult(0));
    }
    if (op->use_empty())
      op.erase();
  }
}

/// Gives each op that only reads `tensor`, which nothing may write, a name of
/// its own for it.
static void separateReaders(Value tensor,
                            const bufferization::AnalysisState &state) {
  auto type = dyn_cast<RankedTensorType>(tensor.getType());
  if (!type || !tensor.hasNUsesOrMore(kMinUsesToSeparate))
    return;
  SmallVector<OpOperand *> reads;
  for (OpOperand &use : tensor.getUses())
    if (!use.getOwner()->hasTrait<OpTrait::IsTerminator>() &&
        !isa<CallOpInterface, bufferization::ToBufferOp>(use.getOwner()) &&
        !state.bufferizesToMemoryWrite(use) &&
        state.getAliasingValues(use).getNumAliases() == 0)
      reads.push_back(&use);
  OpBuilder builder(tensor.getContext());
  builder.setInsertionPointAfterValue(tensor);
  Value buffer = builder.create<bufferization::ToBufferOp>(
      tensor.getLoc(), MemRefType::get(type.getShape(), type.getElementType()),
      tensor, /*read_only=*/true);
  for (OpOperand *read : reads)
    read->set(builder.create<bufferization::ToTensorOp>(
        tensor.getLoc(), type, buffer, /*restrict=*/true));
}

static void separateReadersOfInputs(ModuleOp module) {
  SmallVector<Value> inputs;
  for (auto function : module.getOps<func::FuncOp>())
    if (!function.isExternal())
      llvm::append_range(inputs, function.getArguments());
  module.walk([&](arith::ConstantOp constant) { inputs.push_back(constant); });
  bufferization::BufferizationOptions options;
  bufferization::AnalysisState state(options);
  for (Value input : inputs)
    separateReaders(input, state);
}

Value mlir::amp::copyToNewBuffer(OpBuilder &builder, Location loc, Value buffer,
                                 MemRefType type) {
  Value copy = builder.create<memref::AllocOp>(
      loc, memref::getMixedSizes(builder, loc, buffer), type.getElementType());
  builder.create<memref::CopyOp>(loc, buffer, copy);
  return builder.createOrFold<memref::CastOp>(loc, type, copy);
}

/// Upstream takes any stride to match a dynamic one, and so casts a slice with
/// gaps to a dense result or argument. This copies it, unless the cast is one
/// that the user has `written`.
static void copyViewsCastToDense(ModuleOp module,
                                 const DenseSet<Operation *> &written) {
  IRRewriter rewriter(module.getContext());
  module.walk([&](memref::CastOp op) {
    auto from = dyn_cast<MemRefType>(op.getSource().getType());
    auto to = dyn_cast<MemRefType>(op.getType());
    if (!from || !to || written.contains(op) || from.getLayout().isIdentity() ||
        !to.getLayout().isIdentity() ||
        llvm::none_of(to.getStridesAndOffset().first, ShapedType::isDynamic))
      return;
    rewriter.setInsertionPoint(op);
    rewriter.replaceOp(
        op, copyToNewBuffer(rewriter, op.getLoc(), op.getSource(), to));
  });
}

/// Copies each result that may share a buffer with an earlier one. State
/// ends up in its argument anyway.
static void separateResults(func::FuncOp function) {
  BufferViewFlowAnalysis flow(function);
  SmallVector<BlockArgument> states = getStateOfResults(function);
  for (auto terminator : function.getOps<func::ReturnOp>()) {
    OpBuilder builder(terminator);
    DenseSet<Value> taken;
    for (OpOperand &result : terminator->getOpOperands()) {
      auto type = dyn_cast<MemRefType>(result.get().getType());
      if (!type || states[result.getOperandNumber()])
        continue;
      auto origins = flow.resolveReverse(result.get());
      if (llvm::none_of(origins,
                        [&](Value origin) { return taken.contains(origin); })) {
        taken.insert_range(origins);
        continue;
      }
      result.set(
          copyToNewBuffer(builder, terminator.getLoc(), result.get(), type));
    }
  }
}

namespace {
struct Bufferize : amp::impl::BufferizePassBase<Bufferize> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    decomposeAggregates(module);
    if (failed(checkBufferizable(module)))
      return signalPassFailure();
    replaceLargeSplats(module);
    moveBuffersOffStack(module);
    unshareDestinations<linalg::FillOp>(module);
    unshareDestinations<tensor::EmptyOp>(module);
    separateReadersOfInputs(module);

    StringRef writable = bufferization::BufferizationDialect::kWritableAttrName;
    for (auto function : module.getOps<func::FuncOp>())
      for (auto [index, type] : llvm::enumerate(function.getArgumentTypes()))
        if (isa<TensorType>(type) && !function.isExternal())
          function.setArgAttr(index, writable,
                              BoolAttr::get(&getContext(), false));

    DenseSet<Operation *> writtenCasts;
    module.walk([&](memref::CastOp op) { writtenCasts.insert(op); });

    bufferization::OneShotBufferizationOptions options;
    options.bufferizeFunctionBoundaries = true;
    options.allowReturnAllocsFromLoops = true;
    options.setFunctionBoundaryTypeConversion(
        bufferization::LayoutMapOption::IdentityLayoutMap);
    bufferization::BufferizationState state;
    if (failed(
            bufferization::runOneShotModuleBufferize(module, options, state)))
      return signalPassFailure();

    copyViewsCastToDense(module, writtenCasts);
    for (auto function : module.getOps<func::FuncOp>())
      separateResults(function);
  }
};
} // namespace
