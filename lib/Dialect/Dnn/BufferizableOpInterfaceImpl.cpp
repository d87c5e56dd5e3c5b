//===- BufferizableOpInterfaceImpl.cpp - Bufferization of dnn ops ---------===//

#include "Dialect/ReadOnlyModel.h"
#include "amp/Dialect/Dnn/DnnOps.h"

#include "mlir/Dialect/Bufferization/IR/DstBufferizableOpInterfaceImpl.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace mlir::bufferization;
using namespace mlir::dnn;

/// Creates a copy of `op` that takes buffers and gives `resultTypes`.
static FailureOr<Operation *>
cloneOnBuffers(Operation *op, TypeRange resultTypes, RewriterBase &rewriter,
               const BufferizationOptions &options, BufferizationState &state) {
  OperationState buffered(op->getLoc(), op->getName());
  for (Value operand : op->getOperands()) {
    FailureOr<Value> buffer = isa<TensorType>(operand.getType())
                                  ? getBuffer(rewriter, operand, options, state)
                                  : operand;
    if (failed(buffer))
      return failure();
    buffered.addOperands(*buffer);
  }
  buffered.addTypes(resultTypes);
  buffered.addAttributes(op->getAttrs());
  return rewriter.create(buffered);
}

namespace {

template <typename OpType>
struct PrimitiveModel
    : DstBufferizableOpInterfaceExternalModel<PrimitiveModel<OpType>, OpType> {
  bool bufferizesToMemoryRead(Operation *op, OpOperand &operand,
                              const AnalysisState &) const {
    if (!cast<DestinationStyleOpInterface>(op).isDpsInit(&operand))
      return true;
    auto contraction = dyn_cast<ContractionOpInterface>(op);
    return contraction && contraction.hasSum();
  }

  LogicalResult bufferize(Operation *op, RewriterBase &rewriter,
                          const BufferizationOptions &options,
                          BufferizationState &state) const {
    FailureOr<Operation *> buffered =
        cloneOnBuffers(op, TypeRange(), rewriter, options, state);
    if (failed(buffered))
      return failure();
    replaceOpWithBufferizedValues(
        rewriter, op,
        cast<DestinationStyleOpInterface>(*buffered).getDpsInits());
    return success();
  }
};

struct PackModel : amp::ReadOnlyModel<PackModel, PackOp> {
  LogicalResult bufferize(Operation *op, RewriterBase &rewriter,
                          const BufferizationOptions &options,
                          BufferizationState &state) const {
    FailureOr<Operation *> buffered =
        cloneOnBuffers(op, op->getResultTypes(), rewriter, options, state);
    if (failed(buffered))
      return failure();
    rewriter.replaceOp(op, *buffered);
    return success();
  }
};

} // namespace

template <typename... OpTypes>
static void attachPrimitiveModels(MLIRContext &context) {
  (OpTypes::template attachInterface<PrimitiveModel<OpTypes>>(context), ...);
}

void mlir::dnn::registerBufferizableOpInterfaceExternalModels(
    DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, DnnDialect *) {
    attachPrimitiveModels<AttentionOp, BatchNormOp, ConvolutionOp, LayerNormOp,
                          MatmulOp, PoolOp, ReorderOp, SoftmaxOp>(*context);
    attachPrimitiveModels<
        BatchNormBackwardOp, BatchNormTrainingOp, ConvolutionBackwardDataOp,
        ConvolutionBackwardWeightsOp, LayerNormBackwardOp, PoolBackwardOp>(
        *context);
    PackOp::attachInterface<PackModel>(*context);
  });
}
