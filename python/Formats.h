//===- Formats.h - Block formats in amp_mlir._native ------------*- C++ -*-===//

#ifndef AMP_PYTHON_FORMATS_H
#define AMP_PYTHON_FORMATS_H

#include <nanobind/nanobind.h>

namespace mlir::amp::python {

/// Adds the class BlockFormat, which is an `AmpBlockFormat`, and fake_quant.
void bindFormats(nanobind::module_ &module);

} // namespace mlir::amp::python

#endif // AMP_PYTHON_FORMATS_H
