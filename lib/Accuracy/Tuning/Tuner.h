//===- Tuner.h - The state of one tuning ------------------------*- C++ -*-===//

#ifndef AMP_ACCURACY_TUNING_TUNER_H
#define AMP_ACCURACY_TUNING_TUNER_H

#include "Accuracy/Tuning/Candidates.h"
#include "Accuracy/Tuning/Judge.h"
#include "Accuracy/Tuning/Search.h"
#include "Accuracy/Tuning/Units.h"

namespace mlir::amp {

using SampleSet = std::vector<size_t>;

class Tuner {
public:
  Tuner(llvm::MemoryBufferRef source, const CompileOptions &compileOptions,
        TuningSource written, Samples samples, const TuningOptions &options)
      : compiler(source, compileOptions), written(std::move(written)),
        samples(std::move(samples)), options(options) {}

  llvm::Expected<Tuning> run();

private:
  /// The starting policy, one that denies some units, or one that denies all.
  enum class Stage : uint8_t { Start, Tuned, OnlyF32 };

  void splitSamples();
  llvm::Error compileStart();
  llvm::Error findSeconds();
  llvm::Error observe(const SampleSet &indices);
  llvm::Error isolateNonFinite();
  llvm::Error measureUnits();
  llvm::Error meetBudget();
  llvm::Expected<bool> tryWithoutOverflows();
  llvm::Error searchAndConfirm(bool isAfresh);
  llvm::Error checkHeldOut();
  llvm::Expected<Tuning> summarize();

  llvm::Error announce(StringRef name, size_t done, size_t total) const {
    return options.progress ? options.progress(name, done, total)
                            : llvm::Error::success();
  }

  llvm::Expected<Verdict> judgeSwitched(const llvm::BitVector &chosen,
                                        ArrayRef<size_t> indices,
                                        Judge::Mode mode);
  llvm::Expected<Verdict> judgeModel(Model &candidate, const SampleSet &indices,
                                     Judge::Mode mode = Judge::Mode::Metric);
  llvm::Expected<double> getDistance(const llvm::BitVector &chosen,
                                     ArrayRef<size_t> indices);
  /// That of the policy in hand.
  llvm::Expected<double> getError(const SampleSet &indices);
  /// The greatest error of any of the `searched` sets.
  llvm::Expected<double> getWorstError(
      function_ref<llvm::Expected<double>(const SampleSet &)> judgeSet);

  llvm::Expected<double> askSwitched(const llvm::BitVector &chosen);
  llvm::Expected<double> askCompiled(const llvm::BitVector &chosen);

  SampleSet listSearched() const;

  CandidateCompiler compiler;
  const TuningSource written;
  Samples samples;
  const TuningOptions &options;

  /// Each searched set must meet the budget. A held-out set that misses it
  /// becomes one of them.
  std::vector<SampleSet> searched, heldOut;

  std::unique_ptr<SwitchedModel> switched;
  std::optional<Judge> judge;
  std::optional<TuningUnits> units;
  std::vector<OpSeconds> seconds;
  bool isTimeMeasured = false;
  std::vector<OpStatistics> statistics;
  llvm::BitVector overflowing;
  std::optional<BudgetSearch> search;
  Verdict initial;
  size_t worstSample = 0;

  /// The policy in hand, its model, and the errors known of that.
  Stage stage = Stage::Start;
  llvm::BitVector narrow;
  std::string policy;
  std::shared_ptr<Model> model;
  std::map<SampleSet, double> errors;
};

} // namespace mlir::amp

#endif // AMP_ACCURACY_TUNING_TUNER_H
