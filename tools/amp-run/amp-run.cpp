//===- amp-run.cpp - Compiles an IR file and runs it ----------------------===//

#include "Run.h"
#include "Support/ToolHelp.h"
#include "Tune.h"

#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/WithColor.h"

#include <csignal>

using namespace mlir;
using namespace mlir::amp;

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  // A limit on file size should fail the write, not end the process.
  std::signal(SIGXFSZ, SIG_IGN);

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
  if (!error)
    return EXIT_SUCCESS;

  // The compiler's diagnostics begin with their own place and severity.
  std::string message = toString(std::move(error));
  if (!StringRef(message).contains("error: "))
    llvm::WithColor::error(llvm::errs(), "amp-run");
  llvm::errs() << StringRef(message).rtrim() << "\n";
  return EXIT_FAILURE;
}
