//===- Tune.cpp - A run with --tune ---------------------------------------===//

#include "Tune.h"
#include "Accuracy/PolicyCopy.h"
#include "Accuracy/Tuning.h"
#include "Inputs.h"
#include "Progress.h"
#include "Support/Outputs.h"

using namespace mlir;
using namespace mlir::amp;

constexpr size_t kRandomTuningSamples = 8;

static llvm::Expected<Tuning> findPolicy(const Flags &flags,
                                         llvm::MemoryBufferRef source) {
  ProgressLine progress(ProgressLine::Where::Anywhere);
  CompileOptions options = flags.getCompileOptions();
  options.onNotice = [&](StringRef text) {
    progress.clear();
    llvm::errs() << text << '\n';
  };
  PolicyCopy policy;
  if (llvm::Error error = policy.applyTo(options))
    return error;
  auto model =
      Model::compile(llvm::MemoryBuffer::getMemBuffer(source), options);
  if (!model)
    return model.takeError();
  auto samples = getSamples(**model, flags, source, kRandomTuningSamples);
  if (!samples)
    return samples.takeError();

  // The notes on random arguments must come before the progress line.
  if (llvm::Error error = samples->get(0).takeError())
    return error;

  TuningOptions tuning;
  tuning.maxError = flags.maxError;
  tuning.model = model->get();
  tuning.progress = progress.getHandler();
  // The first compilation has said what there is to say about this IR.
  options.onNotice = [](StringRef) {};
  return tune(source, options, *samples, tuning);
}

llvm::Error mlir::amp::compileAndTune(const Flags &flags,
                                      llvm::raw_fd_ostream &report) {
  auto source = flags.readSource();
  if (!source)
    return source.takeError();
  Tuning tuning;
  Output output{"the tuned policy", flags.tunedPolicy,
                [&](raw_ostream &stream) { stream << tuning.policy; }};
  // It may replace the policy that it started from.
  std::vector<InputPath> inputs = flags.listAllInputs();
  llvm::erase_if(inputs, [&](const InputPath &input) {
    return input.path == flags.policy;
  });
  if (llvm::Error error = checkOutputs(output, inputs))
    return error;
  if (llvm::Error error = findPolicy(flags, **source).moveInto(tuning))
    return error;

  report << StringRef(tuning.describe()).rtrim() << "\n";
  if (llvm::Error error = flushReport(report))
    return error;
  if (llvm::Error error = writeOutputs(output))
    return error;
  if (!tuning.isWithinBudget)
    return llvm::createStringError(
        "the policy that was written is not within the budget");
  return llvm::Error::success();
}
