//===- DnnToRuntime.cpp - dnn ops as runtime calls ------------------------===//

#include "Conversion/RuntimeLowering.h"
#include "amp/Dialect/Amp/FormatOps.h"
#include "amp/Dialect/Dnn/DnnOps.h"
#include "amp/Runtime/Emulation.h"
#include "amp/Runtime/Gradients.h"

#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::amp;

static_assert(dnn::kMaxPostOps == AMP_MAX_POST_OPS &&
              dnn::kMaxRank == AMP_MAX_RANK);
// The dialect's enumerators have the runtime's values.
static_assert(dnn::getMaxEnumValForPostOpKind() == AMP_POST_OP_HARDSWISH &&
              dnn::getMaxEnumValForPoolKind() ==
                  AMP_POOLING_AVERAGE_EXCLUDE_PADDING);

/// Parameters with their padding zeroed too, so that the output is repeatable.
template <typename Params>
static void clearParams(Params &params) {
  std::memset(&params, 0, sizeof(params));
}

template <typename OpType>
static void fillWindow(AmpWindow &window, OpType op) {
  llvm::copy(op.getStrides(), window.strides);
  llvm::copy(op.getDilations(), window.dilations);
  llvm::copy(op.getPadsBegin(), window.padsBegin);
  llvm::copy(op.getPadsEnd(), window.padsEnd);
}

static void fillPostOps(AmpPostOps &postOps, dnn::ContractionOpInterface op) {
  for (dnn::PostOpAttr postOp : op.getPostOpList())
    postOps.ops[postOps.count++] = {static_cast<int32_t>(postOp.getKind()),
                                    postOp.getAlpha(), postOp.getBeta()};
}

static AmpFloatType getRuntimeType(Type type) {
  if (type.isBF16())
    return AMP_BF16;
  return type.isF16() ? AMP_F16 : AMP_F32;
}

/// Whether the type alone gives the sizes and strides of `value`.
static bool hasStaticLayout(Value value) {
  auto type = dyn_cast<MemRefType>(value.getType());
  return !type || (type.hasStaticShape() &&
                   llvm::none_of(type.getStridesAndOffset().first,
                                 ShapedType::isDynamic));
}

namespace {

/// Emits the runtime call for one op.
class PrimitiveCall {
public:
  /// With `packed`, the call only prepares those weights for the op.
  PrimitiveCall(RuntimeBuilder &builder, const LLVMTypeConverter &converter,
                Value packed = nullptr)
      : builder(builder), converter(converter), packed(packed),
        arguments({builder.emitLocation()}) {}

  void emit(dnn::ConvolutionOp op);
  void emit(dnn::MatmulOp op);
  void emit(dnn::PoolOp op);
  void emit(dnn::BatchNormOp op);
  void emit(dnn::LayerNormOp op);
  void emit(dnn::AttentionOp op);
  void emit(dnn::SoftmaxOp op);
  void emit(dnn::ReorderOp op);
  void emit(dnn::PackOp op);
  void emit(dnn::ConvolutionBackwardDataOp op);
  void emit(dnn::ConvolutionBackwardWeightsOp op);
  void emit(dnn::PoolBackwardOp op);
  void emit(dnn::BatchNormTrainingOp op);
  void emit(dnn::BatchNormBackwardOp op);
  void emit(dnn::LayerNormBackwardOp op);
  void emit(FakeQuantOp op);

private:
  template <typename Params>
  void addParams(const Params &params) {
    arguments.push_back(builder.emitConstants(ArrayRef(params)));
  }

  /// Adds an `AmpTensor` whose dimension `i` is dimension `order[i]` of
  /// `value`. An empty order is the identity, and no value is a null pointer.
  void addTensor(Value value, ArrayRef<int64_t> order = {});

  void addImage(TypedValue<ShapedType> value, dnn::Layout layout) {
    addTensor(value, value
                         ? dnn::getImageOrder(layout, value.getType().getRank())
                         : SmallVector<int64_t>());
  }

  template <typename OpType>
  void addConvolutionParams(OpType op) {
    AmpConvolutionParams params;
    clearParams(params);
    fillWindow(params.window, op);
    params.groups = static_cast<int64_t>(op.getGroups());
    if (auto contraction = dyn_cast<dnn::ContractionOpInterface>(*op))
      fillPostOps(params.postOps, contraction);
    addParams(params);
  }

  template <typename OpType>
  void addPoolingParams(OpType op) {
    AmpPoolingParams params;
    clearParams(params);
    fillWindow(params.window, op);
    llvm::copy(op.getWindow(), params.windowSizes);
    params.kind = static_cast<int64_t>(op.getKind());
    addParams(params);
  }

  void addTensors(ArrayRef<Value> values) {
    for (Value value : values)
      addTensor(value);
  }

  Value castTo(Type type, Value value) {
    return builder.emit<UnrealizedConversionCastOp>(type, value).getResult(0);
  }

  RuntimeBuilder &builder;
  const LLVMTypeConverter &converter;
  Value packed;
  SmallVector<Value> arguments;
};

} // namespace

void PrimitiveCall::addTensor(Value value, ArrayRef<int64_t> order) {
  if (!value)
    return arguments.push_back(builder.emitNull());
  auto type = cast<ShapedType>(value.getType());
  auto dimensions = llvm::to_vector(llvm::seq(type.getRank()));
  if (!order.empty())
    dimensions.assign(order.begin(), order.end());
  auto emitPermuted = [&](ArrayRef<int64_t> values) {
    return builder.emitConstants<int64_t>(applyPermutation(values, dimensions));
  };

  Location loc = builder.getLoc();
  unsigned slot = 2 * arguments.size();
  Value data, sizes, strides;
  auto buffer = dyn_cast<MemRefType>(type);
  if (!buffer) {
    data = castTo(builder.getPointerType(), packed ? packed : value);
    sizes = emitPermuted(type.getShape());
    strides = builder.emitNull();
  } else if (hasStaticLayout(value)) {
    sizes = emitPermuted(type.getShape());
    strides = emitPermuted(buffer.getStridesAndOffset().first);
  }
  if (buffer && packed) {
    data = builder.emitNull();
  } else if (buffer) {
    MemRefDescriptor descriptor(castTo(converter.convertType(type), value));
    data = descriptor.bufferPtr(builder, loc, converter, buffer);
    if (!sizes) {
      SmallVector<Value> sizeFields, strideFields;
      for (int64_t dimension : dimensions) {
        sizeFields.push_back(descriptor.size(builder, loc, dimension));
        strideFields.push_back(descriptor.stride(builder, loc, dimension));
      }
      sizes = builder.emitStackStruct(sizeFields, slot);
      strides = builder.emitStackStruct(strideFields, slot + 1);
    }
  }
  arguments.push_back(builder.emitStackStruct(
      {data, sizes, strides, builder.emitInteger(type.getRank(), 32),
       builder.emitInteger(getRuntimeType(type.getElementType()), 32)},
      slot));
}

void PrimitiveCall::emit(dnn::ConvolutionOp op) {
  addConvolutionParams(op);
  addImage(op.getSource(), op.getLayout());
  addTensor(op.getWeights());
  addTensor(op.getBias());
  addImage(op.getInit(), op.getLayout());
  builder.emitCheckedCall(packed ? "ampPrepareConvolution" : "ampConvolution",
                          arguments);
}

void PrimitiveCall::emit(dnn::MatmulOp op) {
  AmpMatmulParams params;
  clearParams(params);
  fillPostOps(params.postOps, op);
  addParams(params);
  addTensor(op.getSource(), op.getSourceOrder());
  addTensor(op.getWeights(), op.getWeightsOrder());
  addTensor(op.getBias());
  addTensor(op.getInit(), op.getResultOrder());
  builder.emitCheckedCall(packed ? "ampPrepareMatmul" : "ampMatmul", arguments);
}

void PrimitiveCall::emit(dnn::PoolOp op) {
  addPoolingParams(op);
  addImage(op.getSource(), op.getLayout());
  addImage(op.getInit(), op.getLayout());
  builder.emitCheckedCall("ampPooling", arguments);
}

void PrimitiveCall::emit(dnn::BatchNormOp op) {
  addParams(AmpBatchNormParams{op.getEpsilon().convertToFloat()});
  addImage(op.getSource(), op.getLayout());
  addTensors({op.getScale(), op.getShift(), op.getMean(), op.getVariance()});
  addImage(op.getInit(), op.getLayout());
  builder.emitCheckedCall("ampBatchNorm", arguments);
}

void PrimitiveCall::emit(dnn::LayerNormOp op) {
  addParams(AmpLayerNormParams{op.getEpsilon().convertToFloat(), op.getRms()});
  addTensors({op.getSource(), op.getAddend(), op.getScale(), op.getShift(),
              op.getInit()});
  if (op.getRounded())
    addTensor(op.getRounded());
  builder.emitCheckedCall(
      op.getRounded() ? "ampLayerNormWithCopy" : "ampLayerNorm", arguments);
}

void PrimitiveCall::emit(dnn::AttentionOp op) {
  TypedValue<ShapedType> mask = op.getMask();
  addParams(AmpAttentionParams{
      op.getScale().convertToFloat(), op.getCausal(), op.getZeroMaskedRows(),
      /*booleanMask=*/mask && mask.getType().getElementType().isInteger(1)});
  addTensor(op.getQuery(), op.getQueryOrder());
  addTensor(op.getKey(), op.getKeyOrder());
  addTensor(op.getValue(), op.getValueOrder());
  addTensor(mask);
  addTensor(op.getInit(), op.getResultOrder());
  builder.emitCheckedCall("ampAttention", arguments);
}

void PrimitiveCall::emit(dnn::SoftmaxOp op) {
  addParams(AmpSoftmaxParams{static_cast<int32_t>(op.getAxis()), op.getLog()});
  addTensor(op.getSource());
  addTensor(op.getInit());
  builder.emitCheckedCall("ampSoftmax", arguments);
}

void PrimitiveCall::emit(dnn::ReorderOp op) {
  addTensor(op.getSource(), op.getPermutation());
  addTensor(op.getInit());
  builder.emitCheckedCall("ampReorder", arguments);
}

void PrimitiveCall::emit(dnn::PackOp op) {
  addTensor(op.getSource(), op.getSourceOrder());
  Type type = op.getType().getElementType();
  bool rounds = type != op.getSource().getType().getElementType();
  if (rounds)
    arguments.push_back(builder.emitInteger(getRuntimeType(type), 32));
  op.replaceAllUsesWith(
      castTo(op.getType(), builder.emitCheckedPointerCall(
                               rounds ? "ampPackAs" : "ampPack", arguments)));
}

void PrimitiveCall::emit(dnn::ConvolutionBackwardDataOp op) {
  addConvolutionParams(op);
  addImage(op.getGradient(), op.getLayout());
  addTensor(op.getWeights());
  addImage(op.getInit(), op.getLayout());
  builder.emitCheckedCall("ampConvolutionBackwardData", arguments);
}

void PrimitiveCall::emit(dnn::ConvolutionBackwardWeightsOp op) {
  addConvolutionParams(op);
  addImage(op.getGradient(), op.getLayout());
  addImage(op.getSource(), op.getLayout());
  addTensors({op.getInit(), op.getBiasInit()});
  builder.emitCheckedCall("ampConvolutionBackwardWeights", arguments);
}

void PrimitiveCall::emit(dnn::PoolBackwardOp op) {
  addPoolingParams(op);
  addImage(op.getGradient(), op.getLayout());
  addImage(op.getSource(), op.getLayout());
  addImage(op.getInit(), op.getLayout());
  builder.emitCheckedCall("ampPoolingBackward", arguments);
}

void PrimitiveCall::emit(dnn::BatchNormTrainingOp op) {
  addParams(AmpBatchNormTrainingParams{op.getEpsilon().convertToFloat(),
                                       op.getRelu()});
  addImage(op.getSource(), op.getLayout());
  addImage(op.getAddend(), op.getLayout());
  addTensors({op.getScale(), op.getShift()});
  addImage(op.getInit(), op.getLayout());
  addTensors({op.getMeanInit(), op.getVarianceInit()});
  builder.emitCheckedCall("ampBatchNormTraining", arguments);
}

void PrimitiveCall::emit(dnn::BatchNormBackwardOp op) {
  addParams(AmpBatchNormBackwardParams{op.getFixedStatistics()});
  addImage(op.getGradient(), op.getLayout());
  addImage(op.getSource(), op.getLayout());
  addImage(op.getGate(), op.getLayout());
  addTensors({op.getScale(), op.getMean(), op.getInverseDeviation()});
  addImage(op.getInit(), op.getLayout());
  addTensors({op.getScaleInit(), op.getShiftInit()});
  builder.emitCheckedCall("ampBatchNormBackward", arguments);
}

void PrimitiveCall::emit(dnn::LayerNormBackwardOp op) {
  addParams(AmpLayerNormBackwardParams{op.getRms()});
  addTensors({op.getGradient(), op.getSource(), op.getScale(), op.getMean(),
              op.getInverseDeviation(), op.getInit(), op.getScaleInit(),
              op.getShiftInit()});
  builder.emitCheckedCall("ampLayerNormBackward", arguments);
}

void PrimitiveCall::emit(FakeQuantOp op) {
  addParams(AmpFakeQuantParams{op.getBlockFormat(), op.getBlockedAxis(),
                               op.getNumGroups()});
  addTensors({op.getSource(), op.getDestination()});
  builder.emitCheckedCall("ampFakeQuantOp", arguments);
}

/// Has the prepare function of `function` lay each packed weight out for a
/// primitive that uses it. With dynamic shapes, its first use does that.
static void layOutPackedWeights(func::FuncOp function, RuntimeBuilder &builder,
                                const LLVMTypeConverter &converter) {
  auto name = function->getAttrOfType<FlatSymbolRefAttr>(kPrepareAttrName);
  if (!name)
    return;
  auto prepare =
      SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(function, name);
  if (!prepare || !prepare.getBody().hasOneBlock() || function.isExternal())
    return;
  OperandRange results = prepare.front().getTerminator()->getOperands();
  for (auto [argument, result] : llvm::zip_equal(
           function.getArguments().take_back(results.size()), results)) {
    auto pack = result.getDefiningOp<dnn::PackOp>();
    if (!pack)
      continue;
    for (Operation *user : argument.getUsers()) {
      if (!llvm::all_of(user->getOperands(), hasStaticLayout))
        continue;
      builder.moveTo(user);
      builder.setInsertionPointAfter(pack);
      TypeSwitch<Operation *>(user).Case<dnn::ConvolutionOp, dnn::MatmulOp>(
          [&](auto op) { PrimitiveCall(builder, converter, pack).emit(op); });
    }
  }
}

LogicalResult mlir::amp::checkReadyForRuntime(Operation *op) {
  if (llvm::any_of(op->getOperandTypes(), llvm::IsaPred<TensorType>))
    return op->emitOpError("must be bufferized first");
  if (!isa<func::FuncOp>(op->getParentOp()))
    return op->emitOpError("must lie directly in a function: lower "
                           "structured control flow first");
  return success();
}

LogicalResult mlir::amp::lowerDnnOps(ModuleOp module, RuntimeBuilder &builder,
                                     const LLVMTypeConverter &converter) {
  SmallVector<Operation *> ops;
  WalkResult found = module.walk([&](Operation *op) -> WalkResult {
    if (!isa_and_present<dnn::DnnDialect>(op->getDialect()) &&
        !isa<FakeQuantOp>(op))
      return WalkResult::advance();
    ops.push_back(op);
    return checkReadyForRuntime(op);
  });
  if (found.wasInterrupted())
    return failure();

  for (auto function : llvm::to_vector(module.getOps<func::FuncOp>()))
    layOutPackedWeights(function, builder, converter);
  for (Operation *op : ops) {
    builder.moveTo(op);
    TypeSwitch<Operation *>(op)
        .Case<FakeQuantOp,
#define GET_OP_LIST
#include "amp/Dialect/Dnn/DnnOps.cpp.inc"
              >(
            [&](auto typed) { PrimitiveCall(builder, converter).emit(typed); });
    op->erase();
  }
  return success();
}
