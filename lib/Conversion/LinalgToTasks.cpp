//===- LinalgToTasks.cpp - Outline linalg ops as tasks --------------------===//

#include "Conversion/LoopNest.h"
#include "Conversion/Outlining.h"
#include "Conversion/Tasks.h"
#include "Transforms/Buffers/Buffers.h"
#include "amp/Conversion/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/StringExtras.h"

namespace mlir::amp {
#define GEN_PASS_DEF_LINALGTOTASKSPASS
#include "amp/Conversion/Passes.h.inc"
} // namespace mlir::amp

using namespace mlir;
using namespace mlir::amp;

/// The buffer that `value` is a view of. Planned buffers count as distinct,
/// since two that one op uses never overlap.
static Value getRootBuffer(Value value) {
  while (auto view = value.getDefiningOp<ViewLikeOpInterface>()) {
    if (isa<memref::ViewOp>(view))
      break;
    value = view.getViewSource();
  }
  return value;
}

/// Whether only this function can reach `root`: a temporary, or its state.
static bool isLocalBuffer(Value root) {
  if (auto argument = dyn_cast<BlockArgument>(root)) {
    auto function = dyn_cast<func::FuncOp>(argument.getOwner()->getParentOp());
    return function && argument.getOwner()->isEntryBlock() &&
           function.getArgAttr(argument.getArgNumber(), kExclusiveAttrName);
  }
  return isa_and_present<memref::AllocOp, memref::ViewOp>(root.getDefiningOp());
}

/// Whether `root` is known to be other than any local buffer.
static bool isForeignBuffer(Value root) {
  if (auto argument = dyn_cast<BlockArgument>(root))
    return argument.getOwner()->isEntryBlock() &&
           isa<func::FuncOp>(argument.getOwner()->getParentOp());
  return isa<memref::GetGlobalOp>(root.getDefiningOp());
}

static bool writesDisjointBuffers(linalg::LinalgOp op) {
  SetVector<Value> captured;
  getUsedValuesDefinedAbove(op->getRegions(), captured);
  return llvm::all_of(op.getDpsInits(), [&](Value init) {
    Value root = getRootBuffer(init);
    auto isApart = [&](Value other) {
      if (!isa<BaseMemRefType>(other.getType()))
        return true;
      Value otherRoot = getRootBuffer(other);
      return otherRoot != root &&
             (isLocalBuffer(otherRoot) || isForeignBuffer(otherRoot));
    };
    // Operands that are one value become one argument.
    return isLocalBuffer(root) && llvm::all_of(captured, isApart) &&
           llvm::all_of(op->getOperands(), [&](Value other) {
             return other == init || isApart(other);
           });
  });
}

static std::string joinElementTypes(ValueRange values) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  llvm::interleave(
      values, stream,
      [&](Value value) { stream << getElementTypeOrSelf(value); }, ",");
  return text;
}

/// What a profile says of `op`.
static DictionaryAttr describeTask(linalg::LinalgOp op) {
  SetVector<StringRef> steps;
  int64_t flops = 0;
  for (Operation &nested : op.getBlock()->without_terminator()) {
    if (nested.getNumResults() != 1 ||
        !isa<FloatType>(nested.getResultTypes().front()) ||
        nested.hasTrait<OpTrait::ConstantLike>())
      continue;
    steps.insert(nested.getName().stripDialect());
    flops += !isa<CastOpInterface, memref::LoadOp>(nested);
  }
  for (int64_t size : op.getStaticLoopRanges())
    flops *= ShapedType::isDynamic(size) ? 0 : size;

  std::string name = op->getName().stripDialect().str();
  if (isa<linalg::GenericOp, linalg::MapOp, linalg::ReduceOp>(op) &&
      !steps.empty())
    name += "(" + llvm::join(steps, ",") + ")";
  SmallVector<std::string> shape;
  if (op.getNumDpsInits() > 0)
    for (int64_t size : op.getShape(op.getDpsInitOperand(0)))
      shape.push_back(ShapedType::isDynamic(size) ? "?" : std::to_string(size));

  Builder builder(op.getContext());
  return builder.getDictionaryAttr({
      {"op", builder.getStringAttr(name)},
      {"types",
       builder.getStringAttr(joinElementTypes(op.getDpsInputs()) + "->" +
                             joinElementTypes(op.getDpsInits()))},
      {"shape", builder.getStringAttr(llvm::join(shape, "x"))},
      {"flops", builder.getI64IntegerAttr(flops)},
  });
}

/// Short loops, such as those over a window, stay free to be unrolled.
static void markLongLoops(linalg::LinalgOp op) {
  constexpr int64_t kMaxShortLoop = 64;
  op->walk([](scf::ForOp loop) {
    std::optional<int64_t> lower = getConstantIntValue(loop.getLowerBound());
    std::optional<int64_t> upper = getConstantIntValue(loop.getUpperBound());
    if (!lower || !upper || *lower < 0 || *upper < 0 || *upper > kMaxShortLoop)
      loop->setAttr(kLongLoopAttrName, UnitAttr::get(loop.getContext()));
  });
}

namespace {
struct LinalgToTasks : amp::impl::LinalgToTasksPassBase<LinalgToTasks> {
  void runOnOperation() override;

private:
  void outline(linalg::LinalgOp op, SymbolTable &symbols,
               llvm::StringMap<func::FuncOp> &functions);
};
} // namespace

void LinalgToTasks::outline(linalg::LinalgOp op, SymbolTable &symbols,
                            llvm::StringMap<func::FuncOp> &functions) {
  Location loc = op.getLoc();
  IRRewriter rewriter(op);
  markLongLoops(op);
  LoopNest nest(rewriter, op);
  SmallVector<Value> arguments = {
      rewriter.create<arith::ConstantIndexOp>(loc, 0), nest.getNumTasks(),
      nest.getNumIterations()};

  OwningOpRef<func::FuncOp> candidate = func::FuncOp::create(
      loc, "amp_task",
      rewriter.getFunctionType(ValueRange(arguments).getTypes(), {}));
  candidate->setPrivate();
  if (writesDisjointBuffers(op))
    (*candidate)->setAttr(kDisjointAttrName, rewriter.getUnitAttr());
  rewriter.setInsertionPointToStart(candidate->addEntryBlock());
  nest.emitTasks(rewriter, candidate->getArgument(0),
                 candidate->getArgument(1));
  rewriter.create<func::ReturnOp>(loc);

  captureAsArguments(*candidate, arguments);

  func::FuncOp &function = functions[getFingerprint(*candidate)];
  if (!function) {
    function = candidate.release();
    function.setName("amp_task" + std::to_string(functions.size() - 1));
    symbols.insert(function);
    ++numFunctions;
  }
  rewriter.setInsertionPoint(op);
  rewriter.create<func::CallOp>(loc, function, arguments)
      ->setAttr(kTaskAttrName, describeTask(op));
  ++numCalls;
}

void LinalgToTasks::runOnOperation() {
  ModuleOp module = getOperation();
  IRRewriter rewriter(&getContext());
  module.walk([&](memref::CopyOp copy) {
    if (!llvm::all_of(copy->getOperandTypes(), llvm::IsaPred<MemRefType>))
      return;
    rewriter.setInsertionPoint(copy);
    rewriter.replaceOpWithNewOp<linalg::CopyOp>(copy, copy.getSource(),
                                                copy.getTarget());
  });

  // An op in another's body comes first, and its call is then copied along.
  SmallVector<linalg::LinalgOp> ops;
  module.walk([&](linalg::LinalgOp op) { ops.push_back(op); });
  SymbolTable symbols(module);
  llvm::StringMap<func::FuncOp> functions;
  for (linalg::LinalgOp op : ops) {
    if (llvm::any_of(op->getOperandTypes(), [](Type type) {
          auto buffer = dyn_cast<MemRefType>(type);
          return isa<ShapedType>(type) && !(buffer && buffer.isStrided());
        })) {
      op.emitOpError("can become loops only on strided buffers");
      return signalPassFailure();
    }
    if (!llvm::is_contained(op.getStaticLoopRanges(), 0))
      outline(op, symbols, functions);
    op.erase();
  }
}
