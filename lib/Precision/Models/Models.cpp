//===- Models.cpp - What the built-in models share ------------------------===//

#include "Precision/Models/Models.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tensor/Utils/Utils.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::amp;

bool mlir::amp::hasFloatElements(Value value) {
  return isa<FloatType>(getElementTypeOrSelf(value));
}

void mlir::amp::describeEdge(OpOperand &from, Value to,
                             OpDescriber &describer) {
  describer.define(to, describer.read(from));
  describer.tie({&from, to});
}

Value mlir::amp::createArithCast(Value value, FloatType type, Location location,
                                 OpBuilder &builder) {
  Type from = getElementTypeOrSelf(value);
  if (from == type)
    return value;
  auto shaped = dyn_cast<ShapedType>(value.getType());
  Type to = shaped ? Type(shaped.clone(type)) : type;
  if (type.getWidth() < from.getIntOrFloatBitWidth())
    return builder.create<arith::TruncFOp>(location, to, value);
  return builder.create<arith::ExtFOp>(location, to, value);
}

Value mlir::amp::convertScalar(Value scalar, FloatType type, Location location,
                               OpBuilder &builder) {
  FloatAttr constant;
  if (!matchPattern(scalar, m_Constant(&constant)))
    return createArithCast(scalar, type, location, builder);
  return builder.create<arith::ConstantOp>(
      location, builder.getFloatAttr(type, constant.getValueAsDouble()));
}

//===----------------------------------------------------------------------===//
// Defaults of OpModel
//===----------------------------------------------------------------------===//

Value OpModel::rebuild(Operation *op, FloatType type,
                       OpBuilder &builder) const {
  return createCast(op->getResult(0), type, op->getLoc(), builder);
}

Value OpModel::createCast(Value value, FloatType type, Location location,
                          OpBuilder &builder) const {
  auto tensor = dyn_cast<RankedTensorType>(value.getType());
  if (!tensor)
    return createArithCast(value, type, location, builder);

  Value init = OpModel::createDestination(value, type, location, builder);
  AffineMap identity = builder.getMultiDimIdentityMap(tensor.getRank());
  SmallVector<utils::IteratorType> iterators(tensor.getRank(),
                                             utils::IteratorType::parallel);
  auto buildBody = [&](OpBuilder &nested, Location, ValueRange arguments) {
    nested.create<linalg::YieldOp>(
        location, createArithCast(arguments[0], type, location, nested));
  };
  return builder
      .create<linalg::GenericOp>(location, init.getType(), value, init,
                                 ArrayRef{identity, identity}, iterators,
                                 buildBody)
      .getResult(0);
}

Value OpModel::createDestination(Value like, FloatType type, Location location,
                                 OpBuilder &builder) const {
  auto tensor = cast<RankedTensorType>(like.getType());
  auto empty = like.getDefiningOp<tensor::EmptyOp>();
  SmallVector<Value> sizes =
      empty ? llvm::to_vector(empty.getDynamicSizes())
            : tensor::createDynamicDimValues(builder, location, like);
  return builder.create<tensor::EmptyOp>(location, tensor.clone(type), sizes);
}

//===----------------------------------------------------------------------===//
// Models of simple ops
//===----------------------------------------------------------------------===//

void UniformModel::describe(Operation *op, OpDescriber &describer) const {
  bool readsFloats = llvm::any_of(op->getOperands(), hasFloatElements);
  SmallVector<Term> inputs;
  SmallVector<Port> ports;
  for (OpOperand &operand : op->getOpOperands()) {
    if (readsFloats && !hasFloatElements(operand.get()))
      continue;
    inputs.push_back(describer.read(operand));
    ports.push_back(&operand);
  }

  Value result = op->getResult(0);
  describer.define(result, compute(op, inputs, describer));
  if (hasFloatElements(result))
    ports.push_back(result);
  if (readsFloats && isa<TensorType>(result.getType()))
    describer.tie(ports);
}

Value ElementwiseModel::createCast(Value value, FloatType type,
                                   Location location,
                                   OpBuilder &builder) const {
  return createArithCast(value, type, location, builder);
}
