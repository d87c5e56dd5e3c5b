//===- Tuning.cpp - The fastest policy within an error budget -------------===//
//
// The switched model proposes which units to narrow, and the model as it is
// really compiled has the last word, since a denial changes fusion and casts.
//
//===----------------------------------------------------------------------===//

#include "Accuracy/Tuning.h"
#include "Accuracy/Tuning/Tuner.h"
#include "Engine/StateCopies.h"

#include "llvm/Support/JSON.h"

#include <cmath>

using namespace mlir;
using namespace mlir::amp;
using llvm::BitVector;

/// One sample in this many is held out.
constexpr size_t kHeldOutStride = 4;

/// Bounds on the part of the budget that is left for other samples.
constexpr double kMinMargin = 0.01, kMaxMargin = 0.05;

void Tuner::splitSamples() {
  // They are spread out, since samples are often sorted.
  size_t stride = std::clamp<size_t>(samples.count, 2, kHeldOutStride);
  searched.emplace_back();
  for (size_t index = 0, held = 0; index < samples.count; ++index) {
    if (index % stride != stride - 1) {
      searched.front().push_back(index);
      continue;
    }
    // The second half is still unused if the first misses the budget.
    heldOut.resize(std::min<size_t>(held + 1, 2));
    heldOut[held++ % 2].push_back(index);
  }
}

static SampleSet joinSampleSets(ArrayRef<SampleSet> sets) {
  SampleSet all;
  for (const SampleSet &set : sets)
    llvm::append_range(all, set);
  llvm::sort(all);
  return all;
}

SampleSet Tuner::listSearched() const { return joinSampleSets(searched); }

llvm::Expected<Verdict> Tuner::judgeModel(Model &candidate,
                                          const SampleSet &indices,
                                          Judge::Mode mode) {
  size_t done = 0;
  return judge->judge(
      [&](ArrayRef<Array> arguments) -> llvm::Expected<SmallVector<Array>> {
        auto results = runOnStateCopy(candidate, arguments);
        if (!results)
          return results;
        if (llvm::Error error = announce("checking", ++done, indices.size()))
          return error;
        return results;
      },
      indices, mode);
}

llvm::Expected<double> Tuner::getError(const SampleSet &indices) {
  if (auto known = errors.find(indices); known != errors.end())
    return known->second;
  llvm::Expected<Verdict> verdict =
      judgeModel(*model, indices,
                 stage == Stage::OnlyF32 ? Judge::Mode::OwnReference
                                         : Judge::Mode::Metric);
  if (!verdict)
    return verdict.takeError();
  return errors[indices] = verdict->error;
}

llvm::Expected<double> Tuner::getWorstError(
    function_ref<llvm::Expected<double>(const SampleSet &)> judgeSet) {
  double worst = -INFINITY;
  for (const SampleSet &set : searched) {
    llvm::Expected<double> error = judgeSet(set);
    if (!error)
      return error;
    worst = std::max(worst, *error);
  }
  return worst;
}

llvm::Error Tuner::compileStart() {
  policy = writePolicy(written.policy, {});
  if (llvm::Error error = announce("compiling", 0, 2))
    return error;
  if (options.model && !options.model->getReport().empty())
    model.reset(options.model, [](Model *) {});
  else if (llvm::Error error = compiler.compile(policy).moveInto(model))
    return error;
  if (llvm::Error error = announce("compiling", 1, 2))
    return error;
  // A denial takes away an op's block formats too. So the reference has none,
  // and what rounding does to each op stands in for what its formats do.
  std::string plain = writePolicyWithoutFormats(written.policy);
  // `auto` must stay as it is: where it comes to f32, it still rounds weights.
  std::optional<StringRef> type;
  if (model->getTypeName() == "f32" && plain != policy)
    type = "bf16";
  if (llvm::Error error =
          compiler.compileSwitched(plain, type).moveInto(switched))
    return error;
  if (llvm::Error error = announce("compiling", 2, 2))
    return error;

  // An overflow that only makes a step lower its loss scale needs no denial.
  if (model->getStatusResult() >= 0)
    samples.get = [get = samples.get, start = model](size_t index) {
      auto arguments = get(index);
      if (!arguments)
        return arguments;
      return settleLossScale(*start, std::move(*arguments));
    };
  judge.emplace(*switched, samples, options);
  units.emplace(written.ops, switched->getOps(), model->getReport());
  statistics.resize(switched->getOps().size());
  overflowing.resize(units->size());
  narrow.resize(units->size(), true);
  if (llvm::Error error = judgeModel(*model, searched[0]).moveInto(initial))
    return error;
  errors[searched[0]] = initial.error;
  return llvm::Error::success();
}

llvm::Expected<double> Tuner::askSwitched(const BitVector &chosen) {
  return getWorstError([&](const SampleSet &set) -> llvm::Expected<double> {
    if (llvm::Error error = announce("searching", 0, 1))
      return error;
    auto verdict = judgeSwitched(chosen, set, Judge::Mode::Metric);
    if (!verdict)
      return verdict.takeError();
    return verdict->error;
  });
}

/// The policy becomes the one in hand if it is within the budget.
llvm::Expected<double> Tuner::askCompiled(const BitVector &chosen) {
  std::string text =
      writePolicy(written.policy, units->deny(chosen, overflowing));
  if (text == policy)
    return getWorstError([&](const SampleSet &set) { return getError(set); });
  std::unique_ptr<Model> candidate;
  if (llvm::Error error = announce("compiling", 0, 1))
    return error;
  if (llvm::Error error = compiler.compile(text).moveInto(candidate))
    return error;
  if (llvm::Error error = announce("compiling", 1, 1))
    return error;
  std::map<SampleSet, double> found;
  auto worst =
      getWorstError([&](const SampleSet &set) -> llvm::Expected<double> {
        llvm::Expected<Verdict> verdict = judgeModel(*candidate, set);
        if (!verdict)
          return verdict.takeError();
        return found[set] = verdict->error;
      });
  if (worst && *worst <= options.maxError) {
    policy = std::move(text);
    model = std::move(candidate);
    errors = std::move(found);
  }
  return worst;
}

/// Whether to deny what overflows is enough, so that no unit need be measured.
llvm::Expected<bool> Tuner::tryWithoutOverflows() {
  narrow = BitVector(overflowing).flip();
  if (narrow.all() || narrow.none())
    return false;
  for (auto ask : {&Tuner::askSwitched, &Tuner::askCompiled}) {
    llvm::Expected<double> error = (this->*ask)(narrow);
    if (!error)
      return error.takeError();
    if (*error > options.maxError)
      return false;
  }
  return true;
}

llvm::Error Tuner::searchAndConfirm(bool isAfresh) {
  ErrorBudget budget{options.maxError, options.maxError, !options.metric};
  if (budget.isPredictable)
    budget.aim *= 1 - std::clamp(heldOut.empty() ? 0 : initial.spread / 2,
                                 kMinMargin, kMaxMargin);

  auto switchedOracle = [&](const BitVector &set) { return askSwitched(set); };
  auto compiledOracle = [&](const BitVector &set) { return askCompiled(set); };

  if (isAfresh || !search) {
    search.reset();
    if (llvm::Error error = isolateNonFinite())
      return error;
    llvm::Expected<bool> isEnough = tryWithoutOverflows();
    if (!isEnough || *isEnough)
      return isEnough.takeError();
    if (llvm::Error error = measureUnits())
      return error;
    if (llvm::Error error =
            search->find(budget, switchedOracle).moveInto(narrow))
      return error;
    if (llvm::Error error = announce("searching", 1, 1))
      return error;
  }
  return search->confirm(narrow, budget, compiledOracle).moveInto(narrow);
}

/// Makes the policy in hand one that meets the budget on the searched sets.
llvm::Error Tuner::meetBudget() {
  if (llvm::Error error = observe(searched.back()))
    return error;
  llvm::Expected<double> current = getError(searched.back());
  if (!current)
    return current.takeError();
  bool overflows = std::isinf(*current) || narrow.anyCommon(overflowing);
  if (*current <= options.maxError && !overflows)
    return llvm::Error::success();

  // A tuned policy that a held-out set has missed needs only tightening.
  if (llvm::Error error = searchAndConfirm(stage == Stage::Start || overflows))
    return error;
  stage = narrow.any() ? Stage::Tuned : Stage::OnlyF32;
  if (stage == Stage::Tuned)
    return llvm::Error::success();
  policy = writePolicy(written.policy, Denial{{}, {"*"}});
  errors.clear();
  return compiler.compile(policy).moveInto(model);
}

llvm::Error Tuner::checkHeldOut() {
  for (size_t count = 1; count <= heldOut.size() && stage != Stage::OnlyF32;) {
    SampleSet set = joinSampleSets(ArrayRef(heldOut).take_front(count));
    llvm::Expected<double> error = getError(set);
    if (!error)
      return error.takeError();
    bool isMissed = *error > options.maxError;
    if (isMissed && options.metric) {
      // No tightening helps where f32 misses too, as it may against labels.
      auto wide =
          judgeSwitched(BitVector(units->size()), set, Judge::Mode::Metric);
      if (!wide)
        return wide.takeError();
      isMissed = wide->error <= options.maxError;
    }
    if (!isMissed) {
      ++count;
      continue;
    }
    searched.push_back(std::move(set));
    heldOut.erase(heldOut.begin(), heldOut.begin() + count);
    count = 1;
    if (llvm::Error failure = meetBudget())
      return failure;
  }
  return llvm::Error::success();
}

static void readFlops(StringRef report, Tuning &tuning) {
  llvm::json::Value parsed = llvm::cantFail(llvm::json::parse(report));
  if (const llvm::json::Object *flops =
          parsed.getAsObject()->getObject("flops")) {
    tuning.totalFlops = flops->getNumber("total").value_or(0);
    tuning.narrowFlops = flops->getNumber("narrow").value_or(0);
  }
}

llvm::Expected<Tuning> Tuner::summarize() {
  Tuning tuning;
  SampleSet used = listSearched(), unused = joinSampleSets(heldOut);
  if (llvm::Error error = getError(used).moveInto(tuning.error))
    return error;
  if (!unused.empty())
    if (llvm::Error error = getError(unused).moveInto(tuning.heldOutError))
      return error;

  tuning.policy = policy;
  tuning.type = model->getTypeName();
  tuning.maxError = options.maxError;
  tuning.initialError = initial.error;
  tuning.searchSamples = used.size();
  tuning.heldOutSamples = unused.size();
  tuning.nonFiniteSamples = judge->countNonFiniteSamples();
  tuning.isWithinBudget =
      std::max(tuning.error, tuning.heldOutError.value_or(tuning.error)) <=
      options.maxError;
  tuning.isOnlyF32 = stage == Stage::OnlyF32;
  tuning.isUnchanged = stage == Stage::Start;
  tuning.denied = units->listDenied(narrow);
  tuning.overflowing = units->listDenied(BitVector(overflowing).flip());
  readFlops(model->getReport(), tuning);

  tuning.isTimeMeasured = isTimeMeasured;
  BitVector narrowOps = units->expand(narrow);
  double wide = 0, mixed = 0;
  for (auto [op, each] : llvm::enumerate(seconds)) {
    wide += each.wide;
    mixed += narrowOps[op] ? each.narrow : each.wide;
  }
  tuning.speedup = mixed > 0 ? wide / mixed : 1;
  return tuning;
}

llvm::Expected<Tuning> Tuner::run() {
  splitSamples();
  for (auto step : {&Tuner::compileStart, &Tuner::findSeconds,
                    &Tuner::meetBudget, &Tuner::checkHeldOut})
    if (llvm::Error error = (this->*step)())
      return error;
  return summarize();
}

llvm::Expected<Tuning> mlir::amp::tune(llvm::MemoryBufferRef source,
                                       const CompileOptions &options,
                                       const Samples &samples,
                                       const TuningOptions &tuning) {
  if (!std::isfinite(tuning.maxError) || tuning.maxError < 0)
    return llvm::createStringError(
        "the error budget must be a finite number that is not negative");
  if (samples.count == 0)
    return llvm::createStringError("tuning needs at least one sample");
  llvm::Expected<TuningSource> written = readTuningSource(source, options);
  if (!written)
    return written.takeError();
  return Tuner(source, options, std::move(*written), samples, tuning).run();
}
