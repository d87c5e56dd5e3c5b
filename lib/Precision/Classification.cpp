//===- Classification.cpp - The class of each op --------------------------===//

#include "Precision/Classification.h"
#include "Precision/Gradients.h"

using namespace mlir;
using namespace mlir::amp;

std::vector<OpSummary> mlir::amp::classifyOps(const PortGraph &graph,
                                              const Policy &policy) {
  const FlowGraph &flow = graph.flow;
  std::vector<OpSummary> summaries(graph.ops.size());
  for (NodeId node : llvm::seq(flow.size())) {
    const FlowGraph::Node &step = flow[node];
    if (!step.owner || step.kind == OpKind::Move || step.kind == OpKind::Index)
      continue;
    OpSummary &summary = summaries[graph.opIds.at(step.owner)];
    summary.onlyMoves &= isMovement(step.kind) || step.kind == OpKind::Constant;
    summary.contracts |= step.kind == OpKind::Contraction;
    OpClass opClass = policy.classify(step.op, step.kind);
    if ((step.op == step.owner || opClass == OpClass::Allow) &&
        summary.opClass == OpClass::Follow && opClass != OpClass::Deny)
      summary.opClass = opClass;
  }

  BackwardPass backward(graph);
  std::vector<Facts> denied =
      flow.propagateForward([&](NodeId node, ArrayRef<Facts> facts) -> Facts {
        const FlowGraph::Node &step = flow[node];
        if (policy.classify(step.op, step.kind) == OpClass::Deny &&
            !backward.toleratesRounding(node))
          return true;
        if (step.kind == OpKind::Bounded || step.kind == OpKind::Reciprocal)
          return false;
        return llvm::any_of(flow.getInputs(node), [&](NodeId input) {
          return facts[input] && flow[input].owner == step.owner;
        });
      });

  for (const PortInfo &port : graph.ports) {
    Operation *op = graph.ops[port.op].op;
    OpClass &opClass = summaries[port.op].opClass;
    if (port.role == PortRole::Definition && denied[port.node] &&
        flow[port.node].owner == op && port.getValue().getDefiningOp() &&
        opClass != OpClass::Allow)
      opClass = OpClass::Deny;
  }

  // An op that is to follow may have been fused with a step that is denied.
  for (auto [info, summary] : llvm::zip_equal(graph.ops, summaries))
    if (std::optional<OpClass> opClass = policy.getOverride(info.op);
        opClass && opClass != OpClass::Follow)
      summary.opClass = *opClass;
  return summaries;
}

bool mlir::amp::isAllowedOperand(const PortGraph &graph,
                                 ArrayRef<OpSummary> summaries, PortId port) {
  const PortInfo &info = graph.ports[port];
  if (info.role != PortRole::Read ||
      summaries[info.op].opClass != OpClass::Allow)
    return false;
  // A policy may allow an op that has no contraction.
  if (!summaries[info.op].contracts)
    return graph.groups[info.group].model != nullptr;
  return llvm::any_of(graph.flow.getUsers(info.node), [&](NodeId user) {
    return graph.flow.getKind(user) == OpKind::Contraction;
  });
}
