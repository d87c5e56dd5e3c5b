//===- amp-opt.cpp - Runs passes on an IR file ----------------------------===//

#include "amp/Pipelines/Pipelines.h"

#include "mlir/Dialect/Tosa/Transforms/Passes.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"

int main(int argc, char **argv) {
  mlir::registerTransformsPasses();
  mlir::tosa::registerTosaValidation();
  mlir::amp::registerPasses();

  mlir::DialectRegistry registry;
  mlir::amp::registerDialects(registry);
  return mlir::asMainReturnCode(mlir::MlirOptMain(
      argc, argv, "Automatic mixed precision for MLIR\n", registry));
}
