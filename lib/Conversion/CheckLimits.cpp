//===- CheckLimits.cpp - Refuse a module that is too large ----------------===//

#include "Support/Limits.h"
#include "amp/Conversion/Passes.h"

#include "mlir/Analysis/CallGraph.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/CallInterfaces.h"
#include "llvm/ADT/SCCIterator.h"

namespace mlir::amp {
#define GEN_PASS_DEF_CHECKLIMITSPASS
#include "amp/Conversion/Passes.h.inc"
} // namespace mlir::amp

using namespace mlir;
using namespace mlir::amp;

/// A vector is held in registers or on the stack.
constexpr int64_t kMaxVectorElements = 4096;

/// LLVM expands the arithmetic of wider integers into very long code.
constexpr unsigned kMaxIntegerBits = 1024;

static LogicalResult checkShapeLimits(Type type, Location location) {
  if (auto integer = dyn_cast<IntegerType>(getElementTypeOrSelf(type));
      integer && integer.getWidth() > kMaxIntegerBits)
    return emitError(location) << integer << " is too wide: the limit is "
                               << kMaxIntegerBits << " bits";
  auto shaped = dyn_cast<ShapedType>(type);
  if (!shaped || !shaped.hasRank())
    return success();
  if (shaped.getRank() > kMaxTensorRank)
    return emitError(location) << "a tensor has rank " << shaped.getRank()
                               << ", but the limit is " << kMaxTensorRank;
  Type element = shaped.getElementType();
  int64_t width = element.isIntOrFloat() ? element.getIntOrFloatBitWidth() : 64;
  if (!isWithinSizeLimit(shaped.getShape(), (width + 7) / 8))
    return emitError(location)
           << type << " is too large: the limit is 2^48 bytes";
  if (isa<VectorType>(type) && shaped.getNumElements() > kMaxVectorElements)
    return emitError(location) << type << " is too large: the limit is "
                               << kMaxVectorElements << " elements";
  return success();
}

static WalkResult checkShapesOf(Operation *op) {
  for (Type type : op->getResultTypes())
    if (failed(checkShapeLimits(type, op->getLoc())))
      return failure();
  for (Region &region : op->getRegions())
    for (Block &block : region)
      for (BlockArgument argument : block.getArguments())
        if (failed(checkShapeLimits(argument.getType(), argument.getLoc())))
          return failure();
  return success();
}

/// Works out what inlining would make of each function, callees first.
/// Recursion is not inlined, and is checked as it runs.
static LogicalResult checkInlinedSizes(ModuleOp module) {
  struct Inlined {
    int64_t depth = 0, ownOps = 0, addedOps = 0;
  };
  const CallGraph graph(module);
  SymbolTableCollection symbols;
  DenseMap<const CallGraphNode *, Inlined> functions;
  for (auto group = llvm::scc_begin(&graph); !group.isAtEnd(); ++group) {
    for (const CallGraphNode *node : *group) {
      if (node->isExternal())
        continue;
      Inlined inlined;
      node->getCallableRegion()->walk([&](Operation *op) {
        ++inlined.ownOps;
        auto call = dyn_cast<CallOpInterface>(op);
        if (!call)
          return;
        Inlined callee = functions.lookup(graph.resolveCallable(call, symbols));
        inlined.depth = std::max(inlined.depth, callee.depth + 1);
        inlined.addedOps += callee.ownOps + callee.addedOps;
      });
      Location location = node->getCallableRegion()->getLoc();
      if (inlined.depth > kMaxNesting)
        return emitError(location)
               << "calls are nested more than " << kMaxNesting << " deep";
      if (inlined.addedOps > kMaxExpansion)
        return emitError(location) << "the function's calls expand to more "
                                   << "than " << kMaxExpansion << " ops";
      functions[node] = inlined;
    }
  }
  return success();
}

namespace {
struct CheckLimits : amp::impl::CheckLimitsPassBase<CheckLimits> {
  void runOnOperation() override {
    if (getOperation()
            .walk<WalkOrder::PreOrder>(checkShapesOf)
            .wasInterrupted() ||
        failed(checkInlinedSizes(getOperation())))
      return signalPassFailure();
    markAllAnalysesPreserved();
  }
};
} // namespace
