//===- AmpToRuntime.cpp - amp ops as runtime calls ------------------------===//

#include "Conversion/RuntimeLowering.h"
#include "Dialect/Amp/Probe.h"
#include "Dialect/Amp/Scaler.h"
#include "amp/Dialect/Amp/AmpOps.h"
#include "amp/Dialect/Amp/FormatOps.h"

#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::amp;

namespace {
/// Emits the runtime call for one op.
class ScalingCall {
public:
  ScalingCall(RuntimeBuilder &builder, const LLVMTypeConverter &converter)
      : builder(builder), converter(converter) {}

  void emit(ScaleOp op);
  void emit(UnscaleOp op);
  void emit(AllReduceOp op);
  void emit(UpdateScaleOp op);
  void emit(ProbeOp op);

private:
  MemRefDescriptor describe(Value buffer);
  Value emitAddress(Value buffer);

  /// An array of `AmpFloats`, or with types of `AmpProbed`.
  Value emitArrays(ValueRange buffers, bool withTypes = false);

  Value emitCount(size_t count) {
    return builder.emitInteger(static_cast<int64_t>(count));
  }

  Value emitScale(Value scale) {
    return builder.emit<LLVM::LoadOp>(builder.getF32Type(), emitAddress(scale));
  }

  /// Calls a function that returns a value, and may fail all the same.
  Value emitFallibleCall(StringRef name, Type type, ValueRange arguments) {
    Value result = builder.emitCall(name, type, arguments);
    builder.emitCheckedCall("ampCurrentStatus", {});
    return result;
  }

  RuntimeBuilder &builder;
  const LLVMTypeConverter &converter;
};
} // namespace

MemRefDescriptor ScalingCall::describe(Value buffer) {
  Type type = converter.convertType(buffer.getType());
  return MemRefDescriptor(
      builder.emit<UnrealizedConversionCastOp>(type, buffer).getResult(0));
}

Value ScalingCall::emitAddress(Value buffer) {
  return describe(buffer).bufferPtr(builder, builder.getLoc(), converter,
                                    cast<MemRefType>(buffer.getType()));
}

Value ScalingCall::emitArrays(ValueRange buffers, bool withTypes) {
  SmallVector<Value> fields;
  for (Value buffer : buffers) {
    auto type = cast<MemRefType>(buffer.getType());
    int64_t fixed = 1;
    for (int64_t size : type.getShape())
      fixed *= ShapedType::isDynamic(size) ? 1 : size;
    Value count = builder.emitInteger(fixed);
    for (int64_t dimension : llvm::seq(type.getRank()))
      if (type.isDynamicDim(dimension))
        count = builder.emit<LLVM::MulOp>(
            count, describe(buffer).size(builder, builder.getLoc(), dimension));
    llvm::append_values(fields, emitAddress(buffer), count);
    if (withTypes)
      fields.push_back(builder.emitInteger(*getProbedType(type)));
  }
  return builder.emitStackStruct(fields);
}

void ScalingCall::emit(ScaleOp op) {
  builder.emitCall("ampScale", nullptr,
                   {emitArrays(op.getValues()),
                    emitCount(op.getValues().size()),
                    emitScale(op.getScale())});
}

void ScalingCall::emit(UnscaleOp op) {
  Value culprit = emitFallibleCall(
      "ampUnscaleOp", builder.getI64Type(),
      {builder.emitLocation(), emitArrays(op.getValues()),
       emitCount(op.getValues().size()), emitScale(op.getScale())});
  op.getCulprit().replaceAllUsesWith(culprit);
  op.getFinite().replaceAllUsesWith(builder.emit<LLVM::ICmpOp>(
      LLVM::ICmpPredicate::slt, culprit, builder.emitInteger(0)));
}

void ScalingCall::emit(AllReduceOp op) {
  builder.emitCheckedCall("ampAllReduceOp",
                          {builder.emitLocation(), emitArrays(op.getValues()),
                           emitCount(op.getValues().size())});
}

void ScalingCall::emit(UpdateScaleOp op) {
  AmpScalerParams params = Scaler::parse(op.getScaler(), op)->params;
  ArrayAttr names = op.getNames().value_or(builder.getArrayAttr({}));
  std::string joined;
  for (StringRef name : names.getAsValueRange<StringAttr>())
    joined += name.split('\0').first.str() + '\0';
  Value lossIsFinite =
      builder.emit<LLVM::ZExtOp>(builder.getI32Type(), op.getLossIsFinite());
  op.getStatus().replaceAllUsesWith(emitFallibleCall(
      "ampUpdateScaleOp", builder.getI32Type(),
      {builder.emitLocation(), builder.emitConstants(ArrayRef(params)),
       builder.emitString(joined), emitCount(names.size()), op.getCulprit(),
       lossIsFinite, emitAddress(op.getValues()[0]),
       emitAddress(op.getValues()[1])}));
}

void ScalingCall::emit(ProbeOp op) {
  ValueRange values = op.getValues();
  Value answer = builder.emitCall(
      "ampProbe", builder.getI32Type(),
      {op.getNumber(), builder.emitInteger(*parseProbeStep(op.getStep()), 32),
       values.empty() ? builder.emitNull()
                      : emitArrays(values, /*withTypes=*/true),
       emitCount(values.size())});
  op.getAnswer().replaceAllUsesWith(builder.emit<LLVM::ICmpOp>(
      LLVM::ICmpPredicate::ne, answer, builder.emitInteger(0, 32)));
}

LogicalResult mlir::amp::lowerAmpOps(ModuleOp module, RuntimeBuilder &builder,
                                     const LLVMTypeConverter &converter) {
  WalkResult result = module.walk([&](Operation *op) -> WalkResult {
    if (!isa_and_present<AmpDialect>(op->getDialect()) || isa<FakeQuantOp>(op))
      return WalkResult::advance();
    if (failed(checkReadyForRuntime(op)))
      return failure();
    builder.moveTo(op);
    TypeSwitch<Operation *>(op)
        .Case<AllReduceOp, ProbeOp, ScaleOp, UnscaleOp, UpdateScaleOp>(
            [&](auto typed) { ScalingCall(builder, converter).emit(typed); });
    op->erase();
    return WalkResult::advance();
  });
  return failure(result.wasInterrupted());
}
