//===- Probe.h - The steps of amp.probe -------------------------*- C++ -*-===//

#ifndef AMP_LIB_DIALECT_AMP_PROBE_H
#define AMP_LIB_DIALECT_AMP_PROBE_H

#include "amp/Dialect/Amp/AmpOps.h"
#include "amp/Runtime/Probe.h"

namespace mlir::amp {

/// The number by which the probes of an op will name it.
constexpr StringLiteral kProbedAttrName = "amp.probed";

/// What a failure names as its place, in code that equal switched ops share.
constexpr StringLiteral kSwitchedOpPlace = "<switched op>";

StringRef getProbeStepName(AmpProbeStep step);
std::optional<AmpProbeStep> parseProbeStep(StringRef name);

/// How a probe shows the elements of `type`, if it can.
std::optional<AmpProbedType> getProbedType(Type type);

bool isProbeOfWeights(Operation *op);

/// Whether `op` is an `amp.fake_quant` that belongs to the narrow version of
/// its user, as those of `--amp-emulate` do.
bool isEmulation(Operation *op);

/// Makes each `amp.fake_quant` under `root` a part of the model as written.
void adoptEmulation(Operation *root);

/// Gives `to` what `--amp-mark-probes` left on `from`.
void copyProbeMarks(Operation *from, Operation *to);

} // namespace mlir::amp

#endif // AMP_LIB_DIALECT_AMP_PROBE_H
