//===- Pipelines.h - The passes, put in order -------------------*- C++ -*-===//

#ifndef AMP_PIPELINES_PIPELINES_H
#define AMP_PIPELINES_PIPELINES_H

#include "mlir/IR/DialectRegistry.h"
#include "mlir/Pass/PassOptions.h"

namespace mlir::amp {

struct MixedPrecisionOptions : PassPipelineOptions<MixedPrecisionOptions> {
  Option<std::string> type{
      *this, "type",
      llvm::cl::desc("The narrow type, bf16 or f16; f32 means as written"),
      llvm::cl::init("bf16")};
  Option<bool> fold{*this, "fold",
                    llvm::cl::desc("Fold batch norm into convolutions"),
                    llvm::cl::init(true)};
  Option<std::string> policy{
      *this, "policy",
      llvm::cl::desc("A YAML file that changes the built-in policy")};
  Option<std::string> report{
      *this, "report",
      llvm::cl::desc("A JSON file that receives each decision and its reason")};
  Option<bool> remarks{*this, "remarks",
                       llvm::cl::desc("Emit each decision as a remark"),
                       llvm::cl::init(false)};
};

/// Folds batch norm, assigns precision and inserts casts. The result is in the
/// input's dialects. `pm` runs on a module.
void buildMixedPrecisionPipeline(OpPassManager &pm,
                                 const MixedPrecisionOptions &options);

/// Gives `dnn` ops on tensors, fused, narrowed, laid out and prepared.
void buildToOneDnnPipeline(OpPassManager &pm,
                           const MixedPrecisionOptions &options);

/// Goes on from there to the LLVM dialect, with calls to the runtime.
void buildToLlvmPipeline(OpPassManager &pm,
                         const MixedPrecisionOptions &options);

/// Registers every amp-mlir pass and pipeline.
void registerPasses();

/// Registers the dialects that the pipelines read and write, with the
/// interfaces that they rely on.
void registerDialects(DialectRegistry &registry);

} // namespace mlir::amp

#endif // AMP_PIPELINES_PIPELINES_H
