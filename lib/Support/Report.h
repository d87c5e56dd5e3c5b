//===- Report.h - What the passes did, and why ------------------*- C++ -*-===//
//
// A report grows in the module's `amp.report` attribute, so that the passes
// share nothing but the IR. Each entry is a key of the report with its JSON.
//
//===----------------------------------------------------------------------===//

#ifndef AMP_SUPPORT_REPORT_H
#define AMP_SUPPORT_REPORT_H

#include "mlir/IR/Operation.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/JSON.h"

namespace mlir::amp {

constexpr StringLiteral kReportAttrName = "amp.report";

/// A pass's access to the report of the op that it runs on.
class Reporter {
public:
  explicit Reporter(Operation *root);

  /// Starts an empty report on `root`.
  static void start(Operation *root, bool withRemarks);

  bool isActive() const { return active; }

  /// Whether the facts are also wanted as remarks.
  bool wantsRemarks() const { return withRemarks; }

  /// Does nothing if no report was started.
  void set(StringRef key, const llvm::json::Value &value);

  /// Removes the report from the IR, and returns its text.
  std::string finish();

private:
  Operation *root;
  bool active = false;
  bool withRemarks = false;
};

/// `text` as JSON, which must be UTF-8, unlike names in the IR.
llvm::json::Value toJsonString(StringRef text);

/// `value`, or "inf", "-inf" or "nan", for which JSON has no number.
llvm::json::Value toJsonNumber(double value);

/// The start of an entry about `op`: its name and its place.
llvm::json::Object identifyOp(Operation *op);

/// Fails if `writeReport` could not create `path`.
llvm::Error checkReportPath(StringRef path);

/// Replaces the file at `path` in one step, or leaves it as it is.
llvm::Error writeReport(StringRef path, StringRef text);

} // namespace mlir::amp

#endif // AMP_SUPPORT_REPORT_H
