//===- Tool.cpp - How a tool starts and ends ------------------------------===//

#include "Support/Tool.h"

#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/WithColor.h"

#include <csignal>

using namespace mlir;
using namespace mlir::amp;

Tool::Tool(StringRef name, int &argc, char **&argv) : name(name) {
  // A limit on file size should fail the write, not end the process.
  SmallVector<int> ignored = {SIGXFSZ};
  // LLVM's handlers remove unfinished files, even for a signal that the parent
  // wants ignored, as nohup does.
  for (int number : {SIGHUP, SIGINT, SIGQUIT, SIGTERM}) {
    struct sigaction action = {};
    if (sigaction(number, nullptr, &action) == 0 &&
        action.sa_handler == SIG_IGN)
      ignored.push_back(number);
  }
  init.emplace(argc, argv);
  for (int number : ignored)
    std::signal(number, SIG_IGN);
}

int Tool::finish(llvm::Error error) const {
  if (!error)
    return EXIT_SUCCESS;
  // The compiler's diagnostics begin with their own place and severity.
  std::string message = toString(std::move(error));
  if (!StringRef(message).split('\n').first.contains("error: "))
    llvm::WithColor::error(llvm::errs(), name);
  llvm::errs() << StringRef(message).rtrim() << "\n";
  return EXIT_FAILURE;
}
