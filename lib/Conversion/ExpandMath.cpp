//===- ExpandMath.cpp - Math functions that vectorise ---------------------===//

#include "Support/MlirVersion.h"
#include "amp/Conversion/Passes.h"

#include "mlir/Conversion/MathToLibm/MathToLibm.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Transforms/DialectConversion.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::amp {
#define GEN_PASS_DEF_EXPANDMATHPASS
#include "amp/Conversion/Passes.h.inc"
} // namespace mlir::amp

using namespace mlir;

static bool hasGoodPolynomial(StringRef name) {
  return llvm::is_contained(
      {math::ExpOp::getOperationName(), math::ExpM1Op::getOperationName(),
       math::LogOp::getOperationName(), math::Log2Op::getOperationName(),
       math::Log1pOp::getOperationName(), math::TanhOp::getOperationName(),
       math::ErfOp::getOperationName(), math::ErfcOp::getOperationName()},
      name);
}

/// Rounds to nearest even. Upstream's expansion selects a constant for a NaN,
/// from which LLVM makes a select of bf16 vectors that AVX2 does lane by lane.
static LogicalResult expandRoundingToBf16(arith::TruncFOp op,
                                          PatternRewriter &rewriter) {
  if (!op.getIn().getType().isF32() || !op.getType().isBF16() ||
      op.getRoundingmode() || op.getFastmath())
    return failure();
  ImplicitLocOpBuilder builder(op.getLoc(), rewriter);
  auto constant = [&](int64_t value) -> Value {
    return builder.create<arith::ConstantIntOp>(value, 32);
  };
  Value number = op.getIn(), half = constant(16);
  Value bits = builder.create<arith::BitcastOp>(builder.getI32Type(), number);
  Value isOdd = builder.create<arith::AndIOp>(
      builder.create<arith::ShRUIOp>(bits, half), constant(1));
  Value rounded = builder.create<arith::AddIOp>(
      bits, builder.create<arith::AddIOp>(isOdd, constant(0x7FFF)));
  Value quieted = builder.create<arith::OrIOp>(bits, constant(0x400000));
  Value isNan =
      builder.create<arith::CmpFOp>(arith::CmpFPredicate::UNO, number, number);
  Value upper = builder.create<arith::ShRUIOp>(
      builder.create<arith::SelectOp>(isNan, quieted, rounded), half);
  rewriter.replaceOpWithNewOp<arith::BitcastOp>(
      op, op.getType(),
      builder.create<arith::TruncIOp>(builder.getI16Type(), upper));
  return success();
}

/// LLVM would call a function that libgcc has only since GCC 13. The way
/// through f32 rounds to odd, so that the second rounding gives what one would.
static LogicalResult expandDoubleToBf16(arith::TruncFOp op,
                                        PatternRewriter &rewriter) {
  if (!op.getIn().getType().isF64() || !op.getType().isBF16() ||
      op.getRoundingmode())
    return failure();
  ImplicitLocOpBuilder builder(op.getLoc(), rewriter);
  Value nearest =
      builder.create<arith::TruncFOp>(builder.getF32Type(), op.getIn());
  Value exact = builder.create<math::AbsFOp>(op.getIn());
  Value rounded = builder.create<math::AbsFOp>(
      builder.create<arith::ExtFOp>(builder.getF64Type(), nearest));
  auto oneIf = [&](arith::CmpFPredicate predicate) -> Value {
    return builder.create<arith::ExtUIOp>(
        builder.getI32Type(),
        builder.create<arith::CmpFOp>(predicate, rounded, exact));
  };
  Value bits = builder.create<arith::BitcastOp>(builder.getI32Type(), nearest);
  Value truncated =
      builder.create<arith::SubIOp>(bits, oneIf(arith::CmpFPredicate::OGT));
  Value odd =
      builder.create<arith::OrIOp>(truncated, oneIf(arith::CmpFPredicate::ONE));
  rewriter.replaceOpWithNewOp<arith::TruncFOp>(
      op, op.getType(),
      builder.create<arith::BitcastOp>(builder.getF32Type(), odd));
  return success();
}

namespace {
struct ExpandMath : amp::impl::ExpandMathPassBase<ExpandMath> {
  void runOnOperation() override {
    MLIRContext *context = &getContext();
    RewritePatternSet polynomials(context);
    populateMathAlgebraicSimplificationPatterns(polynomials);
    polynomials.add(expandRoundingToBf16);
    polynomials.add(expandDoubleToBf16);
    amp::populateIntegerPowerPatterns(polynomials);
    populateMathPolynomialApproximationPatterns(polynomials, hasGoodPolynomial);
    if (failed(applyPatternsGreedily(getOperation(), std::move(polynomials))))
      return signalPassFailure();

    ConversionTarget target(*context);
    target.addLegalDialect<arith::ArithDialect, func::FuncDialect,
                           math::MathDialect>();
    target.addIllegalOp<math::AcoshOp, math::AsinhOp, math::AtanhOp,
                        math::CbrtOp, math::ErfOp, math::ErfcOp, math::ExpM1Op,
                        math::Log1pOp>();
    RewritePatternSet libraryCalls(context);
    populateMathToLibmConversionPatterns(libraryCalls);
    if (failed(applyPartialConversion(getOperation(), target,
                                      std::move(libraryCalls))))
      signalPassFailure();
  }
};
} // namespace
