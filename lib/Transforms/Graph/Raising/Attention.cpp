//===- Attention.cpp - Raising attention ----------------------------------===//

#include "Transforms/Graph/Raising/AttentionFormula.h"
#include "Transforms/Graph/Raising/Matchers.h"
#include "Transforms/Graph/Tensors.h"
#include "amp/Dialect/Dnn/DnnOps.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::amp;

constexpr size_t kMaxAttentionBatchRank = 3;

namespace {
/// How a tensor becomes an operand or the result of `dnn.attention`.
struct AttentionPort {
  Term tensor;
  /// The dimensions that the op sees, as they are stored.
  AxisList stored;
  /// Which of `stored` each of the op's logical dimensions is.
  SmallVector<int64_t> permutation;
};

class AttentionRaising {
public:
  AttentionRaising(Expression &expression, const AttentionFormula &formula)
      : expression(expression), axes(expression.getAxes()), formula(formula) {}

  bool run(OpBuilder &builder);

private:
  bool chooseBatch();
  AxisList getLogical(Axis rows, Axis columns) const;
  std::optional<AttentionPort> fit(const Term &tensor, AxisList logical,
                                   size_t numBroadcast, size_t numInnermost);
  std::optional<AttentionPort> findPort(const Term &term, Axis rows,
                                        Axis columns, size_t numBroadcast,
                                        size_t numInnermost);
  bool findPorts();
  Value createInit(OpBuilder &builder, Location location, Value queryTensor,
                   Value valueTensor);

  Expression &expression;
  AxisTable &axes;
  const AttentionFormula &formula;
  AxisList batch;
  AttentionPort query, key, value, result;
  SmallVector<AttentionPort, 2> masks;
};
} // namespace

/// A dimension for each atom lets heads that were collapsed into the batch be
/// read by strides, and be broadcast on their own.
bool AttentionRaising::chooseBatch() {
  for (const AxisList &outer : {axes.getAtoms(formula.outer), formula.outer}) {
    batch.clear();
    for (Axis axis : outer)
      if (axes.getSize(axis) != 1 && !axes.overlaps(axis, formula.queries))
        batch.push_back(axis);
    if (batch.size() <= kMaxAttentionBatchRank)
      return true;
  }
  return false;
}

AxisList AttentionRaising::getLogical(Axis rows, Axis columns) const {
  AxisList logical = batch;
  logical.append({rows, columns});
  return logical;
}

/// Nothing unless `tensor` has each of the `logical` dimensions, or wholly
/// lacks one of the first `numBroadcast`. The port is permuted if that saves a
/// transpose, and leaves one of the last `numInnermost` dimensions contiguous.
std::optional<AttentionPort> AttentionRaising::fit(const Term &tensor,
                                                   AxisList logical,
                                                   size_t numBroadcast,
                                                   size_t numInnermost) {
  for (Axis &axis : MutableArrayRef(logical).take_front(numBroadcast))
    if (!axes.overlaps(axis, tensor.index))
      axis = axes.create(1);
  if (!axes.isPermutation(tensor.index, logical))
    return std::nullopt;

  // Dimensions of size 1 keep their places.
  AxisList atoms = axes.getAtoms(tensor.index);
  auto identity = llvm::to_vector(llvm::seq<int64_t>(logical.size()));
  SmallVector<int64_t> places = llvm::filter_to_vector(
      identity, [&](int64_t each) { return axes.getSize(logical[each]) != 1; });
  SmallVector<int64_t> sorted = places, order = identity;
  llvm::sort(sorted, [&](int64_t lhs, int64_t rhs) {
    return llvm::find(atoms, axes.getAtoms(logical[lhs]).front()) <
           llvm::find(atoms, axes.getAtoms(logical[rhs]).front());
  });
  for (auto [place, dimension] : llvm::zip_equal(places, sorted))
    order[place] = dimension;
  AxisList stored(applyPermutation(logical, order));
  if (axes.getAtoms(stored) == atoms &&
      order.back() + numInnermost >= order.size())
    return AttentionPort{tensor, stored, invertPermutationVector(order)};
  return AttentionPort{tensor, logical, identity};
}

/// Reads from as far up the trail of `term` as takes no transpose.
std::optional<AttentionPort> AttentionRaising::findPort(const Term &term,
                                                        Axis rows, Axis columns,
                                                        size_t numBroadcast,
                                                        size_t numInnermost) {
  std::optional<AttentionPort> best;
  for (const Term &tensor : expression.getTensors(term)) {
    Type type = getElementTypeOrSelf(tensor.value);
    if (best && type != getElementTypeOrSelf(best->tensor.value))
      break;
    if (!dnn::isSupportedElementType(type) && !type.isInteger(1))
      continue;
    std::optional<AttentionPort> port =
        fit(tensor, getLogical(rows, columns), numBroadcast, numInnermost);
    if (port &&
        (!best || axes.getAtoms(port->stored) == axes.getAtoms(tensor.index)))
      best = port;
  }
  return best;
}

bool AttentionRaising::findPorts() {
  auto assign = [](AttentionPort &port, std::optional<AttentionPort> found) {
    if (found)
      port = *found;
    return found.has_value();
  };
  // The mask has no permutation.
  for (const AttentionMask::Step &step : formula.mask.steps)
    if (!assign(masks.emplace_back(),
                findPort(step.term, formula.queries, formula.keys,
                         batch.size() + 2, 0)))
      return false;
  // A matrix is quick to read by rows or by columns, and to write by rows.
  return assign(query, findPort(formula.query, formula.queries, formula.depth,
                                0, 2)) &&
         assign(key, findPort(formula.key, formula.keys, formula.depth,
                              batch.size(), 2)) &&
         assign(value, findPort(formula.value, formula.keys, formula.features,
                                batch.size(), 2)) &&
         assign(result,
                fit(expression.getRoot(),
                    getLogical(formula.queries, formula.features), 0, 1));
}

Value AttentionRaising::createInit(OpBuilder &builder, Location location,
                                   Value queryTensor, Value valueTensor) {
  SmallVector<Value> dynamicSizes;
  for (Axis axis : result.stored) {
    if (!ShapedType::isDynamic(axes.getSize(axis)))
      continue;
    bool isFeatures = axis == formula.features;
    const AxisList &stored = (isFeatures ? value : query).stored;
    dynamicSizes.push_back(builder.createOrFold<tensor::DimOp>(
        location, isFeatures ? valueTensor : queryTensor,
        llvm::find(stored, axis) - stored.begin()));
  }
  return tensor::EmptyOp::create(
      builder, location, axes.getShape(result.stored),
      getElementTypeOrSelf(result.tensor.value), dynamicSizes);
}

bool AttentionRaising::run(OpBuilder &builder) {
  SmallVector<Term> inputs{formula.query, formula.key, formula.value};
  for (const AttentionMask::Step &step : formula.mask.steps)
    inputs.push_back(step.term);
  // This follows the inputs' trails, so from here on the atoms are final.
  std::optional<Layer> layer = Layer::get(expression, inputs);
  if (!layer || !chooseBatch() || !findPorts())
    return false;

  auto arrange = [&](const AttentionPort &port) {
    return layer->arrange(builder, port.tensor, port.stored);
  };
  auto getPermutation = [&](const AttentionPort &port) -> DenseI64ArrayAttr {
    if (isIdentityPermutation(port.permutation))
      return {};
    return builder.getDenseI64ArrayAttr(port.permutation);
  };
  Location location = layer->getLocation();
  Value queryTensor = arrange(query);
  Value keyTensor = arrange(key);
  Value valueTensor = arrange(value);
  Value mask = formula.mask.create(builder, location,
                                   llvm::map_to_vector(masks, arrange));
  Value init = createInit(builder, location, queryTensor, valueTensor);
  auto raised = dnn::AttentionOp::create(
      builder, location, init.getType(), queryTensor, keyTensor, valueTensor,
      mask, init, APFloat(static_cast<float>(formula.scale)), /*causal=*/false,
      formula.zeroesMaskedRows, getPermutation(query), getPermutation(key),
      getPermutation(value), getPermutation(result));
  layer->replaceWith(builder, raised, result.stored);
  return true;
}

bool mlir::amp::raiseAttention(OpBuilder &builder, Expression &expression) {
  std::optional<AttentionFormula> formula = AttentionFormula::match(expression);
  return formula && AttentionRaising(expression, *formula).run(builder);
}
