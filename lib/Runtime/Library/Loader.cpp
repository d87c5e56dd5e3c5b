//===- Loader.cpp - Runs a model that amp-compile made --------------------===//

#include "Error.h"
#include "Library/Checks.h"
#include "amp/Runtime/Training.h"

#include <algorithm>
#include <cstdio>
#include <memory>
#include <sys/mman.h>
#include <unistd.h>
#include <unordered_set>
#include <vector>

using namespace mlir::amp::runtime;

namespace {
struct PreparedWeights {
  PreparedWeights() = default;
  PreparedWeights(const PreparedWeights &) = delete;
  PreparedWeights &operator=(const PreparedWeights &) = delete;
  ~PreparedWeights() {
    for (void *object : owned)
      ampDiscard(object);
  }

  /// The sizes of the frozen arguments, one after another.
  std::vector<int64_t> sourceSizes;
  std::vector<std::vector<int64_t>> sizes;
  std::vector<AmpArray> arrays;
  /// One packed weight may be returned twice.
  std::unordered_set<void *> owned;
};

using OpenCall = std::unique_ptr<AmpCall, decltype(&ampCallEnd)>;
} // namespace

struct AmpLibraryModel {
  explicit AmpLibraryModel(const AmpLibraryImage &image)
      : image(image), signature(*image.signature) {}

  void prepare(const AmpValue *arguments);
  void run(const AmpValue *arguments, AmpValue *results,
           const AmpLibraryOptions &options) const;

  OpenCall invoke(AmpEntryPoint function, const std::vector<AmpArray> &inputs,
                  std::vector<AmpArray> &outputs,
                  const AmpLibraryOptions &options) const;

  const AmpLibraryImage &image;
  const AmpSignature &signature;
  std::unique_ptr<AmpContext, decltype(&ampContextDestroy)> context{
      ampContextCreate(), ampContextDestroy};
  /// Read and written atomically. A run keeps the weights that it began with.
  std::shared_ptr<const PreparedWeights> weights;
};

/// Compiled code only reads the sizes of its arguments.
static AmpArray asArray(const AmpValue &value) {
  return {value.data, const_cast<int64_t *>(value.sizes)};
}

static std::vector<int64_t> listFrozenSizes(const AmpSignature &signature,
                                            const AmpValue *arguments) {
  std::vector<int64_t> sizes;
  for (int32_t index = 0; index < signature.argumentCount; ++index)
    if (signature.arguments[index].isFrozen)
      std::copy_n(arguments[index].sizes, signature.arguments[index].rank,
                  std::back_inserter(sizes));
  return sizes;
}

/// The pages come back from the file if they are read again.
static void evictSourceWeights(const AmpLibraryImage &image) {
  auto page = static_cast<int64_t>(sysconf(_SC_PAGESIZE));
  auto skipped = static_cast<int64_t>(
      -reinterpret_cast<uintptr_t>(image.sourceWeights) % page);
  int64_t bytes = (image.sourceWeightBytes - skipped) / page * page;
  if (bytes > 0)
    madvise(const_cast<char *>(image.sourceWeights) + skipped, bytes,
            MADV_DONTNEED);
}

/// The call still owns the outputs.
OpenCall AmpLibraryModel::invoke(AmpEntryPoint function,
                                 const std::vector<AmpArray> &inputs,
                                 std::vector<AmpArray> &outputs,
                                 const AmpLibraryOptions &options) const {
  OpenCall call(ampCallBegin(context.get()), ampCallEnd);
  if (!call)
    throw std::bad_alloc();
  if (options.onCall)
    options.onCall(call.get(), options.userData);
  function(inputs.data(), outputs.data());
  if (AmpStatus status = ampCallStatus(call.get()))
    throw Error(status, ampCallMessage(call.get()));
  return call;
}

void AmpLibraryModel::prepare(const AmpValue *arguments) {
  checkForPrepare(signature, arguments);
  auto next = std::make_shared<PreparedWeights>();
  next->sourceSizes = listFrozenSizes(signature, arguments);
  if (image.prepare) {
    std::vector<AmpArray> inputs;
    for (int32_t index = 0; index < signature.argumentCount; ++index)
      if (signature.arguments[index].isFrozen)
        inputs.push_back(asArray(arguments[index]));
    for (int32_t index = 0; index < image.preparedCount; ++index)
      next->sizes.emplace_back(image.preparedRanks[index]);
    for (std::vector<int64_t> &sizes : next->sizes)
      next->arrays.push_back({nullptr, sizes.data()});
    OpenCall call = invoke(image.prepare, inputs, next->arrays, {});
    for (const AmpArray &array : next->arrays)
      if (next->owned.insert(array.data).second)
        ampCallDetach(call.get(), array.data);
    call.reset();
    // No run would reuse its temporaries.
    ampContextTrim(context.get());
    evictSourceWeights(image);
  }
  std::atomic_store(&weights, std::shared_ptr<const PreparedWeights>(next));
}

void AmpLibraryModel::run(const AmpValue *arguments, AmpValue *results,
                          const AmpLibraryOptions &options) const {
  require(results || signature.resultCount == 0, "the results are null");
  checkForRun(signature, arguments);
  std::shared_ptr<const PreparedWeights> prepared = std::atomic_load(&weights);
  require(prepared != nullptr,
          "the model has frozen arguments, so prepare must come before run");
  require(
      listFrozenSizes(signature, arguments) == prepared->sourceSizes,
      "the frozen arguments have other sizes than those that were prepared");

  std::vector<AmpArray> inputs, outputs;
  std::transform(arguments, arguments + signature.argumentCount,
                 std::back_inserter(inputs), asArray);
  inputs.insert(inputs.end(), prepared->arrays.begin(), prepared->arrays.end());
  std::vector<AmpValue> values(signature.resultCount);
  for (int32_t index = 0; index < signature.resultCount; ++index)
    if (int32_t state = signature.results[index].state; state >= 0)
      values[index] = arguments[state];
    else
      outputs.push_back(asArray(values[index]));

  while (true) {
    OpenCall call = invoke(image.entry, inputs, outputs, options);
    const AmpArray *output = outputs.data();
    for (int32_t index = 0; index < signature.resultCount; ++index)
      if (signature.results[index].state < 0)
        values[index].data = output++->data;
    // This ends, as each redo lowers the scale and a call fails at its floor.
    if (!options.noRedo && signature.statusResult >= 0 &&
        *static_cast<int32_t *>(values[signature.statusResult].data) ==
            AMP_STEP_REDO)
      continue;
    for (const AmpArray &array : outputs)
      ampCallDetach(call.get(), array.data);
    std::copy(values.begin(), values.end(), results);
    return;
  }
}

static AmpLibraryStatus refuse(AmpLibraryStatus status, const char *message,
                               AmpLibraryError *error) {
  if (error)
    std::snprintf(error->message, sizeof(error->message), "%s", message);
  return status;
}

/// Turns what `body` throws into a status.
template <typename Body>
static AmpLibraryStatus catchFailure(AmpLibraryError *error, Body body) {
  try {
    return body();
  } catch (const Error &failure) {
    AmpLibraryStatus status = AMP_LIBRARY_FAILED;
    if (failure.status == AMP_STATUS_INVALID_ARGUMENT)
      status = AMP_LIBRARY_INVALID_ARGUMENT;
    else if (failure.status == AMP_STATUS_OUT_OF_MEMORY)
      status = AMP_LIBRARY_OUT_OF_MEMORY;
    else if (failure.status == AMP_STATUS_CANCELLED)
      status = AMP_LIBRARY_CANCELLED;
    return refuse(status, failure.what(), error);
  } catch (const std::bad_alloc &) {
    return refuse(AMP_LIBRARY_OUT_OF_MEMORY, "out of memory", error);
  } catch (const std::exception &failure) {
    return refuse(AMP_LIBRARY_FAILED, failure.what(), error);
  }
}

static void checkOwner(const AmpLibraryImage *image,
                       const AmpLibraryModel *model) {
  require(model, "the model is not loaded");
  require(&model->image == image, "the model was loaded by another library");
}

AmpLibraryStatus ampLibraryLoad(const AmpLibraryImage *image,
                                AmpLibraryModel **model,
                                AmpLibraryError *error) {
  return catchFailure(error, [&] {
    require(model, "there is no place for the model");
    *model = nullptr;
    if (std::optional<std::string> misfit = findRuntimeMisfit(*image))
      return refuse(AMP_LIBRARY_WRONG_RUNTIME, misfit->c_str(), error);
    if (std::optional<std::string> misfit = findCpuMisfit(*image))
      return refuse(AMP_LIBRARY_WRONG_CPU, misfit->c_str(), error);
    auto loaded = std::make_unique<AmpLibraryModel>(*image);
    if (!loaded->context)
      throw std::bad_alloc();
    const AmpValueInfo *infos = loaded->signature.arguments;
    if (std::none_of(infos, infos + loaded->signature.argumentCount,
                     [](const AmpValueInfo &info) { return info.isFrozen; }))
      loaded->prepare(nullptr);
    *model = loaded.release();
    return AMP_LIBRARY_OK;
  });
}

AmpLibraryStatus ampLibraryPrepare(const AmpLibraryImage *image,
                                   AmpLibraryModel *model,
                                   const AmpValue *arguments,
                                   AmpLibraryError *error) {
  return catchFailure(error, [&] {
    checkOwner(image, model);
    model->prepare(arguments);
    return AMP_LIBRARY_OK;
  });
}

AmpLibraryStatus ampLibraryRun(const AmpLibraryImage *image,
                               AmpLibraryModel *model,
                               const AmpValue *arguments, AmpValue *results,
                               AmpLibraryError *error) {
  return ampLibraryRunWith(image, model, arguments, results, nullptr, error);
}

/// Whether the image can be read, though it may never have been loaded.
static bool hasKnownFormat(const AmpLibraryImage *image) {
  return image->format == AMP_LIBRARY_FORMAT;
}

AmpLibraryStatus ampLibraryRunWith(const AmpLibraryImage *image,
                                   AmpLibraryModel *model,
                                   const AmpValue *arguments, AmpValue *results,
                                   const AmpLibraryOptions *options,
                                   AmpLibraryError *error) {
  AmpLibraryStatus status = catchFailure(error, [&] {
    checkOwner(image, model);
    model->run(arguments, results, options ? *options : AmpLibraryOptions{});
    return AMP_LIBRARY_OK;
  });
  if (status != AMP_LIBRARY_OK && results && hasKnownFormat(image))
    std::fill_n(results, image->signature->resultCount, AmpValue{});
  return status;
}

void ampLibraryRelease(const AmpLibraryImage *image, AmpValue *results) {
  if (!results || !hasKnownFormat(image))
    return;
  for (int32_t index = 0; index < image->signature->resultCount; ++index) {
    if (image->signature->results[index].state < 0)
      ampRelease(results[index].data);
    results[index].data = nullptr;
  }
}

AmpContext *ampLibraryContext(const AmpLibraryImage *, AmpLibraryModel *model) {
  return model ? model->context.get() : nullptr;
}

void ampLibraryUnload(const AmpLibraryImage *, AmpLibraryModel *model) {
  delete model;
}
