//===- Tosa.cpp - Models of TOSA ops --------------------------------------===//
//
// Each op gets only a signature that the specification lists and that
// accumulates in f32. All the float ports of an op share a type, zero points
// included, except for the result of a matmul, which stays f32.
//
//===----------------------------------------------------------------------===//

#include "Precision/Models/Tosa.h"
#include "Support/Constants.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;
using namespace mlir::amp;

std::optional<double> mlir::amp::findTosaSplat(Value value) {
  // Exporters reshape a scalar to the rank of its user.
  if (isa_and_present<tosa::ReshapeOp, tosa::TileOp>(value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  std::optional<FloatConstant> constant = FloatConstant::get(value);
  if (!constant || constant->getNumStored() != 1)
    return std::nullopt;
  return (*constant)[0];
}

Value mlir::amp::createTosaConstant(TypedAttr value, Location location,
                                    OpBuilder &builder) {
  return builder.create<tosa::ConstOp>(location, value.getType(),
                                       cast<ElementsAttr>(value));
}

/// Whether an elementwise op repeats `operand` to fill its result.
static bool isRepeated(OpOperand &operand) {
  auto from = dyn_cast<RankedTensorType>(operand.get().getType());
  auto to = dyn_cast<RankedTensorType>(operand.getOwner()->getResultTypes()[0]);
  return from && to &&
         llvm::any_of(llvm::zip(from.getShape(), to.getShape()), [](auto dims) {
           return std::get<0>(dims) == 1 && std::get<1>(dims) != 1;
         });
}

/// Zero points and pad values must remain constants, so they cannot be cast.
static bool canRetypeScalars(ValueRange scalars) {
  return llvm::all_of(scalars, [](Value scalar) {
    return !matchPattern(scalar, m_Constant()) ||
           (FloatConstant::get(scalar) && !isPinned(scalar.getDefiningOp()));
  });
}

static bool hasZeroPoints(Operation *op) {
  return isa<tosa::Conv2DOp, tosa::Conv3DOp, tosa::DepthwiseConv2DOp,
             tosa::TransposeConv2DOp, tosa::MatMulOp, tosa::AvgPool2dOp,
             tosa::NegateOp>(op);
}

/// The operands that the specification wants to be constant.
static ValueRange getConstantOperands(Operation *op) {
  if (isa<tosa::PadOp>(op))
    return op->getOperands().take_back(1);
  return op->getOperands().take_back(hasZeroPoints(op) ? 2 : 0);
}

/// The operands that the result's elements are made from: no zero point,
/// shift, shape, position or condition.
static SmallVector<std::reference_wrapper<OpOperand>>
getDataOperands(Operation *op) {
  MutableArrayRef<OpOperand> operands = op->getOpOperands();
  if (isa<tosa::PadOp, tosa::ScatterOp>(op))
    return {operands.front(), operands.back()};
  if (hasZeroPoints(op))
    operands = operands.drop_back(2);
  else if (isa<tosa::SelectOp>(op))
    operands = operands.drop_front();
  else if (isa<tosa::MulOp>(op))
    operands = operands.take_front(2);
  else if (isa<tosa::ReshapeOp, tosa::SliceOp, tosa::TileOp, tosa::GatherOp>(
               op))
    operands = operands.take_front(1);
  return {operands.begin(), operands.end()};
}

Value mlir::amp::createTosaCast(Value value, FloatType type, Location location,
                                OpBuilder &builder) {
  auto tensor = cast<TensorType>(value.getType());
  return builder.create<tosa::CastOp>(location, tensor.clone(type), value);
}

void TosaStepModel::describe(Operation *op, OpDescriber &describer) const {
  SmallVector<Term> inputs;
  SmallVector<Port> ports;
  bool broadcasts = op->hasTrait<OpTrait::ResultsBroadcastableShape>() ||
                    isa<tosa::MulOp>(op);
  for (OpOperand &operand : getDataOperands(op)) {
    Term input = describer.read(operand);
    inputs.push_back(broadcasts && isRepeated(operand)
                         ? describer.apply(OpKind::Broadcast, input)
                         : input);
  }
  Value result = op->getResult(0);
  describer.define(result, compute(op, inputs, describer));

  for (OpOperand &operand : op->getOpOperands())
    if (hasFloatElements(operand.get()))
      ports.push_back(&operand);
  if (hasFloatElements(result) && !isa<tosa::MatMulOp>(op))
    ports.push_back(result);
  if (canRetypeScalars(getConstantOperands(op)))
    describer.tie(ports);
}

namespace {

struct TosaConstantModel : TosaModel {
  void describe(Operation *op, OpDescriber &describer) const override {
    auto constant = cast<tosa::ConstOp>(op);
    describer.define(constant, describer.constant(constant.getValues()));
    if (FloatConstant::get(constant.getValues()))
      describer.markRebuildable();
  }

  Value rebuild(Operation *op, FloatType type,
                OpBuilder &builder) const override {
    std::optional<FloatConstant> data = FloatConstant::get(op->getResult(0));
    return data ? createTosaConstant(data->convert(type), op->getLoc(), builder)
                : TosaModel::rebuild(op, type, builder);
  }
};

/// A matmul, or a convolution with its bias.
struct TosaContractionModel : TosaStepModel {
  TosaContractionModel() : TosaStepModel(OpKind::Contraction) {}

  Term compute(Operation *, ArrayRef<Term> inputs,
               OpDescriber &describer) const override {
    Term product = describer.apply(OpKind::Contraction, inputs.take_front(2));
    if (inputs.size() == 2)
      return product;
    return describer.apply(
        OpKind::Add, {product, describer.apply(OpKind::Broadcast, inputs[2])});
  }

  std::optional<SmallVector<int64_t>>
  getProductSizes(Operation *op) const override {
    auto source = dyn_cast<RankedTensorType>(op->getOperand(0).getType());
    auto weights = dyn_cast<RankedTensorType>(op->getOperand(1).getType());
    auto result = dyn_cast<RankedTensorType>(op->getResult(0).getType());
    if (!source || !weights || !result)
      return std::nullopt;
    // Each position meets every weight: those of the source if the convolution
    // is transposed, and otherwise those of the result.
    RankedTensorType swept = isa<tosa::TransposeConv2DOp>(op) ? source : result;
    SmallVector<int64_t> sizes(swept.getShape().drop_back());
    llvm::append_range(
        sizes, weights.getShape().drop_front(isa<tosa::MatMulOp>(op) ? 1 : 0));
    return sizes;
  }

  SmallVector<ProductFactor, 2> getFactors(Operation *op) const override {
    OpOperand *source = &op->getOpOperand(0), *weights = &op->getOpOperand(1);
    auto type = dyn_cast<RankedTensorType>(weights->get().getType());
    if (!type)
      return {};
    if (isa<tosa::MatMulOp>(op))
      return {{source, 2}, {weights, 1, 1, type.getDimSize(0) == 1}};
    std::optional<int64_t> channels;
    if (!isa<tosa::DepthwiseConv2DOp>(op))
      channels = type.getRank() - 1;
    return {{source, channels}, {weights, channels, 1, true}};
  }
};

struct TosaPowerModel : TosaStepModel {
  TosaPowerModel() : TosaStepModel(OpKind::Power) {}

  Term compute(Operation *op, ArrayRef<Term> inputs,
               OpDescriber &describer) const override {
    std::optional<double> exponent = findTosaSplat(op->getOperand(1));
    bool isRoot = exponent && std::abs(*exponent) <= 1;
    Term power =
        describer.apply(isRoot ? OpKind::Elementwise : OpKind::Power, inputs);
    return exponent && *exponent < 0
               ? describer.apply(OpKind::Reciprocal, power)
               : power;
  }
};

/// A tile is a broadcast if it repeats a dimension of size 1.
struct TosaTileModel : TosaStepModel {
  TosaTileModel() : TosaStepModel(OpKind::Move) {}

  Term compute(Operation *op, ArrayRef<Term> inputs,
               OpDescriber &describer) const override {
    return describer.apply(isRepeated(op->getOpOperand(0)) ? OpKind::Broadcast
                                                           : OpKind::Move,
                           inputs);
  }
};

/// A gather or a scatter, whose second operand holds positions.
struct TosaIndexedModel : TosaStepModel {
  using TosaStepModel::TosaStepModel;

  void describe(Operation *op, OpDescriber &describer) const override {
    TosaStepModel::describe(op, describer);
    describer.apply(OpKind::Index, describer.read(op->getOpOperand(1)));
  }
};

/// A cast keeps its types, since the user asked for them, unless it has one.
struct TosaCastModel : TosaModel {
  void describe(Operation *op, OpDescriber &describer) const override {
    OpOperand &source = op->getOpOperand(0);
    Value result = op->getResult(0);
    Type from = getElementTypeOrSelf(source.get());
    if (from == getElementTypeOrSelf(result))
      return describeEdge(source, result, describer);

    OpKind kind = OpKind::Move;
    if (isa<FloatType>(from))
      kind = hasFloatElements(result) ? OpKind::Convert : OpKind::ToInteger;
    else if (hasFloatElements(result))
      kind = from.isInteger() && from.getIntOrFloatBitWidth() <= 8
                 ? OpKind::FromSmallInteger
                 : OpKind::FromInteger;
    describer.define(result, describer.apply(kind, describer.read(source)));
  }
};

/// For an op that has no narrow form, or none that is exact enough.
struct TosaWideModel : TosaStepModel {
  using TosaStepModel::TosaStepModel;

  void describe(Operation *op, OpDescriber &describer) const override {
    SmallVector<Term> inputs;
    for (OpOperand &operand : op->getOpOperands())
      if (isa<TensorType>(operand.get().getType()))
        inputs.push_back(describer.read(operand));
    for (Value result : op->getResults())
      describer.define(result, compute(op, inputs, describer));
  }
};

struct TosaControlFlowModel : TosaModel {
  void describe(Operation *op, OpDescriber &describer) const override {
    auto connect = [&](MutableArrayRef<OpOperand> from, ValueRange to) {
      for (auto [operand, value] : llvm::zip(from, to))
        describeEdge(operand, value, describer);
    };
    auto getYielded = [](Region &region) {
      return region.front().getTerminator()->getOpOperands();
    };

    auto loop = dyn_cast<tosa::WhileOp>(op);
    if (!loop) {
      for (Region &branch : op->getRegions()) {
        connect(op->getOpOperands().drop_front(), branch.getArguments());
        connect(getYielded(branch), op->getResults());
      }
      return;
    }
    for (MutableArrayRef<OpOperand> state :
         {op->getOpOperands(), getYielded(loop.getBodyGraph())}) {
      connect(state, loop.getCondGraph().getArguments());
      connect(state, loop.getBodyGraph().getArguments());
      connect(state, op->getResults());
    }
    for (OpOperand &condition : getYielded(loop.getCondGraph()))
      describer.apply(OpKind::Index, describer.read(condition));
  }
};

} // namespace

void mlir::amp::addTosaModels(ModelTable &models) {
  using std::make_shared;
  auto step = [](OpKind kind) { return make_shared<TosaStepModel>(kind); };
  addModel<tosa::Conv2DOp, tosa::Conv3DOp, tosa::DepthwiseConv2DOp,
           tosa::TransposeConv2DOp, tosa::MatMulOp>(
      models, make_shared<TosaContractionModel>());

  addModel<tosa::AddOp, tosa::SubOp, tosa::NegateOp>(models, step(OpKind::Add));
  addModel<tosa::MulOp>(models, step(OpKind::Multiply));
  addModel<tosa::ReciprocalOp, tosa::RsqrtOp>(models, step(OpKind::Reciprocal));
  addModel<tosa::MinimumOp, tosa::ReduceMinOp>(models, step(OpKind::Minimum));
  addModel<tosa::MaximumOp, tosa::ReduceMaxOp, tosa::MaxPool2dOp>(
      models, step(OpKind::Maximum));
  addModel<tosa::AbsOp>(models, step(OpKind::Elementwise));
  addModel<tosa::ErfOp, tosa::SigmoidOp, tosa::TanhOp>(models,
                                                       step(OpKind::Bounded));
  addModel<tosa::SinOp, tosa::CosOp>(models, step(OpKind::Periodic));
  addModel<tosa::ExpOp>(models, step(OpKind::Exp));
  addModel<tosa::LogOp>(models, step(OpKind::Log));
  addModel<tosa::ReduceSumOp>(models, step(OpKind::Sum));
  addModel<tosa::ReduceProductOp>(models, step(OpKind::Power));
  addModel<tosa::AvgPool2dOp>(models, step(OpKind::Average));
  addModel<tosa::ArgMaxOp>(models, step(OpKind::Compare));
  addTosaPiecewiseModels(models);
  addModel<tosa::PowOp>(models, make_shared<TosaPowerModel>());
  addModel<tosa::CeilOp, tosa::FloorOp>(
      models, make_shared<RoundingModel<TosaStepModel>>());
  addModel<tosa::FFT2dOp, tosa::RFFT2dOp>(
      models, make_shared<TosaWideModel>(OpKind::Sum));
  // Upstream's lowering computes the positions in the type of the data.
  addModel<tosa::ResizeOp>(models, make_shared<TosaWideModel>(OpKind::Average));

  addModel<tosa::ConcatOp, tosa::ReshapeOp, tosa::ReverseOp, tosa::TransposeOp>(
      models, step(OpKind::Move));
  addModel<tosa::SliceOp>(models, step(OpKind::Slice));
  addModel<tosa::TileOp>(models, make_shared<TosaTileModel>());
  addModel<tosa::PadOp>(models, step(OpKind::Pad));
  addModel<tosa::IdentityOp>(models, step(OpKind::Clone));
  addModel<tosa::GatherOp>(models,
                           make_shared<TosaIndexedModel>(OpKind::Gather));
  addModel<tosa::ScatterOp>(models,
                            make_shared<TosaIndexedModel>(OpKind::Move));
  addModel<tosa::ConstOp>(models, make_shared<TosaConstantModel>());
  addModel<tosa::CastOp>(models, make_shared<TosaCastModel>());

  addModel<tosa::IfOp, tosa::WhileOp>(models,
                                      make_shared<TosaControlFlowModel>());
  addModel<tosa::YieldOp, tosa::VariableOp, tosa::VariableReadOp,
           tosa::VariableWriteOp>(models, make_shared<SilentModel>());
}
