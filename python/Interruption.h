//===- Interruption.h - Native work that a signal can stop ------*- C++ -*-===//

#ifndef AMP_PYTHON_INTERRUPTION_H
#define AMP_PYTHON_INTERRUPTION_H

#include <functional>

namespace mlir::amp::python {

/// Notes which thread runs Python's signal handlers. Needs the GIL.
void findMainThread();

/// Runs `work` without the GIL. On the main thread, Python's signal handlers
/// run meanwhile. What one raises cancels the work, and is then thrown from
/// here.
void runInterruptibly(const std::function<void()> &work);

} // namespace mlir::amp::python

#endif // AMP_PYTHON_INTERRUPTION_H
