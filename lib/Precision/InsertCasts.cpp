//===- InsertCasts.cpp - Give ports their chosen types --------------------===//

#include "Precision/HoistCasts.h"
#include "Precision/Records.h"
#include "amp/Precision/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::amp {
#define GEN_PASS_DEF_INSERTCASTSPASS
#include "amp/Precision/Passes.h.inc"
} // namespace mlir::amp

using namespace mlir;
using namespace mlir::amp;

/// For each narrow group, the model that casts to and from it.
static std::vector<const OpModel *> findCasters(const PortGraph &graph,
                                                const llvm::BitVector &narrow) {
  std::vector<SmallVector<GroupId, 2>> neighbors(graph.groups.size());
  // By definition: its first narrow port. The readers of one cast are neighbors
  // too, since a callee may never read what it is passed.
  DenseMap<PortId, GroupId> firstNarrow;
  for (const PortInfo &port : graph.ports) {
    if (!narrow[port.group])
      continue;
    GroupId first =
        firstNarrow.try_emplace(port.definition, port.group).first->second;
    if (first != port.group) {
      neighbors[first].push_back(port.group);
      neighbors[port.group].push_back(first);
    }
  }

  std::vector<const OpModel *> casters(graph.groups.size());
  std::vector<GroupId> settled;
  for (GroupId group : narrow.set_bits()) {
    casters[group] = graph.groups[group].model;
    if (!casters[group]->castsLikeNeighbors())
      settled.push_back(group);
  }
  for (size_t next = 0; next < settled.size(); ++next) {
    GroupId group = settled[next];
    for (GroupId neighbor : neighbors[group]) {
      if (casters[neighbor]->castsLikeNeighbors()) {
        casters[neighbor] = casters[group];
        settled.push_back(neighbor);
      }
    }
  }
  return casters;
}

namespace {

class CastInserter {
public:
  CastInserter(const PortGraph &graph, const llvm::BitVector &narrow)
      : graph(graph), narrow(narrow), builder(graph.narrowType.getContext()),
        changed(graph.ops.size()), converted(graph.ports.size()),
        casters(findCasters(graph, narrow)) {}

  void run();

  unsigned numCasts = 0;
  unsigned numRebuilt = 0;

private:
  FloatType getType(const PortInfo &port) {
    return narrow[port.group] ? graph.narrowType : builder.getF32Type();
  }

  void updateOperand(const PortInfo &use);

  /// The value that `use` reads, in the type that it reads.
  Value convert(const PortInfo &use);

  void eraseUnusedSources();

  const PortGraph &graph;
  const llvm::BitVector &narrow;
  OpBuilder builder;
  /// The ops with a port whose type changed.
  llvm::BitVector changed;
  /// By definition: the value in the other type, once it is built.
  std::vector<Value> converted;
  std::vector<const OpModel *> casters;
  std::vector<Narrowing> narrowings;
  /// Ops that have lost a user.
  llvm::SetVector<Operation *> released;
};

} // namespace

Value CastInserter::convert(const PortInfo &use) {
  if (Value known = converted[use.definition])
    return known;
  const PortInfo &definition = graph.ports[use.definition];
  const OpInfo &producer = graph.ops[definition.op];
  Value value = definition.getValue();
  Operation *user = graph.ops[use.op].op;

  // Nothing can follow a terminator, so each user of its results has its own.
  bool isShared = isa<BlockArgument>(value) || producer.op->getNextNode();
  if (isShared)
    builder.setInsertionPointAfterValue(value);
  else
    builder.setInsertionPoint(user);

  Value result;
  if (producer.rebuildable) {
    result = producer.model->rebuild(producer.op, getType(use), builder);
    ++numRebuilt;
  } else {
    GroupId narrowSide = narrow[use.group] ? use.group : definition.group;
    result = casters[narrowSide]->createCast(value, getType(use),
                                             user->getLoc(), builder);
    if (narrow[use.group] && isShared)
      narrowings.push_back({value, result, casters[narrowSide]});
    ++numCasts;
  }
  if (isShared)
    converted[use.definition] = result;
  return result;
}

void CastInserter::updateOperand(const PortInfo &use) {
  const PortInfo &definition = graph.ports[use.definition];
  if (narrow[use.group] == narrow[definition.group] ||
      use.role == PortRole::ShapeOnly)
    return;

  OpOperand &operand = *cast<OpOperand *>(use.port);
  released.insert(graph.ops[definition.op].op);
  if (use.role == PortRole::Read)
    return operand.set(convert(use));
  const OpInfo &user = graph.ops[use.op];
  builder.setInsertionPoint(user.op);
  operand.set(user.model->createDestination(operand.get(), getType(use),
                                            user.op->getLoc(), builder));
}

void CastInserter::eraseUnusedSources() {
  DenseSet<Operation *> erasable;
  for (const OpInfo &info : graph.ops)
    if (info.rebuildable)
      erasable.insert(info.op);
  while (!released.empty()) {
    Operation *op = released.pop_back_val();
    if (!erasable.contains(op) || !op->use_empty())
      continue;
    for (Value operand : op->getOperands())
      if (Operation *producer = operand.getDefiningOp())
        released.insert(producer);
    op->erase();
  }
}

void CastInserter::run() {
  for (const PortInfo &port : graph.ports) {
    bool takesNarrowShape = port.role == PortRole::ShapeOnly &&
                            narrow[graph.ports[port.definition].group];
    if (narrow[port.group] || takesNarrowShape)
      changed.set(port.op);
    if (narrow[port.group] && port.role == PortRole::Definition) {
      Value value = port.getValue();
      value.setType(cast<ShapedType>(value.getType()).clone(graph.narrowType));
    }
  }
  for (const PortInfo &port : graph.ports)
    if (port.role != PortRole::Definition)
      updateOperand(port);

  // A model may have to mend an op for the sake of the ops in it, as a function
  // for its returns.
  for (OpId op : llvm::to_vector(changed.set_bits())) {
    Operation *changedOp = graph.ops[op].op;
    if (changedOp->hasTrait<OpTrait::IsTerminator>())
      changed.set(graph.opIds.at(changedOp->getParentOp()));
  }
  SmallVector<Operation *> replaced;
  for (OpId op : changed.set_bits()) {
    const OpInfo &info = graph.ops[op];
    bool wasUsed = !info.op->use_empty();
    if (info.model)
      info.model->updateTypes(info.op, builder);
    if (wasUsed && info.op->use_empty())
      replaced.push_back(info.op);
  }
  numCasts += hoistCasts(graph, narrowings);
  eraseUnusedSources();
  for (Operation *op : replaced)
    op->erase();
}

namespace {

struct InsertCasts : amp::impl::InsertCastsPassBase<InsertCasts> {
  void runOnOperation() override {
    std::vector<Operation *> recorded = findRecorded(getOperation());
    FailureOr<FloatType> narrowType = readRecordedType(recorded);
    if (failed(narrowType))
      return signalPassFailure();
    if (!*narrowType)
      return eraseRecords(recorded);

    const PortGraph &graph = getAnalysis<PortGraphAnalysis>().get(*narrowType);
    FailureOr<llvm::BitVector> narrow = readRecords(recorded, graph);
    if (failed(narrow))
      return signalPassFailure();
    eraseRecords(recorded);

    CastInserter inserter(graph, *narrow);
    inserter.run();
    numCasts += inserter.numCasts;
    numRebuilt += inserter.numRebuilt;
  }
};

} // namespace
