//===- Linker.cpp - From objects to a shared library ----------------------===//
//
// This calls the linker itself. A C compiler would add its own run paths, and
// needs the C library's development files.
//
//===----------------------------------------------------------------------===//

#include "Linker.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Signals.h"

#include <cstdlib>
#include <dlfcn.h>
#include <link.h>

using namespace mlir;
using namespace mlir::amp;
using llvm::createStringError;
namespace fs = llvm::sys::fs;

llvm::Expected<std::string> mlir::amp::findLinker(StringRef name) {
  if (!name.empty()) {
    auto path = llvm::sys::findProgramByName(name);
    if (!path || !fs::can_execute(*path))
      return createStringError("cannot find the linker '" + name + "'");
    return *path;
  }
  for (StringRef candidate : {"ld", "ld.lld", "ld.bfd", "mold"})
    if (auto path = llvm::sys::findProgramByName(candidate))
      return *path;
  return createStringError(
      "no linker is on PATH (ld, ld.lld, ld.bfd or mold): install binutils, or "
      "name one with --linker");
}

static std::string getRuntimeFile() {
  Dl_info info{};
  dladdr(reinterpret_cast<void *>(&ampLibraryLoad), &info);
  return info.dli_fname;
}

std::string mlir::amp::getRuntimeFolder() {
  SmallString<128> folder;
  std::string file = getRuntimeFile();
  std::ignore = fs::real_path(llvm::sys::path::parent_path(file), folder);
  return folder.str().str();
}

/// The libraries that give the engine its math and its rarer float conversions.
static std::vector<std::string> findSystemLibraries() {
  std::vector<std::string> paths;
  for (const char *name : {"libm.so.6", "libgcc_s.so.1", "libc.so.6"}) {
    link_map *loaded = nullptr;
    void *handle = dlopen(name, RTLD_LAZY);
    if (handle &&
        dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void *>(&loaded)) == 0)
      paths.emplace_back(loaded->l_name);
  }
  return paths;
}

namespace {
/// A temporary folder. Its files have fixed names, which a linker may record.
class WorkFolder {
public:
  WorkFolder() = default;
  WorkFolder(const WorkFolder &) = delete;
  WorkFolder &operator=(const WorkFolder &) = delete;
  ~WorkFolder() {
    if (!folder.empty())
      std::ignore = fs::remove_directories(folder);
  }

  llvm::Error create() {
    // `fs::createUniqueDirectory` misreads a `%` in the parent's name.
    SmallString<128> parent;
    llvm::sys::path::system_temp_directory(/*erasedOnReboot=*/true, parent);
    std::string created = (parent + "/amp-compile-XXXXXX").str();
    if (!mkdtemp(created.data()))
      return createStringError("cannot create a temporary folder (see "
                               "TMPDIR): " +
                               llvm::errnoAsErrorCode().message());
    folder = created;
    return llvm::Error::success();
  }

  std::string getPath(StringRef name) const {
    std::string path = (folder + "/" + name).str();
    llvm::sys::RemoveFileOnSignal(path);
    return path;
  }

  llvm::Error write(StringRef name,
                    function_ref<void(raw_ostream &)> writeContents) const {
    std::string path = getPath(name);
    std::error_code error;
    llvm::raw_fd_ostream stream(path, error);
    if (!error) {
      writeContents(stream);
      stream.close();
      error = stream.error();
      stream.clear_error();
    }
    if (error)
      return createStringError("cannot write the temporary file '" + path +
                               "': " + error.message());
    return llvm::Error::success();
  }

private:
  SmallString<128> folder;
};
} // namespace

static llvm::Error runLinker(ArrayRef<std::string> command,
                             const WorkFolder &work) {
  std::string logPath = work.getPath("log"), failure;
  SmallVector<StringRef> words(command.begin(), command.end());
  // With no input, and with both outputs in the log.
  const std::optional<StringRef> streams[] = {"", logPath, logPath};
  int status = llvm::sys::ExecuteAndWait(
      words.front(), words, std::nullopt, streams,
      /*SecondsToWait=*/0, /*MemoryLimit=*/0, &failure);
  if (status == 0)
    return llvm::Error::success();
  if (failure.empty())
    failure = "exit status " + std::to_string(status);
  auto log = llvm::MemoryBuffer::getFile(logPath);
  return createStringError("the linker '" + words.front() + "' failed (" +
                           failure + ")\n" + (log ? (*log)->getBuffer() : ""));
}

llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
mlir::amp::linkLibrary(const Library &library, StringRef linker,
                       StringRef runtimePath) {
  llvm::Expected<std::string> image = emitImage(library);
  if (!image)
    return image.takeError();
  WorkFolder work;
  if (llvm::Error error = work.create())
    return error;

  // Relaxing would bring the weights back within 2 GiB of the code.
  std::string output = work.getPath("library.so");
  std::vector<std::string> command = {linker.str(),
                                      "-shared",
                                      "--no-undefined",
                                      "--no-relax",
                                      "--eh-frame-hdr",
                                      "--hash-style=gnu",
                                      "-z",
                                      "relro",
                                      "-z",
                                      "now",
                                      "-o",
                                      output};
  if (!runtimePath.empty())
    llvm::append_values(command, "--enable-new-dtags",
                        ("-rpath=" + runtimePath).str());

  auto writeExports = [&](raw_ostream &stream) {
    stream << "{ global: " << library.prefix << "_*; local: *; };\n";
  };
  if (llvm::Error error = work.write("exports", writeExports))
    return error;
  command.push_back("--version-script=" + work.getPath("exports"));

  const std::pair<StringRef, std::function<void(raw_ostream &)>> objects[] = {
      {"image.o", [&](raw_ostream &stream) { stream << *image; }},
      {"code.o", [&](raw_ostream &stream) { stream << library.code.object; }},
      {"weights.o", [&](raw_ostream &stream) {
         writeWeights(stream, library.code.constants);
       }}};
  for (const auto &[name, writeContents] : objects) {
    if (llvm::Error error = work.write(name, writeContents))
      return error;
    command.push_back(work.getPath(name));
  }
  // Weak references alone would not make the runtime needed.
  llvm::append_values(command, "--no-as-needed", getRuntimeFile(),
                      "--as-needed");
  llvm::append_range(command, findSystemLibraries());
  if (llvm::Error error = runLinker(command, work))
    return error;

  auto contents = llvm::MemoryBuffer::getFile(output, /*IsText=*/false,
                                              /*RequiresNullTerminator=*/false);
  if (!contents)
    return createStringError("the linker '" + linker + "' left no library: " +
                             contents.getError().message());
  return std::move(*contents);
}
