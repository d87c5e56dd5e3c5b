//===- Policy.cpp - The allow, follow, deny and keep lists ----------------===//

#include "Precision/Policy.h"

using namespace mlir;
using namespace mlir::amp;

constexpr OpKind kAllowedKinds[] = {OpKind::Contraction};
constexpr OpKind kKeptKinds[] = {OpKind::Clone};
constexpr OpKind kDeniedKinds[] = {
    OpKind::Exp,       OpKind::Log,         OpKind::Power,
    OpKind::Periodic,  OpKind::Sum,         OpKind::Compare,
    OpKind::ToInteger, OpKind::FromInteger, OpKind::FromSmallInteger,
    OpKind::Unknown};

Policy::Policy(FloatType narrowType) : productsMayOverflow(narrowType.isF16()) {
  auto list = [&](OpClass opClass, ArrayRef<OpKind> kinds) {
    for (OpKind kind : kinds)
      byKind[static_cast<size_t>(kind)] = opClass;
  };
  byKind.fill(OpClass::Follow);
  list(OpClass::Allow, kAllowedKinds);
  list(OpClass::Keep, kKeptKinds);
  list(OpClass::Deny, kDeniedKinds);
}

OpClass Policy::classify(Operation *op, OpKind kind) const {
  if (op && !byName.empty())
    if (auto found = byName.find(op->getName().getStringRef());
        found != byName.end())
      return found->second;
  return byKind[static_cast<size_t>(kind)];
}
