//===- AmpOps.cpp - Syntax, effects and verifiers of amp ops --------------===//

#include "amp/Dialect/Amp/AmpOps.h"
#include "Dialect/Amp/Scaler.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::amp;

static ParseResult parseScalarTensor(OpAsmParser &parser, Type &type) {
  type = RankedTensorType::get({}, parser.getBuilder().getF32Type());
  return success();
}

static void printScalarTensor(OpAsmPrinter &, Operation *, Type) {}

/// Each tensor among the values has a result of its type.
static ParseResult parseTensorResults(OpAsmParser &, ArrayRef<Type> values,
                                      SmallVectorImpl<Type> &results) {
  llvm::copy_if(values, std::back_inserter(results), llvm::IsaPred<TensorType>);
  return success();
}

static void printTensorResults(OpAsmPrinter &, Operation *, TypeRange,
                               TypeRange) {}

static void
getUpdateEffects(DestinationStyleOpInterface op,
                 SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  for (OpOperand &operand : op->getOpOperands()) {
    if (!isa<MemRefType>(operand.get().getType()))
      continue;
    effects.emplace_back(MemoryEffects::Read::get(), &operand);
    if (op.isDpsInit(&operand))
      effects.emplace_back(MemoryEffects::Write::get(), &operand);
  }
}

#define GET_OP_CLASSES
#include "amp/Dialect/Amp/AmpOps.cpp.inc"

static LogicalResult verifyValues(Operation *op, ValueRange values) {
  if (values.empty())
    return op->emitOpError("expects at least one value");
  if (llvm::any_of(op->getOperandTypes(), llvm::IsaPred<TensorType>) &&
      llvm::any_of(op->getOperandTypes(), llvm::IsaPred<MemRefType>))
    return op->emitOpError("cannot mix tensors and memrefs");
  for (Type type : values.getTypes())
    if (auto buffer = dyn_cast<MemRefType>(type); buffer && !isDense(buffer))
      return op->emitOpError("expects dense memrefs, not ") << type;
  return success();
}

LogicalResult GradientsOp::verify() {
  if (!llvm::equal(getOperandTypes(), getResultTypes()))
    return emitOpError("expects its results to have its operands' types");
  if (getNames() && getNames()->size() != getValues().size())
    return emitOpError("has ") << getValues().size() << " gradients, but "
                               << getNames()->size() << " names";
  return verifyValues(*this, getValues());
}

LogicalResult ScaleOp::verify() { return verifyValues(*this, getValues()); }

LogicalResult UnscaleOp::verify() { return verifyValues(*this, getValues()); }

LogicalResult AllReduceOp::verify() { return verifyValues(*this, getValues()); }

LogicalResult UpdateScaleOp::verify() {
  auto hasShape = [&](unsigned index, ArrayRef<int64_t> shape) {
    return cast<ShapedType>(getValues()[index].getType()).getShape() == shape;
  };
  if (getValues().size() != 2 || !hasShape(0, {}) ||
      !hasShape(1, kScalerCounters))
    return emitOpError("expects a scale and ")
           << kScalerCounters << " counters";
  return success(succeeded(verifyValues(*this, getValues())) &&
                 succeeded(Scaler::parse(getScaler(), *this)));
}

bool mlir::amp::isDense(MemRefType type) {
  return type.getLayout().isIdentity() ||
         type.areTrailingDimsContiguous(type.getRank());
}
