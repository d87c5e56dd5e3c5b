//===- PortGraph.cpp - The ports whose types are to be chosen -------------===//

#include "Precision/PortGraph.h"
#include "Precision/ModelRegistry.h"

#include "mlir/IR/SymbolTable.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "llvm/ADT/IntEqClasses.h"

using namespace mlir;
using namespace mlir::amp;

static bool isF32Tensor(Type type) {
  return isa<TensorType>(type) && getElementTypeOrSelf(type).isF32();
}

/// Whether a cast can be built for values of `type`, which has f32 elements.
static bool isCastable(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor ? !tensor.getEncoding() : type.isF32();
}

static bool hasFloats(TypeRange types) {
  return llvm::any_of(types, [](Type type) {
    return isa<FloatType>(getElementTypeOrSelf(type));
  });
}

void mlir::amp::describeUnknownOp(Operation *op, OpDescriber &describer) {
  if (op->getNumOperands() == 0 && op->getNumRegions() == 0)
    return;
  SmallVector<OpDescriber::Term> inputs;
  for (OpOperand &operand : op->getOpOperands())
    inputs.push_back(describer.read(operand));
  bool isOnIntegers = op->getNumRegions() == 0 &&
                      !hasFloats(op->getOperandTypes()) &&
                      !hasFloats(op->getResultTypes());
  OpKind kind = isOnIntegers ? OpKind::Elementwise : OpKind::Unknown;
  OpDescriber::Term entry = describer.apply(kind, inputs);

  SmallVector<OpDescriber::Term> outputs = {entry};
  for (Region &region : op->getRegions()) {
    for (Block &block : region) {
      for (Value argument : block.getArguments())
        describer.define(argument, entry);
      if (block.mightHaveTerminator())
        for (OpOperand &operand : block.back().getOpOperands())
          outputs.push_back(describer.read(operand));
    }
  }
  OpDescriber::Term exit =
      outputs.size() == 1 ? entry : describer.apply(kind, outputs);
  for (Value result : op->getResults())
    describer.define(result, exit);
}

namespace {

class PortGraphBuilder final : public OpDescriber {
public:
  explicit PortGraphBuilder(PortGraph &graph)
      : graph(graph), flow(graph.flow) {}

  void build(Operation *root);

  Term read(OpOperand &operand) override;
  Term constant(Attribute value) override;
  Term apply(OpKind kind, ArrayRef<Term> inputs) override;
  void define(Value value, Term term) override;
  void tie(ArrayRef<Port> ports) override;
  void markShapeOnly(OpOperand &operand) override;
  void markDestination(OpOperand &operand) override;
  void markScalarBody() override { hasScalarBody = true; }
  void markRebuildable() override;
  ArrayRef<Operation *> getSymbolUsers(StringAttr name) override;

private:
  void collectSymbolUsers(Operation *op);
  void describe(Operation *op);
  void describeWithBody(Operation *op);
  void readUnmentionedOperands();
  void formGroups();

  const OpModel *getModel(OperationName name);
  OpId getOpId(Operation *op);
  NodeId getNode(Value value);
  PortId getDefinition(Value value);
  PortId addPort(const PortInfo &info);

  /// The port of `operand`, unless its type is none of this pass's business.
  std::optional<PortId> getUse(OpOperand &operand);

  bool isInBody() const { return current != owner; }

  PortGraph &graph;
  FlowGraph &flow;
  DenseMap<OperationName, const OpModel *> models;
  DenseMap<Value, NodeId, AddressInfo<Value>> valueNodes;

  /// The op that is being described, and the op that it is a step of.
  Operation *current = nullptr;
  Operation *owner = nullptr;
  bool hasScalarBody = false;
  /// Each op so far, and whether it is or has a scalar body.
  std::vector<std::pair<Operation *, bool>> described;

  llvm::IntEqClasses ties;
  std::vector<std::pair<PortId, const OpModel *>> tiedPorts;
  std::vector<PortId> heldPorts;
};

} // namespace

const OpModel *PortGraphBuilder::getModel(OperationName name) {
  auto [entry, isNew] = models.try_emplace(name);
  if (isNew)
    entry->second = lookupOpModel(name);
  return entry->second;
}

OpId PortGraphBuilder::getOpId(Operation *op) {
  auto [entry, isNew] = graph.opIds.try_emplace(op, graph.ops.size());
  if (isNew)
    graph.ops.push_back({op, getModel(op->getName())});
  return entry->second;
}

NodeId PortGraphBuilder::getNode(Value value) {
  auto [entry, isNew] = valueNodes.try_emplace(value, flow.size());
  if (isNew) {
    flow.addNode({isFrozenArgument(value) ? OpKind::Constant : OpKind::Input});
    if (getElementTypeOrSelf(value).isIndex())
      graph.indices.push_back(entry->second);
  }
  return entry->second;
}

PortId PortGraphBuilder::addPort(const PortInfo &info) {
  PortId id = graph.ports.size();
  graph.ports.push_back(info);
  graph.portIds[info.port] = id;
  graph.ops[info.op].ports.push_back(id);
  ties.grow(id + 1);
  return id;
}

PortId PortGraphBuilder::getDefinition(Value value) {
  if (auto found = graph.portIds.find(value); found != graph.portIds.end())
    return found->second;
  Operation *op = value.getDefiningOp();
  return addPort({value, PortRole::Definition, getNode(value),
                  getOpId(op ? op : value.getParentBlock()->getParentOp()),
                  static_cast<PortId>(graph.ports.size())});
}

std::optional<PortId> PortGraphBuilder::getUse(OpOperand &operand) {
  Type type = operand.get().getType();
  if (!isF32Tensor(type) && (!type.isF32() || hasScalarBody))
    return std::nullopt;
  if (auto found = graph.portIds.find(&operand); found != graph.portIds.end())
    return found->second;
  PortId definition = getDefinition(operand.get());
  NodeId node = flow.addNode({OpKind::Move, current, owner});
  flow.addInput(node, graph.ports[definition].node);
  return addPort({&operand, PortRole::Read, node, getOpId(operand.getOwner()),
                  definition});
}

OpDescriber::Term PortGraphBuilder::read(OpOperand &operand) {
  std::optional<PortId> use = getUse(operand);
  return Term{use ? graph.ports[*use].node : getNode(operand.get())};
}

OpDescriber::Term PortGraphBuilder::constant(Attribute value) {
  return Term{flow.addNode({OpKind::Constant, current, owner, value})};
}

OpDescriber::Term PortGraphBuilder::apply(OpKind kind, ArrayRef<Term> inputs) {
  NodeId node = flow.addNode({kind, current, owner});
  for (Term input : inputs)
    flow.addInput(node, static_cast<NodeId>(input));
  return Term{node};
}

void PortGraphBuilder::define(Value value, Term term) {
  NodeId node = getNode(value);
  flow[node] = {OpKind::Move, current, owner};
  flow.addInput(node, static_cast<NodeId>(term));
  if (isF32Tensor(value.getType()))
    getDefinition(value);
}

void PortGraphBuilder::tie(ArrayRef<Port> ports) {
  if (isInBody())
    return;
  std::optional<PortId> first;
  bool isHeld = false;
  for (Port port : ports) {
    auto *operand = dyn_cast<OpOperand *>(port);
    Value value = operand ? operand->get() : cast<Value>(port);
    if (getElementTypeOrSelf(value) == graph.narrowType)
      continue;
    // A scalar is not worth narrowing, unless a tensor's type demands it.
    std::optional<PortId> id;
    if (operand)
      id = getUse(*operand);
    else if (isF32Tensor(value.getType()))
      id = getDefinition(value);
    isHeld |= !id || !isCastable(value.getType());
    if (!id)
      continue;
    first = first.value_or(*id);
    ties.join(*first, *id);
  }
  if (first && isHeld)
    heldPorts.push_back(*first);
  else if (first)
    tiedPorts.emplace_back(*first, getModel(current->getName()));
}

void PortGraphBuilder::markShapeOnly(OpOperand &operand) {
  if (std::optional<PortId> use = getUse(operand))
    graph.ports[*use].role = PortRole::ShapeOnly;
}

void PortGraphBuilder::markDestination(OpOperand &operand) {
  if (std::optional<PortId> use = getUse(operand))
    graph.ports[*use].role = PortRole::Destination;
}

void PortGraphBuilder::markRebuildable() {
  if (!isInBody() && !isPinned(current))
    graph.ops[getOpId(current)].rebuildable = true;
}

ArrayRef<Operation *> PortGraphBuilder::getSymbolUsers(StringAttr name) {
  auto found = graph.symbolUsers.find(name);
  return found == graph.symbolUsers.end() ? ArrayRef<Operation *>()
                                          : found->second;
}

// SymbolTable's own walks give up at unregistered ops with regions.
void PortGraphBuilder::collectSymbolUsers(Operation *op) {
  auto collect = [&](Attribute attribute) {
    attribute.walk<WalkOrder::PreOrder>([&](SymbolRefAttr reference) {
      graph.symbolUsers[reference.getLeafReference()].push_back(op);
      return WalkResult::skip();
    });
  };
  if (!op->getRawDictionaryAttrs().empty())
    collect(op->getRawDictionaryAttrs());
  if (op->getPropertiesStorageSize() == 0)
    return;
  // Modelled ops are many, and say so by an interface if they use a symbol.
  if (isa<SymbolUserOpInterface>(op) || !op->isRegistered() ||
      !getModel(op->getName()))
    if (Attribute properties = op->getPropertiesAsAttribute())
      collect(properties);
}

void PortGraphBuilder::describe(Operation *op) {
  current = op;
  if (const OpModel *model = getModel(op->getName()))
    model->describe(op, *this);
  else
    describeUnknownOp(op, *this);
  described.emplace_back(op, hasScalarBody);
}

void PortGraphBuilder::describeWithBody(Operation *op) {
  owner = op;
  hasScalarBody = false;
  getOpId(op);
  describe(op);
  if (hasScalarBody)
    for (Region &region : op->getRegions())
      region.walk([&](Operation *step) { describe(step); });
}

void PortGraphBuilder::readUnmentionedOperands() {
  for (auto [op, isScalar] : described) {
    hasScalarBody = isScalar;
    current = owner = op;
    for (OpOperand &operand : op->getOpOperands())
      if (!graph.portIds.contains(&operand) && getUse(operand))
        apply(OpKind::Unknown, read(operand));
  }
}

void PortGraphBuilder::formGroups() {
  ties.compress();
  graph.groups.resize(ties.getNumClasses());
  for (auto [id, port] : llvm::enumerate(graph.ports)) {
    port.group = ties[id];
    graph.groups[port.group].ports.push_back(id);
  }
  for (auto [port, model] : tiedPorts)
    graph.groups[ties[port]].model = model;
  for (PortId port : heldPorts)
    graph.groups[ties[port]].model = nullptr;
}

void PortGraphBuilder::build(Operation *root) {
  // Growing tables would cost more than filling them, on a large graph.
  size_t numOps = 0, numValues = 0, numPorts = 0;
  root->walk([&](Operation *op) {
    collectSymbolUsers(op);
    size_t tensors = llvm::count_if(op->getOperandTypes(), isF32Tensor) +
                     llvm::count_if(op->getResultTypes(), isF32Tensor);
    numOps += tensors != 0;
    numPorts += tensors;
    numValues += op->getNumResults();
    for (Region &region : op->getRegions())
      for (Block &block : region)
        numValues += block.getNumArguments();
  });
  graph.ops.reserve(2 * numOps);
  graph.opIds.reserve(numOps);
  graph.ports.reserve(2 * numPorts);
  graph.portIds.reserve(numPorts);
  valueNodes.reserve(numValues);
  flow.reserve(2 * (numValues + numPorts));

  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    describeWithBody(op);
    return hasScalarBody ? WalkResult::skip() : WalkResult::advance();
  });
  readUnmentionedOperands();
  formGroups();
  flow.finalize();
}

PortGraph::PortGraph(Operation *root, FloatType narrowType)
    : narrowType(narrowType) {
  PortGraphBuilder(*this).build(root);
}

const OpModel *PortGraph::getModel(Operation *op) const {
  auto found = opIds.find(op);
  return found == opIds.end() ? nullptr : ops[found->second].model;
}

bool PortGraph::isLoop(Operation *op) const {
  const OpModel *model = getModel(op);
  return isa<LoopLikeOpInterface>(op) || (model && model->isLoop(op));
}

bool PortGraph::hasRole(GroupId group, PortRole role) const {
  return llvm::any_of(groups[group].ports,
                      [&](PortId port) { return ports[port].role == role; });
}
