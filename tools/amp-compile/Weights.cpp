//===- Weights.cpp - An ELF object of constants ---------------------------===//
//
// LLVM would copy the data several times, so the object is written directly.
//
//===----------------------------------------------------------------------===//

#include "Library.h"

#include "llvm/BinaryFormat/ELF.h"

using namespace mlir;
using namespace mlir::amp;
namespace elf = llvm::ELF;

constexpr uint64_t kPageBytes = 4096;
constexpr uint64_t kMaxSmallBytes = uint64_t{1} << 30;

namespace {
/// Weights that calls read come first. The others start on a page of their own,
/// so that all their pages can be dropped.
struct WeightLayout {
  explicit WeightLayout(ArrayRef<ExternalConstant> constants) {
    place(constants, /*isReadByCall=*/true);
    size = sourceOffset = llvm::alignTo(size, kPageBytes);
    place(constants, /*isReadByCall=*/false);
  }

  void place(ArrayRef<ExternalConstant> constants, bool isReadByCall) {
    for (const ExternalConstant &constant : constants) {
      if (constant.isReadByCall != isReadByCall)
        continue;
      alignment = std::max(alignment, constant.alignment);
      size = llvm::alignTo(size, constant.alignment);
      offsets.emplace_back(&constant, size);
      size += constant.data->getBufferSize();
    }
  }

  std::vector<std::pair<const ExternalConstant *, uint64_t>> offsets;
  uint64_t size = 0, sourceOffset = 0, alignment = kPageBytes;
};

enum SectionIndex : uint8_t { None, Data, Symbols, Names, Stack, Count };
} // namespace

uint64_t mlir::amp::getSourceWeightBytes(ArrayRef<ExternalConstant> constants) {
  WeightLayout layout(constants);
  return layout.size - layout.sourceOffset;
}

template <typename Record>
static void writeRecords(raw_ostream &stream, ArrayRef<Record> records) {
  stream.write(reinterpret_cast<const char *>(records.data()),
               records.size() * sizeof(Record));
}

static elf::Elf64_Ehdr makeFileHeader() {
  elf::Elf64_Ehdr header{};
  llvm::copy(StringRef(elf::ElfMagic), header.e_ident);
  header.e_ident[elf::EI_CLASS] = elf::ELFCLASS64;
  header.e_ident[elf::EI_DATA] = elf::ELFDATA2LSB;
  header.e_version = header.e_ident[elf::EI_VERSION] = elf::EV_CURRENT;
  header.e_type = elf::ET_REL;
  header.e_machine = elf::EM_X86_64;
  header.e_shoff = header.e_ehsize = sizeof(header);
  header.e_shentsize = sizeof(elf::Elf64_Shdr);
  header.e_shnum = Count;
  header.e_shstrndx = Names;
  return header;
}

void mlir::amp::writeWeights(raw_ostream &stream,
                             ArrayRef<ExternalConstant> constants) {
  WeightLayout layout(constants);
  std::string names(1, '\0');
  auto addName = [&](StringRef name) {
    auto offset = static_cast<uint32_t>(names.size());
    names.append(name).push_back('\0');
    return offset;
  };
  std::vector<elf::Elf64_Sym> symbols(1);
  auto addSymbol = [&](StringRef name, uint64_t offset, uint64_t size) {
    symbols.push_back({addName(name), 0, elf::STV_HIDDEN, Data, offset, size});
    symbols.back().setBindingAndType(elf::STB_GLOBAL, elf::STT_OBJECT);
  };
  for (auto [constant, offset] : layout.offsets)
    addSymbol(constant->name, offset, constant->data->getBufferSize());
  addSymbol(kSourceWeightsSymbol, layout.sourceOffset, 0);

  std::vector<elf::Elf64_Shdr> sections(Count);
  // Linkers put a large section out of the code's way, so it may pass 2 GiB.
  // But GNU ld may then map it as writable, so only large weights get one.
  bool isLarge = layout.size > kMaxSmallBytes;
  sections[Data].sh_name = addName(isLarge ? ".lrodata" : ".rodata");
  sections[Data].sh_flags = elf::SHF_ALLOC;
  if (isLarge)
    sections[Data].sh_flags |= elf::SHF_X86_64_LARGE;
  sections[Symbols].sh_name = addName(".symtab");
  sections[Symbols].sh_link = Names;
  sections[Symbols].sh_info = 1;
  sections[Symbols].sh_entsize = sizeof(elf::Elf64_Sym);
  sections[Names].sh_name = addName(".strtab");
  // Without this one, the stack would be executable.
  sections[Stack].sh_name = addName(".note.GNU-stack");

  uint64_t end = sizeof(elf::Elf64_Ehdr) + Count * sizeof(elf::Elf64_Shdr);
  auto place = [&](SectionIndex index, uint32_t type, uint64_t size,
                   uint64_t alignment) {
    sections[index].sh_type = type;
    sections[index].sh_offset = llvm::alignTo(end, alignment);
    sections[index].sh_size = size;
    sections[index].sh_addralign = alignment;
    end = sections[index].sh_offset + size;
  };
  place(Symbols, elf::SHT_SYMTAB, symbols.size() * sizeof(elf::Elf64_Sym),
        alignof(elf::Elf64_Sym));
  place(Names, elf::SHT_STRTAB, names.size(), 1);
  place(Stack, elf::SHT_PROGBITS, 0, 1);
  place(Data, elf::SHT_PROGBITS, layout.size, layout.alignment);

  uint64_t start = stream.tell();
  auto padTo = [&](uint64_t offset) {
    stream.write_zeros(start + offset - stream.tell());
  };
  writeRecords<elf::Elf64_Ehdr>(stream, makeFileHeader());
  writeRecords<elf::Elf64_Shdr>(stream, sections);
  writeRecords<elf::Elf64_Sym>(stream, symbols);
  stream << names;
  for (auto [constant, offset] : layout.offsets) {
    padTo(sections[Data].sh_offset + offset);
    stream << constant->data->getBuffer();
  }
  padTo(end);
}
