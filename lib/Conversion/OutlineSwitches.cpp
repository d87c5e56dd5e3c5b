//===- OutlineSwitches.cpp - One function for equal switched ops ----------===//

#include "Conversion/Outlining.h"
#include "Dialect/Amp/Probe.h"
#include "Transforms/Buffers/Buffers.h"
#include "amp/Conversion/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::amp {
#define GEN_PASS_DEF_OUTLINESWITCHESPASS
#include "amp/Conversion/Passes.h.inc"
} // namespace mlir::amp

using namespace mlir;
using namespace mlir::amp;

/// The two questions and branches that start with `first`. Empty unless they
/// can move together, to where the last one is.
static SmallVector<Operation *> findSwitchParts(ProbeOp first) {
  SmallVector<Operation *> parts;
  for (Operation *op = first; op && parts.size() < 4; op = op->getNextNode()) {
    bool isBranchNext = parts.size() % 2 == 1;
    if (isBranchNext ? isa<scf::IfOp>(op) && op->use_empty() &&
                           op->getOperand(0) == parts.back()->getResult(0)
                     : isa<ProbeOp>(op) && op->hasOneUse())
      parts.push_back(op);
    else if (!isMemoryEffectFree(op))
      break;
  }
  return parts.size() == 4 ? parts : SmallVector<Operation *>();
}

/// Moves `parts` into a new function, and appends what it takes to `arguments`.
static OwningOpRef<func::FuncOp> moveToFunction(ArrayRef<Operation *> parts,
                                                SmallVector<Value> &arguments) {
  OpBuilder builder(parts.front()->getContext());
  Location shared = NameLoc::get(builder.getStringAttr(kSwitchedOpPlace));
  auto function = func::FuncOp::create(shared, "amp_switch",
                                       builder.getFunctionType({}, {}));
  function.setPrivate();
  // Inlined, it would make its caller too large for LLVM to compile quickly.
  function->setAttr("passthrough", builder.getStrArrayAttr({"noinline"}));
  Block *body = function.addEntryBlock();
  for (Operation *part : parts)
    part->moveBefore(body, body->end());
  builder.setInsertionPointToEnd(body);
  builder.create<func::ReturnOp>(shared);

  arguments.push_back(cast<ProbeOp>(parts.front()).getNumber());
  Value number = body->addArgument(builder.getI64Type(), shared);
  function.walk([&](ProbeOp probe) { probe.getNumberMutable().set(number); });
  captureAsArguments(function, arguments);
  function.walk([&](Operation *op) { op->setLoc(shared); });
  // What the versions write was allocated for them, and so has no alias yet.
  for (auto [index, argument] : llvm::enumerate(arguments))
    if (argument.getDefiningOp<memref::AllocOp>())
      function.setArgAttr(index, kExclusiveAttrName, builder.getUnitAttr());
  return function;
}

namespace {
struct OutlineSwitches : amp::impl::OutlineSwitchesPassBase<OutlineSwitches> {
  void runOnOperation() override {
    SmallVector<ProbeOp> questions;
    getOperation().walk([&](ProbeOp probe) {
      if (parseProbeStep(probe.getStep()) == AMP_PROBE_ASK_NARROW)
        questions.push_back(probe);
    });
    if (questions.empty())
      return markAllAnalysesPreserved();

    SymbolTable symbols(getOperation());
    llvm::StringMap<func::FuncOp> functions;
    for (ProbeOp question : questions) {
      SmallVector<Operation *> parts = findSwitchParts(question);
      if (parts.empty())
        continue;
      OpBuilder builder(parts.back()->getNextNode());
      Location location = question.getLoc();
      SmallVector<Value> arguments;
      OwningOpRef<func::FuncOp> candidate = moveToFunction(parts, arguments);
      func::FuncOp &function = functions[getFingerprint(*candidate)];
      if (!function) {
        function = candidate.release();
        function.setName("amp_switch" + std::to_string(functions.size() - 1));
        symbols.insert(function);
      }
      builder.create<func::CallOp>(location, function, arguments);
    }
  }
};
} // namespace
