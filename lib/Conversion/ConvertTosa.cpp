//===- ConvertTosa.cpp - From TOSA to linalg on tensors -------------------===//

#include "amp/Conversion/Passes.h"
#include "amp/Dialect/Amp/AmpDialect.h"

#include "mlir/Conversion/TosaToArith/TosaToArith.h"
#include "mlir/Conversion/TosaToLinalg/TosaToLinalg.h"
#include "mlir/Conversion/TosaToSCF/TosaToSCF.h"
#include "mlir/Conversion/TosaToTensor/TosaToTensor.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Index/IR/IndexDialect.h"
#include "mlir/Dialect/Index/IR/IndexOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Pass/PassManager.h"

namespace mlir::amp {
#define GEN_PASS_DEF_CONVERTTOSAPASS
#include "amp/Conversion/Passes.h.inc"
} // namespace mlir::amp

using namespace mlir;
using namespace mlir::amp;

static bool isTosaOp(Operation *op) {
  return isa_and_present<tosa::TosaDialect>(op->getDialect());
}

/// Upstream's conversions drop attributes, but give each new op the location of
/// the op that it replaces.
static void hidePinInLocation(Operation *op) {
  if (Attribute pin = op->getDiscardableAttr(kPrecisionAttrName))
    op->setLoc(FusedLoc::get(op->getContext(), op->getLoc(),
                             Builder(op).getDictionaryAttr(
                                 NamedAttribute(kPrecisionAttrName, pin))));
}

/// Gives `located`, an op or a block argument, its own location back. Returns
/// the pin that was hidden there, if any.
template <typename Located>
static Attribute takeHiddenPin(Located &located) {
  auto fused = dyn_cast<FusedLocWith<DictionaryAttr>>(located.getLoc());
  Attribute pin = fused ? fused.getMetadata().get(kPrecisionAttrName) : nullptr;
  if (pin)
    located.setLoc(fused.getLocations().front());
  return pin;
}

static void restorePin(Operation *op) {
  for (Region &region : op->getRegions())
    for (Block &block : region)
      for (BlockArgument argument : block.getArguments())
        takeHiddenPin(argument);
  Attribute pin = takeHiddenPin(*op);
  if (pin && !isa<tensor::EmptyOp>(op) &&
      llvm::any_of(op->getResultTypes(), llvm::IsaPred<TensorType>))
    op->setDiscardableAttr(kPrecisionAttrName, pin);
}

/// The lowering of an FFT has two ops of a dialect that nothing else needs.
template <typename IndexOp, typename ArithOp>
static void replaceIndexOps(func::FuncOp function) {
  IRRewriter rewriter(function);
  function.walk([&](IndexOp op) {
    rewriter.setInsertionPoint(op);
    rewriter.replaceOpWithNewOp<ArithOp>(op, op.getLhs(), op.getRhs());
  });
}

/// There is no canonicalizer here: it would merge ops across their pins.
static OpPassManager buildTosaConversions() {
  OpPassManager passes(func::FuncOp::getOperationName());
  passes.addPass(tosa::createTosaInferShapesPass());
  passes.addPass(tosa::createTosaOptionalDecompositionsPass());
  passes.addPass(createTosaToSCFPass());
  passes.addPass(tosa::createTosaToLinalgNamed());
  passes.addPass(tosa::createTosaToLinalg());
  passes.addPass(createTosaToTensorPass());
  passes.addPass(createTosaToArithPass({/*includeApplyRescale=*/true}));
  return passes;
}

namespace {
struct ConvertTosa : amp::impl::ConvertTosaPassBase<ConvertTosa> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    bool hasTosa = false;
    function.walk([&](Operation *op) {
      if (!isTosaOp(op))
        return;
      hasTosa = true;
      hidePinInLocation(op);
    });
    if (!hasTosa)
      return markAllAnalysesPreserved();

    OpPassManager conversions = buildTosaConversions();
    if (failed(runPipeline(conversions, function)))
      return signalPassFailure();
    replaceIndexOps<index::MulOp, arith::MulIOp>(function);
    replaceIndexOps<index::RemUOp, arith::RemUIOp>(function);
    function.walk([](Operation *op) {
      if (isa<tosa::ConstShapeOp>(op) && op->use_empty())
        return op->erase();
      restorePin(op);
    });
  }
};
} // namespace
