//===- MarkProbes.cpp - Choose the ops to watch and to switch -------------===//

#include "Dialect/Amp/Probe.h"
#include "Dialect/Amp/SavedValues.h"
#include "Dialect/Amp/WeightOnly.h"
#include "Precision/CostModel.h"
#include "Precision/Explanation.h"
#include "Precision/NarrowWeights.h"
#include "Precision/Records.h"
#include "Support/TypeNames.h"
#include "amp/Dialect/Dnn/DnnOps.h"
#include "amp/Precision/Passes.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace mlir::amp {
#define GEN_PASS_DEF_MARKPROBESPASS
#include "amp/Precision/Passes.h.inc"
} // namespace mlir::amp

using namespace mlir;
using namespace mlir::amp;

/// The ops that only make the weights of contractions. A probe among them would
/// keep those from being prepared.
static DenseSet<Operation *> findWeightMakers(ModuleOp module) {
  DenseSet<Operation *> known, makers;
  SmallVector<Value> pending;
  module.getBody()->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (auto contraction = dyn_cast<dnn::ContractionOpInterface>(op))
      pending.push_back(contraction.getWeightsMutable().get());
    else if (!isa<FunctionOpInterface>(op) &&
             dependsOnWeightsAlone(
                 op, [&](Operation *each) { return known.contains(each); }))
      known.insert(op);
  });
  while (!pending.empty()) {
    Operation *op = pending.pop_back_val().getDefiningOp();
    if (known.contains(op) && makers.insert(op).second)
      llvm::append_range(pending, getValuesRead(op));
  }
  return makers;
}

/// Whether `op` computes a float tensor, rather than moving one.
static bool computesFloats(Operation *op, const OpSummary &summary) {
  auto structured = dyn_cast<DestinationStyleOpInterface>(op);
  if (!structured || !structured.hasPureTensorSemantics() ||
      isa<linalg::FillOp>(op) ||
      llvm::none_of(op->getResultTypes(),
                    [](Type type) { return getProbedType(type).has_value(); }))
    return false;
  // A select, a look-up or a cast may well bring in what overflows.
  if (auto loop = dyn_cast<linalg::LinalgOp>(op))
    return !llvm::hasSingleElement(*loop.getBlock());
  return !summary.onlyMoves;
}

namespace {

/// The ports that an op's narrow version reads and writes narrow.
struct NarrowPorts {
  bool empty() const { return operands.empty() && results.empty(); }

  SmallVector<int32_t> operands, results;
};

class ProbeMarker {
public:
  ProbeMarker(const PortGraph &graph, const Assignment &assignment,
              ArrayRef<OpOperand *> narrowWeights)
      : graph(graph), assignment(assignment), costs(graph),
        narrowWeights(llvm::from_range, narrowWeights) {}

  /// Marks `ops`, and returns their entries in the report.
  llvm::json::Array mark(ArrayRef<OpId> ops);

private:
  NarrowPorts findNarrowPorts(const OpInfo &info) const;
  double countBytes(Operation *op, const NarrowPorts &narrow);

  const PortGraph &graph;
  const Assignment &assignment;
  CostModel costs;
  DenseSet<OpOperand *> narrowWeights;
};

} // namespace

NarrowPorts ProbeMarker::findNarrowPorts(const OpInfo &info) const {
  NarrowPorts narrow;
  for (PortId id : info.ports) {
    const PortInfo &port = graph.ports[id];
    auto *operand = dyn_cast<OpOperand *>(port.port);
    if (!assignment.narrow[port.group] && !narrowWeights.contains(operand))
      continue;
    if (port.role == PortRole::Read)
      narrow.operands.push_back(
          static_cast<int32_t>(operand->getOperandNumber()));
    else if (auto result = dyn_cast<OpResult>(port.getValue());
             result && !operand)
      narrow.results.push_back(static_cast<int32_t>(result.getResultNumber()));
  }
  llvm::sort(narrow.operands);
  llvm::sort(narrow.results);
  return narrow;
}

double ProbeMarker::countBytes(Operation *op, const NarrowPorts &narrow) {
  double bytes = 0;
  auto add = [&](Value value, ArrayRef<int32_t> narrowed, unsigned position) {
    auto type = dyn_cast<RankedTensorType>(value.getType());
    if (!type || !type.getElementType().isIntOrFloat())
      return;
    unsigned bits = llvm::is_contained(narrowed, static_cast<int32_t>(position))
                        ? graph.narrowType.getIntOrFloatBitWidth()
                        : type.getElementTypeBitWidth();
    bytes +=
        static_cast<double>(estimateElements(type) * llvm::divideCeil(bits, 8));
  };
  auto structured = cast<DestinationStyleOpInterface>(op);
  for (OpOperand &operand : op->getOpOperands()) {
    auto port = graph.portIds.find(&operand);
    if (port == graph.portIds.end()
            ? !structured.isDpsInit(&operand)
            : graph.ports[port->second].role == PortRole::Read)
      add(operand.get(), narrow.operands, operand.getOperandNumber());
  }
  for (OpResult result : op->getResults())
    add(result, narrow.results, result.getResultNumber());
  return bytes * static_cast<double>(costs.countRuns(op->getParentRegion()));
}

static std::string nameWithPostOps(Operation *op) {
  std::string name = op->getName().getStringRef().str();
  if (auto contraction = dyn_cast<dnn::ContractionOpInterface>(op))
    for (dnn::PostOpAttr postOp : contraction.getPostOpList())
      name += "+" + dnn::stringifyPostOpKind(postOp.getKind()).str();
  return name;
}

llvm::json::Array ProbeMarker::mark(ArrayRef<OpId> ops) {
  Builder builder(graph.narrowType.getContext());
  llvm::json::Array entries = describeOps(graph, assignment, ops);
  for (auto [number, id, value] : llvm::enumerate(ops, entries)) {
    Operation *op = graph.ops[id].op;
    NarrowPorts narrow = findNarrowPorts(graph.ops[id]);
    llvm::json::Object &entry = *value.getAsObject();
    entry["op"] = nameWithPostOps(op);
    bool isSwitched =
        !narrow.empty() || llvm::any_of(op->getOperands(), [](Value operand) {
          return isEmulation(operand.getDefiningOp());
        });
    entry["switched"] = isSwitched;
    entry["wide_bytes"] = countBytes(op, {});
    entry["narrow_bytes"] = countBytes(op, narrow);

    op->setDiscardableAttr(kProbedAttrName, builder.getI64IntegerAttr(
                                                static_cast<int64_t>(number)));
    if (isSwitched)
      op->setDiscardableAttr(
          kNarrowAttrName,
          builder.getDictionaryAttr({
              {"type", TypeAttr::get(graph.narrowType)},
              {"operands", builder.getDenseI32ArrayAttr(narrow.operands)},
              {"results", builder.getDenseI32ArrayAttr(narrow.results)},
          }));
  }
  return entries;
}

namespace {

struct MarkProbes : amp::impl::MarkProbesPassBase<MarkProbes> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    auto reject = [](ProbeOp probe) -> WalkResult {
      return probe.emitOpError("is here already: ops get switches only once");
    };
    if (module.walk(reject).wasInterrupted())
      return signalPassFailure();
    FailureOr<FloatType> asked = parseTypeName(&getContext(), type);
    if (failed(asked) || failed(verifySavedValues(module)))
      return signalPassFailure();
    bool isAsWritten = asked->isF32();
    FloatType narrowType =
        isAsWritten ? BFloat16Type::get(&getContext()) : *asked;
    FailureOr<Policy> policy = Policy::get(module, narrowType);
    FailureOr<SmallVector<OpOperand *>> weights = SmallVector<OpOperand *>();
    if (narrowWeights && isAsWritten && succeeded(policy))
      weights = findWeightsToNarrow(module);
    if (failed(policy) || failed(weights))
      return signalPassFailure();

    eraseRecords(findRecorded(module));
    PortGraph graph(module, narrowType);
    Assignment assignment = isAsWritten ? assignAsWritten(graph, *policy)
                                        : assignPrecision(graph, *policy);
    Reporter(module).set("probes", ProbeMarker(graph, assignment, *weights)
                                       .mark(findOps(graph, assignment)));
  }

private:
  SmallVector<OpId> findOps(const PortGraph &graph,
                            const Assignment &assignment) {
    DenseSet<Operation *> makers = findWeightMakers(getOperation());
    SmallVector<OpId> ops;
    getOperation().walk<WalkOrder::PreOrder>([&](Operation *op) {
      auto function = dyn_cast<FunctionOpInterface>(op);
      if (makers.contains(op) ||
          (function && function.isPublic() && !entry.empty() &&
           function.getName() != entry))
        return WalkResult::skip();
      auto id = graph.opIds.find(op);
      if (id != graph.opIds.end() &&
          computesFloats(op, assignment.summaries[id->second]))
        ops.push_back(id->second);
      // The body of a loop nest runs on other threads.
      return isa<linalg::LinalgOp>(op) ? WalkResult::skip()
                                       : WalkResult::advance();
    });
    return ops;
  }
};

} // namespace
