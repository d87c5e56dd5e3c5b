//===- Layer.cpp - Replacing the ops of a decomposed layer ----------------===//

#include "Transforms/Graph/Raising/Layer.h"
#include "amp/Dialect/Amp/AmpDialect.h"
#include "amp/Dialect/Dnn/DnnOps.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::amp;

/// Bounds the recursion that collects a layer.
constexpr size_t kMaxLayerOps = 128;

namespace {
/// Walks from a layer's result up to its inputs.
struct LayerCollector {
  /// Whether `value` is more than an input or a constant, moved about.
  bool visit(Value value);

  DenseSet<Value> inputs;
  DenseMap<Operation *, bool> visited;
  /// The ops for which `visit` holds, each after those that it reads.
  SmallVector<Operation *> computing;
};
} // namespace

bool LayerCollector::visit(Value value) {
  Operation *op = value.getDefiningOp();
  if (!op || !isa<TensorType>(value.getType()) || inputs.contains(value) ||
      op->getNumOperands() == 0 || isa<tensor::EmptyOp>(op) ||
      visited.size() > kMaxLayerOps || evaluateUniformValue(value))
    return false;
  if (auto [known, isNew] = visited.try_emplace(op, false); !isNew)
    return known->second;

  bool computes = !isDataMovement(op);
  auto linalgOp = dyn_cast<linalg::LinalgOp>(op);
  for (OpOperand &operand : op->getOpOperands())
    if (!linalgOp || linalgOp.payloadUsesValueFromOperand(&operand))
      computes |= visit(operand.get());
  if (computes)
    computing.push_back(op);
  visited[op] = computes;
  return computes;
}

std::optional<Layer> Layer::get(Expression &expression, ArrayRef<Term> inputs) {
  LayerCollector collector;
  for (const Term &input : inputs)
    for (const Term &tensor : expression.getTensors(input))
      collector.inputs.insert(tensor.value);
  if (!collector.visit(expression.getRoot().value) ||
      collector.visited.size() > kMaxLayerOps)
    return std::nullopt;
  for (Operation *op : llvm::drop_end(collector.computing))
    for (Operation *user : op->getUsers())
      if (!collector.visited.contains(user))
        return std::nullopt;
  return Layer(expression, std::move(collector.computing));
}

Location Layer::getLocation() const {
  return Builder(ops.front())
      .getFusedLoc(
          llvm::map_to_vector(ops, [](Operation *op) { return op->getLoc(); }));
}

Value Layer::arrange(OpBuilder &builder, const Term &term,
                     ArrayRef<Axis> dimensions) const {
  return expression->getAxes().rearrange(builder, ops.back()->getLoc(),
                                         term.value, term.index, dimensions);
}

void Layer::replaceWith(OpBuilder &builder, Operation *raised,
                        ArrayRef<Axis> dimensions) const {
  for (Operation *op : ops)
    copyPin(op, raised);
  Term root = expression->getRoot();
  root.value.replaceAllUsesWith(arrange(
      builder, {raised->getResult(0), AxisList(dimensions)}, root.index));
}

std::optional<RowLayout> RowLayout::get(Expression &expression,
                                        ArrayRef<Axis> row) {
  AxisTable &axes = expression.getAxes();
  const AxisList &index = expression.getRoot().index;
  auto isInRow = [&](Axis axis) { return axes.overlaps(axis, row); };
  const Axis *first = llvm::find_if(index, isInRow);
  if (first == index.end())
    return std::nullopt;
  const Axis *last = llvm::find_if(llvm::reverse(index), isInRow).base();

  // The row may share its first and its last dimension with other atoms.
  AxisList atoms = axes.getAtoms(ArrayRef(first, last));
  ArrayRef<Axis> before = ArrayRef(atoms).take_until(isInRow);
  ArrayRef<Axis> rest = ArrayRef(atoms).drop_front(before.size());
  ArrayRef<Axis> inside = rest.take_while(isInRow);
  std::optional<Axis> joined = axes.join(inside);
  if (!joined || !axes.isPermutation(inside, row))
    return std::nullopt;

  RowLayout layout{AxisList(index.begin(), first), 0};
  llvm::append_range(layout.dimensions, before);
  layout.rowPosition = layout.dimensions.size();
  layout.dimensions.push_back(*joined);
  llvm::append_range(layout.dimensions, rest.drop_front(inside.size()));
  layout.dimensions.append(last, index.end());
  if (layout.dimensions.size() > size_t{dnn::kMaxRank})
    return std::nullopt;
  return layout;
}

std::optional<Term> mlir::amp::findTensorOver(Expression &expression,
                                              const Term &term,
                                              ArrayRef<Axis> dimensions) {
  AxisTable &axes = expression.getAxes();
  std::optional<Term> transposed;
  for (const Term &tensor : expression.getTensors(term)) {
    if (!dnn::isSupportedElementType(getElementTypeOrSelf(tensor.value)) ||
        !axes.isPermutation(tensor.index, dimensions))
      continue;
    if (axes.getAtoms(tensor.index) == axes.getAtoms(dimensions))
      return tensor;
    transposed = tensor;
  }
  return transposed;
}
