//===- PolicyCopy.cpp - A policy that can be read again -------------------===//

#include "Accuracy/PolicyCopy.h"
#include "Support/OutputFile.h"

using namespace mlir;
using namespace mlir::amp;
namespace fs = llvm::sys::fs;

llvm::Error PolicyCopy::applyTo(CompileOptions &options) {
  fs::file_status status;
  if (fs::status(options.policyFile, status) || !fs::is_other(status))
    return llvm::Error::success();
  auto text = llvm::MemoryBuffer::getFileAsStream(options.policyFile);
  SmallString<128> path;
  if (std::error_code error =
          text ? fs::createTemporaryFile("amp-policy", "yaml", path)
               : text.getError())
    return llvm::createStringError("cannot copy the policy '" +
                                   options.policyFile +
                                   "': " + error.message());
  remover.setFile(path);
  options.policyFile = path.str();
  return writeText("a copy of the policy", path, (*text)->getBuffer());
}
