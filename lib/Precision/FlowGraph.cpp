//===- FlowGraph.cpp - What a program computes, step by step --------------===//

#include "Precision/FlowGraph.h"

#include "llvm/ADT/BitVector.h"

#include <deque>
#include <numeric>

using namespace mlir;
using namespace mlir::amp;

FlowGraph::Adjacency::Adjacency(unsigned numNodes, ArrayRef<Edge> edges,
                                bool reversed)
    : starts(numNodes + 1), targets(edges.size()) {
  for (const Edge &edge : edges)
    ++starts[reversed ? edge.second : edge.first];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  for (auto [from, to] : llvm::reverse(edges))
    targets[--starts[reversed ? to : from]] = reversed ? from : to;
}

NodeId FlowGraph::addNode(const Node &node) {
  nodes.push_back(node);
  return nodes.size() - 1;
}

std::vector<NodeId> FlowGraph::sortNodes(std::optional<OpKind> barrier) const {
  std::vector<NodeId> sorted;
  llvm::BitVector seen(size());
  SmallVector<std::pair<NodeId, ArrayRef<NodeId>>> path;
  auto enter = [&](NodeId node) {
    if (seen[node])
      return;
    seen.set(node);
    path.emplace_back(node, getKind(node) == barrier ? ArrayRef<NodeId>()
                                                     : getInputs(node));
  };
  for (NodeId start : llvm::seq(size())) {
    enter(start);
    while (!path.empty()) {
      ArrayRef<NodeId> &pending = path.back().second;
      if (pending.empty())
        sorted.push_back(path.pop_back_val().first);
      else
        enter(pending.consume_front());
    }
  }
  return sorted;
}

void FlowGraph::finalize() {
  inputs = Adjacency(size(), edges, /*reversed=*/false);
  users = Adjacency(size(), edges, /*reversed=*/true);
  edges = {};
  order = sortNodes(std::nullopt);

  origins.resize(size());
  std::iota(origins.begin(), origins.end(), 0);
  // One op may have been applied twice to the same values.
  auto areAlike = [&](NodeId left, NodeId right) {
    const Node &first = nodes[left], &second = nodes[right];
    return left == right ||
           (first.kind == second.kind && first.op && second.op &&
            first.op->getName() == second.op->getName() &&
            !isMovement(first.kind) && !getInputs(left).empty() &&
            llvm::all_of_zip(
                getInputs(left), getInputs(right),
                [&](NodeId a, NodeId b) { return origins[a] == origins[b]; }));
  };
  for (NodeId node : order) {
    ArrayRef<NodeId> from = getInputs(node);
    OpKind &kind = nodes[node].kind;
    if (isMovement(kind) && kind != OpKind::Slice && kind != OpKind::Gather &&
        from.size() == 1)
      origins[node] = origins[from[0]];
    if (kind == OpKind::Multiply && from.size() == 2 &&
        areAlike(origins[from[0]], origins[from[1]]))
      kind = OpKind::Power;
  }
}

bool FlowGraph::isSplat(NodeId node) const {
  return isa_and_present<FloatAttr, SplatElementsAttr>(
      nodes[getOrigin(node)].constant);
}

Facts FlowGraph::joinInputs(NodeId node, ArrayRef<Facts> facts) const {
  Facts joined = 0;
  for (NodeId input : getInputs(node))
    joined |= facts[input];
  return joined;
}

/// Visits `nodes` in order, then those that `visit` passes to its second
/// argument after their turn, until there are none.
template <typename Visit>
static void iterateToFixedPoint(std::deque<NodeId> nodes, Visit visit) {
  std::vector<char> queued(nodes.size(), true);
  auto revisit = [&](NodeId node) {
    if (!std::exchange(queued[node], true))
      nodes.push_back(node);
  };
  while (!nodes.empty()) {
    NodeId node = nodes.front();
    nodes.pop_front();
    queued[node] = false;
    visit(node, revisit);
  }
}

/// Adds `more` to `facts`, and says whether that changed them.
static bool addFacts(Facts &facts, Facts more) {
  Facts before = std::exchange(facts, facts | more);
  return facts != before;
}

std::vector<Facts> FlowGraph::propagateForward(
    function_ref<Facts(NodeId, ArrayRef<Facts>)> transfer) const {
  std::vector<Facts> facts(size());
  iterateToFixedPoint({order.begin(), order.end()},
                      [&](NodeId node, auto revisit) {
                        if (addFacts(facts[node], transfer(node, facts)))
                          llvm::for_each(getUsers(node), revisit);
                      });
  return facts;
}

std::vector<Facts> FlowGraph::propagateBackward(
    std::vector<Facts> facts,
    function_ref<Facts(NodeId, Facts)> transfer) const {
  iterateToFixedPoint({order.rbegin(), order.rend()},
                      [&](NodeId node, auto revisit) {
                        Facts passed = transfer(node, facts[node]);
                        for (NodeId input : getInputs(node))
                          if (addFacts(facts[input], passed))
                            revisit(input);
                      });
  return facts;
}

// Kosaraju's algorithm.
std::vector<unsigned> FlowGraph::findComponents(OpKind barrier) const {
  std::vector<unsigned> components(size(), size());
  std::vector<NodeId> sorted = sortNodes(barrier);
  SmallVector<NodeId> pending;
  for (NodeId leader : llvm::reverse(sorted)) {
    pending.push_back(leader);
    while (!pending.empty()) {
      NodeId node = pending.pop_back_val();
      if (components[node] != size())
        continue;
      components[node] = leader;
      for (NodeId user : getUsers(node))
        if (getKind(user) != barrier)
          pending.push_back(user);
    }
  }
  return components;
}
