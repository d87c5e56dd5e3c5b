//===- Records.cpp - Choices, as attributes on ops ------------------------===//

#include "Precision/Records.h"

using namespace mlir;
using namespace mlir::amp;

constexpr StringLiteral kTypeKey = "type";
constexpr StringLiteral kPortKeys[] = {"operands", "results", "arguments"};

/// The ports of `op`, in the lists that `kPortKeys` name.
static std::array<SmallVector<Port>, 3> listPorts(Operation *op) {
  std::array<SmallVector<Port>, 3> lists;
  auto &[operands, results, arguments] = lists;
  for (OpOperand &operand : op->getOpOperands())
    operands.push_back(&operand);
  for (Value result : op->getResults())
    results.push_back(result);
  for (Region &region : op->getRegions())
    for (Block &block : region)
      for (Value argument : block.getArguments())
        arguments.push_back(argument);
  return lists;
}

static DictionaryAttr getRecord(Operation *op) {
  return op->getRawDictionaryAttrs().getAs<DictionaryAttr>(kNarrowAttrName);
}

std::vector<Operation *> mlir::amp::findRecorded(Operation *root) {
  std::vector<Operation *> ops;
  root->walk([&](Operation *op) {
    DictionaryAttr attributes = op->getRawDictionaryAttrs();
    if (attributes.contains(kNarrowAttrName) ||
        attributes.contains(kReasonAttrName))
      ops.push_back(op);
  });
  return ops;
}

void mlir::amp::eraseRecords(ArrayRef<Operation *> ops) {
  for (Operation *op : ops) {
    NamedAttrList rest(op->getRawDictionaryAttrs());
    rest.erase(kNarrowAttrName);
    rest.erase(kReasonAttrName);
    op->setDiscardableAttrs(rest.getDictionary(op->getContext()));
  }
}

void mlir::amp::writeRecords(const PortGraph &graph,
                             const Assignment &assignment) {
  Builder builder(graph.narrowType.getContext());
  auto isNarrow = [&](PortId port) {
    return assignment.narrow[graph.ports[port].group];
  };
  for (auto [info, reason] : llvm::zip_equal(graph.ops, assignment.reasons)) {
    if (reason != Reason::None)
      info.op->setDiscardableAttr(kReasonAttrName,
                                  builder.getStringAttr(getReasonName(reason)));
    if (llvm::none_of(info.ports, isNarrow))
      continue;

    NamedAttrList record;
    record.append(kTypeKey, TypeAttr::get(graph.narrowType));
    for (auto [key, ports] : llvm::zip_equal(kPortKeys, listPorts(info.op))) {
      SmallVector<int32_t> positions;
      for (auto [position, port] : llvm::enumerate(ports))
        if (auto found = graph.portIds.find(port);
            found != graph.portIds.end() && isNarrow(found->second))
          positions.push_back(static_cast<int32_t>(position));
      if (!positions.empty())
        record.append(key, builder.getDenseI32ArrayAttr(positions));
    }
    info.op->setDiscardableAttr(kNarrowAttrName,
                                record.getDictionary(builder.getContext()));
  }
}

FailureOr<FloatType> mlir::amp::readRecordedType(ArrayRef<Operation *> ops) {
  FloatType type;
  for (Operation *op : ops) {
    DictionaryAttr record = getRecord(op);
    if (!record)
      continue;
    auto recorded =
        cast<FloatType>(record.getAs<TypeAttr>(kTypeKey).getValue());
    if (type && recorded != type)
      return op->emitOpError("is to be ")
             << recorded << ", but an earlier op is to be " << type;
    type = recorded;
  }
  return type;
}

/// Adds the ports that the record of `op` names to `narrowPorts`.
static LogicalResult readRecord(Operation *op, DictionaryAttr record,
                                const PortGraph &graph,
                                llvm::BitVector &narrowPorts) {
  if (isPinned(op))
    return op->emitOpError("is pinned by '")
           << kPrecisionAttrName << "', and cannot have '" << kNarrowAttrName
           << "'";
  for (auto [key, ports] : llvm::zip_equal(kPortKeys, listPorts(op))) {
    auto positions = record.getAs<DenseI32ArrayAttr>(key);
    if (!positions)
      continue;
    for (int32_t position : positions.asArrayRef()) {
      auto found = graph.portIds.find(ports[position]);
      if (found == graph.portIds.end() ||
          !graph.groups[graph.ports[found->second].group].model)
        return op->emitOpError("cannot make ")
               << key.drop_back() << " " << position << " narrow";
      narrowPorts.set(found->second);
    }
  }
  return success();
}

FailureOr<llvm::BitVector> mlir::amp::readRecords(ArrayRef<Operation *> ops,
                                                  const PortGraph &graph) {
  llvm::BitVector narrowPorts(graph.ports.size());
  for (Operation *op : ops)
    if (DictionaryAttr record = getRecord(op))
      if (failed(readRecord(op, record, graph, narrowPorts)))
        return failure();

  llvm::BitVector narrow(graph.groups.size());
  for (PortId port : narrowPorts.set_bits())
    narrow.set(graph.ports[port].group);
  for (auto [id, port] : llvm::enumerate(graph.ports))
    if (narrow[port.group] && !narrowPorts[id])
      return graph.ops[port.op].op->emitOpError(
                 "has a port that must share its type with a narrow one, but "
                 "is not in '")
             << kNarrowAttrName << "'";
  return narrow;
}
