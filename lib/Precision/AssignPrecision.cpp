//===- AssignPrecision.cpp - Decide which tensors become narrow -----------===//

#include "Dialect/Amp/SavedValues.h"
#include "Precision/Explanation.h"
#include "Precision/Records.h"
#include "Support/Constants.h"
#include "Support/TypeNames.h"
#include "amp/Precision/Passes.h"

#include "mlir/IR/BuiltinOps.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::amp {
#define GEN_PASS_DEF_ASSIGNPRECISIONPASS
#include "amp/Precision/Passes.h.inc"
} // namespace mlir::amp

using namespace mlir;
using namespace mlir::amp;

static void reportUnknownOps(const PortGraph &graph,
                             const Assignment &assignment) {
  DenseSet<OperationName> reported;
  for (auto [info, reason] : llvm::zip_equal(graph.ops, assignment.reasons))
    if (reason == Reason::UnknownOp &&
        reported.insert(info.op->getName()).second)
      emitRemark(info.op->getLoc())
          << "'" << info.op->getName()
          << "' has no precision model, and stays f32";
}

/// The constants without data that reach a narrow port.
static SmallVector<Operation *> findUnchecked(const PortGraph &graph,
                                              const Assignment &assignment) {
  const FlowGraph &flow = graph.flow;
  llvm::SetVector<Operation *> unchecked;
  for (const PortInfo &port : graph.ports) {
    const FlowGraph::Node &origin = flow[flow.getOrigin(port.node)];
    if (port.role == PortRole::Read && assignment.narrow[port.group] &&
        isa_and_present<ElementsAttr>(origin.constant) &&
        !FloatConstant::get(origin.constant))
      unchecked.insert(origin.op);
  }
  return unchecked.takeVector();
}

/// Reports on IR that stays as it is.
static void explainAsWritten(ModuleOp module, FloatType type,
                             Reporter &reporter) {
  // No port becomes narrow, so any narrow type will do.
  PortGraph graph(module, BFloat16Type::get(module.getContext()));
  Assignment assignment = assignAsWritten(graph, Policy(graph.narrowType));
  explainAssignment(graph, assignment, computeTotals(graph, assignment), type,
                    reporter);
}

namespace {

struct AssignPrecision : amp::impl::AssignPrecisionPassBase<AssignPrecision> {
  using Base::Base;

  void runOnOperation() override {
    FailureOr<FloatType> narrowType = parseTypeName(&getContext(), type);
    if (failed(narrowType) || failed(verifySavedValues(getOperation())))
      return signalPassFailure();
    Reporter reporter(getOperation());
    if (narrowType->isF32()) {
      if (reporter.isActive())
        explainAsWritten(getOperation(), *narrowType, reporter);
      return markAllAnalysesPreserved();
    }
    FailureOr<Policy> policy = Policy::get(getOperation(), *narrowType);
    if (failed(policy))
      return signalPassFailure();

    eraseRecords(findRecorded(getOperation()));
    const PortGraph &graph = getAnalysis<PortGraphAnalysis>().get(*narrowType);
    markAnalysesPreserved<PortGraphAnalysis>();
    Assignment assignment = assignPrecision(graph, *policy);
    writeRecords(graph, assignment);

    AssignmentTotals totals = computeTotals(graph, assignment);
    if (reporter.isActive())
      explainAssignment(graph, assignment, totals, *narrowType, reporter);
    auto toCount = [](double flops) {
      return static_cast<uint64_t>(std::min(flops, 0x1p63));
    };
    totalFlops += toCount(totals.flops);
    narrowFlops += toCount(totals.narrowFlops);
    castBytes += totals.castBytes;
    bytesSaved += totals.tensorBytesSaved + totals.weightBytesSaved;

    for (auto [summary, reason] :
         llvm::zip_equal(assignment.summaries, assignment.reasons)) {
      if (reason == Reason::Allowed)
        ++numAllowed;
      else if (reason == Reason::Cheaper)
        ++numFollowed;
      else if (reason != Reason::None && summary.opClass == OpClass::Allow)
        ++numHeld;
    }

    reportUnknownOps(graph, assignment);
    SmallVector<Operation *> unchecked = findUnchecked(graph, assignment);
    numUnchecked += unchecked.size();
    if (!unchecked.empty())
      emitRemark(unchecked.front()->getLoc())
          << "constants whose data cannot be read are cast to " << *narrowType
          << " unchecked: " << unchecked.size()
          << ", of which this is the first";
  }
};

} // namespace
