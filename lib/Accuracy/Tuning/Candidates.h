//===- Candidates.h - A model under one policy after another ----*- C++ -*-===//

#ifndef AMP_ACCURACY_TUNING_CANDIDATES_H
#define AMP_ACCURACY_TUNING_CANDIDATES_H

#include "Accuracy/SwitchedModel.h"

#include "llvm/ADT/StringSet.h"

namespace mlir::amp {

/// Compiles with the text of a policy, and passes each notice on only once.
/// It must outlive the models.
class CandidateCompiler {
public:
  CandidateCompiler(llvm::MemoryBufferRef source, CompileOptions options);
  CandidateCompiler(const CandidateCompiler &) = delete;
  CandidateCompiler &operator=(const CandidateCompiler &) = delete;

  /// The model has a report.
  llvm::Expected<std::unique_ptr<Model>> compile(StringRef policy);

  llvm::Expected<std::unique_ptr<SwitchedModel>>
  compileSwitched(StringRef policy, std::optional<StringRef> type);

private:
  llvm::MemoryBufferRef source;
  CompileOptions options;
  llvm::StringSet<> notices;
};

} // namespace mlir::amp

#endif // AMP_ACCURACY_TUNING_CANDIDATES_H
