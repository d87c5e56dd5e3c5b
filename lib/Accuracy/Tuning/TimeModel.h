//===- TimeModel.h - What narrowing an op saves -----------------*- C++ -*-===//

#ifndef AMP_ACCURACY_TUNING_TIMEMODEL_H
#define AMP_ACCURACY_TUNING_TIMEMODEL_H

#include "Accuracy/SwitchedModel.h"

namespace mlir::amp {

/// Whether this CPU has instructions for the type, so that its times count.
bool isNativeType(StringRef type);

/// A roofline of a nominal CPU that has the narrow type.
OpSeconds modelSeconds(const ProbedOp &op);

/// `measured`, with the median of ops of one name and types in place of each,
/// so that noise does not rank them.
std::vector<OpSeconds> poolSeconds(ArrayRef<ProbedOp> ops,
                                   ArrayRef<OpSeconds> measured);

/// The time that the narrow version saves. It is never nothing, since an op in
/// f32 among narrow ones costs casts.
double getGain(OpSeconds seconds);

} // namespace mlir::amp

#endif // AMP_ACCURACY_TUNING_TIMEMODEL_H
