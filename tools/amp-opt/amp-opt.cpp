//===- amp-opt.cpp - Runs passes on an IR file ----------------------------===//

#include "amp/Pipelines/Pipelines.h"
#include "amp/Precision/BuiltinPolicy.h"

#include "mlir/Dialect/Tosa/Transforms/Passes.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Error.h"

int main(int argc, char **argv) {
  mlir::registerTransformsPasses();
  mlir::tosa::registerTosaValidation();
  mlir::amp::registerPasses();

  mlir::DialectRegistry registry;
  mlir::amp::registerDialects(registry);

  llvm::cl::opt<bool> printPolicy(
      "print-policy", llvm::cl::desc("Print the built-in policy, and exit"));
  auto [input, output] = mlir::registerAndParseCLIOptions(
      argc, argv, "Automatic mixed precision for MLIR\n", registry);
  if (!printPolicy)
    return mlir::asMainReturnCode(
        mlir::MlirOptMain(argc, argv, input, output, registry));

  llvm::Error error = llvm::writeToOutput(output, [](llvm::raw_ostream &out) {
    out << mlir::amp::getBuiltinPolicy();
    return llvm::Error::success();
  });
  if (!error)
    return EXIT_SUCCESS;
  llvm::logAllUnhandledErrors(std::move(error), llvm::errs(), "error: ");
  return EXIT_FAILURE;
}
