//===- Model.cpp - C interface to the compiler ----------------------------===//

#include "amp-c/Model.h"
#include "CAPI/Wrap.h"
#include "Engine/Cancellation.h"
#include "Support/Nesting.h"
#include "Support/Report.h"
#include "Support/Text.h"
#include "Support/TypeNames.h"
#include "amp/Pipelines/Pipelines.h"

#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace mlir::amp;

static_assert(static_cast<int>(ElementType::F64) == AMP_ELEMENT_F64 &&
                  static_cast<int>(ElementType::I64) == AMP_ELEMENT_I64 &&
                  static_cast<int>(ElementType::Bool) == AMP_ELEMENT_BOOL,
              "the two enumerations must have one order");

struct AmpResult {
  Array array;
};

struct AmpPrepared {
  std::shared_ptr<const PreparedValues> values;
};

struct AmpRunOptions {
  const AmpPrepared *prepared = nullptr;
  AmpProfileHandler profile = nullptr;
  void *profileData = nullptr;
  StepOptions step;
};

std::unique_ptr<llvm::MemoryBuffer>
mlir::amp::copySource(AmpString source, AmpString name,
                      AmpStringHandler onError) {
  std::unique_ptr<llvm::WritableMemoryBuffer> buffer =
      llvm::WritableMemoryBuffer::getNewUninitMemBuffer(
          source.size, unwrap(name), llvm::Align(4096));
  if (buffer)
    llvm::copy(unwrap(source), buffer->getBufferStart());
  else
    send(onError, ("out of memory while reading " + unwrap(name)).str());
  return buffer;
}

AmpCompileOptions *ampCompileOptionsCreate() {
  return new (std::nothrow) AmpCompileOptions();
}

void ampCompileOptionsDestroy(AmpCompileOptions *options) { delete options; }

AmpString ampGetCanonicalTypeName(AmpString type) {
  return wrap(getCanonicalTypeName(unwrap(type)).value_or(""));
}

void ampCompileOptionsSetType(AmpCompileOptions *options, AmpString type) {
  options->engine.type = unwrap(type);
}

void ampCompileOptionsSetEntry(AmpCompileOptions *options, AmpString entry) {
  options->engine.entry = unwrap(entry);
}

void ampCompileOptionsSetFold(AmpCompileOptions *options, bool fold) {
  options->engine.fold = fold;
}

void ampCompileOptionsSetPolicyFile(AmpCompileOptions *options,
                                    AmpString path) {
  options->engine.policyFile = unwrap(path);
}

void ampCompileOptionsSetReportFile(AmpCompileOptions *options,
                                    AmpString path) {
  options->reportFile = unwrap(path);
  options->engine.makeReport = path.size != 0;
}

void ampCompileOptionsSetCache(AmpCompileOptions *options, bool cache) {
  options->engine.useCache = cache;
}

void ampCompileOptionsSetNoticeHandler(AmpCompileOptions *options,
                                       AmpStringHandler onNotice) {
  options->engine.onNotice = nullptr;
  if (onNotice.function)
    options->engine.onNotice = [onNotice](StringRef notice) {
      send(onNotice, notice);
    };
}

llvm::Expected<std::unique_ptr<Model>>
mlir::amp::compileAndReport(std::unique_ptr<llvm::MemoryBuffer> source,
                            const AmpCompileOptions &options) {
  if (options.reportFile.empty())
    return Model::compile(std::move(source), options.engine);
  if (llvm::Error error = checkReportPath(options.reportFile))
    return error;
  auto model = Model::compile(std::move(source), options.engine);
  if (model)
    if (llvm::Error error =
            writeReport(options.reportFile, (*model)->getReport()))
      return error;
  return model;
}

AmpModel *ampModelCompile(AmpString source, AmpString name,
                          const AmpCompileOptions *options,
                          AmpStringHandler onError) {
  std::unique_ptr<llvm::MemoryBuffer> buffer =
      copySource(source, name, onError);
  if (!buffer)
    return nullptr;
  llvm::Expected<std::unique_ptr<Model>> model = compileAndReport(
      std::move(buffer), options ? *options : AmpCompileOptions());
  if (model)
    return wrap(model->release());
  send(onError, llvm::toString(model.takeError()));
  return nullptr;
}

void ampModelDestroy(AmpModel *model) { delete unwrap(model); }

size_t ampModelGetNumArguments(const AmpModel *model) {
  return unwrap(model)->getArgumentTypes().size();
}

size_t ampModelGetNumResults(const AmpModel *model) {
  return unwrap(model)->getResultTypes().size();
}

AmpTensorType ampModelGetArgumentType(const AmpModel *model, size_t index) {
  return wrap(unwrap(model)->getArgumentTypes()[index]);
}

bool ampModelIsFrozen(const AmpModel *model, size_t index) {
  return unwrap(model)->getArgumentUse(index).isFrozen;
}

bool ampModelIsReadByPrepare(const AmpModel *model, size_t index) {
  return unwrap(model)->getArgumentUse(index).isReadByPrepare;
}

bool ampModelIsReadByCall(const AmpModel *model, size_t index) {
  return unwrap(model)->getArgumentUse(index).isReadByCall;
}

int64_t ampModelGetStateResult(const AmpModel *model, size_t index) {
  return unwrap(model)->getArgumentUse(index).stateResult;
}

const void *ampModelGetInitialValue(const AmpModel *model, size_t index) {
  static_assert(llvm::endianness::native == llvm::endianness::little);
  const ArgumentUse &use = unwrap(model)->getArgumentUse(index);
  return use.hasInitial ? &use.initial : nullptr;
}

int64_t ampModelGetStatusResult(const AmpModel *model) {
  return unwrap(model)->getStatusResult();
}

bool ampModelIsReadNarrow(const AmpModel *model, size_t index) {
  return unwrap(model)->getArgumentUse(index).isReadNarrow;
}

size_t ampModelGetNumMembers(const AmpModel *model, size_t index) {
  return unwrap(model)->getArgumentUse(index).members.size();
}

AmpMember ampModelGetMember(const AmpModel *model, size_t index,
                            size_t member) {
  const FlatMember &flat = unwrap(model)->getArgumentUse(index).members[member];
  return {static_cast<size_t>(flat.argument),
          flat.offset,
          {AMP_ELEMENT_F32, flat.shape.size(), flat.shape.data()}};
}

int64_t ampModelGetMaster(const AmpModel *model, size_t index) {
  return unwrap(model)->getArgumentUse(index).copyOf;
}

bool ampModelIsFromCache(const AmpModel *model) {
  return unwrap(model)->isFromCache();
}

AmpString ampModelGetTypeName(const AmpModel *model) {
  return wrap(unwrap(model)->getTypeName());
}

AmpString ampModelGetOneDnnIR(const AmpModel *model) {
  return wrap(unwrap(model)->getOneDnnIR());
}

int64_t ampModelCount(const AmpModel *model, AmpCounter counter) {
  return unwrap(model)->getCounter(counter);
}

static SmallVector<Array> unwrap(const AmpArgument *arguments, size_t count) {
  SmallVector<Array> arrays(count);
  for (auto [array, argument] :
       llvm::zip_equal(arrays, ArrayRef(arguments, count))) {
    array.type = unwrap(argument.type);
    array.data = const_cast<void *>(argument.data);
    if (argument.version != 0)
      array.version = argument.version;
  }
  return arrays;
}

bool ampModelRun(AmpModel *model, const AmpArgument *arguments,
                 size_t numArguments, AmpResult **results,
                 AmpProfileHandler profile, void *profileData,
                 AmpStringHandler onError) {
  return ampModelRunPrepared(model, nullptr, arguments, numArguments, results,
                             profile, profileData, onError);
}

AmpPrepared *ampModelPrepare(AmpModel *model, const AmpArgument *arguments,
                             size_t numArguments, AmpStringHandler onError) {
  auto values = unwrap(model)->prepare(unwrap(arguments, numArguments));
  if (values)
    return new AmpPrepared{std::move(*values)};
  send(onError, llvm::toString(values.takeError()));
  return nullptr;
}

void ampPreparedDestroy(AmpPrepared *prepared) { delete prepared; }

bool ampModelRunPrepared(AmpModel *model, const AmpPrepared *prepared,
                         const AmpArgument *arguments, size_t numArguments,
                         AmpResult **results, AmpProfileHandler profile,
                         void *profileData, AmpStringHandler onError) {
  AmpRunOptions options{prepared, profile, profileData, {}};
  return ampModelRunWithOptions(model, arguments, numArguments, results,
                                &options, onError);
}

AmpRunOptions *ampRunOptionsCreate() {
  return new (std::nothrow) AmpRunOptions();
}

void ampRunOptionsDestroy(AmpRunOptions *options) { delete options; }

void ampRunOptionsSetPrepared(AmpRunOptions *options,
                              const AmpPrepared *prepared) {
  options->prepared = prepared;
}

void ampRunOptionsSetProfileHandler(AmpRunOptions *options,
                                    AmpProfileHandler handler, void *userData) {
  options->profile = handler;
  options->profileData = userData;
}

void ampRunOptionsSetRedo(AmpRunOptions *options, bool redo) {
  options->step.redo = redo;
}

void ampRunOptionsSetAllReduceHandler(AmpRunOptions *options,
                                      AmpAllReduceHandler handler,
                                      void *userData) {
  options->step.allReduce = handler;
  options->step.allReduceData = userData;
}

bool ampModelRunWithOptions(AmpModel *model, const AmpArgument *arguments,
                            size_t numArguments, AmpResult **results,
                            const AmpRunOptions *options,
                            AmpStringHandler onError) {
  AmpRunOptions chosen = options ? *options : AmpRunOptions();
  SmallVector<Array> arrays = unwrap(arguments, numArguments);
  auto forward = [&](const AmpProfileEvent &event) {
    chosen.profile(&event, chosen.profileData);
  };
  auto handler = chosen.profile ? Model::ProfileHandler(forward) : nullptr;
  llvm::Expected<SmallVector<Array>> outcome =
      chosen.prepared
          ? unwrap(model)->runPrepared(arrays, *chosen.prepared->values,
                                       handler, chosen.step)
          : unwrap(model)->run(arrays, handler, chosen.step);
  if (!outcome) {
    send(onError, llvm::toString(outcome.takeError()));
    return false;
  }
  // State is the caller's memory, and so has no owner here.
  for (auto [index, array] : llvm::enumerate(*outcome))
    results[index] =
        array.owner.use_count() > 0 ? new AmpResult{std::move(array)} : nullptr;
  return true;
}

AmpTensorType ampResultGetType(const AmpResult *result) {
  return wrap(result->array.type);
}

void *ampResultGetData(const AmpResult *result) { return result->array.data; }

void ampResultDestroy(AmpResult *result) { delete result; }

static llvm::Error convertToBytecode(std::unique_ptr<llvm::MemoryBuffer> source,
                                     std::string &bytecode) {
  DialectRegistry registry;
  registerDialects(registry);
  if (llvm::Error error = checkNesting(*source, registry))
    return error;
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(std::move(source), llvm::SMLoc());

  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.printOpOnDiagnostic(false);
  std::string messages;
  llvm::raw_string_ostream messageStream(messages);
  SourceMgrDiagnosticHandler diagnostics(sources, &context, messageStream);

  llvm::raw_string_ostream bytecodeStream(bytecode);
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(sources, &context);
  if (!module || failed(writeBytecodeToFile(*module, bytecodeStream)))
    return llvm::createStringError(StringRef(messages).rtrim());
  return llvm::Error::success();
}

bool ampConvertToBytecode(AmpString source, AmpString name,
                          AmpStringHandler onBytecode,
                          AmpStringHandler onError) {
  std::unique_ptr<llvm::MemoryBuffer> buffer =
      copySource(source, name, onError);
  if (!buffer)
    return false;
  std::string bytecode;
  if (llvm::Error error = runCompilation([&] {
        return convertToBytecode(decodeText(std::move(buffer)), bytecode);
      })) {
    send(onError, llvm::toString(std::move(error)));
    return false;
  }
  send(onBytecode, bytecode);
  return true;
}
