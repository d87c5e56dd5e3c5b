//===- amp-opt.cpp - Runs passes on an IR file ----------------------------===//

#include "Help.h"
#include "Support/MlirVersion.h"
#include "Support/Nesting.h"
#include "Support/OutputFile.h"
#include "Support/Text.h"
#include "Support/Tool.h"
#include "amp/Pipelines/Pipelines.h"
#include "amp/Precision/BuiltinPolicy.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/WithColor.h"

using namespace mlir;

static LogicalResult reportError(const Twine &message) {
  llvm::WithColor::error(llvm::errs(), "amp-opt") << message << '\n';
  return failure();
}

/// Unlike upstream's driver, keeps the file at `path` if `produce` fails.
static LogicalResult
writeOutput(StringRef path,
            function_ref<LogicalResult(raw_ostream &)> produce) {
  amp::OutputFile file;
  LogicalResult result = failure();
  std::error_code error = file.open(path, amp::OutputFile::OnSignal::Remove);
  if (!error)
    error = file.write([&](raw_ostream &stream) { result = produce(stream); });
  if (!error && succeeded(result))
    error = file.commit();
  if (error)
    return reportError("cannot write '" + path + "': " + error.message());
  return result;
}

static LogicalResult runPasses(StringRef path, raw_ostream &output,
                               DialectRegistry &registry) {
  std::string message;
  std::unique_ptr<llvm::MemoryBuffer> input = openInputFile(path, &message);
  if (!input)
    return reportError(message);
  input = amp::decodeText(std::move(input));
  StringRef text = input->getBuffer();

  if (llvm::Error error = amp::checkNesting({text, path}, registry))
    return reportError(path + ": " + llvm::toString(std::move(error)));

  // The pipeline is set up only once its input has parsed.
  bool hasParsed = false;
  const MlirOptMainConfig given = MlirOptMainConfig::createFromCLOptions();
  MlirOptMainConfig config = given;
  config.setPassPipelineSetupFn([&](PassManager &pm) {
    hasParsed = true;
    return given.setupPassPipeline(pm);
  });
  if (succeeded(MlirOptMain(
          output,
          llvm::MemoryBuffer::getMemBuffer(text, input->getBufferIdentifier()),
          registry, config)))
    return success();
  if (!hasParsed && !isBytecode(*input))
    if (std::optional<std::string> hint = amp::explainUnparsedText(text))
      llvm::WithColor::note(llvm::errs(), "amp-opt") << *hint << '\n';
  return failure();
}

int main(int argc, char **argv) {
  registerTransformsPasses();
  amp::registerTosaValidationPasses();
  amp::registerPasses();

  DialectRegistry registry;
  amp::registerDialects(registry);

  llvm::cl::OptionCategory ours("amp-opt options");
  llvm::cl::opt<bool> printPolicy(
      "print-policy", llvm::cl::desc("Print the built-in policy, and exit"),
      llvm::cl::cat(ours));
  amp::arrangeHelp(ours, registry);
  std::string input, output;
  std::tie(input, output) = registerAndParseCLIOptions(
      argc, argv, "Automatic mixed precision for MLIR\n", registry);
  MlirOptMainConfig config = MlirOptMainConfig::createFromCLOptions();
  if (config.shouldShowDialects() || config.shouldListPasses())
    return asMainReturnCode(MlirOptMain(argc, argv, input, output, registry));

  amp::Tool tool("amp-opt", argc, argv);
  return asMainReturnCode(writeOutput(output, [&](raw_ostream &stream) {
    if (!printPolicy)
      return runPasses(input, stream, registry);
    stream << amp::getBuiltinPolicy();
    return success();
  }));
}
