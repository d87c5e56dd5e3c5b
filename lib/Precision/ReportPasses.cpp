//===- ReportPasses.cpp - Start a report, and write it --------------------===//

#include "Support/Report.h"
#include "amp/Dialect/Amp/AmpDialect.h"
#include "amp/Precision/Passes.h"

#include "mlir/IR/BuiltinOps.h"
#include "llvm/ADT/StringExtras.h"

namespace mlir::amp {
#define GEN_PASS_DEF_STARTREPORTPASS
#define GEN_PASS_DEF_FINISHREPORTPASS
#include "amp/Precision/Passes.h.inc"
} // namespace mlir::amp

using namespace mlir;
using namespace mlir::amp;

/// `pattern` with the name of `module` for each `%m`.
static std::string getReportPath(StringRef pattern, ModuleOp module) {
  // The IR must not choose the folder.
  std::string name = module.getName().value_or("module").str();
  llvm::replace(name, '/', '_');
  if (StringRef(name).starts_with("."))
    name.front() = '_';
  return llvm::join(llvm::split(pattern, "%m"), name);
}

namespace {

struct StartReport : amp::impl::StartReportPassBase<StartReport> {
  using Base::Base;

  void runOnOperation() override { Reporter::start(getOperation(), remarks); }
};

struct FinishReport : amp::impl::FinishReportPassBase<FinishReport> {
  using Base::Base;

  void runOnOperation() override {
    Reporter reporter(getOperation());
    Location nowhere = UnknownLoc::get(&getContext());
    if (!reporter.isActive()) {
      emitError(nowhere, "there is no report: run --amp-start-report first");
      return signalPassFailure();
    }
    std::string text = reporter.finish();
    if (file.empty())
      return;
    if (llvm::Error error =
            writeReport(getReportPath(file, getOperation()), text)) {
      emitError(nowhere, llvm::toString(std::move(error)));
      signalPassFailure();
    }
  }
};

} // namespace
