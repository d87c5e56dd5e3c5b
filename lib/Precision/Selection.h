//===- Selection.h - The ops that an override is about ----------*- C++ -*-===//

#ifndef AMP_PRECISION_SELECTION_H
#define AMP_PRECISION_SELECTION_H

#include "Precision/PolicyFile.h"

#include "mlir/IR/BuiltinOps.h"

namespace mlir::amp {

/// The settings that `overrides` give each op in `module`. An op has those of
/// the ops around it, and a private function those of all its calls. Reports
/// each pattern that selects nothing.
FailureOr<DenseMap<Operation *, NamedAttrList>>
selectOps(ModuleOp module, ArrayRef<PolicyOverride> overrides);

} // namespace mlir::amp

#endif // AMP_PRECISION_SELECTION_H
