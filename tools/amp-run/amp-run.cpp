//===- amp-run.cpp - Compiles an IR file and runs it ----------------------===//

#include "Engine/Model.h"
#include "Inputs.h"
#include "Outputs.h"
#include "Results.h"
#include "Steps.h"
#include "Support/Report.h"
#include "Timing.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/WithColor.h"

#include <csignal>

using namespace mlir;
using namespace mlir::amp;
using llvm::createStringError;
namespace cl = llvm::cl;

namespace {
struct Flags {
  cl::OptionCategory category{"amp-run options"};
  cl::opt<std::string> source{cl::Positional,
                              cl::desc("<IR as text or bytecode, or ->"),
                              cl::init("-"), cl::cat(category)};
  cl::opt<std::string> type{
      "type",
      cl::desc("The narrow type (default: auto, the best that this CPU has); "
               "f32 runs the IR as written"),
      cl::value_desc("auto|bf16|f16|f32"), cl::init("auto"), cl::cat(category)};
  cl::opt<std::string> entry{
      "entry",
      cl::desc("The function to run (default: main, or else the only public "
               "one)"),
      cl::value_desc("name"), cl::cat(category)};
  cl::opt<bool> fold{
      "fold",
      cl::desc("Fold batch norm into convolutions, unless --fold=false"),
      cl::init(true), cl::cat(category)};
  cl::opt<std::string> policy{
      "policy",
      cl::desc("Changes to the policy that amp-opt --print-policy prints"),
      cl::value_desc("file.yaml"), cl::cat(category)};
  cl::opt<std::string> report{"report",
                              cl::desc("Where each decision and its reason go"),
                              cl::value_desc("file.json"), cl::cat(category)};
  cl::list<std::string> inputs{
      "input", cl::desc("The next argument; those without a file are random"),
      cl::value_desc("file.npy"), cl::cat(category)};
  cl::list<std::string> outputs{
      "output",
      cl::desc("Where the next result goes; with none, a summary is printed"),
      cl::value_desc("file.npy"), cl::cat(category)};
  cl::opt<uint64_t> seed{"seed",
                         cl::desc("The seed of random arguments (default: 0)"),
                         cl::value_desc("n"), cl::cat(category)};
  cl::opt<unsigned> steps{
      "steps",
      cl::desc("Take this many training steps on the same inputs, and print "
               "each one's loss, scale and status"),
      cl::value_desc("n"), cl::init(1), cl::cat(category)};
  cl::opt<bool> compare{"compare",
                        cl::desc("Print each result's error against f32"),
                        cl::cat(category)};
  cl::opt<bool> bench{"bench", cl::desc("Print the latency of a call"),
                      cl::cat(category)};
  cl::opt<bool> profile{
      "profile", cl::desc("Print each op's time, types, kernel and GFLOP/s"),
      cl::cat(category)};
  cl::opt<unsigned> runs{
      "runs",
      cl::desc("The calls that --bench and --profile time (default: a "
               "second's worth, and at least 10)"),
      cl::value_desc("n"), cl::cat(category)};

  CompileOptions getCompileOptions() const {
    CompileOptions options;
    options.type = type;
    options.entry = entry;
    options.fold = fold;
    options.policyFile = policy;
    options.makeReport = !report.empty();
    return options;
  }
};
} // namespace

static llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
readSource(const Flags &flags) {
  if (!flags.source.getNumOccurrences() &&
      llvm::sys::Process::StandardInIsUserInput())
    return createStringError("no IR file was given: see amp-run --help");
  auto source = llvm::MemoryBuffer::getFileOrSTDIN(flags.source);
  if (!source)
    return createStringError("cannot read '" + flags.source +
                             "': " + source.getError().message());
  return std::move(*source);
}

/// `source` must outlive the model.
static llvm::Expected<std::unique_ptr<Model>>
compileSource(llvm::MemoryBufferRef source, CompileOptions options) {
  return Model::compile(llvm::MemoryBuffer::getMemBuffer(source),
                        std::move(options));
}

static llvm::Error checkOutputCount(ArrayRef<std::string> paths,
                                    ArrayRef<ArrayType> types) {
  if (paths.empty() || paths.size() == types.size())
    return llvm::Error::success();
  if (paths.size() > types.size())
    return createStringError(llvm::formatv(
        "too many outputs: the function returns {0}, so '{1}' has no result",
        types.size(), paths[types.size()]));
  return createStringError(llvm::formatv(
      "too few outputs: the function returns {0}, and result {1} ({2}) has no "
      "--output",
      types.size(), paths.size(), types[paths.size()].str()));
}

static llvm::Expected<StepsOutcome> runInF32(llvm::MemoryBufferRef source,
                                             CompileOptions options,
                                             ArrayRef<Array> inputs,
                                             unsigned steps) {
  options.type = "f32";
  options.policyFile.clear();
  options.makeReport = false;
  // The first compilation has said what there is to say about this IR.
  options.onNotice = [](StringRef) {};
  auto model = compileSource(source, std::move(options));
  if (!model)
    return model.takeError();
  return runSteps(**model, inputs, steps, /*log=*/nullptr);
}

/// Output files come last, so that no failure leaves one behind.
static llvm::Error compileAndRun(const Flags &flags,
                                 llvm::raw_fd_ostream &report) {
  if (flags.steps == 0)
    return createStringError("--steps must be at least 1");
  auto source = readSource(flags);
  if (!source)
    return source.takeError();
  if (llvm::Error error = checkOutputPaths(flags.outputs))
    return error;
  if (llvm::is_contained(flags.outputs, flags.report))
    return createStringError("the report and a result both go to '" +
                             flags.report + "'");
  if (!flags.report.empty())
    if (llvm::Error error = checkReportPath(flags.report))
      return error;

  Stopwatch compilation;
  auto compiled = compileSource(**source, flags.getCompileOptions());
  if (!compiled)
    return compiled.takeError();
  double compileSeconds = compilation.getSeconds();
  Model &model = **compiled;

  if (llvm::Error error =
          checkOutputCount(flags.outputs, model.getResultTypes()))
    return error;
  auto inputs = getInputs(model, flags.inputs, flags.seed);
  if (!inputs)
    return inputs.takeError();

  bool logsSteps =
      flags.steps.getNumOccurrences() > 0 || model.getStatusResult() >= 0;
  auto outcome =
      runSteps(model, *inputs, flags.steps, logsSteps ? &report : nullptr);
  if (!outcome)
    return outcome.takeError();
  ArrayRef<Array> results = outcome->results;

  if (flags.outputs.empty())
    printSummary(report, results);
  if (flags.compare) {
    auto references =
        runInF32(**source, flags.getCompileOptions(), *inputs, flags.steps);
    if (!references)
      return references.takeError();
    report << "compare: " << model.getTypeName() << " against f32\n";
    printComparison(report, results, references->results);
  }
  Workload workload{model, outcome->lastInputs, flags.runs};
  if (flags.bench) {
    report << llvm::formatv("set-up: compile {0:f1} ms, first call {1:f1} ms\n",
                            compileSeconds * 1e3,
                            outcome->firstCallSeconds * 1e3);
    if (llvm::Error error = printLatency(report, workload))
      return error;
  }
  if (flags.profile)
    if (llvm::Error error = printProfile(report, workload))
      return error;

  report.flush();
  if (std::error_code error = report.error())
    return createStringError("cannot print the report: " + error.message());
  if (llvm::Error error = writeOutputs(flags.outputs, results))
    return error;
  return flags.report.empty() ? llvm::Error::success()
                              : writeReport(flags.report, model.getReport());
}

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  // A limit on file size should fail the write, not end the process.
  std::signal(SIGXFSZ, SIG_IGN);

  Flags flags;
  cl::HideUnrelatedOptions(flags.category);
  cl::ParseCommandLineOptions(
      argc, argv,
      "Compiles a function for this CPU in mixed precision, and runs it\n");

  llvm::raw_fd_ostream &report =
      llvm::is_contained(flags.outputs, "-") || flags.report == "-"
          ? llvm::errs()
          : llvm::outs();
  llvm::Error error = compileAndRun(flags, report);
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
