//===- Selection.cpp - The choice of an implementation --------------------===//
//
// oneDNN falls back to reference code without a word, so it is offered the
// operands as they are, then in ever wider types and denser layouts, until it
// answers with a real kernel. Widening is exact: results differ only by the
// order of f32 sums.
//
//===----------------------------------------------------------------------===//

#include "Selection.h"
#include "Capabilities.h"
#include "Error.h"

#include <optional>

namespace mlir::amp::runtime {
namespace {

/// Which operands a kernel takes in f32. Each step includes those before it.
enum class Widening { Parameters, Outputs, Inputs, Weights };

} // namespace

static const Operand *findRole(const Problem &problem, Role role) {
  for (const Operand &operand : problem.operands)
    if (operand.role == role)
      return &operand;
  return nullptr;
}

bool isBlocked(const Operand &operand) {
  return operand.needsBlocking ||
         (operand.role == Role::Weights && operand.isPacked);
}

static AmpFloatType getKernelType(const Operand &operand, Widening widening) {
  bool keepsType =
      (operand.role == Role::Output && widening < Widening::Outputs) ||
      (operand.role == Role::Input && widening < Widening::Inputs) ||
      (operand.role == Role::Weights && widening < Widening::Weights);
  return keepsType ? operand.view.type : AMP_F32;
}

static Selection ask(const Problem &problem, Widening widening,
                     bool usesFallbackLayouts) {
  Selection selection;
  for (const Operand &operand : problem.operands) {
    Layout layout = usesFallbackLayouts ? operand.fallback : operand.preferred;
    layout.type = getKernelType(operand, widening);
    bool closesGaps = layout.type != operand.view.type && !layout.isDense();
    selection.layouts.push_back(closesGaps ? layout.dense().normalized()
                                           : layout);
  }
  auto lookUp = [&](int argument) -> dnnl::memory::desc {
    for (size_t i = 0; i < problem.operands.size(); ++i)
      if (problem.operands[i].argument == argument)
        return isBlocked(problem.operands[i]) ? toDnnlAny(selection.layouts[i])
                                              : toDnnl(selection.layouts[i]);
    return {};
  };
  selection.primitive = problem.describe(lookUp, problem.getAttributes(lookUp));
  return selection;
}

/// Whether oneDNN's kernels for a contraction's pair of types are worth having.
static bool isGoodPair(const Problem &problem, AmpFloatType source,
                       AmpFloatType weights) {
  return source == weights ||
         (source == AMP_F32 && problem.prefersNarrowWeights);
}

/// Whether an f32 contraction would have to emulate the rounding of its result.
/// oneDNN accepts that, but then uses an instruction that the CPU lacks.
static bool roundsIllegally(const Problem &problem, AmpFloatType source,
                            Widening widening) {
  const Operand *output = findRole(problem, Role::Output);
  return output && source == AMP_F32 &&
         isEmulated(getKernelType(*output, widening));
}

void notifyOfWidening(AmpContext &context, AmpFloatType type) {
  context.notify(concat("where oneDNN has no fast ", getTypeName(type),
                        " kernel on this CPU, its f32 kernel runs on the "
                        "rounded values"));
}

static std::optional<Selection> findFastKernel(AmpContext &context,
                                               const Problem &problem) {
  const Operand &source = *findRole(problem, Role::Input);
  const Operand *weights = findRole(problem, Role::Weights);
  // Outside a contraction only the final rounding is emulated, which costs less
  // than staging would.
  AmpSupport needed = weights && !context.forceNarrow ? AMP_SUPPORT_NATIVE
                                                      : AMP_SUPPORT_EMULATED;
  // Mixed types run in f32 by their nature, and that is no news.
  const Operand &partner =
      weights ? *weights : *findRole(problem, Role::Output);
  bool asksForNarrow =
      source.view.type != AMP_F32 && source.view.type == partner.view.type;

  for (Widening widening : {Widening::Parameters, Widening::Outputs,
                            Widening::Inputs, Widening::Weights}) {
    AmpFloatType type = getKernelType(source, widening);
    if (weights &&
        (!isGoodPair(problem, type, getKernelType(*weights, widening)) ||
         roundsIllegally(problem, type, widening)))
      continue;
    for (bool usesFallbackLayouts : {false, true}) {
      Selection selection = ask(problem, widening, usesFallbackLayouts);
      if (rate(selection.primitive, type) < needed)
        continue;
      if (asksForNarrow && type == AMP_F32)
        notifyOfWidening(context, source.view.type);
      return selection;
    }
  }
  return std::nullopt;
}

Selection select(AmpContext &context, Problem &problem) {
  if (!problem.describe) {
    Selection own;
    for (const Operand &operand : problem.operands)
      own.layouts.push_back(operand.preferred.rank > 0 ? operand.preferred
                                                       : operand.view);
    return own;
  }

  std::optional<Selection> fast = findFastKernel(context, problem);
  if (!fast && problem.readsOutput()) {
    // Some kernels take a sum only as the first post-op, but an add anywhere.
    problem.separateAddend();
    fast = findFastKernel(context, problem);
  }
  if (fast)
    return std::move(*fast);

  Selection last =
      ask(problem, Widening::Weights, /*usesFallbackLayouts=*/true);
  if (problem.createOwnKernel)
    return {{}, std::move(last.layouts)};
  if (!last.primitive)
    throw Error(AMP_STATUS_UNSUPPORTED,
                concat("oneDNN has no kernel for a source of shape ",
                       problem.operands.front().view,
                       " with these parameters"));
  context.notify(concat("oneDNN has only slow reference code for a ",
                        problem.name, " in this model"));
  return last;
}

} // namespace mlir::amp::runtime
