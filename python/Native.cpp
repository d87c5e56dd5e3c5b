//===- Native.cpp - The extension module amp_mlir._native -----------------===//

#include "Accuracy.h"
#include "Arrays.h"
#include "BlockedProduct.h"
#include "Formats.h"
#include "Interruption.h"
#include "Model.h"
#include "TensorFunction.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <utility>

using namespace mlir::amp::python;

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
  AmpString text = wrap(source), title = wrap(name);
  bool succeeded = false;
  runInterruptibly([&] {
    succeeded =
        ampConvertToBytecode(text, title, storeIn(bytecode), storeIn(error));
  });
  if (!succeeded)
    throw Error(error);
  return nb::bytes(bytecode.data(), bytecode.size());
}

NB_MODULE(_native, module) {
  // Models in globals or on daemon threads are rightly alive at exit.
  nb::set_leak_warnings(false);
  findMainThread();

  module.attr("__version__") = AMP_VERSION;

  nb::exception<Error> error(module, "Error", PyExc_RuntimeError);
  error.attr("__module__") = "amp_mlir";
  error.attr("__doc__") = "IR could not be compiled, or a call failed.";

  nb::class_<Model>(module, "Model")
      .def(nb::init<const nb::bytes &, const nb::bytes &, const std::string &,
                    const std::string &, bool, const nb::bytes &,
                    const nb::bytes &, bool>())
      .def("parameters",
           [](const Model &model) { return getParameters(model.get()); })
      .def("groups", [](const Model &model) { return getGroups(model.get()); })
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
  module.def("canonical_type_name", [](const nb::bytes &type) {
    return decode(ampGetCanonicalTypeName(wrap(type)));
  });
  bindAccuracy(module);
  bindFormats(module);
  bindBlockedProduct(module);
}
