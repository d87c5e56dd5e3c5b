//===- ConvertToLlvm.cpp - Lower to LLVM and the runtime ------------------===//

#include "Conversion/EntryPointName.h"
#include "Conversion/RuntimeLowering.h"
#include "Conversion/Tasks.h"
#include "Support/Constants.h"
#include "Support/Limits.h"
#include "amp/Conversion/Passes.h"
#include "amp/Dialect/Amp/AmpDialect.h"
#include "amp/Dialect/Dnn/DnnOps.h"

#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MemRefToLLVM/MemRefToLLVM.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Transforms/DialectConversion.h"

namespace mlir::amp {
#define GEN_PASS_DEF_CONVERTTOLLVMPASS
#include "amp/Conversion/Passes.h.inc"
} // namespace mlir::amp

using namespace mlir;
using namespace mlir::amp;

/// What upstream's lowering of `memref.alloc` and `memref.dealloc` calls.
constexpr StringLiteral kUpstreamAllocate = "_mlir_memref_to_llvm_alloc";
constexpr StringLiteral kUpstreamFree = "_mlir_memref_to_llvm_free";

namespace {
struct ExportedFunction {
  std::string entryPoint;
  func::FuncOp function;
  bool isCalled;
};
} // namespace

static bool canCrossEntryPoint(Type type) {
  if (auto buffer = dyn_cast<MemRefType>(type))
    return buffer.getLayout().isIdentity() && !buffer.getMemorySpace();
  return isa<dnn::PackedType>(type) || type.isIndex() ||
         (type.isIntOrFloat() && type.getIntOrFloatBitWidth() <= 64);
}

/// Finds the functions that get entry points. Renames all that have a body, so
/// that none can clash with a function of the runtime or of the C library.
static FailureOr<SmallVector<ExportedFunction>>
exportFunctions(ModuleOp module) {
  DenseSet<StringAttr> prepareNames;
  for (auto function : module.getOps<func::FuncOp>())
    if (auto name =
            function->getAttrOfType<FlatSymbolRefAttr>(kPrepareAttrName))
      prepareNames.insert(name.getAttr());

  SymbolTableCollection symbols;
  SymbolUserMap users(symbols, module);
  SmallVector<ExportedFunction> exported;
  for (auto function : module.getOps<func::FuncOp>()) {
    if (function.isExternal())
      continue;
    auto name = StringAttr::get(module.getContext(),
                                "amp." + function.getName() + ".body");
    if (function.isPublic() || prepareNames.contains(function.getNameAttr())) {
      FunctionType type = function.getFunctionType();
      for (Type part :
           llvm::concat<const Type>(type.getInputs(), type.getResults()))
        if (!canCrossEntryPoint(part))
          return emitError(function.getLoc())
                 << "a host cannot pass or receive " << part;
      // A function that names its prepare function does not call it.
      bool isCalled = llvm::any_of(users.getUsers(function), [](Operation *op) {
        return !isa<func::FuncOp>(op);
      });
      exported.push_back(
          {getEntryPointName(function.getName()), function, isCalled});
    }
    users.replaceAllUsesWith(function, name);
    function.setName(name);
  }
  return exported;
}

/// A call of the runtime or of the C library could otherwise land in a global.
static void renameGlobals(ModuleOp module) {
  SymbolTableCollection symbols;
  SymbolUserMap users(symbols, module);
  for (auto global : module.getOps<memref::GlobalOp>()) {
    if (global.isExternal())
      continue;
    auto name = StringAttr::get(module.getContext(),
                                "amp." + global.getSymName() + ".data");
    users.replaceAllUsesWith(global, name);
    global.setSymNameAttr(name);
  }
}

static LogicalResult convertUpstreamOps(ModuleOp module,
                                        const LLVMTypeConverter &converter) {
  for (auto function : module.getOps<func::FuncOp>()) {
    function->removeAttr(kPrepareAttrName);
    function.removeArgAttrsAttr();
  }
  // The runtime aligns every buffer, so the lowering need not pad any.
  module.walk([](memref::AllocOp alloc) {
    if (alloc.getAlignment().value_or(0) <= 64)
      alloc.removeAlignmentAttr();
  });

  RewritePatternSet patterns(module.getContext());
  arith::populateArithToLLVMConversionPatterns(converter, patterns);
  cf::populateControlFlowToLLVMConversionPatterns(converter, patterns);
  populateFinalizeMemRefToLLVMConversionPatterns(converter, patterns);
  populateFuncToLLVMConversionPatterns(converter, patterns);
  populateMathToLLVMConversionPatterns(converter, patterns);
  ub::populateUBToLLVMConversionPatterns(converter, patterns);
  if (failed(applyPartialConversion(module,
                                    LLVMConversionTarget(*module.getContext()),
                                    std::move(patterns))))
    return failure();

  SmallVector<UnrealizedConversionCastOp> casts;
  module.walk([&](UnrealizedConversionCastOp cast) { casts.push_back(cast); });
  reconcileUnrealizedCasts(casts);

  // A cast that is left points at the op that kept it, so report that first.
  Operation *culprit = nullptr;
  module.getBody()->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!isa_and_present<LLVM::LLVMDialect>(op->getDialect()) &&
        (!culprit || isa<UnrealizedConversionCastOp>(culprit)))
      culprit = op;
  });
  if (culprit)
    return emitError(culprit->getLoc())
           << "unsupported op '" << culprit->getName()
           << "': it has no lowering to the CPU";
  return success();
}

/// Sends allocations to the runtime, and checks each call of a function that
/// has a body, since that may have failed.
static void redirectCalls(ModuleOp module, RuntimeBuilder &builder) {
  SymbolTable symbols(module);
  module.walk([&](LLVM::CallOp call) {
    StringRef name = call.getCallee().value_or("");
    builder.moveTo(call);
    if (name == kUpstreamAllocate) {
      call.getResult().replaceAllUsesWith(
          builder.emitCheckedPointerCall("ampAllocate", call.getArgOperands()));
      return call.erase();
    }
    if (name == kUpstreamFree) {
      builder.emitCall("ampFree", nullptr, call.getArgOperands());
      return call.erase();
    }
    auto callee = symbols.lookup<LLVM::LLVMFuncOp>(name);
    if (callee && !callee.isExternal() && !call->hasAttr(kTaskAttrName)) {
      builder.setInsertionPointAfter(call);
      builder.emitCheckedCall("ampCurrentStatus", {});
    }
  });
  for (StringRef name : {kUpstreamAllocate, kUpstreamFree})
    if (Operation *declaration = symbols.lookup(name))
      symbols.erase(declaration);
}

/// LLVM would write out each element of a global that has one value.
static LogicalResult checkStoredSplats(ModuleOp module) {
  for (auto global : module.getOps<memref::GlobalOp>())
    if (!isa_and_present<DenseResourceElementsAttr>(
            global.getInitialValueAttr()) &&
        global.getType().getNumElements() > kMaxExpandedSplat) {
      auto dense =
          dyn_cast_if_present<DenseElementsAttr>(global.getInitialValueAttr());
      if (!dense || dense.isSplat())
        return emitError(global.getLoc())
               << "a constant of " << global.getType() << " is too large to "
               << "expand: the limit is " << kMaxExpandedSplat << " elements";
    }
  return success();
}

/// Upstream's lowering of a scalar global cannot read a resource.
static LogicalResult inlineScalarResources(ModuleOp module) {
  for (auto global : module.getOps<memref::GlobalOp>()) {
    auto resource = dyn_cast_if_present<DenseResourceElementsAttr>(
        global.getInitialValueAttr());
    if (!resource || global.getType().getRank() != 0)
      continue;
    std::optional<ArrayRef<char>> bytes = getConstantBytes(resource);
    ShapedType type = resource.getType();
    bool isSplat = false;
    if (bytes && type.getElementType().isInteger(1) && bytes->size() == 1)
      global.setInitialValueAttr(
          DenseElementsAttr::get(type, bytes->front() != 0));
    else if (bytes &&
             DenseElementsAttr::isValidRawBuffer(type, *bytes, isSplat))
      global.setInitialValueAttr(
          DenseElementsAttr::getFromRawBuffer(type, *bytes));
    else
      return global.emitError("the constant's data is missing");
  }
  return success();
}

namespace {
struct ConvertToLlvm : amp::impl::ConvertToLlvmPassBase<ConvertToLlvm> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    LowerToLLVMOptions options(&getContext());
    options.useGenericFunctions = true;
    LLVMTypeConverter converter(&getContext(), options);
    converter.addConversion([](dnn::PackedType type) -> Type {
      return LLVM::LLVMPointerType::get(type.getContext());
    });

    FailureOr<SmallVector<ExportedFunction>> exported = exportFunctions(module);
    if (failed(exported) || failed(checkStoredSplats(module)) ||
        failed(inlineScalarResources(module)))
      return signalPassFailure();
    renameGlobals(module);
    RuntimeBuilder builder(module);
    module.walk([&](cf::AssertOp assertion) {
      builder.moveTo(assertion);
      StringRef message = assertion.getMsg();
      builder.emitGuard(assertion.getArg(),
                        message.empty() ? "an assertion failed" : message);
      assertion.erase();
    });
    if (failed(lowerAmpOps(module, builder, converter)) ||
        failed(lowerDnnOps(module, builder, converter)))
      return signalPassFailure();
    DenseSet<StringRef> entryPoints;
    for (const auto &[name, function, isCalled] : *exported) {
      addEntryPoint(name, function, isCalled, builder, converter);
      entryPoints.insert(name);
    }
    if (failed(convertUpstreamOps(module, converter)))
      return signalPassFailure();

    for (auto function : module.getOps<LLVM::LLVMFuncOp>())
      if (!function.isExternal() && !entryPoints.contains(function.getName()))
        function.setLinkage(LLVM::Linkage::Internal);
    redirectCalls(module, builder);
    lowerTaskCalls(module, builder);
    builder.finalizeGuards();
  }
};
} // namespace
