//===- PortGraph.h - The ports whose types are to be chosen -----*- C++ -*-===//

#ifndef AMP_LIB_PRECISION_PORTGRAPH_H
#define AMP_LIB_PRECISION_PORTGRAPH_H

#include "Precision/FlowGraph.h"

#include "llvm/ADT/DenseMap.h"

namespace mlir::amp {

using PortId = unsigned;
using GroupId = unsigned;
using OpId = unsigned;

enum class PortRole : uint8_t {
  /// A result or a block argument.
  Definition,
  Read,
  Destination,
  ShapeOnly,
};

/// An f32 port.
struct PortInfo {
  Port port;
  PortRole role;
  NodeId node;
  /// The op that has the operand, result or block.
  OpId op;
  /// The port that defines the value, which may be this one.
  PortId definition;
  GroupId group = 0;

  Value getValue() const {
    auto *operand = dyn_cast<OpOperand *>(port);
    return operand ? operand->get() : cast<Value>(port);
  }
};

/// Ports that must share a type. Each port is in exactly one group.
struct PortGroup {
  SmallVector<PortId, 2> ports;
  /// The model that tied the ports, or null if they cannot become narrow.
  const OpModel *model = nullptr;
};

/// An op that has ports, or is outside any scalar body.
struct OpInfo {
  Operation *op;
  const OpModel *model;
  SmallVector<PortId, 4> ports = {};
  bool rebuildable = false;
};

/// Hashes by address. Neighbours in the IR are then mostly neighbours in the
/// table, which spares a large graph a cache miss on each lookup.
template <typename Key>
struct AddressInfo : DenseMapInfo<Key> {
  static unsigned getHashValue(Value value) {
    return DenseMapInfo<void *>::getHashValue(value.getAsOpaquePointer());
  }
  static unsigned getHashValue(Port port) {
    return DenseMapInfo<void *>::getHashValue(port.getOpaqueValue());
  }
};

/// All that the models say about the ops under a root.
struct PortGraph {
  /// Describes `root` and the ops in it, for narrowing to `narrowType`.
  PortGraph(Operation *root, FloatType narrowType);

  /// The model of `op`, or null if it has none or is not in `ops`.
  const OpModel *getModel(Operation *op) const;

  bool isLoop(Operation *op) const;

  /// Whether `group` has a port of `role`.
  bool hasRole(GroupId group, PortRole role) const;

  FloatType narrowType;
  FlowGraph flow;
  std::vector<OpInfo> ops;
  std::vector<PortInfo> ports;
  std::vector<PortGroup> groups;
  DenseMap<Operation *, OpId> opIds;
  DenseMap<Port, PortId, AddressInfo<Port>> portIds;
  /// The nodes of the values of `index` type.
  std::vector<NodeId> indices;
  /// The ops that refer to each symbol name.
  DenseMap<StringAttr, SmallVector<Operation *>> symbolUsers;
};

/// Lets the pass that inserts casts reuse the graph on which they were chosen.
class PortGraphAnalysis {
public:
  explicit PortGraphAnalysis(Operation *root) : root(root) {}

  const PortGraph &get(FloatType narrowType) {
    if (!graph || graph->narrowType != narrowType)
      return graph.emplace(root, narrowType);
    return *graph;
  }

private:
  Operation *root;
  std::optional<PortGraph> graph;
};

} // namespace mlir::amp

#endif // AMP_LIB_PRECISION_PORTGRAPH_H
