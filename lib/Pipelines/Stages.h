//===- Stages.h - The parts of --amp-to-onednn ------------------*- C++ -*-===//

#ifndef AMP_PIPELINES_STAGES_H
#define AMP_PIPELINES_STAGES_H

#include "amp/Pipelines/Pipelines.h"

#include "mlir/Pass/PassManager.h"

namespace mlir::amp {

/// Applies the policy, which needs the IR as the user wrote it.
void addSelectionPasses(OpPassManager &pm,
                        const MixedPrecisionOptions &options);

/// What follows that, without the passes that start and finish a report.
/// `narrowWeights` adds `--amp-narrow-weights`.
void addOneDnnPasses(OpPassManager &pm, const MixedPrecisionOptions &options,
                     bool narrowWeights = false);

/// The same, with a narrow and an f32 version of each op of `entry`.
void addSwitchedPasses(OpPassManager &pm, const MixedPrecisionOptions &options,
                       bool narrowWeights, StringRef entry);

} // namespace mlir::amp

#endif // AMP_PIPELINES_STAGES_H
