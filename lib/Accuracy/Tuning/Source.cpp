//===- Source.cpp - The model and the policy, as written ------------------===//

#include "Accuracy/Tuning/Source.h"
#include "Engine/Cancellation.h"
#include "Engine/Frontend.h"
#include "Precision/Policy.h"
#include "Support/Locations.h"
#include "amp/Pipelines/Pipelines.h"
#include "amp/Precision/Passes.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"

using namespace mlir;
using namespace mlir::amp;

static bool computesWithFloatTensors(Operation *op) {
  auto isFloatTensor = [](Type type) {
    auto tensor = dyn_cast<TensorType>(type);
    return tensor && isa<FloatType>(tensor.getElementType());
  };
  return op->getNumOperands() != 0 && op->getNumResults() != 0 &&
         !isa<tensor::EmptyOp, tensor::DimOp>(op) &&
         (llvm::any_of(op->getOperandTypes(), isFloatTensor) ||
          llvm::any_of(op->getResultTypes(), isFloatTensor));
}

static std::vector<SourceOp> listSourceOps(ModuleOp module) {
  std::vector<SourceOp> ops;
  module.getBodyRegion().walk<WalkOrder::PreOrder>([&](Operation *op) {
    bool isContainer = isa<FunctionOpInterface, CallOpInterface>(op);
    if (!isContainer && !computesWithFloatTensors(op))
      return;
    ops.push_back({op->getName().getStringRef().str(), {}, isContainer});
    for (const std::string &place : listPlaces(op->getLoc()))
      ops.back().places.push_back(
          llvm::json::isUTF8(place) ? place : llvm::json::fixUTF8(place));
  });
  return ops;
}

static llvm::Expected<TuningSource>
parseTuningSource(llvm::MemoryBufferRef source, const CompileOptions &options) {
  DialectRegistry registry;
  registerDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.allowUnregisteredDialects();
  context.printOpOnDiagnostic(false);
  SmallVector<std::string> errors;
  // Compiling will give the remarks and warnings.
  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) {
    if (diagnostic.getSeverity() == DiagnosticSeverity::Error)
      errors.push_back(
          formatDiagnostic(diagnostic, source.getBufferIdentifier()));
  });

  OwningOpRef<ModuleOp> module =
      parseModule(llvm::MemoryBuffer::getMemBuffer(source), context);
  PassManager passes(&context);
  passes.enableVerifier(false);
  passes.addPass(createApplyPolicyPass({options.policyFile}));
  if (!module || failed(passes.run(*module)) ||
      failed(isolateEntry(*module, options.entry)))
    return llvm::createStringError(llvm::join(errors, "\n"));

  auto policy = (*module)->getAttrOfType<StringAttr>(kPolicyAttrName);
  return TuningSource{listSourceOps(*module), policy ? policy.str() : ""};
}

llvm::Expected<TuningSource>
mlir::amp::readTuningSource(llvm::MemoryBufferRef source,
                            const CompileOptions &options) {
  TuningSource result;
  if (llvm::Error error = runCompilation(
          [&] { return parseTuningSource(source, options).moveInto(result); }))
    return error;
  return result;
}
