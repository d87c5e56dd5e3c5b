//===- Assignment.cpp - Choosing the type of every port -------------------===//

#include "Precision/Assignment.h"
#include "Precision/CostModel.h"
#include "Precision/Placement.h"
#include "Precision/Safety.h"

#include "llvm/ADT/IntEqClasses.h"

using namespace mlir;
using namespace mlir::amp;

namespace {

class Assigner {
public:
  Assigner(const PortGraph &graph, const Policy &policy);

  Assignment run();

private:
  void addImplications();

  /// Holds `group` in f32, and every group that cannot be narrow without it.
  void hold(GroupId group, Reason reason);
  void holdUnsafeGroups();
  void holdDistantGroups();
  void addCosts();
  Reason explain(OpId op, const llvm::BitVector &narrow) const;

  bool isFree(GroupId group) const { return !problem.wide[group]; }

  const PortGraph &graph;
  const Policy &policy;
  std::vector<OpSummary> summaries;
  /// The groups that hold the operands of an allowed op.
  llvm::BitVector allowed;
  PlacementProblem problem;
  /// By group: why it is held, and the groups that are held if it is.
  std::vector<Reason> reasons;
  std::vector<SmallVector<std::pair<GroupId, Reason>, 2>> dependents;
};

} // namespace

Assigner::Assigner(const PortGraph &graph, const Policy &policy)
    : graph(graph), policy(policy), summaries(classifyOps(graph, policy)),
      allowed(graph.groups.size()), reasons(graph.groups.size(), Reason::None),
      dependents(graph.groups.size()) {
  problem.wide.resize(graph.groups.size());
  for (auto [id, port] : llvm::enumerate(graph.ports))
    if (isAllowedOperand(graph, summaries, id))
      allowed.set(port.group);
}

void Assigner::addImplications() {
  auto imply = [&](GroupId from, GroupId to, Reason reason) {
    if (from == to)
      return;
    problem.implications.emplace_back(from, to);
    dependents[to].emplace_back(from, reason);
  };
  for (const PortInfo &port : graph.ports) {
    if (port.role != PortRole::Read)
      continue;
    const OpSummary &summary = summaries[port.op];
    GroupId producer = graph.ports[port.definition].group;
    bool isKept = summary.opClass == OpClass::Keep;
    // A reader in f32 gets what was computed, never a rounded copy. Only an
    // allowed op that ties its result to its operands has nothing else to give.
    if (!allowed[producer] || isKept)
      imply(producer, port.group, Reason::WideReader);
    if (isKept)
      imply(port.group, producer, Reason::Kept);

    // A move from narrow to wide would be a widening in disguise.
    if (summary.onlyMoves && !graph.hasRole(port.group, PortRole::Definition))
      for (PortId other : graph.ops[port.op].ports)
        if (graph.ports[other].role == PortRole::Definition)
          imply(port.group, graph.ports[other].group, Reason::WideReader);
  }
}

void Assigner::hold(GroupId group, Reason reason) {
  SmallVector<std::pair<GroupId, Reason>> pending = {{group, reason}};
  while (!pending.empty()) {
    auto [next, cause] = pending.pop_back_val();
    reasons[next] = std::min(reasons[next], cause);
    if (isFree(next)) {
      problem.wide.set(next);
      llvm::append_range(pending, dependents[next]);
    }
  }
}

void Assigner::holdUnsafeGroups() {
  std::vector<Reason> unsafe = findUnsafePorts(graph, policy, summaries);
  for (auto [port, reason] : llvm::zip_equal(graph.ports, unsafe)) {
    const OpInfo &op = graph.ops[port.op];
    if (isPinned(op.op))
      reason = Reason::Pinned;
    else if (!op.model)
      reason = Reason::UnknownOp;
    else if (summaries[port.op].opClass == OpClass::Deny)
      reason = Reason::Denied;
    else if (!graph.groups[port.group].model)
      reason = std::min(reason, Reason::FixedType);
    if (reason != Reason::None)
      hold(port.group, reason);
  }
}

/// Only an allowed op that is narrowed now is a cause to narrow its neighbours.
/// So a second run, which finds none, changes nothing.
void Assigner::holdDistantGroups() {
  llvm::BitVector seeds(graph.ops.size()), joinable(graph.ops.size());
  for (const PortInfo &port : graph.ports) {
    if (!isFree(port.group))
      continue;
    if (summaries[port.op].opClass != OpClass::Allow)
      joinable.set(port.op);
    else if (allowed[port.group])
      seeds.set(port.op);
  }
  joinable |= seeds;

  llvm::IntEqClasses clusters(graph.ops.size());
  for (const PortInfo &port : graph.ports) {
    auto joinWith = [&](PortId other) {
      if (joinable[port.op] && joinable[graph.ports[other].op])
        clusters.join(port.op, graph.ports[other].op);
    };
    if (port.role == PortRole::Read)
      joinWith(port.definition);
    if (isFree(port.group))
      joinWith(graph.groups[port.group].ports.front());
  }
  clusters.compress();

  llvm::BitVector seeded(clusters.getNumClasses());
  for (OpId op : seeds.set_bits())
    seeded.set(clusters[op]);
  // Not by `hold`, which would blame each group's readers instead.
  for (const PortInfo &port : graph.ports) {
    if (isFree(port.group) && !seeded[clusters[port.op]]) {
      problem.wide.set(port.group);
      reasons[port.group] = Reason::NoAllowedOp;
    }
  }
}

void Assigner::addCosts() {
  std::vector<SmallVector<GroupId, 2>> readers(graph.ports.size());
  for (const PortInfo &port : graph.ports)
    if (port.role == PortRole::Read)
      readers[port.definition].push_back(port.group);

  CostModel costs(graph);
  for (auto [port, groups] : llvm::zip_equal(graph.ports, readers)) {
    auto isFreeGroup = [&](GroupId group) { return isFree(group); };
    if (port.role != PortRole::Definition ||
        (!isFree(port.group) && llvm::none_of(groups, isFreeGroup)))
      continue;
    // The cast of a weight is done once, ahead of time.
    Value value = port.getValue();
    if (graph.ops[port.op].rebuildable || isFrozenArgument(value))
      continue;
    int64_t elements = costs.countElements(value);
    problem.tensors.push_back(
        {port.group, std::move(groups), elements * kBytesSaved,
         elements * kBytesCast,
         allowed[port.group] ? elements * kBytesCast : 0});
  }
  for (GroupId group : allowed.set_bits())
    if (isFree(group))
      problem.preferred.push_back(group);
}

Reason Assigner::explain(OpId op, const llvm::BitVector &narrow) const {
  Reason reason = Reason::None;
  bool isAllowed = summaries[op].opClass == OpClass::Allow;
  for (PortId id : graph.ops[op].ports) {
    const PortInfo &port = graph.ports[id];
    if (!isa<TensorType>(port.getValue().getType()) ||
        port.role == PortRole::ShapeOnly || (isAllowed && !allowed[port.group]))
      continue;
    if (narrow[port.group])
      return isAllowed ? Reason::Allowed : Reason::Cheaper;
    reason = std::min(reason, isFree(port.group) ? Reason::NotCheaper
                                                 : reasons[port.group]);
  }
  return reason;
}

Assignment Assigner::run() {
  addImplications();
  holdUnsafeGroups();
  holdDistantGroups();
  addCosts();

  Assignment assignment;
  assignment.narrow = solvePlacement(problem);
  for (auto [id, op] : llvm::enumerate(graph.ops))
    assignment.reasons.push_back(
        op.rebuildable ? Reason::None : explain(id, assignment.narrow));
  assignment.summaries = std::move(summaries);
  assignment.problem = std::move(problem);
  return assignment;
}

Assignment mlir::amp::assignPrecision(const PortGraph &graph,
                                      const Policy &policy) {
  return Assigner(graph, policy).run();
}

Assignment mlir::amp::assignAsWritten(const PortGraph &graph,
                                      const Policy &policy) {
  Assignment assignment;
  assignment.narrow.resize(graph.groups.size());
  assignment.summaries = classifyOps(graph, policy);
  assignment.reasons.assign(graph.ops.size(), Reason::None);
  return assignment;
}
