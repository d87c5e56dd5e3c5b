//===- CacheKey.cpp - What compiled code depends on -----------------------===//

#include "Engine/CacheKey.h"
#include "amp/Runtime/Runtime.h"

#include "mlir/IR/BuiltinOps.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/TargetParser/Host.h"

#include <link.h>

using namespace mlir;
using namespace mlir::amp;

using ProgramHeader = ElfW(Phdr);

static ArrayRef<ProgramHeader> getSegments(const dl_phdr_info &object) {
  return {object.dlpi_phdr, object.dlpi_phnum};
}

/// The linker's digest of a loaded object, or nothing. It is read from memory,
/// since the file may have been rebuilt since.
static StringRef findBuildId(const dl_phdr_info &object) {
  for (const ProgramHeader &segment : getSegments(object)) {
    if (segment.p_type != PT_NOTE)
      continue;
    uintptr_t address = object.dlpi_addr + segment.p_vaddr;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives integers.
    StringRef notes(reinterpret_cast<char *>(address), segment.p_memsz);
    uint64_t alignment = std::max<uint64_t>(segment.p_align, 4);
    while (notes.size() >= sizeof(ElfW(Nhdr))) {
      const auto *note = reinterpret_cast<const ElfW(Nhdr) *>(notes.data());
      size_t start = llvm::alignTo(sizeof(*note) + note->n_namesz, alignment);
      if (note->n_type == NT_GNU_BUILD_ID &&
          notes.substr(sizeof(*note)).starts_with("GNU"))
        return notes.substr(start, note->n_descsz);
      notes = notes.substr(llvm::alignTo(start + note->n_descsz, alignment));
    }
  }
  return {};
}

static std::string identifyObject(const dl_phdr_info &object) {
  if (StringRef id = findBuildId(object); !id.empty())
    return id.str();
  llvm::sys::fs::file_status status;
  if (llvm::sys::fs::status(object.dlpi_name, status))
    return {};
  return (Twine(object.dlpi_name) + ":" + Twine(status.getSize()) + ":" +
          Twine(status.getLastModificationTime().time_since_epoch().count()))
      .str();
}

/// Identifies the executable or library that holds `function`, or is empty.
template <typename Function>
static std::string identifyObjectOf(Function *function) {
  struct Search {
    uintptr_t address;
    std::string identity;
  } search{reinterpret_cast<uintptr_t>(function), {}};
  dl_iterate_phdr(
      [](dl_phdr_info *object, size_t, void *data) {
        auto &search = *static_cast<Search *>(data);
        uintptr_t offset = search.address - object->dlpi_addr;
        for (const ProgramHeader &segment : getSegments(*object))
          if (segment.p_type == PT_LOAD &&
              offset - segment.p_vaddr < segment.p_memsz)
            search.identity = identifyObject(*object);
        return search.identity.empty() ? 0 : 1;
      },
      &search);
  return search.identity;
}

/// This compiler, its runtime, MLIR, LLVM and the CPU.
static std::vector<std::string> describeHost() {
  std::vector<std::string> parts;
  for (const auto &feature : llvm::sys::getHostCPUFeatures())
    if (feature.getValue())
      parts.push_back(feature.getKey().str());
  llvm::sort(parts);
  llvm::append_values(
      parts, llvm::sys::getHostCPUName().str(), identifyObjectOf(&describeHost),
      identifyObjectOf(&ampContextCreate), identifyObjectOf(&ModuleOp::parse),
      identifyObjectOf(&llvm::sys::getHostCPUName));
  return parts;
}

std::optional<std::string>
mlir::amp::computeCacheKey(llvm::MemoryBufferRef source,
                           const CodeOptions &options) {
  llvm::BLAKE3 digest;
  auto add = [&](StringRef part) {
    digest.update(std::to_string(part.size()) + ":");
    digest.update(part);
  };

  static const std::vector<std::string> host = describeHost();
  if (llvm::is_contained(host, ""))
    return std::nullopt;
  llvm::for_each(host, add);
  for (const char *name :
       {"ONEDNN_MAX_CPU_ISA", "DNNL_MAX_CPU_ISA", "AMP_FORCE_NARROW"})
    add(std::getenv(name));

  // Names count, since messages, profiles and reports quote them.
  add(source.getBufferIdentifier());
  add(source.getBuffer());
  add(options.type);
  add(options.entry);
  for (bool flag : {options.narrowWeights, options.fold, options.makeReport})
    add(flag ? "on" : "off");
  add(options.policyFile);
  if (!options.policyFile.empty()) {
    if (!llvm::sys::fs::is_regular_file(options.policyFile))
      return std::nullopt;
    auto policy = llvm::MemoryBuffer::getFileAsStream(options.policyFile);
    if (!policy)
      return std::nullopt;
    add((*policy)->getBuffer());
  }
  return llvm::toHex(digest.final(), /*LowerCase=*/true);
}
