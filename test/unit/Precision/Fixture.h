//===- Fixture.h - Running the precision passes on text ---------*- C++ -*-===//

#ifndef AMP_TEST_UNIT_PRECISION_FIXTURE_H
#define AMP_TEST_UNIT_PRECISION_FIXTURE_H

#include "amp/Dialect/Amp/AmpDialect.h"
#include "amp/Dialect/Dnn/DnnOps.h"
#include "amp/Precision/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "gtest/gtest.h"

namespace mlir::amp {

class PrecisionTest : public testing::Test {
protected:
  PrecisionTest() {
    context.allowUnregisteredDialects();
    context.loadDialect<AmpDialect, dnn::DnnDialect, arith::ArithDialect,
                        func::FuncDialect, linalg::LinalgDialect,
                        math::MathDialect, scf::SCFDialect>();
  }

  /// `source` after both passes, or nothing if it is or becomes invalid.
  std::string narrow(StringRef source, const std::string &type = "bf16") {
    OwningOpRef<ModuleOp> module =
        parseSourceString<ModuleOp>(source, &context);
    PassManager pm(&context);
    pm.addPass(createAssignPrecisionPass({type}));
    pm.addPass(createInsertCastsPass());
    std::string printed;
    llvm::raw_string_ostream stream(printed);
    if (module && succeeded(pm.run(*module)))
      module->print(stream);
    return printed;
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
};

} // namespace mlir::amp

#endif // AMP_TEST_UNIT_PRECISION_FIXTURE_H
