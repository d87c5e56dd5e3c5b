//===- BufferizableOpInterfaceImpl.cpp - Bufferization of amp ops ---------===//

#include "Dialect/Amp/Scaler.h"
#include "Dialect/ReadOnlyModel.h"
#include "amp/Dialect/Amp/AmpOps.h"
#include "amp/Dialect/Amp/FormatOps.h"

#include "mlir/Dialect/Bufferization/IR/DstBufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace mlir::amp;
using namespace mlir::bufferization;

static Value copyToDense(OpBuilder &builder, Location loc, Value buffer) {
  Value dense = builder.create<memref::AllocOp>(
      loc, memref::getMixedSizes(builder, loc, buffer),
      cast<MemRefType>(buffer.getType()).getElementType());
  builder.create<memref::CopyOp>(loc, buffer, dense);
  return dense;
}

namespace {
template <typename OpType>
struct UpdateModel
    : DstBufferizableOpInterfaceExternalModel<UpdateModel<OpType>, OpType> {
  LogicalResult bufferize(Operation *op, RewriterBase &rewriter,
                          const BufferizationOptions &options,
                          BufferizationState &state) const {
    Location loc = op->getLoc();
    OperationState buffered(loc, op->getName());
    SmallVector<Value> results;
    // A value with gaps is updated in a dense copy, and then written back.
    SmallVector<std::pair<Value, Value>> copies;
    for (OpOperand &operand : op->getOpOperands()) {
      FailureOr<Value> buffer =
          isa<TensorType>(operand.get().getType())
              ? getBuffer(rewriter, operand.get(), options, state)
              : operand.get();
      if (failed(buffer))
        return failure();
      Value dense = *buffer;
      if (cast<DestinationStyleOpInterface>(op).isDpsInit(&operand)) {
        results.push_back(*buffer);
        if (!isDense(cast<MemRefType>(dense.getType()))) {
          dense = copyToDense(rewriter, loc, *buffer);
          copies.emplace_back(dense, *buffer);
        }
      }
      buffered.addOperands(dense);
    }
    buffered.addTypes(
        TypeRange(op->getResultTypes()).drop_front(results.size()));
    buffered.addAttributes(op->getAttrs());
    llvm::append_range(results, rewriter.create(buffered)->getResults());
    for (auto [dense, original] : copies)
      rewriter.create<memref::CopyOp>(loc, dense, original);
    replaceOpWithBufferizedValues(rewriter, op, results);
    return success();
  }
};

struct ProbeModel : amp::ReadOnlyModel<ProbeModel, ProbeOp> {
  LogicalResult bufferize(Operation *op, RewriterBase &rewriter,
                          const BufferizationOptions &options,
                          BufferizationState &state) const {
    auto probe = cast<ProbeOp>(op);
    SmallVector<Value> buffers;
    for (Value value : probe.getValues()) {
      FailureOr<Value> buffer = isa<TensorType>(value.getType())
                                    ? getBuffer(rewriter, value, options, state)
                                    : value;
      if (failed(buffer))
        return failure();
      buffers.push_back(isDense(cast<MemRefType>(buffer->getType()))
                            ? *buffer
                            : copyToDense(rewriter, op->getLoc(), *buffer));
    }
    rewriter.replaceOpWithNewOp<ProbeOp>(op, probe.getType(), probe.getNumber(),
                                         probe.getStep(), buffers);
    return success();
  }
};

/// The result gets a dense buffer of its own.
struct FakeQuantBufferModel
    : amp::ReadOnlyModel<FakeQuantBufferModel, FakeQuantOp> {
  bool bufferizesToAllocation(Operation *, Value) const { return true; }

  FailureOr<BufferLikeType> getBufferType(Operation *, Value result,
                                          const BufferizationOptions &,
                                          const BufferizationState &,
                                          SmallVector<Value> &) const {
    return cast<BufferLikeType>(getMemRefTypeWithStaticIdentityLayout(
        cast<TensorType>(result.getType())));
  }

  LogicalResult bufferize(Operation *op, RewriterBase &rewriter,
                          const BufferizationOptions &options,
                          BufferizationState &state) const {
    FailureOr<Value> source =
        getBuffer(rewriter, op->getOperand(0), options, state);
    if (failed(source))
      return failure();
    Location loc = op->getLoc();
    auto type = cast<TensorType>(op->getResult(0).getType());
    SmallVector<Value> sizes;
    for (int64_t dimension : llvm::seq(type.getRank()))
      if (type.isDynamicDim(dimension))
        sizes.push_back(
            rewriter.create<memref::DimOp>(loc, *source, dimension));
    FailureOr<Value> result = options.createAlloc(
        rewriter, loc, MemRefType::get(type.getShape(), type.getElementType()),
        sizes);
    if (failed(result))
      return failure();
    rewriter.create<FakeQuantOp>(loc, TypeRange(), ValueRange{*source, *result},
                                 op->getAttrs());
    replaceOpWithBufferizedValues(rewriter, op, *result);
    return success();
  }
};
} // namespace

void mlir::amp::registerBufferizableOpInterfaceExternalModels(
    DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, AmpDialect *) {
    AllReduceOp::attachInterface<UpdateModel<AllReduceOp>>(*context);
    ProbeOp::attachInterface<ProbeModel>(*context);
    FakeQuantOp::attachInterface<FakeQuantBufferModel>(*context);
    ScaleOp::attachInterface<UpdateModel<ScaleOp>>(*context);
    UnscaleOp::attachInterface<UpdateModel<UnscaleOp>>(*context);
    UpdateScaleOp::attachInterface<UpdateModel<UpdateScaleOp>>(*context);
  });
}
