//===- Pipelines.cpp - The passes, put in order ---------------------------===//

#include "amp/Pipelines/Pipelines.h"
#include "amp/Conversion/Passes.h"
#include "amp/Precision/Passes.h"
#include "amp/Transforms/Passes.h"

#include "mlir/Pass/PassManager.h"

using namespace mlir;
using namespace mlir::amp;

void mlir::amp::buildMixedPrecisionPipeline(
    OpPassManager &pm, const MixedPrecisionOptions &options) {}

void mlir::amp::registerPasses() {
  registerAmpConversionPasses();
  registerAmpPrecisionPasses();
  registerAmpTransformsPasses();
  PassPipelineRegistration<MixedPrecisionOptions>(
      "amp-mixed-precision",
      "Fold batch norm, assign precision and insert casts",
      buildMixedPrecisionPipeline);
}
