//===- Safety.h - What must stay f32, whatever the lists say ----*- C++ -*-===//

#ifndef AMP_LIB_PRECISION_SAFETY_H
#define AMP_LIB_PRECISION_SAFETY_H

#include "Precision/Classification.h"
#include "Precision/Reason.h"

namespace mlir::amp {

/// For each port, the first reason why narrowing it is unsafe, or `None`.
std::vector<Reason> findUnsafePorts(const PortGraph &graph,
                                    const Policy &policy,
                                    ArrayRef<OpSummary> summaries);

} // namespace mlir::amp

#endif // AMP_LIB_PRECISION_SAFETY_H
