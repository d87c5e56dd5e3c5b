//===- Explanation.cpp - An assignment, for people ------------------------===//

#include "Precision/Explanation.h"
#include "Formats/BlockFormat.h"
#include "Precision/CostModel.h"
#include "Precision/PolicyFile.h"
#include "Support/Overrides.h"
#include "amp/Dialect/Amp/FormatOps.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::amp;
namespace json = llvm::json;

namespace {

/// Looks at the IR as it will be once the casts are in.
class Outcome {
public:
  Outcome(const PortGraph &graph, const Assignment &assignment)
      : graph(graph), assignment(assignment), costs(graph) {}

  AssignmentTotals computeTotals();

  /// Whether there is anything to say about the op.
  bool isNotable(OpId id) const;
  json::Object describe(OpId id);

private:
  bool isNarrow(const PortInfo &port) const {
    return assignment.narrow[port.group];
  }

  Type getFinalType(Port port) const;

  /// Whether the op multiplies floats, and sums the products.
  bool isProduct(OpId id) const;
  bool readsNarrowFactors(OpId id) const;
  std::optional<double> countFlops(OpId id);
  void addBytes(AssignmentTotals &totals);

  const PortGraph &graph;
  const Assignment &assignment;
  CostModel costs;
};

} // namespace

static std::string printType(Type type) {
  std::string text;
  llvm::raw_string_ostream(text) << type;
  return text;
}

Type Outcome::getFinalType(Port port) const {
  auto *operand = dyn_cast<OpOperand *>(port);
  Type type = (operand ? operand->get() : cast<Value>(port)).getType();
  auto found = graph.portIds.find(port);
  if (found == graph.portIds.end())
    return type;
  // An operand that gives only a shape is never cast.
  const PortInfo &info = graph.ports[found->second];
  if (!isNarrow(info.role == PortRole::ShapeOnly ? graph.ports[info.definition]
                                                 : info))
    return type;
  auto shaped = dyn_cast<ShapedType>(type);
  return shaped ? Type(shaped.clone(graph.narrowType)) : Type(graph.narrowType);
}

bool Outcome::isProduct(OpId id) const {
  Operation *op = graph.ops[id].op;
  return assignment.summaries[id].contracts && op->getNumOperands() != 0 &&
         isa<FloatType>(getElementTypeOrSelf(op->getOperand(0)));
}

bool Outcome::readsNarrowFactors(OpId id) const {
  Type factor = getFinalType(&graph.ops[id].op->getOpOperand(0));
  return getElementTypeOrSelf(factor).getIntOrFloatBitWidth() < 32;
}

std::optional<double> Outcome::countFlops(OpId id) {
  const OpInfo &info = graph.ops[id];
  std::optional<SmallVector<int64_t>> sizes =
      info.model->getProductSizes(info.op);
  if (!sizes)
    return std::nullopt;
  auto flops =
      static_cast<double>(2 * costs.countRuns(info.op->getParentRegion()));
  for (int64_t size : *sizes)
    flops *= static_cast<double>(estimateSize(size));
  // JSON has no infinity.
  return std::min<double>(flops, std::numeric_limits<float>::max());
}

void Outcome::addBytes(AssignmentTotals &totals) {
  llvm::BitVector readNarrow(graph.ports.size()), readWide(graph.ports.size());
  for (const PortInfo &port : graph.ports)
    if (port.role == PortRole::Read)
      (isNarrow(port) ? readNarrow : readWide).set(port.definition);

  for (auto [id, port] : llvm::enumerate(graph.ports)) {
    if (port.role != PortRole::Definition ||
        (!isNarrow(port) && !readNarrow[id]))
      continue;
    Value value = port.getValue();
    bool isRebuilt = graph.ops[port.op].rebuildable;
    bool isFrozen = isFrozenArgument(value);
    if (isRebuilt || isFrozen) {
      totals.weightCasts += isFrozen && !isNarrow(port);
      auto type = dyn_cast<RankedTensorType>(value.getType());
      bool isWeight =
          isFrozen || (value.getDefiningOp()->getNumOperands() == 0 &&
                       !graph.flow.isSplat(port.node));
      if (isWeight && type && readNarrow[id] && !readWide[id])
        totals.weightBytesSaved += kBytesSaved * estimateElements(type);
      continue;
    }
    int64_t elements = costs.countElements(value);
    if (isNarrow(port))
      totals.tensorBytesSaved += kBytesSaved * elements;
    if (!isNarrow(port) || readWide[id]) {
      ++totals.casts;
      totals.castBytes += kBytesCast * elements;
    }
  }
}

AssignmentTotals Outcome::computeTotals() {
  AssignmentTotals totals;
  for (OpId id : llvm::seq<OpId>(graph.ops.size())) {
    if (!isProduct(id))
      continue;
    std::optional<double> flops = countFlops(id);
    totals.uncountedOps += !flops;
    totals.flops += flops.value_or(0);
    if (readsNarrowFactors(id))
      totals.narrowFlops += flops.value_or(0);
  }
  addBytes(totals);
  return totals;
}

bool Outcome::isNotable(OpId id) const {
  Operation *op = graph.ops[id].op;
  return (assignment.reasons[id] != Reason::None || isProduct(id)) &&
         (op->getNumOperands() != 0 || op->getNumResults() != 0);
}

/// The block formats in which `op` gets its operands.
static json::Array listFormats(Operation *op) {
  json::Array entries;
  for (OpOperand &operand : op->getOpOperands()) {
    auto quantized = operand.get().getDefiningOp<FakeQuantOp>();
    if (!quantized)
      continue;
    AmpBlockFormat format = quantized.getBlockFormat();
    json::Object entry{{"operand", operand.getOperandNumber()},
                       {"format", toJsonString(quantized.getFormat())},
                       {"axis", quantized.getBlockedAxis()},
                       {"block_size", format.blockSize},
                       {"bits_per_value", formats::getBitsPerValue(format)}};
    if (std::optional<StringRef> role = quantized.getRole())
      entry["role"] = toJsonString(*role);
    entries.push_back(std::move(entry));
  }
  return entries;
}

json::Object Outcome::describe(OpId id) {
  Reason reason = assignment.reasons[id];
  Operation *op = graph.ops[id].op;
  json::Array operands, results;
  for (OpOperand &operand : op->getOpOperands())
    operands.push_back(toJsonString(printType(getFinalType(&operand))));
  for (Value result : op->getResults())
    results.push_back(toJsonString(printType(getFinalType(result))));
  json::Object entry = identifyOp(op);
  entry["operands"] = std::move(operands);
  entry["results"] = std::move(results);
  entry["class"] = getClassName(assignment.summaries[id].opClass);
  entry["reason"] =
      reason == Reason::None ? "as-written" : getReasonName(reason);
  entry["narrow"] =
      llvm::any_of(graph.ops[id].ports,
                   [&](PortId port) { return isNarrow(graph.ports[port]); }) ||
      (isProduct(id) && readsNarrowFactors(id));
  if (auto line = dyn_cast_if_present<IntegerAttr>(
          findSetting(op, setting::kLine, FusedParts::First)))
    entry["policy_line"] = line.getValue().getLimitedValue();
  if (isProduct(id))
    entry["flops"] = countFlops(id);
  if (json::Array formats = listFormats(op); !formats.empty())
    entry["formats"] = std::move(formats);
  return entry;
}

AssignmentTotals mlir::amp::computeTotals(const PortGraph &graph,
                                          const Assignment &assignment) {
  return Outcome(graph, assignment).computeTotals();
}

json::Array mlir::amp::describeOps(const PortGraph &graph,
                                   const Assignment &assignment,
                                   ArrayRef<OpId> ops) {
  Outcome outcome(graph, assignment);
  json::Array entries;
  for (OpId id : ops)
    entries.push_back(outcome.describe(id));
  return entries;
}

static void remarkOnOp(Operation *op, const json::Object &entry) {
  InFlightDiagnostic remark = emitRemark(op->getLoc());
  remark << "'" << op->getName() << "' "
         << (entry.getBoolean("narrow") == true ? "is narrow" : "is not narrow")
         << ": " << entry.getString("reason").value_or("");
  if (std::optional<int64_t> line = entry.getInteger("policy_line"))
    remark << ", with the class from line " << *line << " of the policy";
  auto appendTypes = [&](StringRef key) {
    llvm::interleaveComma(*entry.getArray(key), remark,
                          [&](const json::Value &type) {
                            remark << type.getAsString().value_or("").str();
                          });
  };
  remark << "; (";
  appendTypes("operands");
  remark << ") -> (";
  appendTypes("results");
  remark << ")";
}

void mlir::amp::explainAssignment(const PortGraph &graph,
                                  const Assignment &assignment,
                                  const AssignmentTotals &totals,
                                  FloatType type, Reporter &reporter) {
  Operation *root = graph.ops.front().op;
  Outcome outcome(graph, assignment);
  json::Array entries;
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    auto id = graph.opIds.find(op);
    if (id == graph.opIds.end() || !outcome.isNotable(id->second))
      return;
    json::Object entry = outcome.describe(id->second);
    if (reporter.wantsRemarks())
      remarkOnOp(op, entry);
    entries.push_back(std::move(entry));
  });

  reporter.set("type", printType(type));
  reporter.set("ops", std::move(entries));
  reporter.set("flops", json::Object{{"total", totals.flops},
                                     {"narrow", totals.narrowFlops},
                                     {"narrow_share", totals.getNarrowShare()},
                                     {"uncounted_ops", totals.uncountedOps}});
  reporter.set("casts", json::Object{{"count", totals.casts},
                                     {"bytes", totals.castBytes},
                                     {"of_weights", totals.weightCasts}});
  reporter.set("bytes_saved",
               json::Object{{"tensors", totals.tensorBytesSaved},
                            {"weights", totals.weightBytesSaved}});
  if (reporter.wantsRemarks())
    emitRemark(root->getLoc()) << llvm::formatv(
        "{0:p1} of {1:f0} FLOPs are narrow; casts: {2}, moving {3} bytes, and "
        "{4} of weights; bytes saved: {5} of tensors and {6} of weights",
        totals.getNarrowShare(), totals.flops, totals.casts, totals.castBytes,
        totals.weightCasts, totals.tensorBytesSaved, totals.weightBytesSaved);
}
