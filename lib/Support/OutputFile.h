//===- OutputFile.h - A file that is written whole, or not ------*- C++ -*-===//

#ifndef AMP_SUPPORT_OUTPUTFILE_H
#define AMP_SUPPORT_OUTPUTFILE_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/raw_ostream.h"

#include <optional>

namespace mlir::amp {

/// A file that is written under another name, and then renamed into place. A
/// pipe, a device and standard output ("-") are written in place.
class OutputFile {
public:
  /// Whether a signal removes an unfinished file. That installs handlers, which
  /// a tool may do and a library may not.
  enum class OnSignal : uint8_t { Leave, Remove };

  /// Finds where `path` leads, and creates the file that will go there.
  std::error_code open(StringRef path, OnSignal onSignal);

  std::error_code write(function_ref<void(raw_ostream &)> writeContents);
  std::error_code commit();

  /// Undoes `commit`.
  void revert();

  StringRef getTarget() const { return target; }
  bool isInPlace() const { return inPlace; }

private:
  /// An unused name beside a file. Whatever has that name in the end is
  /// removed. (`fs::TempFile` misreads a `%` in a folder's name.)
  class ScratchName {
  public:
    ScratchName() = default;
    ScratchName(const ScratchName &) = delete;
    ScratchName &operator=(const ScratchName &) = delete;
    ~ScratchName();

    StringRef chooseBeside(StringRef file, OnSignal onSignal);
    StringRef get() const { return path; }

  private:
    SmallString<128> path;
  };

  std::error_code resolve(StringRef path);

  SmallString<128> target;
  llvm::sys::fs::file_status status;
  bool inPlace = false;
  OnSignal signalAction = OnSignal::Leave;
  ScratchName staged, earlier;
  std::optional<llvm::raw_fd_ostream> stream;
};

/// Fails if `writeText` could not create `path`. Messages call the file `what`:
/// "the report".
llvm::Error checkTextPath(StringRef what, StringRef path);

/// Replaces the file at `path` in one step, or leaves it as it is.
llvm::Error writeText(StringRef what, StringRef path, StringRef text);

} // namespace mlir::amp

#endif // AMP_SUPPORT_OUTPUTFILE_H
