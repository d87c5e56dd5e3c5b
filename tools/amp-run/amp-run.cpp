//===- amp-run.cpp - Compiles an IR file and runs it ----------------------===//

#include "Run.h"
#include "Support/Tool.h"
#include "Support/ToolHelp.h"
#include "Tune.h"

using namespace mlir;
using namespace mlir::amp;

int main(int argc, char **argv) {
  Tool tool("amp-run", argc, argv);
  Flags flags;
  describeTool(
      "amp-run", flags.category,
      {"amp-run model.mlir --type=bf16 --input=x.npy --output=y.npy",
       "amp-run model.mlir --compare --bench --profile",
       "amp-run model.mlir --input=samples.npz --tune --max-error=0.01"});
  cl::ParseCommandLineOptions(
      argc, argv,
      "Compiles a function for this CPU in mixed precision, and runs it\n");

  llvm::raw_fd_ostream &report =
      flags.writesToStandardOutput() ? llvm::errs() : llvm::outs();
  llvm::Error error = flags.check();
  if (!error)
    error = flags.tune ? compileAndTune(flags, report)
                       : compileAndRun(flags, report);
  report.flush();
  report.clear_error();
  return tool.finish(std::move(error));
}
