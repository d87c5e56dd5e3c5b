//===- Native.cpp - The extension module amp_mlir._native -----------------===//

#include "Formats.h"
#include "Model.h"
#include "TensorFunction.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <array>
#include <utility>

using namespace mlir::amp::python;

namespace {

struct ElementInfo {
  const char *name;
  nb::dlpack::dtype dtype;
};

using Input = nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>;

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

static AmpArgument toArgument(const Input &array, uint64_t version) {
  for (size_t type = 0; type < kElements.size(); ++type)
    if (kElements[type].dtype == array.dtype())
      return {
          {static_cast<AmpElementType>(type), array.ndim(), array.shape_ptr()},
          array.data(),
          version};
  throw nb::type_error("unsupported element type");
}

static nb::object toNumpy(ResultOwner result) {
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

static nb::list getParameters(const Model &model) {
  nb::list parameters;
  for (size_t index = 0; index < ampModelGetNumArguments(model.get());
       ++index) {
    AmpTensorType type = ampModelGetArgumentType(model.get(), index);
    const void *initial = ampModelGetInitialValue(model.get(), index);
    size_t width = kElements[type.elementType].dtype.bits / 8;
    parameters.append(
        nb::make_tuple(kElements[type.elementType].name,
                       std::vector<int64_t>(type.sizes, type.sizes + type.rank),
                       ampModelIsReadByPrepare(model.get(), index),
                       ampModelGetStateResult(model.get(), index) >= 0,
                       nb::bytes(initial, initial ? width : 0)));
  }
  return parameters;
}

static nb::tuple
runOnArrays(Model &model,
            const std::vector<std::tuple<Input, uint64_t>> &inputs,
            bool profile) {
  std::vector<AmpArgument> arguments;
  arguments.reserve(inputs.size());
  for (const auto &[array, version] : inputs)
    arguments.push_back(toArgument(array, version));
  RunOptions options;
  options.profile = profile;
  return model.run(arguments, options, toNumpy);
}

/// For each argument: its members, its master, and whether it is read narrow.
static nb::list getGroups(const Model &model) {
  nb::list groups;
  for (size_t index = 0; index < ampModelGetNumArguments(model.get());
       ++index) {
    nb::list members;
    for (size_t next = 0; next < ampModelGetNumMembers(model.get(), index);
         ++next) {
      auto [argument, offset, type] =
          ampModelGetMember(model.get(), index, next);
      members.append(nb::make_tuple(
          argument, offset,
          std::vector<int64_t>(type.sizes, type.sizes + type.rank)));
    }
    groups.append(nb::make_tuple(members, ampModelGetMaster(model.get(), index),
                                 ampModelIsReadNarrow(model.get(), index)));
  }
  return groups;
}

static nb::dict getCounters(const Model &model) {
  nb::dict counters;
  for (auto [name, counter] :
       {std::pair("primitives_created", AMP_COUNTER_PRIMITIVES_CREATED),
        std::pair("weights_packed", AMP_COUNTER_WEIGHTS_PACKED),
        std::pair("system_allocations", AMP_COUNTER_SYSTEM_ALLOCATIONS)})
    counters[name] = ampModelCount(model.get(), counter);
  return counters;
}

static nb::bytes toBytecode(const nb::bytes &source, const nb::bytes &name) {
  std::string bytecode;
  std::string error;
  if (!ampConvertToBytecode(wrap(source), wrap(name), storeIn(bytecode),
                            storeIn(error)))
    throw Error(error);
  return nb::bytes(bytecode.data(), bytecode.size());
}

NB_MODULE(_native, module) {
  // Models in globals or on daemon threads are rightly alive at exit.
  nb::set_leak_warnings(false);

  nb::exception<Error> error(module, "Error", PyExc_RuntimeError);
  error.attr("__module__") = "amp_mlir";
  error.attr("__doc__") = "IR could not be compiled, or a call failed.";

  nb::class_<Model>(module, "Model")
      .def(nb::init<const nb::bytes &, const nb::bytes &, const std::string &,
                    const std::string &, bool, const nb::bytes &,
                    const nb::bytes &, bool>())
      .def("parameters", getParameters)
      .def("groups", getGroups)
      .def("run", runOnArrays)
      .def("take_notices", &Model::takeNotices)
      .def("counters", getCounters)
      .def("is_from_cache",
           [](const Model &model) { return ampModelIsFromCache(model.get()); })
      .def("type",
           [](const Model &model) {
             return decode(ampModelGetTypeName(model.get()));
           })
      .def("ir", [](const Model &model) {
        return decode(ampModelGetOneDnnIR(model.get()));
      });
  nb::class_<TensorFunction>(module, "TensorFunction")
      .def(nb::init<Model &, nb::handle, nb::object>(), nb::keep_alive<1, 2>())
      .def("run", &TensorFunction::run, nb::arg(), nb::arg(), nb::arg(),
           nb::arg(), nb::arg().none())
      .def("locate", &TensorFunction::locate)
      .def("prepared_count", &TensorFunction::getPreparedCount)
      .def("preparations", &TensorFunction::getPreparations);
  module.def("to_bytecode", toBytecode);
  bindFormats(module);
}
