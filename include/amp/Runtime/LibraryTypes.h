//===- LibraryTypes.h - Types of models from amp-compile ----------*- C -*-===//
//
// Each header that amp-compile writes holds a copy of this one.
//
//===----------------------------------------------------------------------===//

#ifndef AMP_RUNTIME_LIBRARYTYPES_H
#define AMP_RUNTIME_LIBRARYTYPES_H

#include <stdint.h>

/// The version of these types, and of the description that a library stores.
#define AMP_LIBRARY_FORMAT 1

#define AMP_VALUE_MAX_RANK 16

#ifdef __cplusplus
extern "C" {
#endif

/// These are described in amp/Runtime/Runtime.h.
struct AmpCall;
struct AmpContext;

typedef enum AmpLibraryStatus {
  AMP_LIBRARY_OK = 0,
  AMP_LIBRARY_INVALID_ARGUMENT = 1,
  AMP_LIBRARY_OUT_OF_MEMORY = 2,
  /// This CPU lacks instructions that the model was compiled with.
  AMP_LIBRARY_WRONG_CPU = 3,
  /// The model was compiled for another version of libAmpRuntime.
  AMP_LIBRARY_WRONG_RUNTIME = 4,
  AMP_LIBRARY_CANCELLED = 5,
  AMP_LIBRARY_FAILED = 6,
} AmpLibraryStatus;

/// Receives the cause of a failure. Any function takes null in its place.
typedef struct AmpLibraryError {
  char message[1024];
} AmpLibraryError;

/// An argument or a result: dense, row-major, and of the signature's type and
/// rank. A scalar is one element, and has no sizes.
typedef struct AmpValue {
  void *data;
  int64_t sizes[AMP_VALUE_MAX_RANK];
} AmpValue;

typedef enum AmpValueType {
  AMP_VALUE_F64 = 0,
  AMP_VALUE_F32 = 1,
  AMP_VALUE_BF16 = 2,
  AMP_VALUE_F16 = 3,
  AMP_VALUE_I64 = 4,
  AMP_VALUE_I32 = 5,
  AMP_VALUE_I16 = 6,
  AMP_VALUE_I8 = 7,
  AMP_VALUE_U8 = 8,
  /// A byte that is 0 or 1.
  AMP_VALUE_BOOL = 9,
} AmpValueType;

/// An argument of the function as written, which now lies in a flat one.
typedef struct AmpValueMember {
  /// Its former position, its first element, and the number of its elements.
  int64_t argument, offset, count;
} AmpValueMember;

typedef struct AmpValueInfo {
  /// The type in the form "?x3xf32".
  const char *text;
  /// -1 stands for a size that each call chooses.
  const int64_t *sizes;
  /// For state that has a first value: one element, to fill it with. Or null.
  const void *initial;
  /// What a flat buffer of grouped parameters holds.
  const AmpValueMember *members;
  int32_t rank;
  /// An AmpValueType, and the bytes of one element.
  int32_t type, elementBytes;
  /// Whether the argument is a weight, which `prepare` takes.
  int32_t isFrozen;
  /// Whether `run` reads the argument. If not, its data may be null there.
  int32_t isReadByRun;
  /// State is an argument that `run` updates in place, and that is a result
  /// too. Each of the two has the other's position here. Others have -1.
  int32_t state;
  int32_t memberCount;
  /// For a narrow copy, the f32 argument that the host fills it from. Or -1.
  int32_t master;
} AmpValueInfo;

typedef struct AmpSignature {
  /// The function's name; "bf16", "f16" or "f32"; and the target CPU.
  const char *name, *type, *cpu;
  const AmpValueInfo *arguments, *results;
  int32_t argumentCount, resultCount;
  /// The result that holds a training step's AmpStepStatus, or -1.
  int32_t statusResult;
} AmpSignature;

/// All zero is the default.
typedef struct AmpLibraryOptions {
  /// Whether a training step that asks to be redone returns, and is not redone.
  int32_t noRedo;
  /// Sees each call before it starts, to set a profile or all-reduce handler.
  void (*onCall)(struct AmpCall *call, void *userData);
  void *userData;
} AmpLibraryOptions;

#ifdef __cplusplus
}
#endif

#endif // AMP_RUNTIME_LIBRARYTYPES_H
