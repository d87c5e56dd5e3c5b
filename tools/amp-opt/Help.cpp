//===- Help.cpp - What amp-opt --help shows -------------------------------===//

#include "Help.h"
#include "Support/ToolHelp.h"

#include "mlir/Debug/Counter.h"
#include "mlir/IR/AsmState.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Support/Timing.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
namespace cl = llvm::cl;

constexpr StringLiteral kShownMlirOptions[] = {
    "allow-unregistered-dialect",
    "emit-bytecode",
    "mlir-elide-elementsattrs-if-larger",
    "mlir-print-debuginfo",
    "mlir-print-ir-after-all",
    "mlir-print-op-generic",
    "mlir-timing",
    "pass-pipeline"};

constexpr StringLiteral kPipelineOptionsHelp = R"(
  Their options go in one argument, with spaces between them, and quotes around
  a path that has spaces:
    type=bf16|f16|f32   The narrow type (default: bf16); f32 means as written
    fold=false          Keep batch norm apart from convolutions
    policy=FILE         Changes to the policy that --print-policy prints
    report=FILE         Where each decision and its reason go, as JSON
    remarks             Print each decision at its op
)";

/// Lists the entries of `Info`'s registry that are ours.
template <typename Info>
static void listOurs(raw_ostream &stream) {
  SmallVector<StringRef> names;
  for (const auto &[name, option] : cl::getRegisteredOptions())
    if (name.starts_with("amp-") && Info::lookup(name))
      names.push_back(name);
  llvm::sort(names);
  for (StringRef name : names)
    stream << llvm::formatv("  --{0,-26} {1}\n", name,
                            Info::lookup(name)->getPassDescription());
}

void mlir::amp::arrangeHelp(cl::OptionCategory &category,
                            DialectRegistry &registry) {
  describeTool(
      "amp-opt", category,
      {"amp-opt model.mlir --amp-mixed-precision -o mixed.mlir",
       "amp-opt model.mlir --amp-mixed-precision='type=f16 policy=my.yaml'",
       "amp-opt --print-policy -o my.yaml"});

  llvm::SmallPtrSet<cl::Option *, 32> earlier;
  for (const auto &[name, option] : cl::getRegisteredOptions())
    earlier.insert(option);
  MlirOptMainConfig::registerCLOptions(registry);
  tracing::DebugCounter::registerCLOptions();
  registerAsmPrinterCLOptions();
  registerMLIRContextCLOptions();
  registerPassManagerCLOptions();
  registerDefaultTimingManagerCLOptions();
  for (const auto &[name, option] : cl::getRegisteredOptions()) {
    if (llvm::is_contained(kShownMlirOptions, name))
      option->setHiddenFlag(cl::NotHidden);
    else if (!earlier.contains(option))
      option->setHiddenFlag(cl::Hidden);
  }

  // The parser keeps only a reference to the text.
  static std::string text;
  llvm::raw_string_ostream stream(text);
  stream << "\nPIPELINES:\n\n";
  listOurs<PassPipelineInfo>(stream);
  stream << kPipelineOptionsHelp << "\nPASSES:\n\n";
  listOurs<PassInfo>(stream);
  stream << "\n--help-hidden adds each pass's options, and MLIR's other passes "
            "and options.\n";
  static const cl::extrahelp help(text);
}
