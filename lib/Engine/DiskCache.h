//===- DiskCache.h - Bytes kept between processes ---------------*- C++ -*-===//

#ifndef AMP_ENGINE_DISKCACHE_H
#define AMP_ENGINE_DISKCACHE_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/StringRef.h"

#include <optional>
#include <string>

namespace mlir::amp {

/// A folder with a file for each key. Processes may share it with no lock.
/// Nothing here fails: what cannot be read is a miss, and what cannot be
/// written is not kept.
class DiskCache {
public:
  /// The cache that the environment asks for, if any.
  static std::optional<DiskCache> fromEnvironment();

  /// A key is 64 hexadecimal digits.
  std::optional<std::string> load(StringRef key) const;
  void store(StringRef key, StringRef contents) const;

private:
  DiskCache(std::string folder, uint64_t maxBytes)
      : folder(std::move(folder)), maxBytes(maxBytes) {}

  std::string getPath(StringRef key) const;

  /// Removes the least recently used entries until the rest fit.
  void prune() const;

  std::string folder;
  uint64_t maxBytes;
};

} // namespace mlir::amp

#endif // AMP_ENGINE_DISKCACHE_H
