//===- BlockedProduct.h - The blocked product in amp_mlir._native -*- C++ -*-=//

#ifndef AMP_PYTHON_BLOCKEDPRODUCT_H
#define AMP_PYTHON_BLOCKEDPRODUCT_H

#include <nanobind/nanobind.h>

namespace mlir::amp::python {

/// Adds the class BlockedWeights and check_blocked_formats.
void bindBlockedProduct(nanobind::module_ &module);

} // namespace mlir::amp::python

#endif // AMP_PYTHON_BLOCKEDPRODUCT_H
