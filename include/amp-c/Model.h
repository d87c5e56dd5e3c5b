//===- Model.h - C interface to the compiler ----------------------*- C -*-===//
//
// Compiles a function for this CPU and calls it. Language bindings are built on
// this header. A function that fails passes its `onError` a message that names
// the cause and the place.
//
//===----------------------------------------------------------------------===//

#ifndef AMP_C_MODEL_H
#define AMP_C_MODEL_H

#include "amp/Runtime/Training.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/// Bytes that belong to someone else. They need not end in a zero.
typedef struct AmpString {
  const char *data;
  size_t size;
} AmpString;

/// Receives a string that is valid only meanwhile. `function` may be null.
typedef struct AmpStringHandler {
  void (*function)(AmpString string, void *userData);
  void *userData;
} AmpStringHandler;

/// Signless integers count as signed, `index` as I64, and a BOOL takes a byte.
typedef enum AmpElementType {
  AMP_ELEMENT_F64 = 0,
  AMP_ELEMENT_F32 = 1,
  AMP_ELEMENT_BF16 = 2,
  AMP_ELEMENT_F16 = 3,
  AMP_ELEMENT_I64 = 4,
  AMP_ELEMENT_I32 = 5,
  AMP_ELEMENT_I16 = 6,
  AMP_ELEMENT_I8 = 7,
  AMP_ELEMENT_U8 = 8,
  AMP_ELEMENT_BOOL = 9,
} AmpElementType;

/// In a signature, a size of -1 is one that each call chooses.
typedef struct AmpTensorType {
  AmpElementType elementType;
  size_t rank;
  const int64_t *sizes;
} AmpTensorType;

/// Dense, row-major data, at any address. It is written only if it is state,
/// which must overlap no other argument.
typedef struct AmpArgument {
  AmpTensorType type;
  const void *data;
  /// For a frozen argument, a number other than 0 promises that the contents
  /// are the same as long as `data` and the number are. With 0, each call
  /// compares the contents with those that it prepared.
  uint64_t version;
} AmpArgument;

/// How to compile. Setters copy their strings, and a later version may add
/// more.
typedef struct AmpCompileOptions AmpCompileOptions;

/// Options with their defaults, or null if there is no memory.
AmpCompileOptions *ampCompileOptionsCreate(void);

/// Null is ignored.
void ampCompileOptionsDestroy(AmpCompileOptions *options);

/// "bf16", "f16" or "f32" for a spelling of one of these, such as "Half" or
/// "bfloat16", and else the empty string. The result is never freed.
AmpString ampGetCanonicalTypeName(AmpString type);

/// auto, which is the default, bf16, f16, or f32 for "as written", in any case
/// and spelling.
void ampCompileOptionsSetType(AmpCompileOptions *options, AmpString type);

/// If empty, as by default: `main`, or else the only public function.
void ampCompileOptionsSetEntry(AmpCompileOptions *options, AmpString entry);

/// Whether to fold batch norm into convolutions, as by default.
void ampCompileOptionsSetFold(AmpCompileOptions *options, bool fold);

/// The path of a policy. If empty, as by default, the built-in one applies.
void ampCompileOptionsSetPolicyFile(AmpCompileOptions *options, AmpString path);

/// Where a compilation that succeeds writes its report. By default nowhere.
void ampCompileOptionsSetReportFile(AmpCompileOptions *options, AmpString path);

/// Whether to keep compiled code on disk, and look for it there. By default
/// not. `AMP_CODE_CACHE` names the folder, or is empty for none.
void ampCompileOptionsSetCache(AmpCompileOptions *options, bool cache);

/// Receives warnings and the runtime's notices, on any thread, for as long as
/// the model lives. Without a function, they go to standard error.
void ampCompileOptionsSetNoticeHandler(AmpCompileOptions *options,
                                       AmpStringHandler onNotice);

typedef struct AmpModel AmpModel;

/// A dense, row-major tensor that owns its data and may outlive its model.
typedef struct AmpResult AmpResult;

/// Compiles IR in text or bytecode, which messages call `name`. Returns null on
/// failure. `options` may be null for the defaults, and is not kept.
AmpModel *ampModelCompile(AmpString source, AmpString name,
                          const AmpCompileOptions *options,
                          AmpStringHandler onError);

/// No call may be running. Null is ignored.
void ampModelDestroy(AmpModel *model);

size_t ampModelGetNumArguments(const AmpModel *model);
size_t ampModelGetNumResults(const AmpModel *model);

/// `index` must be in range. The sizes live as long as the model.
AmpTensorType ampModelGetArgumentType(const AmpModel *model, size_t index);

/// Whether the argument is marked `amp.frozen`. `index` must be in range.
bool ampModelIsFrozen(const AmpModel *model, size_t index);

/// Whether prepared weights depend on the argument, and whether a call reads it
/// apart from those. `index` must be in range.
bool ampModelIsReadByPrepare(const AmpModel *model, size_t index);
bool ampModelIsReadByCall(const AmpModel *model, size_t index);

/// For an argument that is marked `amp.state`, the result that a call writes to
/// it. Otherwise -1. `index` must be in range.
int64_t ampModelGetStateResult(const AmpModel *model, size_t index);

/// For an argument with `amp.initial`, the value that all its elements start
/// with, as one element that lives as long as the model. Otherwise null.
const void *ampModelGetInitialValue(const AmpModel *model, size_t index);

/// The result that holds an `AmpStepStatus`, or -1 if there is none.
int64_t ampModelGetStatusResult(const AmpModel *model);

/// Whether a call reads an f32 argument rounded to the narrow type, other than
/// from a narrow copy. `index` must be in range.
bool ampModelIsReadNarrow(const AmpModel *model, size_t index);

/// A former argument that `--amp-group-parameters` has put in a flat buffer.
typedef struct AmpMember {
  /// Its position before grouping.
  size_t argument;
  /// In elements.
  int64_t offset;
  /// The sizes live as long as the model.
  AmpTensorType type;
} AmpMember;

/// The members of an argument, which has none unless it is a flat buffer.
/// `index` and `member` must be in range.
size_t ampModelGetNumMembers(const AmpModel *model, size_t index);
AmpMember ampModelGetMember(const AmpModel *model, size_t index, size_t member);

/// For the narrow copy of a flat buffer, the position of that buffer. Otherwise
/// -1. A step keeps the copy current, but a host that writes the buffer must
/// round it into the copy. `index` must be in range.
int64_t ampModelGetMaster(const AmpModel *model, size_t index);

/// Whether the code came from the disk cache.
bool ampModelIsFromCache(const AmpModel *model);

/// "bf16", "f16" or "f32": what the option `type` came to.
AmpString ampModelGetTypeName(const AmpModel *model);

/// The IR after `--amp-to-onednn`, with large constants elided.
AmpString ampModelGetOneDnnIR(const AmpModel *model);

int64_t ampModelCount(const AmpModel *model, AmpCounter counter);

/// Checks the arguments and calls the function. On success, stores
/// `ampModelGetNumResults` results, each to be destroyed. Those of state are
/// null, as they are in their arguments. `profile`, if not null, receives each
/// op's time. Threads may call this at the same time, each with its own state.
bool ampModelRun(AmpModel *model, const AmpArgument *arguments,
                 size_t numArguments, AmpResult **results,
                 AmpProfileHandler profile, void *profileData,
                 AmpStringHandler onError);

/// Folded, cast and packed weights, for a host that keeps several sets of them
/// or knows best when they change. They may outlive their model and arguments.
typedef struct AmpPrepared AmpPrepared;

/// Takes all the arguments of a call, and does the work that depends on the
/// frozen ones alone. Returns null on failure.
AmpPrepared *ampModelPrepare(AmpModel *model, const AmpArgument *arguments,
                             size_t numArguments, AmpStringHandler onError);

/// Like `ampModelRun`, with what this model prepared from the same frozen
/// arguments. It looks for no change in them, and ignores their versions.
bool ampModelRunPrepared(AmpModel *model, const AmpPrepared *prepared,
                         const AmpArgument *arguments, size_t numArguments,
                         AmpResult **results, AmpProfileHandler profile,
                         void *profileData, AmpStringHandler onError);

/// No call may be using it. Null is ignored.
void ampPreparedDestroy(AmpPrepared *prepared);

/// How to call. A later version may add more setters.
typedef struct AmpRunOptions AmpRunOptions;

/// Options with their defaults, or null if there is no memory.
AmpRunOptions *ampRunOptionsCreate(void);

/// Null is ignored.
void ampRunOptionsDestroy(AmpRunOptions *options);

/// As for `ampModelRunPrepared`. By default null: the model keeps its own.
void ampRunOptionsSetPrepared(AmpRunOptions *options,
                              const AmpPrepared *prepared);

/// Receives each op's time. By default null.
void ampRunOptionsSetProfileHandler(AmpRunOptions *options,
                                    AmpProfileHandler handler, void *userData);

/// Whether a step is taken again for as long as its status is `AMP_STEP_REDO`,
/// as by default.
void ampRunOptionsSetRedo(AmpRunOptions *options, bool redo);

/// Averages gradients over ranks. By default null: they stay as they are.
void ampRunOptionsSetAllReduceHandler(AmpRunOptions *options,
                                      AmpAllReduceHandler handler,
                                      void *userData);

/// Like `ampModelRun`. `options` may be null for the defaults, and is not kept.
bool ampModelRunWithOptions(AmpModel *model, const AmpArgument *arguments,
                            size_t numArguments, AmpResult **results,
                            const AmpRunOptions *options,
                            AmpStringHandler onError);

/// The sizes live as long as the result.
AmpTensorType ampResultGetType(const AmpResult *result);

void *ampResultGetData(const AmpResult *result);

/// May be called from any thread. Null is ignored.
void ampResultDestroy(AmpResult *result);

/// Parses and verifies IR, which messages call `name`, and on success passes it
/// to `onBytecode` in one piece.
bool ampConvertToBytecode(AmpString source, AmpString name,
                          AmpStringHandler onBytecode,
                          AmpStringHandler onError);

#ifdef __cplusplus
}
#endif

#endif // AMP_C_MODEL_H
