//===- TrainingPasses.h - Passes on training steps --------------*- C++ -*-===//

#ifndef AMP_TRANSFORMS_TRAININGPASSES_H
#define AMP_TRANSFORMS_TRAININGPASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir::amp {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "amp/Transforms/TrainingPasses.h.inc"

} // namespace mlir::amp

#endif // AMP_TRANSFORMS_TRAININGPASSES_H
