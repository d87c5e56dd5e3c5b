//===- toy-compiler.cpp - Gives a toy program mixed precision -------------===//

#include "ToyDialect.h"
#include "ToyModels.h"

#include "amp/Pipelines/Pipelines.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
namespace cl = llvm::cl;

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  cl::OptionCategory category("Options");
  cl::opt<std::string> input(cl::Positional, cl::Required, cl::desc("FILE"),
                             cl::cat(category));
  cl::opt<std::string> type("type", cl::desc("bf16, f16 or f32"),
                            cl::init("bf16"), cl::cat(category));
  cl::opt<std::string> then("then", cl::desc("Passes to run afterwards"),
                            cl::cat(category));
  cl::HideUnrelatedOptions(category);
  cl::ParseCommandLineOptions(argc, argv, "A compiler for the toy dialect\n");

  DialectRegistry registry;
  registry.insert<toy::ToyDialect>();
  amp::registerDialects(registry);
  toy::registerOpModels(registry);
  MLIRContext context(registry);

  llvm::SourceMgr sources;
  SourceMgrDiagnosticHandler diagnostics(sources, &context);
  auto module = parseSourceFile<ModuleOp>(input, sources, &context);
  if (!module)
    return 1;

  PassManager pm(&context, ModuleOp::getOperationName());
  amp::MixedPrecisionOptions options;
  options.type = type.getValue();
  amp::buildMixedPrecisionPipeline(pm, options);

  // Only a pipeline that is given as text needs the passes' names.
  amp::registerPasses();
  if (failed(parsePassPipeline(then, pm)) || failed(pm.run(*module)))
    return 1;
  module->print(llvm::outs());
  return 0;
}
