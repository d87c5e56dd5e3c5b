//===- Compiler.cpp - From IR to machine code -----------------------------===//

#include "Engine/Compiler.h"
#include "Conversion/EntryPointName.h"
#include "Dialect/Amp/Probe.h"
#include "Engine/Cancellation.h"
#include "Engine/CodeGen.h"
#include "Engine/Frontend.h"
#include "Engine/OpGraph.h"
#include "Engine/Target.h"
#include "Pipelines/Lowering.h"
#include "Pipelines/Stages.h"
#include "Support/Locations.h"
#include "Support/Report.h"
#include "Support/TypeNames.h"
#include "Transforms/Training/Updates.h"
#include "amp/Dialect/Amp/AmpOps.h"
#include "amp/Dialect/Amp/Groups.h"
#include "amp/Pipelines/Pipelines.h"
#include "amp/Runtime/Runtime.h"

#include "mlir/IR/Verifier.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::amp;

llvm::Error CodeOptions::chooseType(StringRef name, const Target *cpu,
                                    function_ref<void(StringRef)> onNotice) {
  if (!name.equals_insensitive("auto")) {
    type = getCanonicalTypeName(name).value_or("");
    if (type.empty())
      return llvm::createStringError("unknown type '" + name +
                                     "': expected auto, bf16, f16 or f32");
    return llvm::Error::success();
  }
  const char *reason = "the target CPU has neither native bf16 nor native f16";
  AmpFloatType best = cpu ? cpu->getBestType() : ampQueryBestType(&reason);
  type = best == AMP_BF16 ? "bf16" : (best == AMP_F16 ? "f16" : "f32");
  narrowWeights = best == AMP_F32;
  if (narrowWeights)
    onNotice(std::string(reason) + "; computing in f32, with bf16 weights only "
                                   "where reading them bounds a matmul");
  return llvm::Error::success();
}

static ArgumentUse readArgumentUse(func::FuncOp entry, BlockArgument argument) {
  ArgumentUse use;
  use.isFrozen = isFrozenArgument(argument);
  if (std::optional<unsigned> result = getStateResult(argument))
    use.stateResult = *result;
  Attribute initial =
      entry.getArgAttr(argument.getArgNumber(), kInitialAttrName);
  use.hasInitial = initial != nullptr;
  if (auto real = dyn_cast_if_present<FloatAttr>(initial))
    use.initial = real.getValue().bitcastToAPInt().getLimitedValue();
  else if (auto integer = dyn_cast_if_present<IntegerAttr>(initial))
    use.initial = integer.getValue().getLimitedValue();

  use.isReadNarrow = !findCastsOfMaster(argument).empty();
  for (GroupMember member : getGroupMembers(entry, argument.getArgNumber()))
    use.members.push_back({member.argument, member.offset,
                           llvm::to_vector(member.type.getShape())});
  if (auto master = entry.getArgAttrOfType<IntegerAttr>(argument.getArgNumber(),
                                                        kCopyOfAttrName))
    use.copyOf = master.getInt();
  return use;
}

static LogicalResult readSignature(func::FuncOp entry, CompiledCode &code) {
  auto append = [&](std::vector<ArrayType> &types, Type type,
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
    code.argumentUses.push_back(readArgumentUse(entry, argument));
    if (failed(append(code.argumentTypes, argument.getType(), "argument")))
      return failure();
  }
  for (auto [index, type] : llvm::enumerate(entry.getResultTypes())) {
    if (entry.getResultAttr(index, kStatusAttrName))
      code.statusResult = static_cast<int64_t>(index);
    if (failed(append(code.resultTypes, type, "result")))
      return failure();
  }
  return success();
}

/// Notes how the work was split between `entry` and its prepare function.
static void readPreparation(func::FuncOp entry, CompiledCode &code) {
  auto name = entry->getAttrOfType<FlatSymbolRefAttr>(kPrepareAttrName);
  if (!name)
    return;
  code.prepareSymbol = getEntryPointName(name.getValue());
  for (Type type :
       entry.getArgumentTypes().drop_front(code.argumentTypes.size())) {
    ArrayType &array = code.preparedTypes.emplace_back();
    if (auto shaped = dyn_cast<ShapedType>(type))
      array.shape.assign(shaped.getRank(), ArrayType::kDynamic);
  }
  auto prepare =
      SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(entry, name);
  unsigned position = 0;
  for (auto [argument, use] :
       llvm::zip(entry.getArguments(), code.argumentUses)) {
    if (!use.isFrozen)
      continue;
    use.isReadByCall = !argument.use_empty();
    use.isReadByPrepare = !prepare.getArgument(position++).use_empty();
  }
}

/// Verifying after every pass would take as long as the passes do.
static LogicalResult runStage(ModuleOp module,
                              function_ref<void(OpPassManager &)> addPasses) {
  PassManager passes(module.getContext());
  passes.enableVerifier(false);
  addPasses(passes);
  return failure(failed(passes.run(module)) || ampQueryCancelled());
}

static LogicalResult compileModule(ModuleOp module, const CodeOptions &options,
                                   CompiledCode &code) {
  MixedPrecisionOptions pipeline;
  pipeline.type = options.type;
  pipeline.fold = options.fold;
  pipeline.policy = options.policyFile;
  // One policy may serve all the entry functions of a file.
  if (failed(runStage(module, [&](OpPassManager &passes) {
        addSelectionPasses(passes, pipeline);
      })))
    return failure();

  FailureOr<func::FuncOp> entry = isolateEntry(module, options.entry);
  // Passes change the signature, but a type that is no use is best told now.
  CompiledCode asWritten;
  if (failed(entry) || failed(readSignature(*entry, asWritten)))
    return failure();
  StringRef name = entry->getName();
  code.entrySymbol = getEntryPointName(name);

  // No policy could turn off the formats that the source has already.
  if (options.withSwitches)
    adoptEmulation(module);
  if (options.makeReport)
    Reporter::start(module, /*withRemarks=*/false);
  if (failed(runStage(module,
                      [&](OpPassManager &passes) {
                        if (options.withSwitches)
                          addSwitchedPasses(passes, pipeline,
                                            options.narrowWeights, name);
                        else
                          addOneDnnPasses(passes, pipeline,
                                          options.narrowWeights);
                      })) ||
      failed(
          dropSavedPartners(module, module.lookupSymbol<func::FuncOp>(name))) ||
      failed(verify(module)))
    return failure();
  if (options.makeReport)
    code.report = Reporter(module).finish();
  llvm::raw_string_ostream stream(code.oneDnnIR);
  if (!options.withSwitches)
    module.print(stream, OpPrintingFlags()
                             .assumeVerified()
                             .elideLargeElementsAttrs()
                             .elideLargeResourceString(0));
  auto compiled = module.lookupSymbol<func::FuncOp>(name);
  if (failed(readSignature(compiled, code)))
    return failure();
  readPreparation(compiled, code);
  if (options.makeReport)
    code.opGraph = describeOpGraph(compiled);
  if (options.library) {
    code.name = name;
    // Locations become the text of run-time errors.
    removeFoldersFromLocations(module);
  }

  if (failed(runStage(module, addLoweringPasses)) || failed(verify(module)))
    return failure();
  if (llvm::Error error = emitMachineCode(module, code, options.library))
    return emitError(UnknownLoc::get(module.getContext()),
                     llvm::toString(std::move(error)));
  return success();
}

llvm::Expected<CompiledCode>
mlir::amp::compileToCode(std::unique_ptr<llvm::MemoryBuffer> source,
                         const CodeOptions &options,
                         function_ref<void(StringRef)> onNotice) {
  DialectRegistry registry;
  registerDialects(registry);
  registerTranslations(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  // An op of an unknown dialect gets a better message after parsing.
  context.allowUnregisteredDialects();
  context.printOpOnDiagnostic(false);
  skipWorkIfCancelled(context);

  CompiledCode code;
  std::string file = source->getBufferIdentifier().str();
  SmallVector<std::string> errors;
  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) {
    std::string text = formatDiagnostic(diagnostic, file);
    if (diagnostic.getSeverity() == DiagnosticSeverity::Error)
      errors.push_back(std::move(text));
    else
      onNotice(code.notices.emplace_back(std::move(text)));
  });
  OwningOpRef<ModuleOp> module = parseModule(std::move(source), context);
  if (!module || failed(compileModule(*module, options, code)))
    return llvm::createStringError(errors.empty()
                                       ? file + ": error: compilation failed"
                                       : llvm::join(errors, "\n"));
  return code;
}
