//===- Runtime.h - C interface for hosts of compiled models -------*- C -*-===//
//
// The runtime links oneDNN and no part of LLVM. A host creates one context per
// model and brackets each invocation of compiled code with a call. Nothing here
// throws or aborts: a failure is a status with a message.
//
//===----------------------------------------------------------------------===//

#ifndef AMP_RUNTIME_RUNTIME_H
#define AMP_RUNTIME_RUNTIME_H

#include <stdint.h>

#define AMP_RUNTIME_EXPORT __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

typedef enum AmpStatus {
  AMP_STATUS_OK = 0,
  AMP_STATUS_INVALID_ARGUMENT = 1,
  AMP_STATUS_OUT_OF_MEMORY = 2,
  AMP_STATUS_UNSUPPORTED = 3,
  AMP_STATUS_INTERNAL = 4,
  AMP_STATUS_CANCELLED = 5,
} AmpStatus;

typedef enum AmpFloatType {
  AMP_F32 = 0,
  AMP_BF16 = 1,
  AMP_F16 = 2,
} AmpFloatType;

//===----------------------------------------------------------------------===//
// Capabilities
//===----------------------------------------------------------------------===//

typedef enum AmpPrimitiveKind {
  AMP_PRIMITIVE_CONVOLUTION = 0,
  AMP_PRIMITIVE_MATMUL = 1,
  AMP_PRIMITIVE_POOLING = 2,
  AMP_PRIMITIVE_BATCH_NORM = 3,
  AMP_PRIMITIVE_SOFTMAX = 4,
  AMP_PRIMITIVE_REORDER = 5,
} AmpPrimitiveKind;

typedef enum AmpSupport {
  /// No kernel, or reference code only.
  AMP_SUPPORT_NONE = 0,
  /// A kernel that imitates the type's instructions, and so is slower than f32.
  AMP_SUPPORT_EMULATED = 1,
  AMP_SUPPORT_NATIVE = 2,
} AmpSupport;

/// Asks oneDNN what it has for the forward primitive on this CPU.
AMP_RUNTIME_EXPORT AmpSupport ampQuerySupport(AmpPrimitiveKind primitive,
                                              AmpFloatType type);

/// The type that `auto` stands for: bf16 or else f16 where convolution and
/// matmul are native (or emulated, under `AMP_FORCE_NARROW=1`), otherwise f32.
/// `reason`, if not null, receives a static sentence that explains the choice.
AMP_RUNTIME_EXPORT AmpFloatType ampQueryBestType(const char **reason);

/// The number of threads that a call from this thread uses.
AMP_RUNTIME_EXPORT int32_t ampQueryThreadCount(void);

/// Sets that number, for this thread alone. It is OpenMP's own setting.
AMP_RUNTIME_EXPORT void ampSetThreadCount(int32_t count);

//===----------------------------------------------------------------------===//
// Cancellation
//===----------------------------------------------------------------------===//

/// `function` returns other than 0 to stop the work in hand. It may be null.
typedef struct AmpCancelHandler {
  int32_t (*function)(void *userData);
  void *userData;
} AmpCancelHandler;

/// Sets the handler of this thread's compilations and calls, and returns the
/// one that it had. The handler runs on this thread, before each op and within
/// long loops, so it should be quick. A cancelled call has written no state.
AMP_RUNTIME_EXPORT AmpCancelHandler
ampSetCancelHandler(AmpCancelHandler handler);

/// Asks this thread's handler. Returns 0 if there is none.
AMP_RUNTIME_EXPORT int32_t ampQueryCancelled(void);

//===----------------------------------------------------------------------===//
// Contexts
//===----------------------------------------------------------------------===//

/// The caches of one model: primitives and buffers. Threads may share it.
typedef struct AmpContext AmpContext;

/// Returns null if there is no memory.
AMP_RUNTIME_EXPORT AmpContext *ampContextCreate(void);

/// No call may be open. Detached objects stay valid until they are released.
AMP_RUNTIME_EXPORT void ampContextDestroy(AmpContext *context);

/// Gives the memory of all idle buffers back to the system.
AMP_RUNTIME_EXPORT void ampContextTrim(AmpContext *context);

typedef void (*AmpNoticeHandler)(const char *message, void *userData);

/// Redirects notices, such as a fallback to f32, from standard error. Each
/// distinct notice is given once per context.
AMP_RUNTIME_EXPORT void ampContextSetNoticeHandler(AmpContext *context,
                                                   AmpNoticeHandler handler,
                                                   void *userData);

/// Work that a steady-state call must not do.
typedef enum AmpCounter {
  AMP_COUNTER_PRIMITIVES_CREATED = 0,
  AMP_COUNTER_WEIGHTS_PACKED = 1,
  AMP_COUNTER_SYSTEM_ALLOCATIONS = 2,
} AmpCounter;

AMP_RUNTIME_EXPORT int64_t ampContextCount(const AmpContext *context,
                                           AmpCounter counter);

//===----------------------------------------------------------------------===//
// Calls
//===----------------------------------------------------------------------===//

/// One invocation of compiled code. It owns all that the code allocates, so
/// that the code can return at its first failure and leak nothing.
typedef struct AmpCall AmpCall;

/// Opens a call and makes it this thread's current one. Returns null if there
/// is no memory.
AMP_RUNTIME_EXPORT AmpCall *ampCallBegin(AmpContext *context);

/// Closes the call, on the thread that opened it, and releases what it owns.
AMP_RUNTIME_EXPORT void ampCallEnd(AmpCall *call);

/// The call's first failure, if any.
AMP_RUNTIME_EXPORT AmpStatus ampCallStatus(const AmpCall *call);

/// The cause and place of the first failure. Valid until the call ends.
AMP_RUNTIME_EXPORT const char *ampCallMessage(const AmpCall *call);

/// Hands a buffer or packed weight that the call owns over to the host, which
/// passes it to `ampRelease` when it is done.
AMP_RUNTIME_EXPORT void ampCallDetach(AmpCall *call, void *object);

/// Releases a detached object, from any thread. Null is ignored.
AMP_RUNTIME_EXPORT void ampRelease(void *object);

/// Like `ampRelease`, but gives the memory back to the system, not to the pool.
AMP_RUNTIME_EXPORT void ampDiscard(void *object);

/// One executed op. The strings are valid only inside the handler.
typedef struct AmpProfileEvent {
  /// What ran, with its post-ops: "convolution+sum+relu".
  const char *op;
  const char *location;
  /// Operand and result types: "bf16,bf16->f32".
  const char *types;
  /// The result's sizes: "1x64x56x56". May be empty.
  const char *shape;
  /// The kernel that really ran: oneDNN's name for it, or "generated".
  const char *kernel;
  double seconds;
  /// Floating-point operations, or 0 where they were not counted.
  double flops;
} AmpProfileEvent;

typedef void (*AmpProfileHandler)(const AmpProfileEvent *event, void *userData);

/// Times each op of the call and reports it to `handler`, in order.
AMP_RUNTIME_EXPORT void ampCallSetProfileHandler(AmpCall *call,
                                                 AmpProfileHandler handler,
                                                 void *userData);

/// An argument or result of compiled code: dense and row-major, with the
/// element type and rank of the function's signature.
typedef struct AmpArray {
  void *data;
  int64_t *sizes;
} AmpArray;

/// A compiled function, to be run inside a call. It reads `arguments`, and for
/// each result sets `data` to an object that the call owns and fills `sizes`.
typedef void (*AmpEntryPoint)(const AmpArray *arguments, AmpArray *results);

#ifdef __cplusplus
}
#endif

#endif // AMP_RUNTIME_RUNTIME_H
