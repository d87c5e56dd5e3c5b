//===- FuseBatchNorm.cpp - Sums and relus into batch norm in training -----===//

#include "Transforms/Graph/Activations.h"
#include "Transforms/Graph/Tensors.h"
#include "amp/Dialect/Amp/AmpDialect.h"
#include "amp/Transforms/TrainingPasses.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::amp {
#define GEN_PASS_DEF_FUSEBATCHNORMPASS
#include "amp/Transforms/TrainingPasses.h.inc"
} // namespace mlir::amp

using namespace mlir;
using namespace mlir::amp;

static bool canMergeWithNorm(Operation *norm, Operation *other) {
  return other->getBlock() == norm->getBlock() &&
         isPinned(other) == isPinned(norm) && isOnPlainTensors(other);
}

static void addToLocation(Operation *norm, Operation *absorbed) {
  norm->setLoc(
      FusedLoc::get(norm->getContext(), {norm->getLoc(), absorbed->getLoc()}));
}

/// The tensor that `read` takes element for element, if a dnn op can too.
static Value getWholeImage(std::optional<Access> read, Value like) {
  ArrayRef<int64_t> shape = getTensorType(like).getShape();
  if (!read || !read->isIdentity(shape) ||
      getTensorType(read->tensor).getShape() != shape ||
      !dnn::isSupportedElementType(getElementTypeOrSelf(read->tensor)))
    return {};
  return read->tensor;
}

//===----------------------------------------------------------------------===//
// Forward
//===----------------------------------------------------------------------===//

/// The tensor that `sum` adds to the program's root, if that is what it does.
static Value matchNormAddend(const ScalarProgram &program, Operation *sum) {
  if (!isa<arith::AddFOp>(sum))
    return {};
  for (unsigned side : {0, 1})
    if (program.resolve(sum->getOperand(side)) == program.getRoot())
      return getWholeImage(program.getRead(sum->getOperand(1 - side)),
                           program.getRoot());
  return {};
}

/// Absorbs the sole user of the result, if it is a sum, a relu or both.
static bool absorbNormUser(dnn::BatchNormTrainingOp norm,
                           DominanceInfo &dominance) {
  // A narrow result is rounded, and these steps would come before that.
  Value result = norm.getResult(0);
  if (norm.getRelu() || !getElementTypeOrSelf(result).isF32() ||
      !llvm::hasSingleElement(llvm::SmallPtrSet<Operation *, 2>(
          result.user_begin(), result.user_end())))
    return false;
  Operation *user = *result.user_begin();
  ScalarProgram program(result);
  if (!canMergeWithNorm(norm, user) || failed(program.append(user)) ||
      user->getResult(0).getType() != result.getType())
    return false;

  Value x = result, addend;
  for (Operation *scalar : program.getOps()) {
    if (addend || norm.getAddend())
      break;
    addend = matchNormAddend(program, scalar);
    if (addend)
      x = scalar->getResult(0);
  }
  // The statistics have users of their own, so the norm cannot move down.
  if (addend && !dominance.properlyDominates(addend, norm))
    return false;
  Value last = program.resolve(user->getResult(0));
  bool isRelu = findActivations(program, x).lookup(last) ==
                dnn::PostOpAttr::get(norm.getContext(), dnn::PostOpKind::Relu);
  if (!isRelu && (!addend || last != x))
    return false;

  if (addend)
    norm.getAddendMutable().assign(addend);
  norm.setRelu(isRelu);
  addToLocation(norm, user);
  user->getResult(0).replaceAllUsesWith(result);
  user->erase();
  return true;
}

//===----------------------------------------------------------------------===//
// Backward
//===----------------------------------------------------------------------===//

/// The op, on scalars or on tensors, that computes each element of `tensor`.
template <typename OpType>
static OpType findElementOp(Value tensor, Operation *norm) {
  Operation *producer = tensor.getDefiningOp();
  if (!producer || !canMergeWithNorm(norm, producer))
    return {};
  if (!isElementwiseLinalgOp(producer))
    return dyn_cast<OpType>(producer);
  return getYieldedValue(cast<linalg::LinalgOp>(producer))
      .template getDefiningOp<OpType>();
}

/// How an operand of such an op is read, unless it is computed beside the op.
static std::optional<Access> findElementRead(Value value) {
  if (isa<TensorType>(value.getType()))
    return Access::getIdentity(value);
  OpOperand *operand = getOperandBehind(value);
  return operand ? Access::get(*operand) : std::nullopt;
}

/// Absorbs `gate <= 0 ? 0 : gradient`, if nothing else needs its result.
static bool absorbGate(dnn::BatchNormBackwardOp norm) {
  Value gated = norm.getGradient();
  auto select = findElementOp<arith::SelectOp>(gated, norm);
  if (!select || norm.getGate() || !gated.hasOneUse())
    return false;

  auto compare = select.getCondition().getDefiningOp<arith::CmpFOp>();
  if (std::optional<Access> mask = findElementRead(select.getCondition()))
    compare = mask->isIdentity(getTensorType(gated).getShape())
                  ? findElementOp<arith::CmpFOp>(mask->tensor, norm)
                  : nullptr;
  if (!compare || getUniformValue(compare.getRhs()) != 0.0)
    return false;
  // A NaN in the gate lets the gradient pass.
  bool isInverted = compare.getPredicate() == arith::CmpFPredicate::UGT;
  if (!isInverted && compare.getPredicate() != arith::CmpFPredicate::OLE)
    return false;
  Value closed = select.getTrueValue(), open = select.getFalseValue();
  if (isInverted)
    std::swap(closed, open);
  Value gate = getWholeImage(findElementRead(compare.getLhs()), gated);
  Value gradient = getWholeImage(findElementRead(open), gated);
  if (!gate || !gradient || getUniformValue(closed) != 0.0)
    return false;

  // A loop that runs anyway reads the gate once, and the norm would twice.
  Operation *producer = gradient.getDefiningOp();
  if (producer && isElementwiseLinalgOp(producer) && gradient.hasOneUse())
    return false;
  addToLocation(norm, gated.getDefiningOp());
  norm.getGradientMutable().assign(gradient);
  norm.getGateMutable().assign(gate);
  return true;
}

namespace {
struct FuseBatchNorm : amp::impl::FuseBatchNormPassBase<FuseBatchNorm> {
  void runOnOperation() override {
    SmallVector<Operation *> norms;
    getOperation().walk([&](Operation *op) {
      if (isa<dnn::BatchNormTrainingOp, dnn::BatchNormBackwardOp>(op) &&
          isOnPlainTensors(op))
        norms.push_back(op);
    });
    if (norms.empty())
      return markAllAnalysesPreserved();

    bypassDimensionQueries(getOperation());
    auto &dominance = getAnalysis<DominanceInfo>();
    for (Operation *op : norms) {
      if (auto backward = dyn_cast<dnn::BatchNormBackwardOp>(op))
        numFused += absorbGate(backward) ? 1 : 0;
      else
        while (absorbNormUser(cast<dnn::BatchNormTrainingOp>(op), dominance))
          ++numFused;
    }
    eraseDeadOps(getOperation());
  }
};
} // namespace
