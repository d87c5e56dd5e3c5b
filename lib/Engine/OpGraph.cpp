//===- OpGraph.cpp - The ops of a call, and their edges -------------------===//

#include "Engine/OpGraph.h"
#include "Support/Locations.h"
#include "Support/Report.h"
#include "Transforms/Graph/Access.h"
#include "amp/Dialect/Amp/AmpDialect.h"
#include "amp/Dialect/Dnn/DnnOps.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/Support/ScopedPrinter.h"

using namespace mlir;
using namespace mlir::amp;
namespace json = llvm::json;

namespace {

class OpGraphBuilder {
public:
  void addFunction(func::FuncOp function);

  json::Array nodes;

private:
  using NodeSet = llvm::SmallSetVector<size_t, 2>;

  void addOp(Operation *op, std::optional<size_t> parent);
  void addRegions(Operation *op, size_t node);
  size_t addNode(json::Object node, StringRef kind, ValueRange operands,
                 ValueRange results, const NodeSet &from);
  void addBorder(func::FuncOp function, StringRef kind, size_t index,
                 Value value);
  NodeSet findSources(ValueRange values) const;
  StringRef findPrecision(ValueRange operands, ValueRange results) const;

  /// The nodes that a value comes from. Weights and constants have none.
  DenseMap<Value, NodeSet> sources;
};

} // namespace

static json::Array listTypeNames(ValueRange values) {
  json::Array names;
  for (Type type : values.getTypes())
    names.push_back(toJsonString(llvm::to_string(type)));
  return names;
}

static json::Array listSteps(Operation *op) {
  llvm::SetVector<StringRef> steps;
  if (auto contraction = dyn_cast<dnn::ContractionOpInterface>(op))
    for (dnn::PostOpAttr postOp : contraction.getPostOpList())
      steps.insert(dnn::stringifyPostOpKind(postOp.getKind()));
  if (auto generic = dyn_cast<linalg::GenericOp>(op))
    for (Operation &step : generic.getBody()->without_terminator())
      if (!isPlainFloatCast(&step) && !step.hasTrait<OpTrait::ConstantLike>())
        steps.insert(step.getName().stripDialect());
  return json::Array(steps);
}

static StringRef findNodeKind(Operation *op) {
  if (isa<dnn::ReorderOp>(op))
    return "reorder";
  std::optional<Move> move = Move::match(op);
  return isPlainFloatCast(op) || (move && move->isCast()) ? "cast" : "op";
}

/// Whether `op` only renames its operand, or computes a size or a condition.
static bool isSeenThrough(Operation *op) {
  if (isa<tensor::CollapseShapeOp, tensor::ExpandShapeOp, tensor::CastOp>(op))
    return true;
  return op->getNumRegions() == 0 && !op->hasTrait<OpTrait::IsTerminator>() &&
         !isa<CallOpInterface>(op) &&
         llvm::all_of(op->getResultTypes(),
                      [](Type type) { return type.isIntOrIndex(); });
}

OpGraphBuilder::NodeSet OpGraphBuilder::findSources(ValueRange values) const {
  NodeSet found;
  for (Value value : values)
    found.insert_range(sources.lookup(value));
  return found;
}

StringRef OpGraphBuilder::findPrecision(ValueRange operands,
                                        ValueRange results) const {
  bool hasNarrow = false, hasWide = false;
  auto note = [&](Value value, bool isData) {
    auto packed = dyn_cast<dnn::PackedType>(value.getType());
    auto type = dyn_cast<FloatType>(packed ? packed.getElementType()
                                           : getElementTypeOrSelf(value));
    hasNarrow |= type && type.getWidth() < 32;
    hasWide |= type && type.getWidth() >= 32 && isData;
  };
  // An f32 bias does not make an op mixed.
  for (Value operand : operands)
    note(operand, !sources.lookup(operand).empty());
  for (Value result : results)
    note(result, /*isData=*/true);
  if (hasNarrow)
    return hasWide ? "mixed" : "narrow";
  return hasWide ? "wide" : "none";
}

size_t OpGraphBuilder::addNode(json::Object node, StringRef kind,
                               ValueRange operands, ValueRange results,
                               const NodeSet &from) {
  node["kind"] = kind;
  node["precision"] = findPrecision(operands, results);
  node["operands"] = listTypeNames(operands);
  node["results"] = listTypeNames(results);
  node["from"] = json::Array(from);
  for (Value result : results)
    sources[result].insert(nodes.size());
  nodes.push_back(std::move(node));
  return nodes.size() - 1;
}

void OpGraphBuilder::addBorder(func::FuncOp function, StringRef kind,
                               size_t index, Value value) {
  json::Object node{
      {"op", (kind + " " + Twine(index)).str()},
      {"function", toJsonString(function.getName())},
      {"location", toJsonString(describeLocation(value.getLoc()))},
      {"places", json::Array()},
      {"steps", json::Array()}};
  if (kind == "argument")
    addNode(std::move(node), kind, {}, value, {});
  else
    addNode(std::move(node), kind, value, {}, findSources(value));
}

/// Values enter a region through the node of `op`, and leave it through that of
/// a terminator, so a loop makes no cycle.
void OpGraphBuilder::addRegions(Operation *op, size_t node) {
  NodeSet exits;
  for (Region &region : op->getRegions()) {
    for (Block &block : region) {
      for (Value argument : block.getArguments())
        sources[argument].insert(node);
      for (Operation &nested : block)
        addOp(&nested, node);
      if (block.mightHaveTerminator() && block.back().getNumOperands() != 0)
        exits.insert(nodes.size() - 1);
    }
  }
  for (Value result : op->getResults())
    if (!exits.empty())
      sources[result] = exits;
}

void OpGraphBuilder::addOp(Operation *op, std::optional<size_t> parent) {
  bool isEmptyTerminator =
      op->hasTrait<OpTrait::IsTerminator>() && op->getNumOperands() == 0;
  if (isEmptyTerminator || op->hasTrait<OpTrait::ConstantLike>() ||
      isa<tensor::EmptyOp, tensor::DimOp, dnn::PackOp>(op))
    return;
  bool isControlFlow = isa<RegionBranchOpInterface>(op);
  llvm::SetVector<Value> reads(op->operand_begin(), op->operand_end());
  if (!isControlFlow)
    getUsedValuesDefinedAbove(op->getRegions(), reads);
  NodeSet from = findSources(reads.getArrayRef());
  if (isSeenThrough(op) || (isa<linalg::FillOp>(op) && from.empty())) {
    for (Value result : op->getResults())
      sources[result] = from;
    return;
  }

  json::Object node = identifyOp(op);
  node["steps"] = listSteps(op);
  if (parent) {
    node["parent"] = *parent;
    if (from.empty())
      from.insert(*parent);
  }
  SmallVector<Value> operands;
  for (Value operand : op->getOperands())
    if (!operand.getDefiningOp<tensor::EmptyOp>())
      operands.push_back(operand);
  size_t id = addNode(std::move(node), findNodeKind(op), operands,
                      op->getResults(), from);
  if (isControlFlow)
    addRegions(op, id);
}

void OpGraphBuilder::addFunction(func::FuncOp function) {
  for (BlockArgument argument : function.getArguments()) {
    unsigned index = argument.getArgNumber();
    if (!argument.use_empty() && !isFrozenArgument(argument) &&
        !function.getArgAttr(index, kPreparedAttrName))
      addBorder(function, "argument", index, argument);
  }
  for (Operation &op : function.getOps()) {
    if (!isa<func::ReturnOp>(op)) {
      addOp(&op, std::nullopt);
      continue;
    }
    for (auto [index, value] : llvm::enumerate(op.getOperands()))
      addBorder(function, "result", index, value);
  }
}

std::string mlir::amp::describeOpGraph(func::FuncOp entry) {
  auto prepare = entry->getAttrOfType<FlatSymbolRefAttr>(kPrepareAttrName);
  OpGraphBuilder builder;
  for (auto function : entry->getBlock()->getOps<func::FuncOp>())
    if (!function.isExternal() &&
        (!prepare || function.getName() != prepare.getValue()))
      builder.addFunction(function);
  return llvm::to_string(json::Value(std::move(builder.nodes)));
}
