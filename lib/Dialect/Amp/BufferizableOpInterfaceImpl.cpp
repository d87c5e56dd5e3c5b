//===- BufferizableOpInterfaceImpl.cpp - Bufferization of amp ops ---------===//

#include "Dialect/Amp/Scaler.h"
#include "amp/Dialect/Amp/AmpOps.h"

#include "mlir/Dialect/Bufferization/IR/DstBufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace mlir::amp;
using namespace mlir::bufferization;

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
        if (auto type = cast<MemRefType>(dense.getType()); !isDense(type)) {
          dense = rewriter.create<memref::AllocOp>(
              loc, memref::getMixedSizes(rewriter, loc, *buffer),
              type.getElementType());
          rewriter.create<memref::CopyOp>(loc, *buffer, dense);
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
} // namespace

void mlir::amp::registerBufferizableOpInterfaceExternalModels(
    DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, AmpDialect *) {
    AllReduceOp::attachInterface<UpdateModel<AllReduceOp>>(*context);
    ScaleOp::attachInterface<UpdateModel<ScaleOp>>(*context);
    UnscaleOp::attachInterface<UpdateModel<UnscaleOp>>(*context);
    UpdateScaleOp::attachInterface<UpdateModel<UpdateScaleOp>>(*context);
  });
}
