//===- Probe.cpp - The steps of amp.probe ---------------------------------===//

#include "Dialect/Amp/Probe.h"
#include "amp/Dialect/Amp/FormatOps.h"

using namespace mlir;
using namespace mlir::amp;

constexpr StringLiteral kProbeStepNames[] = {
    "ask_narrow", "ask_wide", "start", "narrow_done", "wide_done", "weights"};

StringRef mlir::amp::getProbeStepName(AmpProbeStep step) {
  return kProbeStepNames[step];
}

std::optional<AmpProbeStep> mlir::amp::parseProbeStep(StringRef name) {
  for (auto [step, known] : llvm::enumerate(kProbeStepNames))
    if (name == known)
      return static_cast<AmpProbeStep>(step);
  return std::nullopt;
}

std::optional<AmpProbedType> mlir::amp::getProbedType(Type type) {
  if (!isa<RankedTensorType, MemRefType>(type))
    return std::nullopt;
  Type element = cast<ShapedType>(type).getElementType();
  if (element.isF32())
    return AMP_PROBED_F32;
  if (element.isBF16())
    return AMP_PROBED_BF16;
  if (element.isF16())
    return AMP_PROBED_F16;
  if (element.isF64())
    return AMP_PROBED_F64;
  return std::nullopt;
}

bool mlir::amp::isProbeOfWeights(Operation *op) {
  auto probe = dyn_cast<ProbeOp>(op);
  return probe && parseProbeStep(probe.getStep()) == AMP_PROBE_WEIGHTS;
}

bool mlir::amp::isEmulation(Operation *op) {
  auto rounding = dyn_cast_if_present<FakeQuantOp>(op);
  return rounding && rounding.getRole();
}

void mlir::amp::adoptEmulation(Operation *root) {
  root->walk([](FakeQuantOp rounding) { rounding.removeRoleAttr(); });
}

void mlir::amp::copyProbeMarks(Operation *from, Operation *to) {
  if (!from->getDiscardableAttr(kProbedAttrName))
    return;
  for (StringRef name : {kProbedAttrName, kNarrowAttrName})
    if (Attribute mark = from->getDiscardableAttr(name))
      to->setDiscardableAttr(name, mark);
}

LogicalResult ProbeOp::verify() {
  if (!parseProbeStep(getStep())) {
    InFlightDiagnostic error = emitOpError("has the unknown step ");
    error << getStepAttr() << ": expected one of ";
    llvm::interleaveComma(kProbeStepNames, error);
    return error;
  }
  for (Type type : getValues().getTypes())
    if (!getProbedType(type))
      return emitOpError("cannot show ")
             << type << ": expected an array of f64, f32, bf16 or f16";
  return success();
}

void ProbeOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  // This stands for the host's state, and keeps probes in their order.
  effects.emplace_back(MemoryEffects::Write::get());
  for (OpOperand &value : getValuesMutable())
    if (isa<MemRefType>(value.get().getType()))
      effects.emplace_back(MemoryEffects::Read::get(), &value);
}
