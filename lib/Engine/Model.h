//===- Model.h - A function compiled for this CPU ---------------*- C++ -*-===//

#ifndef AMP_LIB_ENGINE_MODEL_H
#define AMP_LIB_ENGINE_MODEL_H

#include "Engine/CompiledCode.h"
#include "amp/Runtime/Training.h"

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

#include <functional>

namespace mlir::amp {

struct PreparedValues;

struct CompileOptions {
  /// auto, bf16, f16, or f32 for "as written".
  std::string type = "auto";

  /// If empty: `main`, or else the only public function.
  std::string entry;

  /// Whether to fold batch norm into convolutions.
  bool fold = true;

  /// The path of a policy. If empty, the built-in one applies.
  std::string policyFile;

  /// Whether to make a report for `Model::getReport`.
  bool makeReport = false;

  /// Whether each op gets a narrow and an f32 version, for a probe handler to
  /// choose from. Such code is never kept on disk.
  bool withSwitches = false;

  /// Whether to keep compiled code on disk, and look for it there.
  bool useCache = false;

  /// Receives remarks, warnings and the runtime's notices, during compilation
  /// and during calls. If empty, they go to standard error.
  std::function<void(StringRef)> onNotice;
};

/// How to call a training step.
struct StepOptions {
  /// Whether to call again for as long as the status is `AMP_STEP_REDO`.
  bool redo = true;
  AmpAllReduceHandler allReduce = nullptr;
  void *allReduceData = nullptr;
};

/// Errors are messages that name the cause and the place, ready to be shown.
class Model {
public:
  /// Compiles IR in text or bytecode. Messages name the buffer's identifier.
  static llvm::Expected<std::unique_ptr<Model>>
  compile(std::unique_ptr<llvm::MemoryBuffer> source, CompileOptions options);

  ~Model();

  ArrayRef<ArrayType> getArgumentTypes() const;
  ArrayRef<ArrayType> getResultTypes() const;

  const ArgumentUse &getArgumentUse(unsigned argument) const;

  /// The result that is marked `amp.status`, or -1.
  int64_t getStatusResult() const;

  /// Whether the code came from the disk cache.
  bool isFromCache() const;

  /// "bf16", "f16" or "f32": what `type` came to.
  StringRef getTypeName() const;

  /// The IR after `--amp-to-onednn`, with large constants elided.
  StringRef getOneDnnIR() const;

  /// The decisions and their reasons as JSON, or nothing without `makeReport`.
  StringRef getReport() const;

  /// What `describeOpGraph` gives, or nothing without `makeReport`.
  StringRef getOpGraph() const;

  int64_t getCounter(AmpCounter counter) const;

  using ProfileHandler = function_ref<void(const AmpProfileEvent &)>;

  /// Calls the function, after preparing the weights if they are new. Arguments
  /// are checked, and only state is written: its results are those arguments.
  /// Other results own their data and outlive the model. Threads may call this
  /// at the same time, each with its own state.
  llvm::Expected<SmallVector<Array>> run(ArrayRef<Array> arguments,
                                         ProfileHandler profile = nullptr,
                                         const StepOptions &step = {});

  /// For a host that knows when weights change: does the work that depends on
  /// frozen arguments alone. The result keeps no argument.
  llvm::Expected<std::shared_ptr<const PreparedValues>>
  prepare(ArrayRef<Array> arguments);

  /// Like `run`, with what `prepare` made of the same frozen arguments.
  llvm::Expected<SmallVector<Array>>
  runPrepared(ArrayRef<Array> arguments, const PreparedValues &prepared,
              ProfileHandler profile = nullptr, const StepOptions &step = {});

private:
  struct Impl;

  explicit Model(std::unique_ptr<Impl> impl);

  std::unique_ptr<Impl> impl;
};

} // namespace mlir::amp

#endif // AMP_LIB_ENGINE_MODEL_H
