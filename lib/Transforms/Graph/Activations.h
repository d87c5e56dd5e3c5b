//===- Activations.h - Recognising activation functions ---------*- C++ -*-===//

#ifndef AMP_LIB_TRANSFORMS_GRAPH_ACTIVATIONS_H
#define AMP_LIB_TRANSFORMS_GRAPH_ACTIVATIONS_H

#include "Transforms/Graph/ScalarProgram.h"
#include "amp/Dialect/Dnn/DnnOps.h"

namespace mlir::amp {

/// The values of `program` that are an activation of `x`, computed in f32, each
/// with the post-op that does the same.
DenseMap<Value, dnn::PostOpAttr> findActivations(const ScalarProgram &program,
                                                 Value x);

/// One post-op that does both, if both clamp and their ranges overlap.
dnn::PostOpAttr mergeClamps(dnn::PostOpAttr first, dnn::PostOpAttr second);

} // namespace mlir::amp

#endif // AMP_LIB_TRANSFORMS_GRAPH_ACTIVATIONS_H
