//===- Frontend.cpp - From a file's bytes to a function -------------------===//

#include "Engine/Frontend.h"
#include "Dialect/Amp/SavedValues.h"
#include "Support/Constants.h"
#include "Support/Nesting.h"
#include "Support/Text.h"
#include "amp/Dialect/Amp/AmpDialect.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/Support/CheckedArithmetic.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace mlir::amp;

/// A message may quote an attribute, which may be a model's weights.
constexpr size_t kMaxMessageLength = 1000;

static StringRef getSeverityName(DiagnosticSeverity severity) {
  switch (severity) {
  case DiagnosticSeverity::Error:
    return "error";
  case DiagnosticSeverity::Warning:
    return "warning";
  case DiagnosticSeverity::Remark:
    return "remark";
  case DiagnosticSeverity::Note:
    return "note";
  }
  llvm_unreachable("unknown severity");
}

std::string mlir::amp::formatDiagnostic(const Diagnostic &diagnostic,
                                        StringRef file) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  auto print = [&](const Diagnostic &part) {
    Location location = part.getLocation();
    auto place = location->findInstanceOf<FileLineColRange>();
    if (place && place.getStartLine() > 0)
      stream << place.getFilename().getValue() << ':' << place.getStartLine()
             << ':' << place.getStartColumn();
    else
      stream << file;
    stream << ": " << getSeverityName(part.getSeverity()) << ": ";
    if (auto name = location->findInstanceOf<NameLoc>())
      stream << "at " << name.getName() << ": ";
    std::string message = part.str();
    stream << StringRef(message).take_front(kMaxMessageLength)
           << (message.size() > kMaxMessageLength ? "..." : "");
  };
  print(diagnostic);
  for (const Diagnostic &note : diagnostic.getNotes()) {
    stream << '\n';
    print(note);
  }
  return text;
}

OwningOpRef<ModuleOp>
mlir::amp::parseModule(std::unique_ptr<llvm::MemoryBuffer> source,
                       MLIRContext &context) {
  source = decodeText(std::move(source));
  StringRef bytes = source->getBuffer();
  StringRef name = source->getBufferIdentifier();
  // The reader uses blobs in place, so bytecode must be aligned as they are.
  const llvm::Align pageSize(4096);
  if (isBytecode(*source) && !llvm::isAddrAligned(pageSize, bytes.data())) {
    auto aligned = llvm::WritableMemoryBuffer::getNewUninitMemBuffer(
        bytes.size(), name, pageSize);
    if (!aligned) {
      emitError(UnknownLoc::get(&context), "out of memory");
      return nullptr;
    }
    llvm::copy(bytes, aligned->getBufferStart());
    source = std::move(aligned);
  }

  if (llvm::Error error = checkNesting(*source, context.getDialectRegistry())) {
    emitError(UnknownLoc::get(&context), llvm::toString(std::move(error)));
    return nullptr;
  }
  auto sources = std::make_shared<llvm::SourceMgr>();
  sources->AddNewSourceBuffer(std::move(source), SMLoc());
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(sources, &context);
  llvm::MemoryBufferRef parsed = *sources->getMemoryBuffer(1);
  if (!module && !isBytecode(parsed))
    if (std::optional<std::string> hint =
            explainUnparsedText(parsed.getBuffer()))
      emitError(UnknownLoc::get(&context), *hint);
  return module;
}

static FailureOr<func::FuncOp> findEntry(ModuleOp module, StringRef name) {
  if (auto named =
          module.lookupSymbol<func::FuncOp>(name.empty() ? "main" : name))
    return named;
  auto candidates = llvm::filter_to_vector(
      module.getOps<func::FuncOp>(),
      [](func::FuncOp function) { return function.isPublic(); });
  if (name.empty() && candidates.size() == 1)
    return candidates.front();

  InFlightDiagnostic error = emitError(UnknownLoc::get(module.getContext()));
  if (!name.empty())
    error << "there is no function named '" << name << "'";
  else if (candidates.empty())
    error << "there is no public function to run";
  else
    error << "there is no 'main', so the entry function must be named";
  for (auto [index, function] : llvm::enumerate(candidates))
    error << (index == 0 ? "; the public functions are " : ", ") << "'"
          << function.getName() << "'";
  return error;
}

/// The bytes that the static dimensions of `type` take, unless that overflows.
static std::optional<int64_t> getStaticBytes(RankedTensorType type) {
  Type element = type.getElementType();
  std::optional<int64_t> bytes =
      element.isIntOrFloat()
          ? llvm::divideCeil(element.getIntOrFloatBitWidth(), 8)
          : sizeof(int64_t);
  for (int64_t size : type.getShape())
    if (bytes && !ShapedType::isDynamic(size))
      bytes = llvm::checkedMul(*bytes, size);
  return bytes;
}

static LogicalResult checkTensorType(Type type, Location location) {
  if (!isa<TensorType>(type))
    return success();
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor || tensor.getEncoding() ||
      !tensor.getElementType().isIntOrIndexOrFloat())
    return emitError(location)
           << "unsupported type " << type
           << ": a tensor must be ranked, dense, and of integers or floats";
  return success();
}

static LogicalResult checkComplete(Operation *op) {
  if (llvm::is_contained({"stablehlo", "chlo"},
                         op->getName().getDialectNamespace()))
    return emitError(op->getLoc())
           << "unsupported op '" << op->getName()
           << "': StableHLO cannot be run here; narrow it with 'amp-opt "
              "--allow-unregistered-dialect --amp-mixed-precision', and run "
              "the result with XLA or IREE";
  if (!op->isRegistered())
    return emitError(op->getLoc()) << "unsupported op '" << op->getName()
                                   << "': it has no lowering to the CPU";
  if (auto function = dyn_cast<FunctionOpInterface>(op)) {
    if (function.isExternal())
      return emitError(op->getLoc())
             << "function '" << function.getName() << "' has no body";
    for (BlockArgument argument : function.getArguments())
      if (failed(checkTensorType(argument.getType(), argument.getLoc())))
        return failure();
  }
  for (Type type : op->getResultTypes())
    if (failed(checkTensorType(type, op->getLoc())))
      return failure();

  for (NamedAttribute attribute : op->getAttrs()) {
    auto resource = dyn_cast<DenseResourceElementsAttr>(attribute.getValue());
    auto type =
        resource ? dyn_cast<RankedTensorType>(resource.getType()) : nullptr;
    if (!type)
      continue;
    std::optional<ArrayRef<char>> bytes = getConstantBytes(resource);
    StringRef key = resource.getRawHandle().getKey();
    if (!bytes)
      return emitError(op->getLoc())
             << "resource '" << key << "' has no data: it was elided";
    if (getStaticBytes(type) != static_cast<int64_t>(bytes->size()))
      return emitError(op->getLoc())
             << "resource '" << key << "' has " << bytes->size()
             << " bytes, which is not the size of " << type;
  }
  return success();
}

/// Removes what none of `roots` needs.
static LogicalResult keepOnly(ModuleOp module, ArrayRef<Operation *> roots) {
  for (auto symbol : module.getOps<SymbolOpInterface>())
    symbol.setPrivate();
  for (Operation *root : roots)
    cast<SymbolOpInterface>(root).setPublic();
  PassManager passes(module.getContext());
  passes.enableVerifier(false);
  passes.addPass(createSymbolDCEPass());
  return passes.run(module);
}

LogicalResult mlir::amp::dropSavedPartners(ModuleOp module,
                                           func::FuncOp entry) {
  if (findSavedPartners(entry).size() == 1)
    return success();
  removeSavedMarks(entry);
  return keepOnly(module, {entry});
}

FailureOr<func::FuncOp> mlir::amp::isolateEntry(ModuleOp module,
                                                StringRef name) {
  FailureOr<func::FuncOp> entry = findEntry(module, name);
  if (failed(entry))
    return failure();

  // An unknown op with a region stops symbol DCE with an obscure message.
  auto checkKnown = [](Operation *op) -> WalkResult {
    return op->isRegistered() || op->getNumRegions() == 0 ? success()
                                                          : checkComplete(op);
  };
  auto checkAll = [](Operation *op) -> WalkResult { return checkComplete(op); };
  if (module.walk<WalkOrder::PreOrder>(checkKnown).wasInterrupted() ||
      failed(keepOnly(module, findSavedPartners(*entry).getArrayRef())) ||
      module.walk<WalkOrder::PreOrder>(checkAll).wasInterrupted())
    return failure();
  return entry;
}

static std::optional<ElementType> getElementType(Type type) {
  if (type.isF64())
    return ElementType::F64;
  if (type.isF32())
    return ElementType::F32;
  if (type.isBF16())
    return ElementType::BF16;
  if (type.isF16())
    return ElementType::F16;
  if (type.isUnsignedInteger())
    return type.isInteger(8) ? std::optional(ElementType::U8) : std::nullopt;
  if (type.isIndex() || type.isInteger(64))
    return ElementType::I64;
  if (type.isInteger(32))
    return ElementType::I32;
  if (type.isInteger(16))
    return ElementType::I16;
  if (type.isInteger(8))
    return ElementType::I8;
  if (type.isInteger(1))
    return ElementType::Bool;
  return std::nullopt;
}

std::optional<ArrayType> mlir::amp::getArrayType(Type type) {
  ArrayType array;
  if (auto tensor = dyn_cast<RankedTensorType>(type)) {
    for (int64_t size : tensor.getShape())
      array.shape.push_back(ShapedType::isDynamic(size) ? ArrayType::kDynamic
                                                        : size);
    type = tensor.getElementType();
  }
  std::optional<ElementType> element = getElementType(type);
  if (!element)
    return std::nullopt;
  array.elementType = *element;
  return array;
}
