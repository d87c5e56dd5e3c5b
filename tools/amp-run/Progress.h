//===- Progress.h - How far long work has come ------------------*- C++ -*-===//

#ifndef TOOLS_AMP_RUN_PROGRESS_H
#define TOOLS_AMP_RUN_PROGRESS_H

#include "Accuracy/Samples.h"

namespace mlir::amp {

/// Prints to standard error: on a terminal one line that changes and goes away,
/// and elsewhere a line for each stage.
class ProgressLine {
public:
  enum class Where : uint8_t { OnTerminal, Anywhere };

  explicit ProgressLine(Where where) : where(where) {}
  ProgressLine(const ProgressLine &) = delete;
  ProgressLine &operator=(const ProgressLine &) = delete;
  ~ProgressLine() { clear(); }

  /// It must not outlive this.
  ProgressHandler getHandler();

  void clear();

private:
  void show(StringRef stage, size_t done, size_t total);

  Where where;
  std::string shown;
};

} // namespace mlir::amp

#endif // TOOLS_AMP_RUN_PROGRESS_H
