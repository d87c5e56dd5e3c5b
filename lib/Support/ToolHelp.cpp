//===- ToolHelp.cpp - What --help and --version print ---------------------===//

#include "Support/ToolHelp.h"

#include "llvm/Config/llvm-config.h"
#include "llvm/Support/raw_ostream.h"

#include <dlfcn.h>

using namespace mlir;
namespace cl = llvm::cl;

/// Asks the library that was loaded, which this one must not link.
static void printOneDnnVersion(raw_ostream &stream) {
  // The start of dnnl_version_t.
  struct Version {
    int major, minor, patch;
  };
  void *symbol = dlsym(RTLD_DEFAULT, "dnnl_version");
  if (!symbol)
    return;
  const Version *version = reinterpret_cast<const Version *(*)()>(symbol)();
  stream << "oneDNN " << version->major << '.' << version->minor << '.'
         << version->patch << '\n';
}

void mlir::amp::describeTool(StringRef name, cl::OptionCategory &category,
                             ArrayRef<StringRef> examples) {
  cl::HideUnrelatedOptions(category);
  cl::SetVersionPrinter([tool = name.str()](raw_ostream &stream) {
    stream << tool << " (amp-mlir) " AMP_VERSION "\n"
           << "MLIR " LLVM_VERSION_STRING "\n";
    printOneDnnVersion(stream);
  });

  // The parser keeps only a reference to the text.
  static std::string text;
  text = "\nEXAMPLES:\n\n";
  for (StringRef example : examples)
    text += ("  " + example + "\n").str();
  static const cl::extrahelp help(text);
}
