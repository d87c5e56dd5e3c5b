//===- Outputs.cpp - Results written to files -----------------------------===//

#include "Outputs.h"
#include "Npy.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Signals.h"

using namespace mlir;
using namespace mlir::amp;
namespace fs = llvm::sys::fs;

namespace {
/// An unused name beside a file. Whatever has that name in the end is removed,
/// also on a signal. (`fs::TempFile` misreads a `%` in a folder's name.)
class ScratchName {
public:
  ScratchName() = default;
  ScratchName(const ScratchName &) = delete;
  ScratchName &operator=(const ScratchName &) = delete;

  ~ScratchName() {
    if (path.empty())
      return;
    std::ignore = fs::remove(path);
    llvm::sys::DontRemoveFileOnSignal(path);
  }

  StringRef chooseBeside(StringRef file) {
    SmallString<32> name;
    fs::createUniquePath(".amp-run-%%%%%%%%%%%%", name, /*MakeAbsolute=*/false);
    path = llvm::sys::path::parent_path(file);
    llvm::sys::path::append(path, name);
    llvm::sys::RemoveFileOnSignal(path);
    return path;
  }

  StringRef get() const { return path; }

private:
  SmallString<128> path;
};

/// A file that is written under another name, and then renamed into place.
class OutputFile {
public:
  /// Finds where `path` leads, and creates the file that will go there.
  std::error_code open(StringRef path) {
    if (std::error_code error = resolve(path))
      return error;
    if (inPlace)
      return {};
    std::error_code error;
    stream.emplace(staged.chooseBeside(target), error, fs::CD_CreateNew);
    if (!error && fs::exists(status))
      std::ignore = fs::setPermissions(staged.get(), status.permissions());
    return error;
  }

  std::error_code write(const Array &array) {
    std::error_code error;
    llvm::raw_fd_ostream &out =
        stream ? *stream : stream.emplace(target, error);
    if (error)
      return error;
    writeNpy(out, array);
    if (inPlace)
      out.flush();
    else
      out.close();
    error = out.error();
    out.clear_error();
    return error;
  }

  std::error_code commit() {
    if (inPlace)
      return {};
    // The link is only for `revert`, and not every file system has links.
    if (fs::exists(status))
      std::ignore = fs::create_hard_link(target, earlier.chooseBeside(target));
    return fs::rename(staged.get(), target);
  }

  /// Undoes `commit`.
  void revert() {
    if (!inPlace)
      std::ignore = fs::exists(status) ? fs::rename(earlier.get(), target)
                                       : fs::remove(target);
  }

  StringRef getTarget() const { return target; }
  bool isInPlace() const { return inPlace; }

private:
  std::error_code resolve(StringRef path) {
    target = path;
    inPlace = path == "-";
    if (inPlace)
      return {};
    if (std::error_code error = fs::status(path, status)) {
      if (error != std::errc::no_such_file_or_directory || path.empty())
        return error;
      StringRef folder = llvm::sys::path::parent_path(path);
      error = fs::real_path(folder.empty() ? "." : folder, target);
      llvm::sys::path::append(target, llvm::sys::path::filename(path));
      return error;
    }
    if (fs::is_directory(status))
      return std::make_error_code(std::errc::is_a_directory);
    if (std::error_code error = fs::access(path, fs::AccessMode::Write))
      return error;
    inPlace = !fs::is_regular_file(status);
    return inPlace ? std::error_code() : fs::real_path(path, target);
  }

  SmallString<128> target;
  fs::file_status status;
  bool inPlace = false;
  ScratchName staged, earlier;
  std::optional<llvm::raw_fd_ostream> stream;
};
} // namespace

static llvm::Error cannotWrite(ArrayRef<std::string> paths, size_t result,
                               StringRef cause) {
  return llvm::createStringError(llvm::formatv(
      "result {0}: cannot write '{1}': {2}", result, paths[result], cause));
}

llvm::Error mlir::amp::checkOutputPaths(ArrayRef<std::string> paths) {
  llvm::StringSet<> targets;
  for (auto [index, path] : llvm::enumerate(paths)) {
    OutputFile file;
    if (std::error_code error = file.open(path))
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
    std::error_code error = file.open(paths[index]);
    if (!error)
      error = file.write(results[index]);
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
