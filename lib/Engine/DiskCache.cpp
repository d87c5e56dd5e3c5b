//===- DiskCache.cpp - Bytes kept between processes -----------------------===//

#include "Engine/DiskCache.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace mlir;
using namespace mlir::amp;
namespace fs = llvm::sys::fs;

constexpr StringLiteral kEntryFormat = "amp-mlir code 1\n";
constexpr StringLiteral kEntrySuffix = ".ampcode";
constexpr size_t kKeyLength = 64;
constexpr uint32_t kDefaultCacheMegabytes = 1024;

/// What precedes the contents. The digest covers the key too, so an entry is
/// not valid under another name.
static std::string makeEntryHeader(StringRef key, StringRef contents) {
  llvm::BLAKE3 digest;
  digest.update(key);
  digest.update(contents);
  return (kEntryFormat + llvm::toHex(digest.final()) + "\n").str();
}

std::optional<DiskCache> DiskCache::fromEnvironment() {
  const char *chosen = std::getenv("AMP_CODE_CACHE");
  SmallString<128> folder{StringRef(chosen)};
  if (chosen && folder.empty())
    return std::nullopt;
  if (!chosen) {
    folder = StringRef(std::getenv("XDG_CACHE_HOME"));
    if (!llvm::sys::path::is_absolute(folder)) {
      if (!llvm::sys::path::home_directory(folder) || folder.empty())
        return std::nullopt;
      llvm::sys::path::append(folder, ".cache");
    }
    llvm::sys::path::append(folder, "amp-mlir", "code");
  }
  uint32_t megabytes = 0;
  if (StringRef(std::getenv("AMP_CODE_CACHE_MB")).getAsInteger(10, megabytes))
    megabytes = kDefaultCacheMegabytes;
  return DiskCache(std::string(folder), uint64_t{megabytes} << 20);
}

std::string DiskCache::getPath(StringRef key) const {
  return (folder + "/" + key + kEntrySuffix).str();
}

std::optional<std::string> DiskCache::load(StringRef key) const {
  // Without O_NONBLOCK, a pipe in an entry's place would never open.
  int file = ::open(getPath(key).c_str(),
                    O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
  if (file < 0)
    return std::nullopt;
  auto closeFile = llvm::make_scope_exit([&] { ::close(file); });

  // An entry is code that will run, so nobody else may have written it.
  struct stat status = {};
  if (::fstat(file, &status) != 0 || !S_ISREG(status.st_mode) ||
      status.st_uid != ::geteuid() || (status.st_mode & (S_IWGRP | S_IWOTH)) ||
      static_cast<uint64_t>(status.st_size) > maxBytes)
    return std::nullopt;

  // It is read and not mapped, since a mapped file that shrinks is a crash.
  SmallVector<char, 0> bytes;
  if (llvm::errorToBool(
          fs::readNativeFileToEOF(file, bytes, status.st_size + 1)))
    return std::nullopt;
  StringRef entry(bytes.data(), bytes.size());
  StringRef contents = entry.substr(makeEntryHeader(key, "").size());
  if (!entry.starts_with(makeEntryHeader(key, contents)))
    return std::nullopt;
  ::futimens(file, nullptr);
  return contents.str();
}

static bool writeAndClose(int file, StringRef header, StringRef contents) {
  llvm::raw_fd_ostream stream(file, /*shouldClose=*/true);
  stream << header << contents;
  stream.close();
  bool isWritten = !stream.has_error();
  stream.clear_error();
  return isWritten;
}

void DiskCache::store(StringRef key, StringRef contents) const {
  std::string header = makeEntryHeader(key, contents);
  if (header.size() + contents.size() > maxBytes ||
      fs::create_directories(folder, /*IgnoreExisting=*/true, fs::owner_all))
    return;
  // A crash may leave a renamed file incomplete, which its digest then shows.
  std::string path = getPath(key), draft = path + ".XXXXXX";
  int file = ::mkostemp(draft.data(), O_CLOEXEC);
  if (file < 0)
    return;
  if (!writeAndClose(file, header, contents) || fs::rename(draft, path))
    ::unlink(draft.c_str());
  prune();
}

/// Whether a file is an entry, or the draft of one. The folder may hold others.
static bool isCacheFile(StringRef path) {
  StringRef name = llvm::sys::path::filename(path);
  return name.substr(kKeyLength).starts_with(kEntrySuffix) &&
         llvm::all_of(name.take_front(kKeyLength), llvm::isHexDigit);
}

void DiskCache::prune() const {
  std::vector<std::tuple<llvm::sys::TimePoint<>, uint64_t, std::string>> files;
  std::error_code error;
  for (fs::directory_iterator file(folder, error, /*follow_symlinks=*/false),
       end;
       !error && file != end; file.increment(error))
    if (isCacheFile(file->path()))
      if (llvm::ErrorOr<fs::basic_file_status> status = file->status())
        files.emplace_back(status->getLastModificationTime(), status->getSize(),
                           file->path());
  llvm::sort(files, std::greater<>());
  uint64_t keptBytes = 0;
  for (const auto &[time, size, path] : files) {
    if (keptBytes + size <= maxBytes)
      keptBytes += size;
    else
      ::unlink(path.c_str());
  }
}
