//===- Library.h - What a library from amp-compile calls ----------*- C -*-===//
//
// Such a library holds machine code, weights and an image that describes them.
// Each function that it exports passes the image on to one of these. A host
// uses the library's own header, which says what they do.
//
//===----------------------------------------------------------------------===//

#ifndef AMP_RUNTIME_LIBRARY_H
#define AMP_RUNTIME_LIBRARY_H

#include "amp/Runtime/LibraryTypes.h"
#include "amp/Runtime/Runtime.h"

/// Raise it when a function or a type that compiled code uses changes its form
/// or its meaning. A new function needs no new version.
#define AMP_RUNTIME_ABI 1

#ifdef __cplusplus
extern "C" {
#endif

/// A CPU feature, and how to ask for it. So a runtime can check for features
/// that are newer than it is.
typedef struct AmpCpuFeature {
  const char *name;
  /// The inputs of CPUID, the output (0 to 3 for EAX to EDX), and its bit.
  uint32_t leaf, subleaf, word, bit;
  /// The bits of XCR0 for the registers that the system must save.
  uint32_t savedState;
} AmpCpuFeature;

/// A function of the runtime that the code calls. References to these are weak,
/// so that the address of a missing one is null and the process still starts.
typedef struct AmpImport {
  const char *name;
  const void *address;
} AmpImport;

typedef struct AmpLibraryImage {
  /// AMP_LIBRARY_FORMAT and AMP_RUNTIME_ABI. Every format starts with these.
  uint32_t format, abi;
  const AmpSignature *signature;
  /// `prepare` takes the frozen arguments, and may be null. `entry` takes all
  /// arguments and then the prepared values, and returns what is not state.
  AmpEntryPoint entry, prepare;
  const int32_t *preparedRanks;
  const AmpCpuFeature *features;
  const AmpImport *imports;
  /// The weights that only `prepare` reads, in unwritten pages of the file.
  const char *sourceWeights;
  int64_t sourceWeightBytes;
  int32_t preparedCount, featureCount, importCount;
} AmpLibraryImage;

typedef struct AmpLibraryModel AmpLibraryModel;

AMP_RUNTIME_EXPORT AmpLibraryStatus ampLibraryLoad(const AmpLibraryImage *image,
                                                   AmpLibraryModel **model,
                                                   AmpLibraryError *error);

AMP_RUNTIME_EXPORT AmpLibraryStatus
ampLibraryPrepare(const AmpLibraryImage *image, AmpLibraryModel *model,
                  const AmpValue *arguments, AmpLibraryError *error);

AMP_RUNTIME_EXPORT AmpLibraryStatus ampLibraryRun(const AmpLibraryImage *image,
                                                  AmpLibraryModel *model,
                                                  const AmpValue *arguments,
                                                  AmpValue *results,
                                                  AmpLibraryError *error);

AMP_RUNTIME_EXPORT AmpLibraryStatus
ampLibraryRunWith(const AmpLibraryImage *image, AmpLibraryModel *model,
                  const AmpValue *arguments, AmpValue *results,
                  const AmpLibraryOptions *options, AmpLibraryError *error);

AMP_RUNTIME_EXPORT void ampLibraryRelease(const AmpLibraryImage *image,
                                          AmpValue *results);

AMP_RUNTIME_EXPORT AmpContext *ampLibraryContext(const AmpLibraryImage *image,
                                                 AmpLibraryModel *model);

AMP_RUNTIME_EXPORT void ampLibraryUnload(const AmpLibraryImage *image,
                                         AmpLibraryModel *model);

#ifdef __cplusplus
}
#endif

#endif // AMP_RUNTIME_LIBRARY_H
