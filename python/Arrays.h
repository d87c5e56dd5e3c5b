//===- Arrays.h - NumPy arrays, and signatures that take them ---*- C++ -*-===//

#ifndef AMP_PYTHON_ARRAYS_H
#define AMP_PYTHON_ARRAYS_H

#include "Model.h"

#include <nanobind/ndarray.h>

namespace mlir::amp::python {

using Input = nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>;

/// It borrows the array's data and sizes.
AmpArgument toArgument(const Input &array, uint64_t version);

nb::object toNumpy(ResultOwner result);
nb::object copyToNumpy(const AmpArgument &array);

/// For each argument: its element type, its shape, whether prepared weights
/// depend on it, whether it is state, and its initial value.
nb::list getParameters(const AmpModel *model);

/// For each argument: its members, its master, and whether it is read narrow.
nb::list getGroups(const AmpModel *model);

} // namespace mlir::amp::python

#endif // AMP_PYTHON_ARRAYS_H
