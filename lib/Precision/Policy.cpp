//===- Policy.cpp - The classes and rules that apply ----------------------===//

#include "Precision/Policy.h"
#include "Precision/PolicyFile.h"
#include "Support/Overrides.h"
#include "amp/Precision/BuiltinPolicy.h"

using namespace mlir;
using namespace mlir::amp;

StringRef mlir::amp::getBuiltinPolicy() {
  return
#include "amp/Precision/BuiltinPolicy.inc"
      ;
}

LogicalResult Policy::read(StringRef text, StringRef name,
                           FloatType narrowType) {
  FailureOr<PolicyFile> file =
      parsePolicyFile(text, StringAttr::get(narrowType.getContext(), name));
  if (failed(file))
    return failure();
  const PolicyLists &lists = narrowType.isF16() ? file->f16 : file->bf16;
  for (auto [kind, opClass] : lists.kinds)
    byKind[static_cast<size_t>(kind)] = opClass;
  for (auto [rule, isOn] : lists.rules)
    isOff[static_cast<size_t>(rule)] = !isOn;
  hasOverrides = !file->overrides.empty();
  return success();
}

Policy::Policy(FloatType narrowType) {
  byKind.fill(OpClass::Follow);
  byKind[static_cast<size_t>(OpKind::Unknown)] = OpClass::Deny;
  // It is valid, as every test shows.
  std::ignore = read(getBuiltinPolicy(), "built-in policy", narrowType);
}

FailureOr<Policy> Policy::get(Operation *root, FloatType narrowType) {
  Policy policy(narrowType);
  auto text = root->getAttrOfType<StringAttr>(kPolicyAttrName);
  if (text && !text.empty() &&
      failed(policy.read(text, kPolicyAttrName, narrowType)))
    return failure();
  if (!policy.hasOverrides)
    return policy;

  // A relu that follows must not make the convolution that absorbed it follow.
  root->walk([&](Operation *op) {
    if (auto name = dyn_cast_if_present<StringAttr>(
            findSetting(op, setting::kClass, FusedParts::First)))
      if (std::optional<OpClass> opClass = findClass(name))
        policy.byOp[op] = *opClass;
  });
  return policy;
}

std::optional<OpClass> Policy::getOverride(Operation *op) const {
  auto found = byOp.find(op);
  return found == byOp.end() ? std::nullopt : std::optional(found->second);
}

OpClass Policy::classify(Operation *op, OpKind kind) const {
  return getOverride(op).value_or(byKind[static_cast<size_t>(kind)]);
}

bool Policy::enforces(Reason rule, Operation *op) const {
  if (hasOverrides)
    if (auto isOn =
            dyn_cast_if_present<BoolAttr>(findSetting(op, getReasonName(rule))))
      return isOn.getValue();
  return !isOff[static_cast<size_t>(rule)];
}
