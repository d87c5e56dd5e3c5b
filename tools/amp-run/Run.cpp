//===- Run.cpp - A run without --tune -------------------------------------===//

#include "Run.h"
#include "Accuracy/Page.h"
#include "Accuracy/PolicyCopy.h"
#include "Inputs.h"
#include "Npy.h"
#include "Npz.h"
#include "Progress.h"
#include "Results.h"
#include "Steps.h"
#include "Support/Outputs.h"
#include "Support/Report.h"
#include "Timing.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace mlir::amp;
using llvm::createStringError;

namespace {
/// What a run has made, and may write to files.
struct Products {
  std::unique_ptr<Model> model;
  StepsOutcome outcome;
  Comparison comparison;
  std::string page;
};
} // namespace

static bool isNpzPath(StringRef path) {
  return path.ends_with_insensitive(".npz");
}

static std::vector<Output> listOutputs(const Flags &flags,
                                       const Products &products) {
  std::vector<Output> outputs;
  for (size_t index = 0; index < flags.outputs.size(); ++index) {
    auto write = [&flags, &products, index](raw_ostream &stream) {
      ArrayRef<Array> results = products.outcome.results;
      if (!isNpzPath(flags.outputs[index]))
        writeNpy(stream, results[index]);
      else
        writeNpz(stream,
                 flags.outputs.size() == 1 ? results : results.slice(index, 1));
    };
    outputs.push_back({"result " + std::to_string(index), flags.outputs[index],
                       write, /*isResult=*/true});
  }
  auto addText = [&](const char *name, const std::string &path, auto getText) {
    outputs.push_back(
        {name, path, [getText](raw_ostream &stream) { stream << getText(); }});
  };
  if (!flags.report.empty())
    addText("the report", flags.report,
            [&] { return products.model->getReport(); });
  if (flags.compareJson.getNumOccurrences() > 0)
    addText("the comparison", flags.compareJson,
            [&] { return products.comparison.toJson(); });
  if (flags.html.getNumOccurrences() > 0)
    addText("the page", flags.html, [&] { return StringRef(products.page); });
  return outputs;
}

static llvm::Error checkPaths(const Flags &flags, ArrayRef<Output> outputs) {
  if (!flags.report.empty()) {
    if (llvm::is_contained(flags.outputs, flags.report))
      return createStringError("the report and a result both go to '" +
                               flags.report + "'");
    if (llvm::Error error = checkReportPath(flags.report))
      return error;
  }
  return checkOutputs(outputs, flags.listAllInputs());
}

static llvm::Error checkOutputCount(ArrayRef<std::string> paths,
                                    ArrayRef<ArrayType> types) {
  if (paths.empty() || paths.size() == types.size() ||
      (paths.size() == 1 && isNpzPath(paths.front())))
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

static llvm::Error compare(const Flags &flags, llvm::MemoryBufferRef source,
                           const CompileOptions &options,
                           const Samples &samples, Products &products) {
  Model &model = *products.model;
  bool makesPage = flags.html.getNumOccurrences() > 0;
  ComparisonOptions how;
  how.measuresTime = makesPage || flags.compareJson.getNumOccurrences() > 0;
  how.call =
      [&](Model &callee, size_t sample,
          ArrayRef<Array> arguments) -> llvm::Expected<SmallVector<Array>> {
    if (&callee == &model && sample == 0)
      return products.outcome.results;
    auto outcome = runSteps(callee, arguments, flags.steps, /*log=*/nullptr);
    if (!outcome)
      return outcome.takeError();
    return std::move(outcome->results);
  };
  ProgressLine progress(ProgressLine::Where::OnTerminal);
  if (llvm::Error error = compareWithF32(model, source, options, samples,
                                         progress.getHandler(), how)
                              .moveInto(products.comparison))
    return error;
  if (!makesPage)
    return llvm::Error::success();
  return renderPage(llvm::sys::path::filename(source.getBufferIdentifier()),
                    model, products.comparison)
      .moveInto(products.page);
}

static llvm::Error printTimes(const Flags &flags, const Products &products,
                              double compileSeconds, raw_ostream &report) {
  Workload workload{*products.model, products.outcome.lastInputs, flags.runs};
  if (flags.bench) {
    report << llvm::formatv("set-up: compile {0:f1} ms, first call {1:f1} ms\n",
                            compileSeconds * 1e3,
                            products.outcome.firstCallSeconds * 1e3);
    if (llvm::Error error = printLatency(report, workload))
      return error;
  }
  return flags.profile ? printProfile(report, workload)
                       : llvm::Error::success();
}

llvm::Error mlir::amp::compileAndRun(const Flags &flags,
                                     llvm::raw_fd_ostream &report) {
  auto source = flags.readSource();
  if (!source)
    return source.takeError();
  Products products;
  std::vector<Output> outputs = listOutputs(flags, products);
  if (llvm::Error error = checkPaths(flags, outputs))
    return error;

  CompileOptions options = flags.getCompileOptions();
  PolicyCopy policy;
  if (flags.compares())
    if (llvm::Error error = policy.applyTo(options))
      return error;

  Stopwatch compilation;
  if (llvm::Error error =
          Model::compile(llvm::MemoryBuffer::getMemBuffer(**source), options)
              .moveInto(products.model))
    return error;
  double compileSeconds = compilation.getSeconds();
  Model &model = *products.model;

  if (llvm::Error error =
          checkOutputCount(flags.outputs, model.getResultTypes()))
    return error;
  auto samples = getSamples(model, flags, **source, /*randomCount=*/1);
  if (!samples)
    return samples.takeError();
  auto inputs = samples->get(0);
  if (!inputs)
    return inputs.takeError();

  bool logsSteps =
      flags.steps.getNumOccurrences() > 0 || model.getStatusResult() >= 0;
  if (llvm::Error error =
          runSteps(model, *inputs, flags.steps, logsSteps ? &report : nullptr)
              .moveInto(products.outcome))
    return error;
  if (flags.outputs.empty())
    printSummary(report, products.outcome.results);
  if (flags.compares()) {
    report.flush();
    if (llvm::Error error =
            compare(flags, **source, options, *samples, products))
      return error;
    report << products.comparison.describe(flags.top);
  }
  if (llvm::Error error = printTimes(flags, products, compileSeconds, report))
    return error;

  if (llvm::Error error = flushReport(report))
    return error;
  return writeOutputs(outputs);
}
