//===- Progress.cpp - How far long work has come --------------------------===//

#include "Progress.h"

#include "llvm/Support/raw_ostream.h"

using namespace mlir;
using namespace mlir::amp;

ProgressHandler ProgressLine::getHandler() {
  return [this](StringRef stage, size_t done, size_t total) {
    show(stage, done, total);
    return llvm::Error::success();
  };
}

void ProgressLine::clear() {
  if (llvm::errs().is_displayed() && !shown.empty())
    llvm::errs() << "\r" + std::string(shown.size(), ' ') + "\r";
  shown.clear();
}

void ProgressLine::show(StringRef stage, size_t done, size_t total) {
  std::string line = ("amp-run: " + stage).str();
  if (llvm::errs().is_displayed()) {
    if (total > 1)
      line += " " + std::to_string(done) + "/" + std::to_string(total);
    clear();
    llvm::errs() << line;
  } else if (where == Where::Anywhere && line != shown) {
    llvm::errs() << line << "\n";
  }
  shown = line;
}
