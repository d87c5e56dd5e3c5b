//===- Selection.h - The choice of an implementation ------------*- C++ -*-===//

#ifndef AMP_LIB_RUNTIME_SELECTION_H
#define AMP_LIB_RUNTIME_SELECTION_H

#include "Context.h"
#include "Problem.h"

namespace mlir::amp::runtime {

struct Selection {
  /// Is empty where the problem's own kernel is to run.
  dnnl::primitive_desc primitive;
  /// The type and strides in which the kernel takes each operand. Those that
  /// the primitive lays out are reordered from or to these.
  std::vector<Layout> layouts;
};

/// Whether the primitive picks the layout of `operand`.
bool isBlocked(const Operand &operand);

/// Gives the notice that an op on `type` runs in f32.
void notifyOfWidening(AmpContext &context, AmpFloatType type);

/// Picks the fastest way that oneDNN has to solve `problem`, and gives a notice
/// if that is not in the type that was asked for. It may add an operand.
Selection select(AmpContext &context, Problem &problem);

} // namespace mlir::amp::runtime

#endif // AMP_LIB_RUNTIME_SELECTION_H
