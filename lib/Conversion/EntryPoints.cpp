//===- EntryPoints.cpp - Functions that a host can call -------------------===//

#include "Conversion/RuntimeLowering.h"
#include "amp/Dialect/Dnn/DnnOps.h"

#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"

using namespace mlir;
using namespace mlir::amp;

/// Enough for a scalar of any type that a signature may have.
constexpr int64_t kScalarBytes = 16;

namespace {
/// The addresses of the two fields of an `AmpArray`.
struct ArrayFields {
  ArrayFields(RuntimeBuilder &builder, Value arrays, int64_t index)
      : data(builder.emitElementAddress(builder.getPointerType(), arrays,
                                        2 * index)),
        sizes(builder.emitElementAddress(builder.getPointerType(), arrays,
                                         2 * index + 1)) {}

  Value data, sizes;
};
} // namespace

static Value emitSizeAddress(RuntimeBuilder &builder, ArrayFields array,
                             int64_t dimension) {
  Value sizes =
      builder.emit<LLVM::LoadOp>(builder.getPointerType(), array.sizes);
  return builder.emitElementAddress(builder.getI64Type(), sizes, dimension);
}

/// Appends the values that stand for one argument after conversion.
static void readArgument(RuntimeBuilder &builder, ArrayFields array, Type type,
                         const LLVMTypeConverter &converter,
                         SmallVectorImpl<Value> &arguments) {
  Value data = builder.emit<LLVM::LoadOp>(builder.getPointerType(), array.data);
  if (isa<dnn::PackedType>(type))
    return arguments.push_back(data);
  auto buffer = dyn_cast<MemRefType>(type);
  if (!buffer)
    return arguments.push_back(
        builder.emit<LLVM::LoadOp>(converter.convertType(type), data));

  SmallVector<Value> sizes(buffer.getRank()), strides(buffer.getRank());
  Value stride = builder.emitInteger(1);
  for (int64_t dimension : llvm::reverse(llvm::seq(buffer.getRank()))) {
    sizes[dimension] = buffer.isDynamicDim(dimension)
                           ? builder.emit<LLVM::LoadOp>(
                                 builder.getI64Type(),
                                 emitSizeAddress(builder, array, dimension))
                           : builder.emitInteger(buffer.getDimSize(dimension));
    strides[dimension] = stride;
    stride = builder.emit<LLVM::MulOp>(stride, sizes[dimension]);
  }
  llvm::append_values(arguments, data, data, builder.emitInteger(0));
  arguments.append(sizes);
  arguments.append(strides);
}

static void writeResult(RuntimeBuilder &builder, ArrayFields array, Type type,
                        Value value) {
  Value data = value;
  if (auto buffer = dyn_cast<MemRefType>(type)) {
    MemRefDescriptor descriptor(value);
    data = descriptor.alignedPtr(builder, builder.getLoc());
    for (int64_t dimension : llvm::seq(buffer.getRank())) {
      Value size = descriptor.size(builder, builder.getLoc(), dimension);
      builder.emit<LLVM::StoreOp>(size,
                                  emitSizeAddress(builder, array, dimension));
    }
  } else if (!isa<dnn::PackedType>(type)) {
    data = builder.emitCheckedPointerCall("ampAllocate",
                                          builder.emitInteger(kScalarBytes));
    builder.emit<LLVM::StoreOp>(value, data);
  }
  builder.emit<LLVM::StoreOp>(data, array.data);
}

void mlir::amp::addEntryPoint(StringRef name, LLVM::LLVMFuncOp function,
                              FunctionType type, RuntimeBuilder &builder,
                              const LLVMTypeConverter &converter) {
  builder.moveTo(function);
  Type pointer = builder.getPointerType();
  LLVM::LLVMFuncOp entry =
      builder.startFunction(name, {pointer, pointer}, LLVM::Linkage::External);

  SmallVector<Value> arguments;
  for (auto [index, input] : llvm::enumerate(type.getInputs()))
    readArgument(builder, ArrayFields(builder, entry.getArgument(0), index),
                 input, converter, arguments);
  Value results = builder.emit<LLVM::CallOp>(function, arguments).getResult();
  builder.emitCheckedCall("ampCurrentStatus", {});

  for (auto [index, output] : llvm::enumerate(type.getResults())) {
    Value result = results;
    if (type.getNumResults() > 1)
      result = builder.emit<LLVM::ExtractValueOp>(results,
                                                  static_cast<int64_t>(index));
    writeResult(builder, ArrayFields(builder, entry.getArgument(1), index),
                output, result);
  }
  builder.emit<LLVM::ReturnOp>(ValueRange());
}
