//===- Npz.h - NumPy's archives of arrays -----------------------*- C++ -*-===//

#ifndef TOOLS_AMP_RUN_NPZ_H
#define TOOLS_AMP_RUN_NPZ_H

#include "Engine/Array.h"

#include "llvm/Support/Error.h"

#include <vector>

namespace mlir::amp {

/// Bytes, and what keeps them alive if they are not part of an archive.
struct NpzBytes {
  StringRef bytes;
  std::shared_ptr<void> owner;
};

/// A .npy file inside an archive. An error is a phrase that goes after its
/// name: "is damaged".
struct NpzMember {
  /// The whole file, with its checksum verified.
  llvm::Expected<NpzBytes> extract() const;

  /// Up to `count` bytes from the start, unverified. They show whether the rest
  /// is worth its memory.
  llvm::Expected<NpzBytes> peek(uint64_t count) const;

  /// Without ".npy".
  std::string name;
  /// A part of the archive.
  StringRef packed;
  bool isCompressed = false;
  uint64_t size = 0;
  uint32_t checksum = 0;
};

bool isZipArchive(StringRef file);

/// The members of a .npz file, in its own order. There is at least one, and
/// their names differ. An error is a phrase that goes after the file's name.
llvm::Expected<std::vector<NpzMember>> readNpzMembers(StringRef file);

/// Writes what numpy.savez would: members named arr_0, arr_1 and so on.
void writeNpz(raw_ostream &stream, ArrayRef<Array> arrays);

} // namespace mlir::amp

#endif // TOOLS_AMP_RUN_NPZ_H
