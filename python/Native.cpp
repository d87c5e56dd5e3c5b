//===- Native.cpp - The extension module amp_mlir._native -----------------===//

#include "amp-c/Model.h"

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <array>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <utility>

namespace nb = nanobind;

static AmpString wrap(const nb::bytes &bytes) {
  return {bytes.c_str(), bytes.size()};
}

static AmpString wrap(const std::string &string) {
  return {string.data(), string.size()};
}

/// Messages quote the user's IR, which need not be UTF-8.
static nb::str decode(AmpString string) {
  PyObject *text = PyUnicode_DecodeUTF8(
      string.data, static_cast<Py_ssize_t>(string.size), "backslashreplace");
  if (!text)
    throw nb::python_error();
  return nb::steal<nb::str>(text);
}

static AmpStringHandler storeIn(std::string &target) {
  return {[](AmpString string, void *userData) {
            static_cast<std::string *>(userData)->assign(string.data,
                                                         string.size);
          },
          &target};
}

namespace {

class Error : public std::runtime_error {
public:
  /// Needs the GIL.
  explicit Error(const std::string &message)
      : std::runtime_error(decode(wrap(message)).c_str()) {}
};

struct ElementInfo {
  const char *name;
  nb::dlpack::dtype dtype;
};

struct ProfileEvent {
  std::array<std::string, 5> texts;
  double seconds;
  double flops;
};

using Input = nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>;
using ResultOwner = std::unique_ptr<AmpResult, decltype(&ampResultDestroy)>;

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

static void recordEvent(const AmpProfileEvent *event, void *events) {
  static_cast<std::vector<ProfileEvent> *>(events)->push_back(
      {{event->op, event->location, event->types, event->shape, event->kernel},
       event->seconds,
       event->flops});
}

namespace {

class Model {
public:
  Model(const nb::bytes &source, const nb::bytes &name, const std::string &type,
        const std::string &entry, bool fold, const nb::bytes &policy,
        const nb::bytes &report) {
    std::unique_ptr<AmpCompileOptions, decltype(&ampCompileOptionsDestroy)>
        options(ampCompileOptionsCreate(), ampCompileOptionsDestroy);
    if (!options)
      throw std::bad_alloc();
    ampCompileOptionsSetType(options.get(), wrap(type));
    ampCompileOptionsSetEntry(options.get(), wrap(entry));
    ampCompileOptionsSetFold(options.get(), fold);
    ampCompileOptionsSetPolicyFile(options.get(), wrap(policy));
    ampCompileOptionsSetReportFile(options.get(), wrap(report));
    ampCompileOptionsSetNoticeHandler(options.get(), {queueNotice, this});
    AmpString sourceBytes = wrap(source);
    AmpString nameBytes = wrap(name);
    std::string error;
    {
      nb::gil_scoped_release release;
      model.reset(ampModelCompile(sourceBytes, nameBytes, options.get(),
                                  storeIn(error)));
    }
    if (!model)
      throw Error(error);
  }

  const AmpModel *get() const { return model.get(); }

  nb::list getParameters() const {
    nb::list parameters;
    for (size_t index = 0; index < ampModelGetNumArguments(get()); ++index) {
      AmpTensorType type = ampModelGetArgumentType(get(), index);
      parameters.append(nb::make_tuple(
          kElements[type.elementType].name,
          std::vector<int64_t>(type.sizes, type.sizes + type.rank),
          ampModelIsFrozen(get(), index)));
    }
    return parameters;
  }

  nb::tuple run(const std::vector<std::tuple<Input, uint64_t>> &inputs,
                bool profile) {
    std::vector<AmpArgument> arguments;
    arguments.reserve(inputs.size());
    for (const auto &[array, version] : inputs)
      arguments.push_back(toArgument(array, version));

    std::vector<AmpResult *> results(ampModelGetNumResults(get()));
    std::vector<ResultOwner> owners;
    owners.reserve(results.size());
    std::vector<ProfileEvent> events;
    std::string error;
    bool succeeded = false;
    {
      nb::gil_scoped_release release;
      succeeded = ampModelRun(model.get(), arguments.data(), arguments.size(),
                              results.data(), profile ? recordEvent : nullptr,
                              &events, storeIn(error));
    }
    if (!succeeded)
      throw Error(error);

    for (AmpResult *result : results)
      owners.emplace_back(result, ampResultDestroy);
    nb::list arrays;
    for (ResultOwner &owner : owners)
      arrays.append(toNumpy(std::move(owner)));
    nb::list rows;
    for (const ProfileEvent &event : events) {
      nb::list row;
      for (const std::string &text : event.texts)
        row.append(decode(wrap(text)));
      row.append(event.seconds);
      row.append(event.flops);
      rows.append(row);
    }
    return nb::make_tuple(arrays, rows);
  }

  nb::list takeNotices() {
    std::vector<std::string> taken;
    {
      std::scoped_lock lock(noticeMutex);
      taken.swap(notices);
    }
    nb::list texts;
    for (const std::string &notice : taken)
      texts.append(decode(wrap(notice)));
    return texts;
  }

private:
  /// Notices wait for Python to fetch them: to take the GIL here, under one of
  /// the engine's locks, could deadlock.
  static void queueNotice(AmpString notice, void *userData) {
    auto *self = static_cast<Model *>(userData);
    std::scoped_lock lock(self->noticeMutex);
    self->notices.emplace_back(notice.data, notice.size);
  }

  std::mutex noticeMutex;
  std::vector<std::string> notices;
  std::unique_ptr<AmpModel, decltype(&ampModelDestroy)> model{nullptr,
                                                              ampModelDestroy};
};

} // namespace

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
                    const nb::bytes &>())
      .def("parameters", &Model::getParameters)
      .def("run", &Model::run)
      .def("take_notices", &Model::takeNotices)
      .def("counters", getCounters)
      .def("type",
           [](const Model &model) {
             return decode(ampModelGetTypeName(model.get()));
           })
      .def("ir", [](const Model &model) {
        return decode(ampModelGetOneDnnIR(model.get()));
      });
  module.def("to_bytecode", toBytecode);
}
