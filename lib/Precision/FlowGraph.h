//===- FlowGraph.h - What a program computes, step by step ------*- C++ -*-===//
//
// Every value, read and arithmetic step is a node, also in the scalar body of
// an op. So an analysis sees the same graph whether or not ops were fused.
//
//===----------------------------------------------------------------------===//

#ifndef AMP_LIB_PRECISION_FLOWGRAPH_H
#define AMP_LIB_PRECISION_FLOWGRAPH_H

#include "amp/Precision/OpModel.h"

#include <vector>

namespace mlir::amp {

using NodeId = unsigned;

/// A set of bits whose meaning belongs to one analysis.
using Facts = uint16_t;

/// Whether steps of `kind` only pass elements on.
inline bool isMovement(OpKind kind) {
  return llvm::is_contained({OpKind::Move, OpKind::Slice, OpKind::Gather,
                             OpKind::Broadcast, OpKind::Pad, OpKind::Clone,
                             OpKind::Convert},
                            kind);
}

class FlowGraph {
public:
  struct Node {
    OpKind kind;
    /// The op whose model made the step, if any.
    Operation *op = nullptr;
    /// That op, or the one whose scalar body holds it.
    Operation *owner = nullptr;
    /// The data of a constant.
    Attribute constant = {};
  };

  void reserve(size_t numNodes) {
    nodes.reserve(numNodes);
    edges.reserve(2 * numNodes);
  }

  NodeId addNode(const Node &node);
  void addInput(NodeId node, NodeId input) { edges.emplace_back(node, input); }
  Node &operator[](NodeId node) { return nodes[node]; }

  /// Ends construction. What follows needs this to have been called.
  void finalize();

  unsigned size() const { return nodes.size(); }
  const Node &operator[](NodeId node) const { return nodes[node]; }
  OpKind getKind(NodeId node) const { return nodes[node].kind; }
  ArrayRef<NodeId> getInputs(NodeId node) const { return inputs[node]; }
  ArrayRef<NodeId> getUsers(NodeId node) const { return users[node]; }

  /// The node whose elements `node` merely rearranges or repeats, or itself.
  NodeId getOrigin(NodeId node) const { return origins[node]; }

  /// Whether `node` holds one constant in all its elements.
  bool isSplat(NodeId node) const;

  /// The union of what `facts` holds for the inputs of `node`.
  Facts joinInputs(NodeId node, ArrayRef<Facts> facts) const;

  /// Finds a fixed point of `facts[node] |= transfer(node, facts)`, where
  /// `transfer` looks at the facts of the node's inputs.
  std::vector<Facts>
  propagateForward(function_ref<Facts(NodeId, ArrayRef<Facts>)> transfer) const;

  /// Finds a fixed point of `facts[input] |= transfer(node, facts[node])` for
  /// the inputs of each node, from `facts`.
  std::vector<Facts>
  propagateBackward(std::vector<Facts> facts,
                    function_ref<Facts(NodeId, Facts)> transfer) const;

  /// Numbers the strongly connected components of the graph without the edges
  /// into nodes of kind `barrier`.
  std::vector<unsigned> findComponents(OpKind barrier) const;

private:
  using Edge = std::pair<NodeId, NodeId>;

  /// For each node, the nodes that its edges lead to.
  class Adjacency {
  public:
    Adjacency() = default;
    Adjacency(unsigned numNodes, ArrayRef<Edge> edges, bool reversed);

    ArrayRef<NodeId> operator[](NodeId node) const {
      return {targets.data() + starts[node], targets.data() + starts[node + 1]};
    }

  private:
    std::vector<unsigned> starts;
    std::vector<NodeId> targets;
  };

  /// Inputs come before their users, except around a cycle.
  std::vector<NodeId> sortNodes(std::optional<OpKind> barrier) const;

  std::vector<Node> nodes;
  std::vector<Edge> edges;
  Adjacency inputs, users;
  std::vector<NodeId> order, origins;
};

} // namespace mlir::amp

#endif // AMP_LIB_PRECISION_FLOWGRAPH_H
