//===- Results.h - Results, described in text -------------------*- C++ -*-===//

#ifndef TOOLS_AMP_RUN_RESULTS_H
#define TOOLS_AMP_RUN_RESULTS_H

#include "Engine/Array.h"

namespace mlir::amp {

/// Prints each result's type, first elements and statistics.
void printSummary(raw_ostream &stream, ArrayRef<Array> results);

} // namespace mlir::amp

#endif // TOOLS_AMP_RUN_RESULTS_H
