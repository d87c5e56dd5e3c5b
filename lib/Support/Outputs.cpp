//===- Outputs.cpp - The files that a tool writes -------------------------===//

#include "Support/Outputs.h"
#include "Support/OutputFile.h"

#include "llvm/ADT/StringMap.h"

using namespace mlir;
using namespace mlir::amp;

static llvm::Error cannotWrite(const Output &output, const Twine &cause) {
  return llvm::createStringError(output.name + ": cannot write '" +
                                 output.path + "': " + cause);
}

llvm::Error mlir::amp::checkOutputs(ArrayRef<Output> outputs,
                                    ArrayRef<InputPath> inputs) {
  llvm::StringMap<const Output *> targets;
  for (const Output &output : outputs) {
    OutputFile file;
    if (std::error_code error =
            file.open(output.path, OutputFile::OnSignal::Remove))
      return cannotWrite(output, error.message());
    for (const InputPath &input : inputs)
      if (!file.isInPlace() && !(input.isArgument && output.isResult) &&
          llvm::sys::fs::equivalent(output.path, input.path))
        return llvm::createStringError(output.name + " would overwrite " +
                                       input.name + " in '" + input.path + "'");
    const Output *first =
        targets.try_emplace(file.getTarget(), &output).first->second;
    if (first == &output || file.getTarget() == "/dev/null")
      continue;
    if (!first->isResult || !output.isResult)
      return cannotWrite(output, first->name + " goes there");
    if (!file.isInPlace())
      return cannotWrite(output, "an earlier result goes there");
  }
  return llvm::Error::success();
}

llvm::Error mlir::amp::writeOutputs(ArrayRef<Output> outputs) {
  std::vector<OutputFile> files(outputs.size());
  for (auto [output, file] : llvm::zip_equal(outputs, files)) {
    std::error_code error =
        file.open(output.path, OutputFile::OnSignal::Remove);
    if (!error)
      error = file.write(output.write);
    if (error)
      return cannotWrite(output, error.message());
  }
  for (auto [index, file] : llvm::enumerate(files)) {
    if (std::error_code error = file.commit()) {
      for (OutputFile &committed : MutableArrayRef(files).take_front(index))
        committed.revert();
      return cannotWrite(outputs[index], error.message());
    }
  }
  return llvm::Error::success();
}

llvm::Error mlir::amp::flushReport(llvm::raw_fd_ostream &report) {
  report.flush();
  if (std::error_code error = report.error())
    return llvm::createStringError("cannot print the report: " +
                                   error.message());
  return llvm::Error::success();
}
