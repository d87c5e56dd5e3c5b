//===- CompilerFlags.h - Flags of amp-run and amp-compile -------*- C++ -*-===//

#ifndef AMP_LIB_SUPPORT_COMPILERFLAGS_H
#define AMP_LIB_SUPPORT_COMPILERFLAGS_H

#include "Support/Outputs.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/MemoryBuffer.h"

namespace mlir::amp {

namespace cl = llvm::cl;

/// What to compile, and how.
struct CompilerFlags {
  explicit CompilerFlags(StringRef heading) : category(heading) {}

  llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> readSource() const;

  /// The files that the compiler reads. The IR comes first.
  std::vector<InputPath> listInputs() const;

  cl::OptionCategory category;
  cl::opt<std::string> source{cl::Positional,
                              cl::desc("<IR as text or bytecode, or ->"),
                              cl::init("-"), cl::cat(category)};
  cl::opt<std::string> type{
      "type",
      cl::desc("The narrow type (default: auto, the best that the CPU has); "
               "f32 runs the IR as written"),
      cl::value_desc("auto|bf16|f16|f32"), cl::init("auto"), cl::cat(category)};
  cl::opt<std::string> entry{
      "entry",
      cl::desc("The function to compile (default: main, or else the only "
               "public one)"),
      cl::value_desc("name"), cl::cat(category)};
  cl::opt<bool> fold{
      "fold",
      cl::desc("Fold batch norm into convolutions, unless --fold=false"),
      cl::init(true), cl::cat(category)};
  cl::opt<std::string> policy{
      "policy",
      cl::desc("Changes to the policy that amp-opt --print-policy prints"),
      cl::value_desc("file.yaml"), cl::cat(category)};
  cl::opt<std::string> report{"report",
                              cl::desc("Where each decision and its reason go"),
                              cl::value_desc("file.json"), cl::cat(category)};
};

} // namespace mlir::amp

#endif // AMP_LIB_SUPPORT_COMPILERFLAGS_H
