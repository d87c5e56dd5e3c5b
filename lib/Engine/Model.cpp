//===- Model.cpp - A function compiled for this CPU -----------------------===//

#include "Engine/Model.h"
#include "Conversion/EntryPointName.h"
#include "Engine/Frontend.h"
#include "Engine/Invocation.h"
#include "Engine/Jit.h"
#include "Pipelines/Lowering.h"
#include "Pipelines/Stages.h"
#include "Support/Report.h"
#include "Support/TypeNames.h"
#include "amp/Dialect/Amp/AmpDialect.h"
#include "amp/Pipelines/Pipelines.h"

#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::amp;

struct Model::Impl {
  llvm::Error chooseType();
  LogicalResult compile(ModuleOp module);
  LogicalResult readSignature(func::FuncOp entry);
  llvm::Error load(ModuleOp module, StringRef entry, StringRef prepare,
                   SmallVector<ArrayType> preparedTypes);
  llvm::Error checkArguments(ArrayRef<Array> arguments) const;

  CompileOptions options;
  StringRef typeName;
  std::string oneDnnIR, report;
  SmallVector<ArrayType> argumentTypes, resultTypes;
  SmallVector<unsigned> frozenArguments;

  std::unique_ptr<AmpContext, decltype(&ampContextDestroy)> context{
      ampContextCreate(), ampContextDestroy};
  std::unique_ptr<Jit> jit;
  AmpEntryPoint entryPoint = nullptr;
  std::unique_ptr<PreparedWeights> prepared;
};

llvm::Error Model::Impl::chooseType() {
  if (!StringRef(options.type).equals_insensitive("auto")) {
    typeName = getCanonicalTypeName(options.type).value_or("");
    if (typeName.empty())
      return llvm::createStringError("unknown type '" + options.type +
                                     "': expected auto, bf16, f16 or f32");
    return llvm::Error::success();
  }
  const char *reason = "";
  AmpFloatType best = ampQueryBestType(&reason);
  typeName = best == AMP_BF16 ? "bf16" : (best == AMP_F16 ? "f16" : "f32");
  if (best == AMP_F32)
    options.onNotice(reason);
  return llvm::Error::success();
}

LogicalResult Model::Impl::readSignature(func::FuncOp entry) {
  auto append = [&](SmallVector<ArrayType> &types, Type type,
                    StringRef role) -> LogicalResult {
    std::optional<ArrayType> array = getArrayType(type);
    if (!array)
      return emitError(entry.getLoc())
             << role << " " << types.size() << " has the unsupported type "
             << type << ": expected a tensor or a scalar of f64, f32, bf16, "
             << "f16, i64, i32, i16, i8, ui8, i1 or index";
    types.push_back(*array);
    return success();
  };
  for (BlockArgument argument : entry.getArguments()) {
    if (entry.getArgAttr(argument.getArgNumber(), kPreparedAttrName))
      break;
    if (isFrozenArgument(argument))
      frozenArguments.push_back(argument.getArgNumber());
    if (failed(append(argumentTypes, argument.getType(), "argument")))
      return failure();
  }
  for (Type type : entry.getResultTypes())
    if (failed(append(resultTypes, type, "result")))
      return failure();
  return success();
}

/// Prepared values only pass through the host, so their ranks are all it needs.
static SmallVector<ArrayType> getPreparedTypes(TypeRange types) {
  return llvm::map_to_vector(types, [](Type type) {
    ArrayType array;
    if (auto shaped = dyn_cast<ShapedType>(type))
      array.shape.assign(shaped.getRank(), ArrayType::kDynamic);
    return array;
  });
}

LogicalResult Model::Impl::compile(ModuleOp module) {
  MixedPrecisionOptions pipelineOptions;
  pipelineOptions.type = typeName.str();
  pipelineOptions.fold = options.fold;
  pipelineOptions.policy = options.policyFile;
  // One policy may serve all the entry functions of a file.
  PassManager selection(module.getContext());
  selection.enableVerifier(false);
  addSelectionPasses(selection, pipelineOptions);
  if (failed(selection.run(module)))
    return failure();

  FailureOr<func::FuncOp> entry = isolateEntry(module, options.entry);
  if (failed(entry) || failed(readSignature(*entry)))
    return failure();
  StringRef name = entry->getName();

  if (options.makeReport)
    Reporter::start(module, /*withRemarks=*/false);
  PassManager toOneDnn(module.getContext());
  addOneDnnPasses(toOneDnn, pipelineOptions);
  if (failed(toOneDnn.run(module)))
    return failure();
  if (options.makeReport)
    report = Reporter(module).finish();
  llvm::raw_string_ostream stream(oneDnnIR);
  module.print(
      stream,
      OpPrintingFlags().elideLargeElementsAttrs().elideLargeResourceString());

  auto function = module.lookupSymbol<func::FuncOp>(name);
  auto prepare = function->getAttrOfType<FlatSymbolRefAttr>(kPrepareAttrName);
  SmallVector<ArrayType> preparedTypes = getPreparedTypes(
      function.getArgumentTypes().drop_front(argumentTypes.size()));

  PassManager toLlvm(module.getContext());
  addLoweringPasses(toLlvm);
  if (failed(toLlvm.run(module)))
    return failure();
  if (llvm::Error error = load(module, name, prepare ? prepare.getValue() : "",
                               std::move(preparedTypes)))
    return emitError(UnknownLoc::get(module.getContext()),
                     llvm::toString(std::move(error)));
  return success();
}

llvm::Error Model::Impl::load(ModuleOp module, StringRef entry,
                              StringRef prepare,
                              SmallVector<ArrayType> preparedTypes) {
  if (llvm::Error error = Jit::create(module).moveInto(jit))
    return error;
  if (llvm::Error error =
          jit->lookUp(getEntryPointName(entry)).moveInto(entryPoint))
    return error;
  if (prepare.empty())
    return llvm::Error::success();

  llvm::Expected<AmpEntryPoint> preparePoint =
      jit->lookUp(getEntryPointName(prepare));
  if (!preparePoint)
    return preparePoint.takeError();
  prepared = std::make_unique<PreparedWeights>(context.get(), *preparePoint,
                                               std::move(preparedTypes));
  if (!frozenArguments.empty())
    return llvm::Error::success();
  // Constant weights are prepared once and for all, and then not needed.
  llvm::Error error = prepared->get({}).takeError();
  jit->keepOnlyConstantsOf(module, getEntryPointName(entry));
  return error;
}

llvm::Error Model::Impl::checkArguments(ArrayRef<Array> arguments) const {
  if (arguments.size() != argumentTypes.size())
    return llvm::createStringError(llvm::formatv(
        "the function takes {0} argument{1}, not {2}", argumentTypes.size(),
        argumentTypes.size() == 1 ? "" : "s", arguments.size()));
  for (auto [index, type, array] : llvm::enumerate(argumentTypes, arguments)) {
    if (!type.accepts(array.type))
      return llvm::createStringError(
          llvm::formatv("argument {0} must be {1}, not {2}", index, type.str(),
                        array.type.str()));
    llvm::Align alignment(getByteWidth(type.elementType));
    if (array.type.getNumElements() > 0 &&
        (!array.data || !llvm::isAddrAligned(alignment, array.data)))
      return llvm::createStringError(llvm::formatv(
          "the data of argument {0} is missing or misaligned", index));
  }
  return llvm::Error::success();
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
  if (llvm::Error error = impl->chooseType())
    return error;

  DialectRegistry registry;
  registerDialects(registry);
  Jit::registerTranslations(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  // An op of an unknown dialect gets a better message after parsing.
  context.allowUnregisteredDialects();
  context.printOpOnDiagnostic(false);

  std::string file = source->getBufferIdentifier().str();
  SmallVector<std::string> errors;
  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) {
    std::string text = formatDiagnostic(diagnostic, file);
    if (diagnostic.getSeverity() == DiagnosticSeverity::Error)
      errors.push_back(std::move(text));
    else
      impl->options.onNotice(text);
  });
  OwningOpRef<ModuleOp> module = parseModule(std::move(source), context);
  if (!module || failed(impl->compile(*module)))
    return llvm::createStringError(errors.empty()
                                       ? file + ": error: compilation failed"
                                       : llvm::join(errors, "\n"));
  return std::unique_ptr<Model>(new Model(std::move(impl)));
}

ArrayRef<ArrayType> Model::getArgumentTypes() const {
  return impl->argumentTypes;
}

ArrayRef<ArrayType> Model::getResultTypes() const { return impl->resultTypes; }

bool Model::isFrozen(unsigned argument) const {
  return llvm::is_contained(impl->frozenArguments, argument);
}

StringRef Model::getTypeName() const { return impl->typeName; }

StringRef Model::getOneDnnIR() const { return impl->oneDnnIR; }

StringRef Model::getReport() const { return impl->report; }

int64_t Model::getCounter(AmpCounter counter) const {
  return ampContextCount(impl->context.get(), counter);
}

llvm::Expected<SmallVector<Array>> Model::run(ArrayRef<Array> arguments,
                                              ProfileHandler profile) {
  if (llvm::Error error = impl->checkArguments(arguments))
    return error;
  SmallVector<Array> all(arguments);
  if (impl->prepared) {
    llvm::Expected<SmallVector<Array>> values = impl->prepared->get(
        llvm::map_to_vector(impl->frozenArguments,
                            [&](unsigned index) { return arguments[index]; }));
    if (!values)
      return values.takeError();
    all.append(std::make_move_iterator(values->begin()),
               std::make_move_iterator(values->end()));
  }
  return invoke(impl->context.get(), impl->entryPoint, all, impl->resultTypes,
                profile);
}
