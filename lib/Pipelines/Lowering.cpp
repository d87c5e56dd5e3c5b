//===- Lowering.cpp - From dnn on tensors to LLVM -------------------------===//

#include "Pipelines/Lowering.h"
#include "amp/Conversion/Passes.h"
#include "amp/Transforms/Passes.h"
#include "amp/Transforms/TrainingPasses.h"

#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/BufferizationToMemRef/BufferizationToMemRef.h"
#include "mlir/Conversion/MathToFuncs/MathToFuncs.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/Bufferization/Pipelines/Passes.h"
#include "mlir/Dialect/Bufferization/Transforms/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Dialect/MemRef/Transforms/Passes.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;

void mlir::amp::addLoweringPasses(OpPassManager &pm) {
  pm.addPass(createTileBatchPass());
  pm.addPass(createBufferizePass());
  // Affine ops hide divisions and accesses to memory.
  pm.addPass(createLowerAffinePass());
  // Checks come before canonicalization, which assumes that they hold.
  pm.addNestedPass<func::FuncOp>(createInsertRuntimeChecksPass());
  pm.addPass(createCSEPass());
  pm.addPass(createCanonicalizerPass());
  pm.addNestedPass<func::FuncOp>(createPlaceGradientsPass());
  pm.addPass(createCommitStatePass());
  pm.addPass(createOutlineSwitchesPass());
  pm.addNestedPass<func::FuncOp>(createPlanBuffersPass());
  bufferization::buildBufferDeallocationPipeline(pm, {});
  pm.addNestedPass<func::FuncOp>(
      bufferization::createOptimizeAllocationLivenessPass());
  pm.addPass(createConvertBufferizationToMemRefPass());
  pm.addPass(createFenceCommitPass());

  pm.addPass(createLinalgToTasksPass());
  pm.addPass(createInsertPollsPass());
  pm.addPass(math::createMathExtendToSupportedTypes());
  pm.addPass(createExpandMathPass());
  pm.addPass(createConvertMathToFuncs());
  pm.addPass(arith::createArithEmulateUnsupportedFloats({{"bf16"}, "f32"}));
  pm.addPass(arith::createArithExpandOpsPass({/*includeBf16=*/true}));

  pm.addNestedPass<func::FuncOp>(createExpandViewsPass());
  pm.addPass(memref::createExpandStridedMetadataPass());
  pm.addPass(createLowerAffinePass());
  pm.addPass(createSCFToControlFlowPass());
  pm.addPass(createConvertToLlvmPass());
}
