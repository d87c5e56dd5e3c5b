//===- Gradients.cpp - Which steps belong to a backward pass --------------===//

#include "Precision/Gradients.h"
#include "Dialect/Amp/SavedValues.h"
#include "amp/Dialect/Amp/AmpOps.h"

using namespace mlir;
using namespace mlir::amp;

static llvm::BitVector findGradientSeeds(const PortGraph &graph) {
  llvm::BitVector seeds(graph.flow.size());
  for (const OpInfo &info : graph.ops) {
    auto function = dyn_cast<FunctionOpInterface>(info.op);
    bool isBackward = function && !function.isExternal() &&
                      llvm::any_of(function.getArguments(), isSavedArgument);
    if (!isBackward && !isa<LossSeedOp, ScaleOp>(info.op))
      continue;
    for (PortId id : info.ports)
      if (const PortInfo &port = graph.ports[id];
          port.role == PortRole::Definition &&
          !isSavedArgument(port.getValue()))
        seeds.set(port.node);
  }
  return seeds;
}

/// Whether `node` compares with a constant that rounding leaves as it is. A
/// value at which a relu or a clamp saturated then still equals it.
static bool comparesWithExactBound(const PortGraph &graph, NodeId node) {
  FloatType narrowType = graph.narrowType;
  return llvm::any_of(graph.flow.getInputs(node), [&](NodeId input) {
    auto constant = dyn_cast_if_present<FloatAttr>(
        graph.flow[graph.flow.getOrigin(input)].constant);
    bool isRounded = true;
    if (constant)
      constant.getValue().convert(narrowType.getFloatSemantics(),
                                  APFloat::rmNearestTiesToEven, &isRounded);
    return !isRounded;
  });
}

BackwardPass::BackwardPass(const PortGraph &graph)
    : gradients(findGradientSeeds(graph)), tolerant(graph.flow.size()) {
  if (gradients.none())
    return;
  const FlowGraph &flow = graph.flow;
  std::vector<Facts> reached =
      flow.propagateForward([&](NodeId node, ArrayRef<Facts> facts) -> Facts {
        return gradients.test(node) || flow.joinInputs(node, facts);
      });

  DenseSet<Operation *> derivatives, mayRoundResult;
  for (const PortInfo &port : graph.ports) {
    if (port.role != PortRole::Definition)
      continue;
    if (reached[port.node])
      derivatives.insert(graph.ops[port.op].op);
    if (graph.groups[port.group].model)
      mayRoundResult.insert(graph.ops[port.op].op);
  }

  auto tolerates = [&](NodeId node) {
    const FlowGraph::Node &step = flow[node];
    bool isInBody = step.op != step.owner;
    switch (step.kind) {
    case OpKind::Exp:
    case OpKind::Power:
    case OpKind::FromSmallInteger:
      return isInBody;
    case OpKind::Compare:
      return isInBody && comparesWithExactBound(graph, node);
    case OpKind::Sum:
      return !mayRoundResult.contains(step.owner);
    default:
      return false;
    }
  };
  for (NodeId node : llvm::seq(flow.size())) {
    gradients[node] = reached[node] != 0;
    tolerant[node] = derivatives.contains(flow[node].owner) && tolerates(node);
  }
}
