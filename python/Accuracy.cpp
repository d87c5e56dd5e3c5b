//===- Accuracy.cpp - Comparing and tuning, for Python --------------------===//

#include "Accuracy.h"
#include "Arrays.h"
#include "Interruption.h"
#include "amp-c/Accuracy.h"

#include <nanobind/stl/string.h>

#include <optional>

namespace mlir::amp::python {
namespace {

/// A model that is known only during a callback, asked for its signature.
struct SignatureView {
  nb::list parameters, groups;
};

/// One comparison or tuning. The engine works without the GIL, and takes it to
/// call the methods of `host`. What they raise stops it, and is raised again.
class Study {
public:
  Study(nb::bytes source, nb::bytes name, const std::string &type,
        const std::string &entry, bool fold, const nb::bytes &policy,
        size_t sampleCount, nb::object host);

  nb::tuple compare(const nb::bytes &page, size_t top);
  nb::tuple tune(double maxError, bool hasMetric, const nb::bytes &output);

private:
  template <typename Body>
  static bool callBack(void *userData, Body body);
  template <typename Work>
  auto runWithoutGil(Work work);

  static bool getSample(const AmpModel *model, size_t index, AmpSample *sample,
                        void *userData);
  static bool tellProgress(AmpString stage, size_t done, size_t total,
                           void *userData);
  static bool measure(size_t sample, const AmpArgument *results,
                      const AmpArgument *references, size_t count,
                      double *error, void *userData);

  nb::bytes source, name;
  nb::object host, signature;
  AmpSamples samples;
  NoticeQueue notices;
  CompileOptionsOwner compileOptions;
  std::unique_ptr<AmpAccuracyOptions, decltype(&ampAccuracyOptionsDestroy)>
      options{ampAccuracyOptionsCreate(), ampAccuracyOptionsDestroy};
  std::exception_ptr exception;
};

} // namespace

Study::Study(nb::bytes source, nb::bytes name, const std::string &type,
             const std::string &entry, bool fold, const nb::bytes &policy,
             size_t sampleCount, nb::object host)
    : source(std::move(source)), name(std::move(name)), host(std::move(host)),
      samples{sampleCount, getSample, this},
      compileOptions(makeCompileOptions(type, entry, fold, policy, notices)) {
  if (!options)
    throw std::bad_alloc();
  ampAccuracyOptionsSetProgressHandler(options.get(), tellProgress, this);
}

template <typename Body>
bool Study::callBack(void *userData, Body body) {
  auto *self = static_cast<Study *>(userData);
  nb::gil_scoped_acquire acquire;
  if (self->exception)
    return false;
  try {
    if (PyErr_CheckSignals() != 0)
      throw nb::python_error();
    body(*self);
    return true;
  } catch (...) {
    self->exception = std::current_exception();
    return false;
  }
}

bool Study::getSample(const AmpModel *model, size_t index, AmpSample *sample,
                      void *userData) {
  return callBack(userData, [&](Study &self) {
    if (!self.signature.is_valid())
      self.signature =
          nb::cast(SignatureView{getParameters(model), getGroups(model)});
    nb::object arrays = self.host.attr("get_sample")(index, self.signature);
    // The engine reports a failure to append.
    for (nb::handle array : arrays)
      ampSampleAppend(sample, toArgument(nb::cast<Input>(array), 0));
  });
}

bool Study::tellProgress(AmpString stage, size_t done, size_t total,
                         void *userData) {
  return callBack(userData, [&](Study &self) {
    self.host.attr("tell")(self.notices.take(), decode(stage), done, total);
  });
}

bool Study::measure(size_t sample, const AmpArgument *results,
                    const AmpArgument *references, size_t count, double *error,
                    void *userData) {
  return callBack(userData, [&](Study &self) {
    nb::list narrow, wide;
    for (size_t index = 0; index < count; ++index) {
      narrow.append(copyToNumpy(results[index]));
      wide.append(copyToNumpy(references[index]));
    }
    *error = nb::cast<double>(self.host.attr("measure")(narrow, wide, sample));
  });
}

/// `work` takes the source, its name and a handler of errors, and returns an
/// owner that is null on failure.
template <typename Work>
auto Study::runWithoutGil(Work work) {
  AmpString sourceBytes = wrap(source), nameBytes = wrap(name);
  std::string error;
  std::optional<decltype(work(sourceBytes, nameBytes, {}))> outcome;
  runInterruptibly(
      [&] { outcome.emplace(work(sourceBytes, nameBytes, storeIn(error))); });
  if (exception)
    std::rethrow_exception(std::exchange(exception, nullptr));
  if (!outcome || !*outcome)
    throw Error(error);
  return std::move(*outcome);
}

nb::tuple Study::compare(const nb::bytes &page, size_t top) {
  ampAccuracyOptionsSetPageFile(options.get(), wrap(page));
  auto comparison = runWithoutGil(
      [&](AmpString text, AmpString title, AmpStringHandler onError) {
        return std::unique_ptr<AmpComparison, decltype(&ampComparisonDestroy)>(
            ampCompare(text, title, compileOptions.get(), samples,
                       options.get(), onError),
            ampComparisonDestroy);
      });
  std::string json, text;
  ampComparisonGetJson(comparison.get(), storeIn(json));
  ampComparisonDescribe(comparison.get(), top, storeIn(text));
  return nb::make_tuple(decode(wrap(json)), decode(wrap(text)));
}

nb::tuple Study::tune(double maxError, bool hasMetric,
                      const nb::bytes &output) {
  ampAccuracyOptionsSetTunedPolicyFile(options.get(), wrap(output));
  ampAccuracyOptionsSetMetric(options.get(), hasMetric ? measure : nullptr,
                              this);
  auto tuning = runWithoutGil(
      [&](AmpString text, AmpString title, AmpStringHandler onError) {
        return std::unique_ptr<AmpTuning, decltype(&ampTuningDestroy)>(
            ampTune(text, title, compileOptions.get(), samples, maxError,
                    options.get(), onError),
            ampTuningDestroy);
      });
  std::string json, text;
  ampTuningGetJson(tuning.get(), storeIn(json));
  ampTuningDescribe(tuning.get(), storeIn(text));
  return nb::make_tuple(decode(wrap(json)), decode(wrap(text)));
}

void bindAccuracy(nb::module_ &module) {
  nb::class_<SignatureView>(module, "SignatureView")
      .def("parameters",
           [](const SignatureView &view) { return view.parameters; })
      .def("groups", [](const SignatureView &view) { return view.groups; });
  nb::class_<Study>(module, "Study")
      .def(nb::init<nb::bytes, nb::bytes, const std::string &,
                    const std::string &, bool, const nb::bytes &, size_t,
                    nb::object>())
      .def("compare", &Study::compare)
      .def("tune", &Study::tune);
}

} // namespace mlir::amp::python
