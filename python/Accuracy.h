//===- Accuracy.h - Comparing and tuning, for Python ------------*- C++ -*-===//

#ifndef AMP_PYTHON_ACCURACY_H
#define AMP_PYTHON_ACCURACY_H

#include <nanobind/nanobind.h>

namespace mlir::amp::python {

void bindAccuracy(nanobind::module_ &module);

} // namespace mlir::amp::python

#endif // AMP_PYTHON_ACCURACY_H
