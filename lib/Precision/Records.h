//===- Records.h - Choices, as attributes on ops ----------------*- C++ -*-===//

#ifndef AMP_LIB_PRECISION_RECORDS_H
#define AMP_LIB_PRECISION_RECORDS_H

#include "Precision/Assignment.h"

namespace mlir::amp {

/// Removes `amp.narrow` and `amp.reason` from `root` and the ops in it.
void eraseRecords(Operation *root);

void writeRecords(const PortGraph &graph, const Assignment &assignment);

/// The type that the records under `root` name, or null if there are none.
/// Reports an error if they name two.
FailureOr<FloatType> readRecordedType(Operation *root);

/// The groups that the records under `root` make narrow. Reports an error if
/// they name a port that cannot be narrow, or only a part of a group.
FailureOr<llvm::BitVector> readRecords(Operation *root, const PortGraph &graph);

} // namespace mlir::amp

#endif // AMP_LIB_PRECISION_RECORDS_H
