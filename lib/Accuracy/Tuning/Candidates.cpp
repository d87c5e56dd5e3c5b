//===- Candidates.cpp - A model under one policy after another ------------===//

#include "Accuracy/Tuning/Candidates.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/raw_ostream.h"

using namespace mlir;
using namespace mlir::amp;

/// Calls `compile` with `options`, whose policy file holds `policy` meanwhile.
template <typename Compile>
static auto compileWithPolicyText(CompileOptions options, StringRef policy,
                                  Compile compile)
    -> decltype(compile(options)) {
  auto fail = [](std::error_code error) {
    return llvm::createStringError(
        "cannot write a policy to the temporary folder: " + error.message());
  };
  int descriptor = -1;
  SmallString<128> path;
  if (std::error_code error = llvm::sys::fs::createTemporaryFile(
          "amp-policy", "yaml", descriptor, path))
    return fail(error);
  llvm::FileRemover remover(path);
  llvm::raw_fd_ostream stream(descriptor, /*shouldClose=*/true);
  stream << policy;
  stream.close();
  if (std::error_code error = stream.error()) {
    stream.clear_error();
    return fail(error);
  }
  options.policyFile = path.str();
  return compile(std::move(options));
}

CandidateCompiler::CandidateCompiler(llvm::MemoryBufferRef source,
                                     CompileOptions given)
    : source(source), options(std::move(given)) {
  // Most candidates are never seen again, and each holds the weights.
  options.useCache = false;
  options.onNotice = [this, forward = options.onNotice](StringRef text) {
    if (!notices.insert(text).second)
      return;
    if (forward)
      forward(text);
    else
      llvm::errs() << text << '\n';
  };
}

llvm::Expected<std::unique_ptr<Model>>
CandidateCompiler::compile(StringRef policy) {
  return compileWithPolicyText(options, policy, [&](CompileOptions each) {
    each.makeReport = true;
    return Model::compile(llvm::MemoryBuffer::getMemBuffer(source),
                          std::move(each));
  });
}

llvm::Expected<std::unique_ptr<SwitchedModel>>
CandidateCompiler::compileSwitched(StringRef policy,
                                   std::optional<StringRef> type) {
  return compileWithPolicyText(options, policy, [&](CompileOptions each) {
    if (type)
      each.type = *type;
    return SwitchedModel::compile(source, std::move(each));
  });
}
