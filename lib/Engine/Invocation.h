//===- Invocation.h - One call of compiled code -----------------*- C++ -*-===//

#ifndef AMP_LIB_ENGINE_INVOCATION_H
#define AMP_LIB_ENGINE_INVOCATION_H

#include "Engine/Model.h"

#include <mutex>

namespace mlir::amp {

/// What a prepare function returned.
struct PreparedValues {
  /// Tells one model's values from another's.
  uint64_t modelId = 0;
  SmallVector<Array> arrays;
};

/// A compiled function with its context.
struct CompiledFunction {
  /// Calls it on `arguments`, which have been checked, followed by `prepared`.
  llvm::Expected<SmallVector<Array>>
  invoke(ArrayRef<Array> arguments, ArrayRef<Array> prepared = {},
         Model::ProfileHandler profile = nullptr,
         const StepOptions &step = {}) const;

  AmpContext *context = nullptr;
  AmpEntryPoint entryPoint = nullptr;
  /// Only element types and ranks matter.
  ArrayRef<ArrayType> resultTypes;
  /// Its results are weights: shared with equal ones, and no use to the pool.
  bool isPrepare = false;
};

/// Holds the values that were prepared last, until their sources change.
class LatestPrepared {
public:
  using Values = std::shared_ptr<const PreparedValues>;

  /// The values for `sources`, from `prepare` if they are new. A call may go on
  /// using them while another thread prepares others.
  llvm::Expected<Values> get(ArrayRef<Array> sources,
                             function_ref<llvm::Expected<Values>()> prepare);

private:
  /// What a frozen argument was when it was prepared.
  struct Snapshot {
    bool matches(const Array &array) const;

    ArrayType type;
    const void *address;
    std::optional<uint64_t> version;
    /// Kept only where there is no version.
    std::shared_ptr<llvm::MemoryBuffer> contents;
  };

  struct State {
    SmallVector<Snapshot> snapshots;
    Values values;
  };

  std::shared_ptr<const State> getStateFor(ArrayRef<Array> sources) const;

  /// Held while preparing, so that threads with equal weights prepare once.
  std::mutex preparing;
  /// Read and written atomically.
  std::shared_ptr<const State> state;
};

} // namespace mlir::amp

#endif // AMP_LIB_ENGINE_INVOCATION_H
