//===- Invocation.h - One call of compiled code -----------------*- C++ -*-===//

#ifndef AMP_LIB_ENGINE_INVOCATION_H
#define AMP_LIB_ENGINE_INVOCATION_H

#include "Engine/Model.h"

#include <mutex>

namespace mlir::amp {

/// Calls `entryPoint` on arguments that have been checked. Of `resultTypes`,
/// only element types and ranks matter.
llvm::Expected<SmallVector<Array>>
invoke(AmpContext *context, AmpEntryPoint entryPoint, ArrayRef<Array> arguments,
       ArrayRef<ArrayType> resultTypes,
       Model::ProfileHandler profile = nullptr);

/// Holds the results of a prepare function, and calls it again when a frozen
/// argument has changed.
class PreparedWeights {
public:
  PreparedWeights(AmpContext *context, AmpEntryPoint prepare,
                  SmallVector<ArrayType> resultTypes)
      : context(context), prepare(prepare),
        resultTypes(std::move(resultTypes)) {}

  /// The prepared values for `frozen`. They share the ownership of their data,
  /// so a call may go on using them while another thread prepares new ones.
  llvm::Expected<SmallVector<Array>> get(ArrayRef<Array> frozen);

private:
  /// What a frozen argument was when it was prepared.
  struct Snapshot {
    explicit Snapshot(const Array &array);
    bool matches(const Array &array) const;

    ArrayType type;
    const void *address;
    std::optional<uint64_t> version;
    /// Kept only where there is no version.
    std::string contents;
  };

  struct State {
    SmallVector<Snapshot> snapshots;
    SmallVector<Array> values;
  };

  std::shared_ptr<const State> getStateFor(ArrayRef<Array> frozen) const;

  AmpContext *context;
  AmpEntryPoint prepare;
  SmallVector<ArrayType> resultTypes;
  /// Held while preparing, so that threads with equal weights prepare once.
  std::mutex preparing;
  /// Read and written atomically.
  std::shared_ptr<const State> state;
};

} // namespace mlir::amp

#endif // AMP_LIB_ENGINE_INVOCATION_H
