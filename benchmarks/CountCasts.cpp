//===- CountCasts.cpp - Casts beside those of two baselines ---------------===//
//
// The baselines give each op one type, as the systems that they stand for do,
// and know no safety rule. All three share one cast among a value's readers,
// and cast weights and constants for free.
//
//===----------------------------------------------------------------------===//

#include "Precision/Assignment.h"
#include "Precision/CostModel.h"
#include "amp/Pipelines/Pipelines.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/InitLLVM.h"

using namespace mlir;
using namespace mlir::amp;
using llvm::BitVector;

namespace {

/// TensorFlow's lists. An op that only picks or moves elements is clear.
enum class Paint { Allow, Infer, Clear, Deny };

class Baselines {
public:
  Baselines(const PortGraph &graph, ArrayRef<OpSummary> summaries);

  /// The ops that are narrow if only the allowed ones are.
  BitVector getAllowed() const { return select(Paint::Allow); }

  /// The ops that TensorFlow's graph rewrite would make narrow.
  BitVector paint() const;

private:
  using Neighbours = std::vector<SmallVector<OpId, 2>>;

  BitVector select(Paint wanted) const;

  /// `start`, and all that `edges` lead to through ops in `passable`.
  static BitVector flood(BitVector start, ArrayRef<const Neighbours *> edges,
                         const BitVector &passable);

  std::vector<Paint> paints;
  Neighbours users, producers;
};

} // namespace

Baselines::Baselines(const PortGraph &graph, ArrayRef<OpSummary> summaries)
    : users(graph.ops.size()), producers(graph.ops.size()) {
  BitVector computes(graph.ops.size());
  for (NodeId node : llvm::seq(graph.flow.size())) {
    OpKind kind = graph.flow.getKind(node);
    if (graph.flow[node].owner && !isMovement(kind) &&
        !llvm::is_contained({OpKind::Constant, OpKind::Minimum, OpKind::Maximum,
                             OpKind::Bounded},
                            kind))
      computes.set(graph.opIds.at(graph.flow[node].owner));
  }
  for (auto [id, summary] : llvm::enumerate(summaries)) {
    bool canChange = llvm::any_of(graph.ops[id].ports, [&](PortId port) {
      return graph.groups[graph.ports[port].group].model;
    });
    if (summary.opClass == OpClass::Allow)
      paints.push_back(Paint::Allow);
    else if (summary.opClass == OpClass::Deny || !canChange)
      paints.push_back(Paint::Deny);
    else
      paints.push_back(computes[id] ? Paint::Infer : Paint::Clear);
  }
  for (const PortInfo &port : graph.ports) {
    const PortInfo &definition = graph.ports[port.definition];
    // Neither an argument nor a constant is a reason to stay in f32.
    if (port.role != PortRole::Read || graph.ops[definition.op].rebuildable ||
        isa<BlockArgument>(definition.getValue()))
      continue;
    users[definition.op].push_back(port.op);
    producers[port.op].push_back(definition.op);
  }
}

BitVector Baselines::select(Paint wanted) const {
  BitVector ops;
  for (Paint each : paints)
    ops.push_back(each == wanted);
  return ops;
}

BitVector Baselines::flood(BitVector start, ArrayRef<const Neighbours *> edges,
                           const BitVector &passable) {
  SmallVector<OpId> pending(start.set_bits());
  while (!pending.empty()) {
    OpId op = pending.pop_back_val();
    for (const Neighbours *neighbours : edges) {
      for (OpId next : (*neighbours)[op]) {
        if (passable[next] && !start[next]) {
          start.set(next);
          pending.push_back(next);
        }
      }
    }
  }
  return start;
}

BitVector Baselines::paint() const {
  BitVector allow = select(Paint::Allow), clear = select(Paint::Clear);
  BitVector neutral = select(Paint::Infer);
  neutral |= clear;

  // Denial spreads forward, but only as far as the last op that computes.
  BitVector computing = select(Paint::Infer);
  computing |= select(Paint::Deny);
  BitVector denied = flood(select(Paint::Deny), &users,
                           flood(computing, &producers, clear) &= neutral);
  neutral.reset(denied);
  clear.reset(denied);

  BitVector between = flood(allow, &users, neutral);
  between &= flood(allow, &producers, neutral);
  return flood(between, {&users, &producers}, clear);
}

/// The ports of the narrow `ops`, if each op has one type.
static BitVector getPortsOf(const PortGraph &graph, const BitVector &ops) {
  BitVector ports;
  for (const PortInfo &port : graph.ports)
    ports.push_back(ops[port.op]);
  return ports;
}

/// The values that depend on weights and constants alone.
static std::vector<Facts> findVarying(const FlowGraph &flow) {
  return flow.propagateForward([&](NodeId node, ArrayRef<Facts> facts) {
    OpKind kind = flow.getKind(node);
    return Facts{kind == OpKind::Input || kind == OpKind::Gather ||
                 flow.joinInputs(node, facts) != 0};
  });
}

/// Prints the number of casts, their bytes, and the bytes of all results.
static void printCosts(const PortGraph &graph, const BitVector &narrow) {
  BitVector isCast(graph.ports.size());
  for (auto [id, port] : llvm::enumerate(graph.ports))
    if (port.role == PortRole::Read && narrow[id] != narrow[port.definition])
      isCast.set(port.definition);

  std::vector<Facts> varies = findVarying(graph.flow);
  int64_t casts = 0, castBytes = 0, storedBytes = 0;
  for (auto [id, port] : llvm::enumerate(graph.ports)) {
    auto type = dyn_cast<RankedTensorType>(port.getValue().getType());
    if (port.role != PortRole::Definition || !type || !varies[port.node])
      continue;
    int64_t elements = estimateElements(type);
    casts += isCast[id];
    castBytes += isCast[id] ? elements * kBytesCast : 0;
    storedBytes += elements * (narrow[id] ? 2 : 4);
  }
  llvm::outs() << casts << ' ' << castBytes << ' ' << storedBytes << '\n';
}

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  if (argc != 2) {
    llvm::errs() << "usage: amp-count-casts FILE\n";
    return 1;
  }
  DialectRegistry registry;
  registerDialects(registry);
  MLIRContext context(registry);
  context.allowUnregisteredDialects();
  context.loadDialect<AmpDialect>();
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(argv[1], &context);
  if (!module)
    return 1;

  FloatType type = BFloat16Type::get(&context);
  PortGraph graph(*module, type);
  Assignment assignment = assignPrecision(graph, Policy(type));
  BitVector narrow;
  for (const PortInfo &port : graph.ports)
    narrow.push_back(assignment.narrow[port.group]);
  Baselines baselines(graph, assignment.summaries);
  printCosts(graph, narrow);
  printCosts(graph, getPortsOf(graph, baselines.getAllowed()));
  printCosts(graph, getPortsOf(graph, baselines.paint()));
  return 0;
}
