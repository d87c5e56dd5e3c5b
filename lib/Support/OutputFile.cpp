//===- OutputFile.cpp - A file that is written whole, or not --------------===//

#include "Support/OutputFile.h"

#include "llvm/Support/Path.h"
#include "llvm/Support/Signals.h"

#include <filesystem>

using namespace mlir;
using namespace mlir::amp;
namespace fs = llvm::sys::fs;

OutputFile::ScratchName::~ScratchName() {
  if (path.empty())
    return;
  std::ignore = fs::remove(path);
  llvm::sys::DontRemoveFileOnSignal(path);
}

StringRef OutputFile::ScratchName::chooseBeside(StringRef file,
                                                OnSignal onSignal) {
  SmallString<32> name;
  fs::createUniquePath(".amp-%%%%%%%%%%%%", name, /*MakeAbsolute=*/false);
  path = llvm::sys::path::parent_path(file);
  llvm::sys::path::append(path, name);
  if (onSignal == OnSignal::Remove)
    llvm::sys::RemoveFileOnSignal(path);
  return path;
}

std::error_code OutputFile::resolve(StringRef path) {
  target = path;
  inPlace = path == "-";
  if (inPlace)
    return {};
  if (std::error_code error = fs::status(path, status)) {
    if (error != std::errc::no_such_file_or_directory || path.empty())
      return error;
    if (fs::is_symlink_file(path)) {
      std::filesystem::path link = path.str();
      link = link.parent_path() / std::filesystem::read_symlink(link, error);
      return error ? error : resolve(link.native());
    }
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

std::error_code OutputFile::open(StringRef path, OnSignal onSignal) {
  signalAction = onSignal;
  if (std::error_code error = resolve(path))
    return error;
  if (inPlace)
    return {};
  std::error_code error;
  stream.emplace(staged.chooseBeside(target, signalAction), error,
                 fs::CD_CreateNew);
  if (!error && fs::exists(status))
    std::ignore = fs::setPermissions(staged.get(), status.permissions());
  return error;
}

std::error_code
OutputFile::write(function_ref<void(raw_ostream &)> writeContents) {
  std::error_code error;
  llvm::raw_fd_ostream &out = stream ? *stream : stream.emplace(target, error);
  if (error)
    return error;
  writeContents(out);
  if (inPlace)
    out.flush();
  else
    out.close();
  error = out.error();
  out.clear_error();
  return error;
}

std::error_code OutputFile::commit() {
  if (inPlace)
    return {};
  // The link is only for `revert`, and not every file system has links.
  if (fs::exists(status))
    std::ignore = fs::create_hard_link(
        target, earlier.chooseBeside(target, signalAction));
  return fs::rename(staged.get(), target);
}

void OutputFile::revert() {
  if (!inPlace)
    std::ignore = fs::exists(status) ? fs::rename(earlier.get(), target)
                                     : fs::remove(target);
}

static llvm::Error toTextError(StringRef what, StringRef path,
                               std::error_code error) {
  if (!error)
    return llvm::Error::success();
  return llvm::createStringError("cannot write " + what + " '" + path +
                                 "': " + error.message());
}

llvm::Error mlir::amp::checkTextPath(StringRef what, StringRef path) {
  return toTextError(what, path,
                     OutputFile().open(path, OutputFile::OnSignal::Leave));
}

llvm::Error mlir::amp::writeText(StringRef what, StringRef path,
                                 StringRef text) {
  OutputFile file;
  std::error_code error = file.open(path, OutputFile::OnSignal::Leave);
  if (!error)
    error = file.write([&](raw_ostream &stream) { stream << text; });
  return toTextError(what, path, error ? error : file.commit());
}
