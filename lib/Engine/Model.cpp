//===- Model.cpp - A function compiled for this CPU -----------------------===//

#include "Engine/Model.h"
#include "Engine/CacheKey.h"
#include "Engine/Cancellation.h"
#include "Engine/Compiler.h"
#include "Engine/DiskCache.h"
#include "Engine/Invocation.h"
#include "Engine/Jit.h"
#include "Engine/State.h"
#include "Support/Limits.h"

#include "llvm/Support/FormatVariadic.h"

#include <atomic>

#ifdef __GLIBC__
#include <malloc.h>
#endif

using namespace mlir;
using namespace mlir::amp;

static std::atomic<uint64_t> modelCount = 0;

struct Model::Impl {
  llvm::Error resolveOptions();
  llvm::Error obtainCode(std::unique_ptr<llvm::MemoryBuffer> source);
  llvm::Error load();
  llvm::Error checkArguments(ArrayRef<Array> arguments) const;
  llvm::Expected<LatestPrepared::Values> prepare(ArrayRef<Array> arguments);
  llvm::Expected<SmallVector<Array>> call(ArrayRef<Array> arguments,
                                          const PreparedValues &prepared,
                                          ProfileHandler profile,
                                          const StepOptions &step) const;

  const uint64_t id = ++modelCount;
  CompileOptions options;
  CodeOptions codeOptions;
  CompiledCode code;
  bool isFromCache = false;

  std::unique_ptr<AmpContext, decltype(&ampContextDestroy)> context{
      ampContextCreate(), ampContextDestroy};
  std::unique_ptr<Jit> jit;
  std::unique_ptr<StateSignature> state;
  CompiledFunction entryFunction, prepareFunction;
  /// Set if no argument is frozen, or nothing is prepared.
  LatestPrepared::Values constantValues;
  LatestPrepared latest;
};

llvm::Error Model::Impl::resolveOptions() {
  codeOptions.entry = options.entry;
  codeOptions.fold = options.fold;
  codeOptions.policyFile = options.policyFile;
  codeOptions.makeReport = options.makeReport;
  codeOptions.withSwitches = options.withSwitches;
  return codeOptions.chooseType(options.type, /*cpu=*/nullptr,
                                options.onNotice);
}

llvm::Error
Model::Impl::obtainCode(std::unique_ptr<llvm::MemoryBuffer> source) {
  std::optional<DiskCache> cache = options.useCache && !options.withSwitches
                                       ? DiskCache::fromEnvironment()
                                       : std::nullopt;
  std::optional<std::string> key =
      cache ? computeCacheKey(*source, codeOptions) : std::nullopt;
  auto compile = [&](std::unique_ptr<llvm::MemoryBuffer> buffer) {
    return runCompilation([&] {
      return compileToCode(std::move(buffer), codeOptions, options.onNotice)
          .moveInto(code);
    });
  };
  if (!key)
    return compile(std::move(source));

  if (std::optional<std::string> entry = cache->load(*key)) {
    if (std::optional<CompiledCode> kept = CompiledCode::deserialize(*entry)) {
      code = std::move(*kept);
      isFromCache = true;
      for (const std::string &notice : code.notices)
        options.onNotice(notice);
      return llvm::Error::success();
    }
  }
  if (llvm::Error error = compile(llvm::MemoryBuffer::getMemBuffer(*source)))
    return error;
  // The policy may have been edited meanwhile.
  if (options.policyFile.empty() ||
      key == computeCacheKey(*source, codeOptions))
    cache->store(*key, code.serialize());
  return llvm::Error::success();
}

llvm::Error Model::Impl::load() {
  state = std::make_unique<StateSignature>(code);
  entryFunction = {context.get(), nullptr, state->getReturnedTypes()};
  prepareFunction = {context.get(), nullptr, code.preparedTypes,
                     /*isPrepare=*/true};
  if (llvm::Error error = Jit::create(code).moveInto(jit))
    return error;
  if (llvm::Error error =
          jit->lookUp(code.entrySymbol).moveInto(entryFunction.entryPoint))
    return error;
  if (code.prepareSymbol.empty()) {
    constantValues = std::make_shared<PreparedValues>(PreparedValues{id, {}});
    return llvm::Error::success();
  }
  if (llvm::Error error =
          jit->lookUp(code.prepareSymbol).moveInto(prepareFunction.entryPoint))
    return error;
  if (llvm::any_of(code.argumentUses,
                   [](const ArgumentUse &use) { return use.isFrozen; }))
    return llvm::Error::success();
  // Constant weights are prepared once and for all, and then not needed.
  llvm::Error error = prepare({}).moveInto(constantValues);
  jit->dropConstantsOfPrepare();
  return error;
}

llvm::Expected<LatestPrepared::Values>
Model::Impl::prepare(ArrayRef<Array> arguments) {
  if (constantValues)
    return constantValues;
  SmallVector<Array> frozen;
  for (auto [array, use] : llvm::zip(arguments, code.argumentUses))
    if (use.isFrozen)
      frozen.push_back(array);
  auto values = std::make_shared<PreparedValues>(PreparedValues{id, {}});
  llvm::Error error = prepareFunction.invoke(frozen).moveInto(values->arrays);
  // No call would reuse its temporaries.
  ampContextTrim(context.get());
  if (error)
    return error;
  return values;
}

llvm::Error Model::Impl::checkArguments(ArrayRef<Array> arguments) const {
  ArrayRef<ArrayType> argumentTypes = code.argumentTypes;
  if (arguments.size() != argumentTypes.size())
    return llvm::createStringError(llvm::formatv(
        "the function takes {0} argument{1}, not {2}", argumentTypes.size(),
        argumentTypes.size() == 1 ? "" : "s", arguments.size()));
  for (auto [index, type, array] : llvm::enumerate(argumentTypes, arguments)) {
    if (!type.accepts(array.type))
      return llvm::createStringError(
          llvm::formatv("argument {0} must be {1}, not {2}", index, type.str(),
                        array.type.str()));
    if (!isWithinSizeLimit(array.type.shape, getByteWidth(type.elementType)))
      return llvm::createStringError(llvm::formatv(
          "argument {0}, of {1}, is too large: the limit is 2^48 bytes", index,
          array.type.str()));
    if (array.type.getNumElements() > 0 && !array.data)
      return llvm::createStringError(
          llvm::formatv("the data of argument {0} is missing", index));
  }
  return llvm::Error::success();
}

llvm::Expected<SmallVector<Array>>
Model::Impl::call(ArrayRef<Array> arguments, const PreparedValues &prepared,
                  ProfileHandler profile, const StepOptions &step) const {
  if (llvm::Error error = state->checkOverlap(arguments))
    return error;
  while (true) {
    SmallVector<Array> results;
    if (llvm::Error error =
            entryFunction.invoke(arguments, prepared.arrays, profile, step)
                .moveInto(results))
      return error;
    state->insertState(arguments, results);
    // This ends, as each redo lowers the scale and a call fails at its floor.
    if (!step.redo || code.statusResult < 0 ||
        *static_cast<int32_t *>(results[code.statusResult].data) !=
            AMP_STEP_REDO)
      return results;
  }
}

Model::Model(std::unique_ptr<Impl> impl) : impl(std::move(impl)) {}

Model::~Model() = default;

llvm::Expected<std::unique_ptr<Model>>
Model::compile(std::unique_ptr<llvm::MemoryBuffer> source,
               CompileOptions options) {
  auto impl = std::make_unique<Impl>();
  if (!impl->context)
    return llvm::createStringError("out of memory");
  if (!options.onNotice)
    options.onNotice = [](StringRef text) { llvm::errs() << text << '\n'; };
  impl->options = std::move(options);
  ampContextSetNoticeHandler(
      impl->context.get(),
      [](const char *text, void *self) {
        static_cast<Impl *>(self)->options.onNotice(text);
      },
      impl.get());
  if (llvm::Error error = impl->resolveOptions())
    return error;

  std::string file = source->getBufferIdentifier().str();
  if (llvm::Error error = impl->obtainCode(std::move(source)))
    return error;
  if (llvm::Error error = impl->load())
    return llvm::createStringError(
        file + ": error: " + llvm::toString(std::move(error)));
#ifdef __GLIBC__
  // The allocator would keep all that the compiler has freed.
  malloc_trim(0);
#endif
  return std::unique_ptr<Model>(new Model(std::move(impl)));
}

ArrayRef<ArrayType> Model::getArgumentTypes() const {
  return impl->code.argumentTypes;
}

ArrayRef<ArrayType> Model::getResultTypes() const {
  return impl->code.resultTypes;
}

const ArgumentUse &Model::getArgumentUse(unsigned argument) const {
  return impl->code.argumentUses[argument];
}

int64_t Model::getStatusResult() const { return impl->code.statusResult; }

bool Model::isFromCache() const { return impl->isFromCache; }

StringRef Model::getTypeName() const { return impl->codeOptions.type; }

StringRef Model::getOneDnnIR() const { return impl->code.oneDnnIR; }

StringRef Model::getReport() const { return impl->code.report; }

StringRef Model::getOpGraph() const { return impl->code.opGraph; }

int64_t Model::getCounter(AmpCounter counter) const {
  return ampContextCount(impl->context.get(), counter);
}

llvm::Expected<SmallVector<Array>> Model::run(ArrayRef<Array> arguments,
                                              ProfileHandler profile,
                                              const StepOptions &step) {
  if (llvm::Error error = impl->checkArguments(arguments))
    return error;
  SmallVector<Array> sources;
  for (auto [array, use] : llvm::zip_equal(arguments, impl->code.argumentUses))
    if (use.isReadByPrepare)
      sources.push_back(array);
  llvm::Expected<LatestPrepared::Values> prepared =
      impl->latest.get(sources, [&] { return impl->prepare(arguments); });
  if (!prepared)
    return prepared.takeError();
  return impl->call(arguments, **prepared, profile, step);
}

llvm::Expected<std::shared_ptr<const PreparedValues>>
Model::prepare(ArrayRef<Array> arguments) {
  if (llvm::Error error = impl->checkArguments(arguments))
    return error;
  return impl->prepare(arguments);
}

llvm::Expected<SmallVector<Array>>
Model::runPrepared(ArrayRef<Array> arguments, const PreparedValues &prepared,
                   ProfileHandler profile, const StepOptions &step) {
  if (prepared.modelId != impl->id)
    return llvm::createStringError(
        "the weights were prepared by another model");
  if (llvm::Error error = impl->checkArguments(arguments))
    return error;
  return impl->call(arguments, prepared, profile, step);
}
