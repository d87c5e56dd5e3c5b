//===- AssignPrecision.cpp - Decide which tensors become narrow -----------===//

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

namespace {

struct AssignPrecision : amp::impl::AssignPrecisionPassBase<AssignPrecision> {
  using Base::Base;

  void runOnOperation() override {
    FailureOr<FloatType> narrowType = parseTypeName(&getContext(), type);
    if (failed(narrowType))
      return signalPassFailure();
    if (narrowType->isF32())
      return markAllAnalysesPreserved();

    eraseRecords(getOperation());
    PortGraph graph(getOperation(), *narrowType);
    Assignment assignment = assignPrecision(graph, Policy(*narrowType));
    writeRecords(graph, assignment);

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
