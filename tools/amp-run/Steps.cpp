//===- Steps.cpp - Repeated calls that carry state ------------------------===//

#include "Steps.h"
#include "Engine/Elements.h"
#include "Timing.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/raw_ostream.h"

#include <cmath>

using namespace mlir;
using namespace mlir::amp;

static std::string describeStatus(Number status) {
  if (status == AMP_STEP_COMMITTED)
    return "committed";
  if (status == AMP_STEP_SKIPPED)
    return "skipped: a gradient overflowed";
  if (status == AMP_STEP_REDO)
    return "to be redone: a gradient overflowed";
  if (status == AMP_STEP_FORWARD_OVERFLOW)
    return "skipped: the loss is not finite";
  return "status " + formatNumber(status, /*isFloat=*/false);
}

static bool isFloatScalar(const ArrayType &type) {
  return type.shape.empty() && isFloat(type.elementType);
}

namespace {
/// Where a signature has what a line of the log shows.
struct StepSignature {
  explicit StepSignature(const Model &model);

  /// Two results and an argument.
  std::optional<size_t> loss, status, scale;
};
} // namespace

StepSignature::StepSignature(const Model &model) {
  int64_t statusResult = model.getStatusResult();
  if (statusResult >= 0)
    status = statusResult;
  SmallVector<bool> isState(model.getResultTypes().size());
  for (auto [index, type] : llvm::enumerate(model.getArgumentTypes())) {
    const ArgumentUse &use = model.getArgumentUse(index);
    if (!use.isState())
      continue;
    isState[use.stateResult] = true;
    // Loss scaling appends the scale, its counters and the status.
    if (use.stateResult == statusResult - 2 && isFloatScalar(type))
      scale = index;
  }
  for (auto [index, type] : llvm::enumerate(model.getResultTypes()))
    if (!loss && !isState[index] && isFloatScalar(type))
      loss = index;
}

llvm::Expected<StepsOutcome> mlir::amp::runSteps(Model &model,
                                                 ArrayRef<Array> inputs,
                                                 unsigned count,
                                                 raw_ostream *log) {
  StepsOutcome outcome;
  SmallVector<Array> current;
  for (SmallVector<Array> *arrays : {&current, &outcome.lastInputs})
    if (llvm::Error error = cloneState(model, inputs).moveInto(*arrays))
      return error;
  StepSignature signature(model);
  // Redoing is done here, so that the log shows it.
  StepOptions options;
  options.redo = false;

  for (unsigned done = 0; done < count;) {
    if (done + 1 == count)
      restoreState(model, current, outcome.lastInputs);
    Number scale =
        signature.scale ? loadNumber(current[*signature.scale], 0) : 1;
    Stopwatch call;
    if (llvm::Error error =
            model.run(current, nullptr, options).moveInto(outcome.results))
      return error;
    if (outcome.firstCallSeconds == 0)
      outcome.firstCallSeconds = call.getSeconds();

    auto read = [&](size_t result) {
      return loadNumber(outcome.results[result], 0);
    };
    if (log) {
      SmallVector<std::string> parts;
      if (signature.loss)
        parts.push_back("loss " +
                        formatNumber(read(*signature.loss), /*isFloat=*/true));
      if (signature.scale)
        parts.push_back("scale " + formatNumber(scale, /*isFloat=*/scale !=
                                                           std::floor(scale)));
      parts.push_back(signature.status ? describeStatus(read(*signature.status))
                                       : "done");
      *log << "step " << done + 1 << ": " << llvm::join(parts, ", ") << "\n";
      log->flush();
    }
    if (!signature.status || read(*signature.status) != AMP_STEP_REDO)
      ++done;
  }
  return outcome;
}
