//===- Flags.cpp - The command line ---------------------------------------===//

#include "Flags.h"
#include "InputSources.h"

#include <cmath>

using namespace mlir;
using namespace mlir::amp;
using llvm::createStringError;

static bool isGiven(const cl::Option &option) {
  return option.getNumOccurrences() > 0;
}

static llvm::Error checkTuningFlags(const Flags &flags) {
  if (!isGiven(flags.maxError))
    return createStringError("--tune needs a budget, such as --max-error=0.01");
  if (!std::isfinite(flags.maxError.getValue()) || flags.maxError < 0)
    return createStringError("--max-error must be a finite number, 0 or more");
  for (const cl::Option *option : std::initializer_list<const cl::Option *>{
           std::addressof(flags.outputs), &flags.report, &flags.steps,
           &flags.compare, &flags.top, &flags.compareJson, &flags.html,
           &flags.bench, &flags.profile, &flags.runs})
    if (isGiven(*option))
      return createStringError("--" + option->ArgStr +
                               " does not go with --tune: use it in a second "
                               "run, with the tuned policy as --policy");
  return llvm::Error::success();
}

llvm::Error Flags::check() const {
  if (steps == 0)
    return createStringError("--steps must be at least 1");
  if (isGiven(samples) && samples == 0)
    return createStringError("--samples must be at least 1");
  if (tune)
    return checkTuningFlags(*this);
  if (isGiven(maxError) || isGiven(tunedPolicy))
    return createStringError("--max-error and --tuned-policy need --tune");
  if (isGiven(samples) && !compares())
    return createStringError("--samples needs --compare or --tune");
  if (isGiven(top) && !compares())
    return createStringError("--top needs --compare");
  return llvm::Error::success();
}

bool Flags::compares() const {
  return compare || isGiven(compareJson) || isGiven(html);
}

bool Flags::writesToStandardOutput() const {
  return llvm::is_contained(outputs, "-") || report == "-" ||
         compareJson == "-" || html == "-" || (tune && tunedPolicy == "-");
}

CompileOptions Flags::getCompileOptions() const {
  CompileOptions options;
  options.type = type;
  options.entry = entry;
  options.fold = fold;
  options.policyFile = policy;
  options.makeReport = !report.empty() || isGiven(html) || tune;
  return options;
}

std::vector<InputPath> Flags::listAllInputs() const {
  std::vector<InputPath> paths = listInputs();
  for (StringRef input : inputs)
    paths.push_back(
        {"an input", splitInput(input).first.str(), /*isArgument=*/true});
  return paths;
}
