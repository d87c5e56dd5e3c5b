//===- DnnTrainingOps.cpp - Verifiers of the dnn ops of training ----------===//

#include "Dialect/Dnn/Verifiers.h"

using namespace mlir;
using namespace mlir::dnn;

LogicalResult ConvolutionBackwardDataOp::verify() {
  return verifyConvolution(*this, getGroups(), getInit(), getWeights(),
                           {"a gradient", getGradient()});
}

LogicalResult ConvolutionBackwardWeightsOp::verify() {
  if (failed(verifyConvolution(*this, getGroups(), getSource(), getInit(),
                               {"a gradient", getGradient()})))
    return failure();
  return verifyShapes(*this, getInit().getType().getDimSize(0),
                      {{"a bias", getBiasInit()}});
}

LogicalResult PoolBackwardOp::verify() {
  if ((getKind() == PoolKind::Max) != static_cast<bool>(getSource()))
    return emitOpError("takes a source if and only if its kind is 'max'");
  if (failed(verifyPooling(*this, getWindow(), getInit(),
                           {"a gradient", getGradient()})))
    return failure();
  return verifyShapes(*this, getInit().getType().getShape(),
                      {{"a source", getSource()}});
}

LogicalResult BatchNormTrainingOp::verify() {
  return verifyBatchNorm(*this, getLayout(), getSource(),
                         {{"a scale", getScale()},
                          {"a shift", getShift()},
                          {"a mean", getMeanInit()},
                          {"a variance", getVarianceInit()}},
                         {{"an addend", getAddend()}, {"a result", getInit()}});
}

LogicalResult BatchNormBackwardOp::verify() {
  return verifyBatchNorm(*this, getLayout(), getSource(),
                         {{"a scale", getScale()},
                          {"a mean", getMean()},
                          {"an inverse deviation", getInverseDeviation()},
                          {"a scale's gradient", getScaleInit()},
                          {"a shift's gradient", getShiftInit()}},
                         {{"a gradient", getGradient()},
                          {"a gate", getGate()},
                          {"a result", getInit()}});
}

LogicalResult LayerNormBackwardOp::verify() {
  ArrayRef<int64_t> shape = getSource().getType().getShape();
  if (shape.empty())
    return emitOpError("expects a source of rank 1 or more");
  if (failed(verifyOperands(*this)) ||
      failed(verifyShapes(
          *this, shape,
          {{"a gradient", getGradient()}, {"a result", getInit()}})) ||
      failed(verifyShapes(*this, shape.drop_back(),
                          {{"a mean", getMean()},
                           {"an inverse deviation", getInverseDeviation()}})))
    return failure();
  return verifyShapes(*this, shape.back(),
                      {{"a scale", getScale()},
                       {"a scale's gradient", getScaleInit()},
                       {"a shift's gradient", getShiftInit()}});
}
