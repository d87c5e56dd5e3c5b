//===- Pipelines.cpp - The passes, put in order ---------------------------===//

#include "amp/Pipelines/Pipelines.h"
#include "Pipelines/Lowering.h"
#include "amp/Conversion/Passes.h"
#include "amp/Precision/Passes.h"
#include "amp/Transforms/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace mlir::amp;

static void addCleanUp(OpPassManager &pm) {
  pm.addPass(createCanonicalizerPass());
  pm.addPass(createCSEPass());
}

static void addFolding(OpPassManager &pm,
                       const MixedPrecisionOptions &options) {
  if (options.fold)
    pm.addPass(createFoldConvBNPass());
}

static void addNarrowing(OpPassManager &pm,
                         const MixedPrecisionOptions &options) {
  pm.addPass(createAssignPrecisionPass({options.type}));
  pm.addPass(createInsertCastsPass());
}

void mlir::amp::buildMixedPrecisionPipeline(
    OpPassManager &pm, const MixedPrecisionOptions &options) {
  addFolding(pm, options);
  addNarrowing(pm, options);
}

void mlir::amp::buildToOneDnnPipeline(OpPassManager &pm,
                                      const MixedPrecisionOptions &options) {
  pm.addNestedPass<func::FuncOp>(createConvertTosaPass());
  pm.addPass(createInlinerPass());
  addCleanUp(pm);
  pm.addNestedPass<func::FuncOp>(createRaiseToDnnPass());
  addFolding(pm, options);
  pm.addNestedPass<func::FuncOp>(createFusePostOpsPass());
  pm.addNestedPass<func::FuncOp>(createFuseElementwisePass());
  addNarrowing(pm, options);
  pm.addNestedPass<func::FuncOp>(createAssignLayoutsPass());
  addCleanUp(pm);
  pm.addPass(createHoistPreparePass());
}

void mlir::amp::buildToLlvmPipeline(OpPassManager &pm,
                                    const MixedPrecisionOptions &options) {
  buildToOneDnnPipeline(pm, options);
  addLoweringPasses(pm);
}

void mlir::amp::registerPasses() {
  registerAmpConversionPasses();
  registerAmpPrecisionPasses();
  registerAmpTransformsPasses();
  using Registration = PassPipelineRegistration<MixedPrecisionOptions>;
  Registration("amp-mixed-precision",
               "Fold batch norm, assign precision and insert casts",
               buildMixedPrecisionPipeline);
  Registration("amp-to-onednn",
               "Compile to fused, narrowed and prepared dnn ops on tensors",
               buildToOneDnnPipeline);
  Registration("amp-to-llvm",
               "Compile to the LLVM dialect, with calls to the runtime",
               buildToLlvmPipeline);
}
