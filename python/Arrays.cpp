//===- Arrays.cpp - NumPy arrays, and signatures that take them -----------===//

#include "Arrays.h"

#include <nanobind/stl/vector.h>

#include <array>

namespace mlir::amp::python {

namespace {
struct ElementInfo {
  const char *name;
  nb::dlpack::dtype dtype;
};
} // namespace

/// Indexed by `AmpElementType`. NumPy has no bf16, so that crosses as its bits.
static constexpr std::array<ElementInfo, 10> kElements = {{
    {"float64", nb::dtype<double>()},
    {"float32", nb::dtype<float>()},
    {"bfloat16", nb::dtype<uint16_t>()},
    {"float16", {static_cast<uint8_t>(nb::dlpack::dtype_code::Float), 16, 1}},
    {"int64", nb::dtype<int64_t>()},
    {"int32", nb::dtype<int32_t>()},
    {"int16", nb::dtype<int16_t>()},
    {"int8", nb::dtype<int8_t>()},
    {"uint8", nb::dtype<uint8_t>()},
    {"bool", nb::dtype<bool>()},
}};

AmpArgument toArgument(const Input &array, uint64_t version) {
  for (size_t type = 0; type < kElements.size(); ++type)
    if (kElements[type].dtype == array.dtype())
      return {
          {static_cast<AmpElementType>(type), array.ndim(), array.shape_ptr()},
          array.data(),
          version};
  throw nb::type_error("unsupported element type");
}

nb::object toNumpy(ResultOwner result) {
  AmpTensorType type = ampResultGetType(result.get());
  void *data = ampResultGetData(result.get());
  std::vector<size_t> shape(type.sizes, type.sizes + type.rank);
  nb::capsule owner(result.release(), [](void *pointer) noexcept {
    ampResultDestroy(static_cast<AmpResult *>(pointer));
  });
  return nb::ndarray<nb::numpy>(data, shape.size(), shape.data(), owner,
                                nullptr, kElements[type.elementType].dtype)
      .cast(nb::rv_policy::reference);
}

nb::object copyToNumpy(const AmpArgument &array) {
  const AmpTensorType &type = array.type;
  std::vector<size_t> shape(type.sizes, type.sizes + type.rank);
  return nb::ndarray<nb::numpy>(const_cast<void *>(array.data), shape.size(),
                                shape.data(), nb::handle(), nullptr,
                                kElements[type.elementType].dtype)
      .cast(nb::rv_policy::copy);
}

nb::list getParameters(const AmpModel *model) {
  nb::list parameters;
  for (size_t index = 0; index < ampModelGetNumArguments(model); ++index) {
    AmpTensorType type = ampModelGetArgumentType(model, index);
    const void *initial = ampModelGetInitialValue(model, index);
    size_t width = kElements[type.elementType].dtype.bits / 8;
    parameters.append(
        nb::make_tuple(kElements[type.elementType].name,
                       std::vector<int64_t>(type.sizes, type.sizes + type.rank),
                       ampModelIsReadByPrepare(model, index),
                       ampModelGetStateResult(model, index) >= 0,
                       nb::bytes(initial, initial ? width : 0)));
  }
  return parameters;
}

nb::list getGroups(const AmpModel *model) {
  nb::list groups;
  for (size_t index = 0; index < ampModelGetNumArguments(model); ++index) {
    nb::list members;
    for (size_t next = 0; next < ampModelGetNumMembers(model, index); ++next) {
      auto [argument, offset, type] = ampModelGetMember(model, index, next);
      members.append(nb::make_tuple(
          argument, offset,
          std::vector<int64_t>(type.sizes, type.sizes + type.rank)));
    }
    groups.append(nb::make_tuple(members, ampModelGetMaster(model, index),
                                 ampModelIsReadNarrow(model, index)));
  }
  return groups;
}

} // namespace mlir::amp::python
