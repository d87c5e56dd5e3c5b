//===- CodeGen.cpp - From the LLVM dialect to machine code ----------------===//

#include "Engine/CodeGen.h"
#include "Engine/Cancellation.h"
#include "Support/Constants.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/ExecutionEngine/OptUtils.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/ExecutionEngine/Orc/CompileUtils.h"
#include "llvm/ExecutionEngine/Orc/JITTargetMachineBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

using namespace mlir;
using namespace mlir::amp;

/// LLVM may fold smaller constants into code. It would take seconds to pass
/// larger ones through unchanged.
constexpr size_t kMinExternalBytes = 128;

/// Some of LLVM's passes take time in the square of a function's length.
constexpr unsigned kMaxOptimizedInstructions = 20000;

void mlir::amp::registerTranslations(DialectRegistry &registry) {
  registerBuiltinDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
}

llvm::Error mlir::amp::initializeHostTarget() {
  static const bool unavailable = llvm::InitializeNativeTarget() ||
                                  llvm::InitializeNativeTargetAsmPrinter();
  if (unavailable)
    return llvm::createStringError("LLVM was built without this CPU's target");
  return llvm::Error::success();
}

/// For this CPU if `library` is null.
static llvm::Expected<std::unique_ptr<llvm::TargetMachine>>
createMachine(const Target *library) {
  if (llvm::Error error = initializeHostTarget())
    return error;
  auto builder = llvm::orc::JITTargetMachineBuilder::detectHost();
  if (!builder)
    return builder.takeError();
  if (library) {
    builder->setCPU(Target().cpu).setFeatures("");
    for (const AmpCpuFeature &feature : library->features)
      builder->getFeatures().AddFeature(feature.name);
  }
  return builder->setRelocationModel(llvm::Reloc::PIC_)
      .setCodeModel(llvm::CodeModel::Small)
      .createTargetMachine();
}

static void setMachine(llvm::Module &unit, const llvm::TargetMachine &machine) {
  unit.setDataLayout(machine.createDataLayout());
  unit.setTargetTriple(machine.getTargetTriple());
}

static llvm::Expected<std::string> runBackEnd(llvm::Module &unit,
                                              llvm::TargetMachine &machine) {
  auto object = llvm::orc::SimpleCompiler(machine)(unit);
  if (!object)
    return object.takeError();
  return (*object)->getBuffer().str();
}

static SetVector<StringRef> findReachedSymbols(ModuleOp module,
                                               StringRef start) {
  SymbolTable symbols(module);
  SetVector<StringRef> reached;
  reached.insert(start);
  for (size_t index = 0; index < reached.size(); ++index)
    if (auto uses = SymbolTable::getSymbolUses(symbols.lookup(reached[index])))
      for (const SymbolTable::SymbolUse &use : *uses)
        reached.insert(use.getSymbolRef().getRootReference());
  return reached;
}

static llvm::Error takeConstants(ModuleOp module, CompiledCode &code) {
  for (auto global : module.getOps<LLVM::GlobalOp>()) {
    auto value = dyn_cast_if_present<ElementsAttr>(global.getValueOrNull());
    if (!value || !global.getConstant())
      continue;
    // Dense booleans are stored as bits, and a splat as one element.
    bool isResource = isa<DenseResourceElementsAttr>(value);
    std::optional<ArrayRef<char>> bytes = getConstantBytes(value);
    if (!bytes || (!isResource && (bytes->size() < kMinExternalBytes ||
                                   value.getElementType().isInteger(1))))
      continue;
    ExternalConstant &constant = code.constants.emplace_back();
    constant.name = global.getSymName();
    constant.alignment =
        std::max(constant.alignment, global.getAlignment().value_or(1));
    if (!constant.assign({bytes->data(), bytes->size()}))
      return llvm::createStringError("out of memory for a constant");
    global.removeValueAttr();
    global.setLinkage(LLVM::Linkage::External);
  }
  if (code.constants.empty())
    return llvm::Error::success();
  SetVector<StringRef> reached = findReachedSymbols(module, code.entrySymbol);
  for (ExternalConstant &constant : code.constants)
    constant.isReadByCall = reached.contains(constant.name);
  return llvm::Error::success();
}

/// A long function without loops does little but call kernels.
static bool isWorthOptimizing(const llvm::Function &function) {
  if (function.getInstructionCount() <= kMaxOptimizedInstructions)
    return true;
  SmallVector<std::pair<const llvm::BasicBlock *, const llvm::BasicBlock *>>
      backEdges;
  llvm::FindFunctionBackedges(function, backEdges);
  return !backEdges.empty();
}

/// Gives the module's own symbols names that no C function has, and hides them.
/// References to the runtime become weak: see `AmpImport`.
static void adaptToLibrary(llvm::Module &unit, CompiledCode &code,
                           const Target &library) {
  auto rename = [&](std::string &name, StringRef newName) {
    if (llvm::GlobalValue *value = unit.getNamedValue(name)) {
      value->setName(newName);
      name = value->getName();
    }
  };
  for (ExternalConstant &constant : code.constants)
    rename(constant.name, "amp.constant");
  rename(code.entrySymbol, "amp.entry");
  rename(code.prepareSymbol, "amp.prepare");
  for (llvm::GlobalValue &value : unit.global_values()) {
    if (value.isDeclaration() || value.hasLocalLinkage())
      continue;
    if (!llvm::is_contained({code.entrySymbol, code.prepareSymbol},
                            value.getName()))
      value.setName("amp.own." + value.getName().str());
    value.setVisibility(llvm::GlobalValue::HiddenVisibility);
  }
  for (llvm::Function &function : unit) {
    if (!function.isDeclaration()) {
      function.addFnAttr("tune-cpu", library.cpu);
    } else if (function.getName().starts_with("amp")) {
      function.setLinkage(llvm::GlobalValue::ExternalWeakLinkage);
      code.imports.push_back(function.getName().str());
    }
  }
}

llvm::Error mlir::amp::emitMachineCode(ModuleOp module, CompiledCode &code,
                                       const Target *library) {
  if (llvm::Error error = takeConstants(module, code))
    return error;
  auto machine = createMachine(library);
  if (!machine)
    return machine.takeError();

  llvm::LLVMContext context;
  skipWorkIfCancelled(context);
  std::unique_ptr<llvm::Module> unit = translateModuleToLLVMIR(module, context);
  if (!unit)
    return llvm::createStringError("the module cannot be translated to LLVM");
  setMachine(*unit, **machine);
  if (library)
    adaptToLibrary(*unit, code, *library);
  for (llvm::Function &function : *unit) {
    // oneDNN's kernels use the widest vectors anyway, so ours lose no clock.
    function.addFnAttr("prefer-vector-width", "512");
    if (!isWorthOptimizing(function)) {
      function.addFnAttr(llvm::Attribute::OptimizeNone);
      function.addFnAttr(llvm::Attribute::NoInline);
    }
  }
  if (llvm::Error error = makeOptimizingTransformer(
          /*optLevel=*/3, /*sizeLevel=*/0, machine->get())(unit.get()))
    return error;
  return runBackEnd(*unit, **machine).moveInto(code.object);
}

llvm::Expected<std::string> mlir::amp::emitObject(llvm::Module &unit,
                                                  const Target &target) {
  auto machine = createMachine(&target);
  if (!machine)
    return machine.takeError();
  setMachine(unit, **machine);
  return runBackEnd(unit, **machine);
}
