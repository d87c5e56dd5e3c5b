//===- Dlpack.h - The part of DLPack's ABI that tensors cross by -*- C++
//-*-===//

#ifndef AMP_PYTHON_DLPACK_H
#define AMP_PYTHON_DLPACK_H

#include <nanobind/ndarray.h>

#include <cstdint>

namespace mlir::amp::python::dlpack {

using DataType = nanobind::dlpack::dtype;
using Tensor = nanobind::dlpack::dltensor;

constexpr uint32_t kMajorVersion = 1;

struct Version {
  uint32_t major = kMajorVersion;
  uint32_t minor = 0;
};

/// A tensor whose receiver calls `destroy` when it is done.
struct OwnedTensor {
  Version version;
  void *owner = nullptr;
  void (*destroy)(OwnedTensor *) = nullptr;
  uint64_t flags = 0;
  Tensor tensor;
};

/// What a tensor class's `__dlpack_c_exchange_api__` points to. Its functions
/// need the GIL, and return 0 or else set a Python error.
struct Exchange {
  Version version;
  const Exchange *olderVersion;
  void *unusedAllocate;
  void *unusedExport;
  int (*adopt)(OwnedTensor *tensor, PyObject **object);
  /// The sizes and strides are valid until Python code runs.
  int (*view)(PyObject *object, Tensor *tensor);
};

} // namespace mlir::amp::python::dlpack

#endif // AMP_PYTHON_DLPACK_H
