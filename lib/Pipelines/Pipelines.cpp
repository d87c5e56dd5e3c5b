//===- Pipelines.cpp - The passes, put in order ---------------------------===//

#include "amp/Pipelines/Pipelines.h"
#include "Pipelines/Lowering.h"
#include "Pipelines/Stages.h"
#include "amp/Conversion/Passes.h"
#include "amp/Emulation/Passes.h"
#include "amp/Precision/Passes.h"
#include "amp/Transforms/Passes.h"
#include "amp/Transforms/TrainingPasses.h"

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

/// Does nothing unless the policy has formats.
static void addEmulation(OpPassManager &pm,
                         const MixedPrecisionOptions &options) {
  EmulatePassOptions emulation;
  emulation.type = options.type;
  emulation.isOptional = true;
  pm.addPass(createEmulatePass(emulation));
}

static void addNarrowing(OpPassManager &pm,
                         const MixedPrecisionOptions &options) {
  pm.addPass(createAssignPrecisionPass({options.type}));
  pm.addPass(createInsertCastsPass());
}

/// The report is written last, and so only if all the passes succeed.
static void addReportedPasses(OpPassManager &pm,
                              const MixedPrecisionOptions &options,
                              function_ref<void()> addPasses) {
  bool isReported = options.remarks || !options.report.empty();
  if (isReported)
    pm.addPass(createStartReportPass({options.remarks}));
  addPasses();
  if (isReported)
    pm.addPass(createFinishReportPass({options.report}));
}

void mlir::amp::addSelectionPasses(OpPassManager &pm,
                                   const MixedPrecisionOptions &options) {
  pm.addPass(createApplyPolicyPass({options.policy}));
}

static void addRaisingAndFusion(OpPassManager &pm,
                                const MixedPrecisionOptions &options) {
  pm.addPass(createCheckLimitsPass());
  pm.addPass(createLossScalePass({options.type}));
  pm.addNestedPass<func::FuncOp>(createConvertTosaPass());
  pm.addNestedPass<func::FuncOp>(createLiftBranchesPass());
  pm.addPass(createInlinerPass());
  pm.addPass(createRestorePinsPass());
  addCleanUp(pm);
  pm.addNestedPass<func::FuncOp>(createRaiseToDnnPass());
  addCleanUp(pm);
  pm.addNestedPass<func::FuncOp>(createAbsorbMovesPass());
  pm.addNestedPass<func::FuncOp>(createSimplifyAttentionPass());
  addFolding(pm, options);
  addEmulation(pm, options);
  pm.addNestedPass<func::FuncOp>(createFuseBatchNormPass());
  pm.addNestedPass<func::FuncOp>(createFuseLookupsPass());
  pm.addNestedPass<func::FuncOp>(createFusePostOpsPass());
  pm.addNestedPass<func::FuncOp>(createFuseElementwisePass());
}

void mlir::amp::addOneDnnPasses(OpPassManager &pm,
                                const MixedPrecisionOptions &options,
                                bool narrowWeights) {
  addRaisingAndFusion(pm, options);
  addNarrowing(pm, options);
  if (narrowWeights)
    pm.addPass(createNarrowWeightsPass());
  pm.addPass(createStripPolicyPass());
  pm.addPass(createSaveAsStoredPass());
  pm.addNestedPass<func::FuncOp>(createAssignLayoutsPass());
  addCleanUp(pm);
  pm.addNestedPass<func::FuncOp>(createFuseCastsPass());
  pm.addNestedPass<func::FuncOp>(createMergeMatmulsPass());
  // Layers that share their weights then share the concatenations too.
  pm.addPass(createCSEPass());
  GroupParametersPassOptions grouping;
  grouping.onlyMarked = true;
  pm.addPass(createGroupParametersPass(grouping));
  pm.addNestedPass<func::FuncOp>(createFuseUpdatesPass());
  pm.addPass(createHoistPreparePass());
}

void mlir::amp::addSwitchedPasses(OpPassManager &pm,
                                  const MixedPrecisionOptions &options,
                                  bool narrowWeights, StringRef entry) {
  addRaisingAndFusion(pm, options);
  pm.addPass(createMarkProbesPass({options.type, narrowWeights, entry.str()}));
  pm.addPass(createStripPolicyPass());
  // Layouts do not cross branches, so they come first.
  pm.addPass(createSaveAsStoredPass());
  pm.addNestedPass<func::FuncOp>(createAssignLayoutsPass());
  pm.addPass(createInsertSwitchesPass());
  addCleanUp(pm);
  pm.addPass(createHoistPreparePass());
}

void mlir::amp::buildMixedPrecisionPipeline(
    OpPassManager &pm, const MixedPrecisionOptions &options) {
  addReportedPasses(pm, options, [&] {
    pm.addPass(createLossScalePass({options.type}));
    // No pass here drops a pin, so without a policy there is nothing to mark.
    if (!options.policy.empty())
      addSelectionPasses(pm, options);
    addFolding(pm, options);
    addEmulation(pm, options);
    addNarrowing(pm, options);
    if (!options.policy.empty())
      pm.addPass(createStripPolicyPass());
  });
}

void mlir::amp::buildToOneDnnPipeline(OpPassManager &pm,
                                      const MixedPrecisionOptions &options) {
  addReportedPasses(pm, options, [&] {
    addSelectionPasses(pm, options);
    addOneDnnPasses(pm, options);
  });
}

void mlir::amp::buildToLlvmPipeline(OpPassManager &pm,
                                    const MixedPrecisionOptions &options) {
  addReportedPasses(pm, options, [&] {
    addSelectionPasses(pm, options);
    addOneDnnPasses(pm, options);
    addLoweringPasses(pm);
  });
}

void mlir::amp::registerPasses() {
  registerAmpConversionPasses();
  registerAmpEmulationPasses();
  registerAmpPrecisionPasses();
  registerAmpTrainingPasses();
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
