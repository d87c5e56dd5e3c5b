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

/// The host's arrays do not change during a call, which frees loops of the
/// load.
static Value emitFieldLoad(RuntimeBuilder &builder, Type type, Value address) {
  auto load = builder.emit<LLVM::LoadOp>(type, address);
  load.setInvariant(true);
  return load;
}

static Value emitSizeAddress(RuntimeBuilder &builder, ArrayFields array,
                             int64_t dimension) {
  Value sizes = emitFieldLoad(builder, builder.getPointerType(), array.sizes);
  return builder.emitElementAddress(builder.getI64Type(), sizes, dimension);
}

static Value emitCast(RuntimeBuilder &builder, Type type, Value value) {
  if (value.getType() == type)
    return value;
  return builder.emit<UnrealizedConversionCastOp>(type, value).getResult(0);
}

/// Gives the argument in its converted type.
static Value readArgument(RuntimeBuilder &builder, ArrayFields array, Type type,
                          const LLVMTypeConverter &converter) {
  Value data = emitFieldLoad(builder, builder.getPointerType(), array.data);
  if (isa<dnn::PackedType>(type))
    return data;
  auto buffer = dyn_cast<MemRefType>(type);
  if (!buffer)
    return builder.emit<LLVM::LoadOp>(converter.convertType(type), data);

  SmallVector<Value> sizes(buffer.getRank()), strides(buffer.getRank());
  Value stride = builder.emitInteger(1);
  for (int64_t dimension : llvm::reverse(llvm::seq(buffer.getRank()))) {
    sizes[dimension] =
        buffer.isDynamicDim(dimension)
            ? emitFieldLoad(builder, builder.getI64Type(),
                            emitSizeAddress(builder, array, dimension))
            : builder.emitInteger(buffer.getDimSize(dimension));
    strides[dimension] = stride;
    stride = builder.emit<LLVM::MulOp>(stride, sizes[dimension]);
  }
  SmallVector<Value> fields = {data, data, builder.emitInteger(0)};
  fields.append(sizes);
  fields.append(strides);
  return MemRefDescriptor::pack(builder, builder.getLoc(), converter, buffer,
                                fields);
}

static void writeResult(RuntimeBuilder &builder, ArrayFields array,
                        Value result, const LLVMTypeConverter &converter) {
  Type type = result.getType();
  Value value = emitCast(builder, converter.convertType(type), result);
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
    // At the start, since no allocation may follow a write to state.
    OpBuilder::InsertPoint place = builder.saveInsertionPoint();
    builder.setInsertionPointToStart(&place.getBlock()->getParent()->front());
    data = builder.emitCheckedPointerCall("ampAllocate",
                                          builder.emitInteger(kScalarBytes));
    builder.restoreInsertionPoint(place);
    builder.emit<LLVM::StoreOp>(value, data);
  }
  builder.emit<LLVM::StoreOp>(data, array.data);
}

/// The first user of `value` if one block has them all, or else null.
static Operation *findFirstUser(Value value) {
  Operation *first = nullptr;
  for (Operation *user : value.getUsers()) {
    if (first && user->getBlock() != first->getBlock())
      return nullptr;
    if (!first || user->isBeforeInBlock(first))
      first = user;
  }
  return first;
}

// A model may have thousands of weights. Each is read as late, and written as
// early, as can be: LLVM takes quadratic time over values that are all alive.

static void readArguments(Block &block, Value arrays, RuntimeBuilder &builder,
                          const LLVMTypeConverter &converter) {
  auto arguments = block.getArguments().take_front(
      cast<BlockArgument>(arrays).getArgNumber());
  // All places come first, since each insertion makes the block count its ops.
  auto places = llvm::map_to_vector(arguments, [&](Value argument) {
    // A scalar is read before any call can change the host's memory.
    Operation *user = argument.getType().isIntOrIndexOrFloat()
                          ? nullptr
                          : findFirstUser(argument);
    return user ? user : &block.front();
  });
  for (auto [index, argument, place] : llvm::enumerate(arguments, places)) {
    if (argument.use_empty())
      continue;
    builder.moveTo(place);
    Value value = readArgument(builder, ArrayFields(builder, arrays, index),
                               argument.getType(), converter);
    argument.replaceAllUsesWith(emitCast(builder, argument.getType(), value));
  }
}

static void writeResults(Region &body, Value arrays, RuntimeBuilder &builder,
                         const LLVMTypeConverter &converter) {
  auto exits = llvm::to_vector(body.getOps<func::ReturnOp>());
  for (func::ReturnOp exit : exits) {
    for (auto [index, result] : llvm::enumerate(exit.getOperands())) {
      builder.moveTo(exit);
      Operation *producer = result.getDefiningOp();
      if (producer && exits.size() == 1 &&
          !result.getType().isIntOrIndexOrFloat())
        builder.setInsertionPointAfter(producer);
      writeResult(builder, ArrayFields(builder, arrays, index), result,
                  converter);
    }
    exit.getOperandsMutable().clear();
  }
}

void mlir::amp::addEntryPoint(StringRef name, func::FuncOp function,
                              bool isCalled, RuntimeBuilder &builder,
                              const LLVMTypeConverter &converter) {
  builder.moveTo(function);
  Type pointer = builder.getPointerType();
  auto entry = builder.emit<func::FuncOp>(name, function.getFunctionType());
  if (isCalled) {
    builder.setInsertionPointToStart(entry.addEntryBlock());
    builder.emit<func::ReturnOp>(
        builder.emit<func::CallOp>(function, entry.getArguments())
            .getResults());
  } else {
    entry.getBody().takeBody(function.getBody());
    function.erase();
  }

  Block &block = entry.front();
  unsigned count = block.getNumArguments();
  Value arguments = block.addArgument(pointer, entry.getLoc());
  Value results = block.addArgument(pointer, entry.getLoc());
  writeResults(entry.getBody(), results, builder, converter);
  readArguments(block, arguments, builder, converter);
  block.eraseArguments(0, count);
  entry.setType(builder.getFunctionType({pointer, pointer}, {}));
}
