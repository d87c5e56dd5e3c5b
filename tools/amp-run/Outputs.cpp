//===- Outputs.cpp - Results written to files -----------------------------===//

#include "Outputs.h"
#include "Npy.h"
#include "Support/OutputFile.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::amp;

static llvm::Error cannotWrite(ArrayRef<std::string> paths, size_t result,
                               StringRef cause) {
  return llvm::createStringError(llvm::formatv(
      "result {0}: cannot write '{1}': {2}", result, paths[result], cause));
}

llvm::Error mlir::amp::checkOutputPaths(ArrayRef<std::string> paths) {
  llvm::StringSet<> targets;
  for (auto [index, path] : llvm::enumerate(paths)) {
    OutputFile file;
    if (std::error_code error = file.open(path, OutputFile::OnSignal::Remove))
      return cannotWrite(paths, index, error.message());
    if (!file.isInPlace() && !targets.insert(file.getTarget()).second)
      return cannotWrite(paths, index, "an earlier result goes there");
  }
  return llvm::Error::success();
}

llvm::Error mlir::amp::writeOutputs(ArrayRef<std::string> paths,
                                    ArrayRef<Array> results) {
  std::vector<OutputFile> files(paths.size());
  for (auto [index, file] : llvm::enumerate(files)) {
    std::error_code error =
        file.open(paths[index], OutputFile::OnSignal::Remove);
    if (!error)
      error = file.write([&, index = index](raw_ostream &out) {
        writeNpy(out, results[index]);
      });
    if (error)
      return cannotWrite(paths, index, error.message());
  }
  for (auto [index, file] : llvm::enumerate(files)) {
    if (std::error_code error = file.commit()) {
      for (OutputFile &committed : MutableArrayRef(files).take_front(index))
        committed.revert();
      return cannotWrite(paths, index, error.message());
    }
  }
  return llvm::Error::success();
}
