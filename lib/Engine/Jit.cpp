//===- Jit.cpp - Machine code in this process -----------------------------===//

#include "Engine/Jit.h"
#include "Support/Constants.h"
#include "amp/Runtime/Ops.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/ExecutionEngine/OptUtils.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/CompileUtils.h"
#include "llvm/ExecutionEngine/Orc/ExecutionUtils.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

using namespace mlir;
using namespace mlir::amp;
namespace orc = llvm::orc;

/// LLVM may fold smaller constants into code. It would take seconds to pass
/// larger ones through unchanged.
constexpr size_t kMinExternalBytes = 128;

static llvm::Expected<orc::JITTargetMachineBuilder> describeHost() {
  static const bool unavailable = llvm::InitializeNativeTarget() ||
                                  llvm::InitializeNativeTargetAsmPrinter();
  if (unavailable)
    return llvm::createStringError("LLVM was built without this CPU's target");
  auto host = orc::JITTargetMachineBuilder::detectHost();
  if (host)
    host->setRelocationModel(llvm::Reloc::PIC_)
        .setCodeModel(llvm::CodeModel::Small);
  return host;
}

static llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
emitObject(ModuleOp module) {
  auto host = describeHost();
  if (!host)
    return host.takeError();
  auto machine = host->createTargetMachine();
  if (!machine)
    return machine.takeError();

  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> code = translateModuleToLLVMIR(module, context);
  if (!code)
    return llvm::createStringError("the module cannot be translated to LLVM");
  code->setDataLayout((*machine)->createDataLayout());
  code->setTargetTriple((*machine)->getTargetTriple());
  // oneDNN's kernels use the widest vectors anyway, so ours lose no clock rate.
  for (llvm::Function &function : *code)
    function.addFnAttr("prefer-vector-width", "512");
  if (llvm::Error error = makeOptimizingTransformer(
          /*optLevel=*/3, /*sizeLevel=*/0, machine->get())(code.get()))
    return error;
  return orc::SimpleCompiler(**machine)(*code);
}

Jit::Jit() = default;
Jit::~Jit() = default;

void Jit::registerTranslations(DialectRegistry &registry) {
  registerBuiltinDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
}

llvm::Error Jit::takeConstants(ModuleOp module) {
  for (auto global : module.getOps<LLVM::GlobalOp>()) {
    auto value = dyn_cast_if_present<ElementsAttr>(global.getValueOrNull());
    if (!value)
      continue;
    // Dense booleans are stored as bits, and a splat as one element.
    bool isResource = isa<DenseResourceElementsAttr>(value);
    std::optional<ArrayRef<char>> bytes = getConstantBytes(value);
    if (!bytes || (!isResource && (bytes->size() < kMinExternalBytes ||
                                   value.getElementType().isInteger(1))))
      continue;
    auto copy = llvm::WritableMemoryBuffer::getNewUninitMemBuffer(
        bytes->size(), "",
        llvm::Align(std::max<uint64_t>(64, global.getAlignment().value_or(1))));
    if (!copy)
      return llvm::createStringError("out of memory for a constant");
    llvm::copy(*bytes, copy->getBufferStart());
    constants[global.getSymName()] = std::move(copy);
    global.removeValueAttr();
    global.setLinkage(LLVM::Linkage::External);
  }
  return llvm::Error::success();
}

llvm::Error Jit::link(std::unique_ptr<llvm::MemoryBuffer> object) {
  if (llvm::Error error = orc::LLJITBuilder().create().moveInto(jit))
    return error;

  orc::SymbolMap symbols;
  auto define = [&](StringRef name, auto *address) {
    symbols[jit->mangleAndIntern(name)] = {orc::ExecutorAddr::fromPtr(address),
                                           llvm::JITSymbolFlags::Exported};
  };
  for (const auto &[name, data] : constants)
    define(name, data->getBufferStart());
  // By address, since a host such as Python loads the runtime privately.
#define AMP_DEFINE(function) define(#function, &(function))
  AMP_DEFINE(ampAllocate);
  AMP_DEFINE(ampAttention);
  AMP_DEFINE(ampBatchNorm);
  AMP_DEFINE(ampConvolution);
  AMP_DEFINE(ampCurrentStatus);
  AMP_DEFINE(ampFail);
  AMP_DEFINE(ampFree);
  AMP_DEFINE(ampLayerNorm);
  AMP_DEFINE(ampMatmul);
  AMP_DEFINE(ampPack);
  AMP_DEFINE(ampParallelFor);
  AMP_DEFINE(ampPooling);
  AMP_DEFINE(ampPrepareConvolution);
  AMP_DEFINE(ampPrepareMatmul);
  AMP_DEFINE(ampReorder);
  AMP_DEFINE(ampSoftmax);
#undef AMP_DEFINE
  orc::JITDylib &library = jit->getMainJITDylib();
  if (llvm::Error error =
          library.define(orc::absoluteSymbols(std::move(symbols))))
    return error;

  // These have the math functions and the rarer float conversions. Where they
  // go by other names, the process's own symbols are all there is.
  for (const char *name : {"libm.so.6", "libgcc_s.so.1"}) {
    auto search = orc::DynamicLibrarySearchGenerator::Load(
        name, jit->getDataLayout().getGlobalPrefix());
    if (search)
      library.addGenerator(std::move(*search));
    else
      llvm::consumeError(search.takeError());
  }
  return jit->addObjectFile(std::move(object));
}

llvm::Expected<std::unique_ptr<Jit>> Jit::create(ModuleOp module) {
  std::unique_ptr<Jit> result(new Jit);
  if (llvm::Error error = result->takeConstants(module))
    return error;
  auto object = emitObject(module);
  if (!object)
    return object.takeError();
  if (llvm::Error error = result->link(std::move(*object)))
    return error;
  return result;
}

llvm::Expected<AmpEntryPoint> Jit::lookUp(StringRef name) {
  llvm::Expected<orc::ExecutorAddr> address = jit->lookup(name);
  if (!address)
    return address.takeError();
  return address->toPtr<AmpEntryPoint>();
}

void Jit::keepOnlyConstantsOf(ModuleOp module, StringRef entryPoint) {
  SymbolTable symbols(module);
  SetVector<StringRef> reached;
  reached.insert(entryPoint);
  for (size_t index = 0; index < reached.size(); ++index)
    if (auto uses = SymbolTable::getSymbolUses(symbols.lookup(reached[index])))
      for (const SymbolTable::SymbolUse &use : *uses)
        reached.insert(use.getSymbolRef().getRootReference());
  for (auto &[name, data] : constants)
    if (!reached.contains(name))
      data.reset();
}
