//===- Accuracy.cpp - C interface to error analysis and tuning ------------===//

#include "amp-c/Accuracy.h"
#include "Accuracy/Page.h"
#include "Accuracy/PolicyCopy.h"
#include "Accuracy/Tuning.h"
#include "CAPI/Wrap.h"
#include "Support/OutputFile.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

#include <cmath>

using namespace mlir;
using namespace mlir::amp;
using llvm::createStringError;

struct AmpSample {
  llvm::Error append(const AmpArgument &argument);

  ArrayRef<ArrayType> types;
  SmallVector<Array> arrays = {};
  /// Why the first `append` to fail did so.
  std::string failure = {};
};

struct AmpAccuracyOptions {
  AmpProgressHandler progress = nullptr;
  void *progressData = nullptr;
  AmpMetric metric = nullptr;
  void *metricData = nullptr;
  std::string pageFile, policyFile;
};

struct AmpComparison {
  Comparison comparison;
};

struct AmpTuning {
  Tuning tuning;
};

llvm::Error AmpSample::append(const AmpArgument &argument) {
  size_t index = arrays.size();
  if (index == types.size())
    return createStringError(llvm::formatv(
        "too many arguments: the function takes {0}", types.size()));
  ArrayType type = unwrap(argument.type);
  if (!types[index].accepts(type))
    return createStringError(llvm::formatv("argument {0} must be {1}, not {2}",
                                           index, types[index].str(),
                                           type.str()));
  llvm::Expected<Array> array = allocateArray(type);
  if (!array)
    return array.takeError();
  if (type.getByteSize() > 0 && !argument.data)
    return createStringError(
        llvm::formatv("the data of argument {0} is missing", index));
  std::copy_n(static_cast<const char *>(argument.data), type.getByteSize(),
              static_cast<char *>(array->data));
  arrays.push_back(std::move(*array));
  return llvm::Error::success();
}

bool ampSampleAppend(AmpSample *sample, AmpArgument argument) {
  if (sample->failure.empty())
    sample->failure = toString(sample->append(argument));
  return sample->failure.empty();
}

static Samples unwrapSamples(AmpSamples samples, Model &model) {
  auto get = [samples,
              &model](size_t index) -> llvm::Expected<SmallVector<Array>> {
    AmpSample sample{model.getArgumentTypes()};
    bool isGiven = samples.get(wrap(&model), index, &sample, samples.userData);
    if (sample.failure.empty() && !isGiven)
      sample.failure = "its callback failed";
    if (sample.failure.empty() && sample.arrays.size() < sample.types.size())
      sample.failure =
          llvm::formatv("too few arguments: the function takes {0}, not {1}",
                        sample.types.size(), sample.arrays.size());
    if (!sample.failure.empty())
      return createStringError("sample " + Twine(index) + ": " +
                               sample.failure);
    return std::move(sample.arrays);
  };
  return {samples.count, get};
}

static ProgressHandler unwrapProgress(const AmpAccuracyOptions &options) {
  return [&options](StringRef stage, size_t done, size_t total) -> llvm::Error {
    if (options.progress &&
        !options.progress(wrap(stage), done, total, options.progressData))
      return createStringError("stopped by the progress handler");
    return llvm::Error::success();
  };
}

static llvm::Expected<double> callMetric(const AmpAccuracyOptions &options,
                                         size_t sample, ArrayRef<Array> results,
                                         ArrayRef<Array> references) {
  auto view = [](const Array &array) {
    return AmpArgument{wrap(array.type), array.data, /*version=*/0};
  };
  double error = 0;
  if (!options.metric(sample, llvm::map_to_vector(results, view).data(),
                      llvm::map_to_vector(references, view).data(),
                      results.size(), &error, options.metricData))
    return createStringError("sample " + Twine(sample) + ": the metric failed");
  return error;
}

AmpAccuracyOptions *ampAccuracyOptionsCreate() {
  return new (std::nothrow) AmpAccuracyOptions();
}

void ampAccuracyOptionsDestroy(AmpAccuracyOptions *options) { delete options; }

void ampAccuracyOptionsSetProgressHandler(AmpAccuracyOptions *options,
                                          AmpProgressHandler handler,
                                          void *userData) {
  options->progress = handler;
  options->progressData = userData;
}

void ampAccuracyOptionsSetMetric(AmpAccuracyOptions *options, AmpMetric metric,
                                 void *userData) {
  options->metric = metric;
  options->metricData = userData;
}

void ampAccuracyOptionsSetPageFile(AmpAccuracyOptions *options,
                                   AmpString path) {
  options->pageFile = unwrap(path);
}

void ampAccuracyOptionsSetTunedPolicyFile(AmpAccuracyOptions *options,
                                          AmpString path) {
  options->policyFile = unwrap(path);
}

namespace {
/// What comparing and tuning both start with.
struct Study {
  llvm::Error start(AmpSamples given);

  std::unique_ptr<llvm::MemoryBuffer> source;
  AmpCompileOptions compileOptions;
  AmpAccuracyOptions options;
  std::unique_ptr<Model> model;
  Samples samples;
  PolicyCopy policy;
};
} // namespace

llvm::Error Study::start(AmpSamples given) {
  if (given.count == 0 || !given.get)
    return createStringError("there are no samples");
  if (llvm::Error error = unwrapProgress(options)("compiling", 0, 1))
    return error;
  if (llvm::Error error = policy.applyTo(compileOptions.engine))
    return error;
  if (llvm::Error error =
          compileAndReport(llvm::MemoryBuffer::getMemBuffer(*source),
                           compileOptions)
              .moveInto(model))
    return error;
  // This compilation has said what there is to say about the IR.
  compileOptions.engine.onNotice = [](StringRef) {};
  samples = unwrapSamples(given, *model);
  // A sample that does not fit should not wait for more compiling to be found.
  return samples.get(0).takeError();
}

static llvm::Expected<Comparison> compareAndRender(Study &study,
                                                   AmpSamples samples) {
  StringRef path = study.options.pageFile;
  if (!path.empty()) {
    study.compileOptions.engine.makeReport = true;
    if (llvm::Error error = checkTextPath("the page", path))
      return error;
  }
  if (llvm::Error error = study.start(samples))
    return error;
  auto comparison =
      compareWithF32(*study.model, *study.source, study.compileOptions.engine,
                     study.samples, unwrapProgress(study.options));
  if (!comparison || path.empty())
    return comparison;
  auto page =
      renderPage(llvm::sys::path::filename(study.source->getBufferIdentifier()),
                 *study.model, *comparison);
  if (!page)
    return page.takeError();
  if (llvm::Error error = writeText("the page", path, *page))
    return error;
  return comparison;
}

static llvm::Expected<Tuning> tuneAndWrite(Study &study, AmpSamples samples,
                                           double maxError) {
  if (!std::isfinite(maxError) || maxError < 0)
    return createStringError("the budget must be a finite number, 0 or more");
  StringRef path = study.options.policyFile;
  if (!path.empty())
    if (llvm::Error error = checkTextPath("the tuned policy", path))
      return error;
  study.compileOptions.engine.makeReport = true;
  if (llvm::Error error = study.start(samples))
    return error;

  TuningOptions options;
  options.maxError = maxError;
  options.model = study.model.get();
  options.progress = unwrapProgress(study.options);
  if (study.options.metric)
    options.metric = [&](size_t sample, ArrayRef<Array> results,
                         ArrayRef<Array> references) {
      return callMetric(study.options, sample, results, references);
    };
  auto tuning =
      tune(*study.source, study.compileOptions.engine, study.samples, options);
  if (tuning && !path.empty())
    if (llvm::Error error = writeText("the tuned policy", path, tuning->policy))
      return error;
  return tuning;
}

template <typename Handle, typename Work>
static Handle *runStudy(AmpString source, AmpString name,
                        const AmpCompileOptions *compileOptions,
                        const AmpAccuracyOptions *options,
                        AmpStringHandler onError, Work work) {
  Study study;
  study.source = copySource(source, name, onError);
  if (!study.source)
    return nullptr;
  if (compileOptions)
    study.compileOptions = *compileOptions;
  if (options)
    study.options = *options;
  auto outcome = work(study);
  if (outcome)
    return new Handle{std::move(*outcome)};
  send(onError, toString(outcome.takeError()));
  return nullptr;
}

AmpComparison *ampCompare(AmpString source, AmpString name,
                          const AmpCompileOptions *compileOptions,
                          AmpSamples samples, const AmpAccuracyOptions *options,
                          AmpStringHandler onError) {
  return runStudy<AmpComparison>(
      source, name, compileOptions, options, onError,
      [&](Study &study) { return compareAndRender(study, samples); });
}

void ampComparisonGetJson(const AmpComparison *comparison,
                          AmpStringHandler onJson) {
  send(onJson, comparison->comparison.toJson());
}

void ampComparisonDescribe(const AmpComparison *comparison, size_t top,
                           AmpStringHandler onText) {
  send(onText, comparison->comparison.describe(top));
}

void ampComparisonDestroy(AmpComparison *comparison) { delete comparison; }

AmpTuning *ampTune(AmpString source, AmpString name,
                   const AmpCompileOptions *compileOptions, AmpSamples samples,
                   double maxError, const AmpAccuracyOptions *options,
                   AmpStringHandler onError) {
  return runStudy<AmpTuning>(
      source, name, compileOptions, options, onError,
      [&](Study &study) { return tuneAndWrite(study, samples, maxError); });
}

bool ampTuningIsWithinBudget(const AmpTuning *tuning) {
  return tuning->tuning.isWithinBudget;
}

AmpString ampTuningGetPolicy(const AmpTuning *tuning) {
  return wrap(tuning->tuning.policy);
}

void ampTuningGetJson(const AmpTuning *tuning, AmpStringHandler onJson) {
  send(onJson, tuning->tuning.toJson());
}

void ampTuningDescribe(const AmpTuning *tuning, AmpStringHandler onText) {
  send(onText, tuning->tuning.describe());
}

void ampTuningDestroy(AmpTuning *tuning) { delete tuning; }
