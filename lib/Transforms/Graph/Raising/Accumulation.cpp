//===- Accumulation.cpp - Bodies and accumulators of reductions -----------===//

#include "Transforms/Graph/Raising/Accumulation.h"
#include "Transforms/Graph/Access.h"
#include "Transforms/Graph/Tensors.h"
#include "amp/Dialect/Dnn/DnnOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::amp;

std::optional<Accumulation> Accumulation::match(Operation *op) {
  auto linalgOp = dyn_cast<linalg::LinalgOp>(op);
  if (!linalgOp || linalgOp.getNumDpsInputs() != 2 ||
      linalgOp.getNumReductionLoops() == 0 ||
      llvm::is_contained(linalgOp.getStaticLoopRanges(), 0))
    return std::nullopt;
  std::optional<IndexedTensor> init =
      IndexedTensor::get(*linalgOp.getDpsInitOperand(0));
  if (!init)
    return std::nullopt;
  for (auto [loop, kind] : llvm::enumerate(linalgOp.getIteratorTypesArray()))
    if (init->uses(static_cast<int64_t>(loop)) !=
        (kind == utils::IteratorType::parallel))
      return std::nullopt;

  Operation *combiner = getYieldedValue(linalgOp).getDefiningOp();
  if (!combiner || combiner->getNumOperands() != 2)
    return std::nullopt;
  for (unsigned side : {0, 1})
    if (combiner->getOperand(side) == linalgOp.getRegionOutputArgs().front())
      return Accumulation{linalgOp, *init, combiner,
                          combiner->getOperand(1 - side)};
  return std::nullopt;
}

bool Accumulation::isInput(Value value, unsigned index) const {
  if (auto widening = value.getDefiningOp<arith::ExtFOp>())
    value = widening.getIn();
  return getOperandBehind(value) == &op->getOpOperand(index) &&
         dnn::isSupportedElementType(value.getType());
}

bool Accumulation::isSumOfProducts() const {
  auto product = term.getDefiningOp<arith::MulFOp>();
  return isa<arith::AddFOp>(combiner) && product &&
         ((isInput(product.getLhs(), 0) && isInput(product.getRhs(), 1)) ||
          (isInput(product.getLhs(), 1) && isInput(product.getRhs(), 0)));
}

Value mlir::amp::createRegroupedEmpty(OpBuilder &builder, Location location,
                                      Value outs,
                                      const Regrouping &regrouping) {
  Type elementType = getElementTypeOrSelf(outs);
  Value empty = createEmptyLike(builder, location, outs, elementType);
  return createEmptyLike(builder, location,
                         regrouping.apply(builder, location, empty),
                         elementType);
}

/// The vector that `tensor` repeats along all dimensions but one, if any.
static Value findRepeatedVector(Value tensor, int64_t dimension) {
  std::optional<Access> vector = findVectorAlong(
      Access::getIdentity(tensor), getTensorType(tensor).getShape(), dimension);
  return vector ? vector->tensor : Value();
}

Accumulator Accumulator::create(OpBuilder &builder, Location location,
                                Value outs, const Regrouping &regrouping,
                                size_t biasGroup) {
  Value empty = createRegroupedEmpty(builder, location, outs, regrouping);
  std::optional<double> uniform = getUniformValue(outs);
  if (uniform == 0.0 || outs.getDefiningOp<tensor::EmptyOp>())
    return {nullptr, empty, nullptr};

  int64_t dimension = regrouping.getPositions()[biasGroup];
  int64_t channels = getTensorType(empty).getDimSize(dimension);
  if (uniform && !ShapedType::isDynamic(channels))
    return {createUniformVector(builder, location, channels, *uniform), empty,
            nullptr};

  // A bias that spans several loops shows once their reshape has folded away.
  Value regrouped = regrouping.apply(builder, location, outs);
  std::optional<int64_t> original = regrouping.getOriginalDimension(biasGroup);
  if (Value bias = original ? findRepeatedVector(outs, *original)
                            : findRepeatedVector(regrouped, dimension))
    return {createVector(builder, location, bias), empty, nullptr};

  auto sum = dnn::PostOpAttr::get(builder.getContext(), dnn::PostOpKind::Sum);
  return {nullptr, regrouped, builder.getArrayAttr(sum)};
}
