//===- Records.h - Choices, as attributes on ops ----------------*- C++ -*-===//

#ifndef AMP_LIB_PRECISION_RECORDS_H
#define AMP_LIB_PRECISION_RECORDS_H

#include "Precision/Assignment.h"

namespace mlir::amp {

/// The ops under `root` that have `amp.narrow` or `amp.reason`.
std::vector<Operation *> findRecorded(Operation *root);

void eraseRecords(ArrayRef<Operation *> ops);

void writeRecords(const PortGraph &graph, const Assignment &assignment);

/// The type that the records of `ops` name, or null if there are none.
/// Reports an error if they name two.
FailureOr<FloatType> readRecordedType(ArrayRef<Operation *> ops);

/// The groups that the records of `ops` make narrow. Reports an error if
/// they name a port that cannot be narrow, or only a part of a group.
FailureOr<llvm::BitVector> readRecords(ArrayRef<Operation *> ops,
                                       const PortGraph &graph);

} // namespace mlir::amp

#endif // AMP_LIB_PRECISION_RECORDS_H
