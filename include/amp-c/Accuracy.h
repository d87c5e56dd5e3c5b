//===- Accuracy.h - C interface to error analysis and tuning ------*- C -*-===//
//
// Finds where a function's error against f32 comes from, and the fastest policy
// within a budget. Callbacks run on the calling thread. One that returns false
// stops the work, which then fails.
//
//===----------------------------------------------------------------------===//

#ifndef AMP_C_ACCURACY_H
#define AMP_C_ACCURACY_H

#include "amp-c/Model.h"

#ifdef __cplusplus
extern "C" {
#endif

/// The arguments of one call, while a callback is giving them.
typedef struct AmpSample AmpSample;

/// Copies the next argument, and ignores its version. If that fails, so does
/// the work, with a message that says why.
bool ampSampleAppend(AmpSample *sample, AmpArgument argument);

/// Samples are fetched when they are needed, in any order and more than once,
/// and only a few are kept at a time.
typedef struct AmpSamples {
  size_t count;
  /// Appends each argument of sample `index`. `model` is there to be asked for
  /// the signature, and lives only meanwhile.
  bool (*get)(const AmpModel *model, size_t index, AmpSample *sample,
              void *userData);
  void *userData;
} AmpSamples;

/// Hears that `done` of `total` steps of `stage` are over.
typedef bool (*AmpProgressHandler)(AmpString stage, size_t done, size_t total,
                                   void *userData);

/// Stores the error of one sample's `count` results, given those in f32. The
/// arrays are valid only meanwhile.
typedef bool (*AmpMetric)(size_t sample, const AmpArgument *results,
                          const AmpArgument *references, size_t count,
                          double *error, void *userData);

/// How to compare or tune. Setters copy their strings, and a later version may
/// add more.
typedef struct AmpAccuracyOptions AmpAccuracyOptions;

/// Options with their defaults, or null if there is no memory.
AmpAccuracyOptions *ampAccuracyOptionsCreate(void);

/// Null is ignored.
void ampAccuracyOptionsDestroy(AmpAccuracyOptions *options);

/// By default null.
void ampAccuracyOptionsSetProgressHandler(AmpAccuracyOptions *options,
                                          AmpProgressHandler handler,
                                          void *userData);

/// What `ampTune` keeps within its budget, as a mean over samples. By default
/// null: the greatest relative L2 error of any result, over all samples.
void ampAccuracyOptionsSetMetric(AmpAccuracyOptions *options, AmpMetric metric,
                                 void *userData);

/// Where `ampCompare` writes its HTML page, and `ampTune` its policy. By
/// default nowhere. A path is checked first, and written whole or not at all.
void ampAccuracyOptionsSetPageFile(AmpAccuracyOptions *options, AmpString path);
void ampAccuracyOptionsSetTunedPolicyFile(AmpAccuracyOptions *options,
                                          AmpString path);

typedef struct AmpComparison AmpComparison;

/// Compiles IR as `ampModelCompile` does, and compares it with f32. Returns
/// null on failure. Either options may be null for the defaults.
AmpComparison *ampCompare(AmpString source, AmpString name,
                          const AmpCompileOptions *compileOptions,
                          AmpSamples samples, const AmpAccuracyOptions *options,
                          AmpStringHandler onError);

/// Passes all the figures to `onJson`, in one piece.
void ampComparisonGetJson(const AmpComparison *comparison,
                          AmpStringHandler onJson);

/// Passes `onText` what `amp-run --compare --top=N` prints, in one piece.
void ampComparisonDescribe(const AmpComparison *comparison, size_t top,
                           AmpStringHandler onText);

/// Null is ignored.
void ampComparisonDestroy(AmpComparison *comparison);

typedef struct AmpTuning AmpTuning;

/// Starts from the policy in `compileOptions`, and keeps more ops in f32 until
/// the error is at most `maxError`. Returns null on failure, which a budget
/// that cannot be met is not. Either options may be null for the defaults.
AmpTuning *ampTune(AmpString source, AmpString name,
                   const AmpCompileOptions *compileOptions, AmpSamples samples,
                   double maxError, const AmpAccuracyOptions *options,
                   AmpStringHandler onError);

bool ampTuningIsWithinBudget(const AmpTuning *tuning);

/// The text of a policy file, which lives as long as `tuning`.
AmpString ampTuningGetPolicy(const AmpTuning *tuning);

/// These pass all the figures, or a summary for a person, in one piece.
void ampTuningGetJson(const AmpTuning *tuning, AmpStringHandler onJson);
void ampTuningDescribe(const AmpTuning *tuning, AmpStringHandler onText);

/// Null is ignored.
void ampTuningDestroy(AmpTuning *tuning);

#ifdef __cplusplus
}
#endif

#endif // AMP_C_ACCURACY_H
