//===- BytecodeNesting.cpp - How deeply bytecode is nested ----------------===//
//
// Only a dialect can decode its attributes, so the file is read on trial, by a
// reader that counts its own depth.
//
//===----------------------------------------------------------------------===//

#include "Support/LargeStack.h"
#include "Support/Limits.h"
#include "Support/Nesting.h"

#include "mlir/Bytecode/BytecodeImplementation.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Bytecode/Encoding.h"
#include "mlir/IR/Operation.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace mlir::amp;

/// The reader recurses on regions, with no hook to stop it. A level takes some
/// bytes of the file, so this much stack for each of those is always enough.
constexpr size_t kStackBytesPerByte = 128;

namespace {
/// Reads zeros once it is past the end.
struct ByteCursor {
  StringRef take(uint64_t size) {
    StringRef taken = rest.take_front(size);
    rest = rest.substr(size);
    return taken;
  }

  /// The first byte's trailing zeros tell how many more there are.
  uint64_t takeNumber() {
    if (rest.empty())
      return 0;
    unsigned extra = llvm::countr_zero(static_cast<uint8_t>(rest.front()));
    StringRef bytes = take(extra + 1).drop_front(extra == 8 ? 1 : 0);
    uint64_t number = 0;
    for (char byte : llvm::reverse(bytes))
      number = number << 8 | static_cast<uint8_t>(byte);
    return extra == 8 ? number : number >> (extra + 1);
  }

  StringRef rest;
};

using BytecodeSections = std::array<StringRef, bytecode::Section::kNumSections>;

/// Reads a file only to measure it.
class TrialReader {
public:
  explicit TrialReader(const DialectRegistry &registry)
      : context(registry, MLIRContext::Threading::DISABLED) {
    context.allowUnregisteredDialects();
  }

  Extent measure(llvm::MemoryBufferRef source);

private:
  template <typename Entry>
  LogicalResult readEntry(DialectBytecodeReader &reader, StringRef dialectName,
                          Entry &entry);
  void measureRegions(Block &top);

  MLIRContext context;
  DenseMap<const void *, Extent> extents;
  int64_t depth = 0;
  Extent largest;
};
} // namespace

static BytecodeSections findBytecodeSections(StringRef file) {
  ByteCursor cursor{file.substr(4)};
  cursor.takeNumber();
  cursor.take(cursor.rest.find('\0') + 1);
  BytecodeSections sections;
  while (!cursor.rest.empty()) {
    auto id = static_cast<uint8_t>(cursor.take(1).front());
    uint64_t size = cursor.takeNumber();
    if (uint64_t alignment = id & 0x80 ? cursor.takeNumber() : 0)
      cursor.take(-reinterpret_cast<uintptr_t>(cursor.rest.data()) % alignment);
    StringRef contents = cursor.take(size);
    if (size_t index = id & 0x7F; index < sections.size())
      sections[index] = contents;
  }
  return sections;
}

/// Attributes and types that have no encoding, such as affine maps, are text.
static llvm::Error checkTextEntries(const BytecodeSections &sections) {
  ByteCursor sizes{sections[bytecode::Section::kAttrTypeOffset]};
  ByteCursor entries{sections[bytecode::Section::kAttrType]};
  // The numbers of attributes and of types.
  sizes.takeNumber();
  sizes.takeNumber();
  while (!sizes.rest.empty()) {
    // A dialect, and its number of entries.
    sizes.takeNumber();
    for (uint64_t count = sizes.takeNumber(); count > 0 && !sizes.rest.empty();
         --count) {
      uint64_t sizeAndIsEncoded = sizes.takeNumber();
      StringRef entry = entries.take(sizeAndIsEncoded >> 1);
      if (sizeAndIsEncoded % 2 == 0 &&
          llvm::errorToBool(checkTextNesting(entry)))
        return Extent{kMaxNesting + 1}.check();
    }
  }
  return llvm::Error::success();
}

template <typename Entry>
LogicalResult TrialReader::readEntry(DialectBytecodeReader &reader,
                                     StringRef dialectName, Entry &entry) {
  auto *decoder = dyn_cast_if_present<BytecodeDialectInterface>(
      context.getOrLoadDialect(dialectName));
  largest.depth = std::max(largest.depth, depth);
  if (!decoder || largest.depth > kMaxNesting)
    return failure();
  ++depth;
  if constexpr (std::is_same_v<Entry, Type>)
    entry = decoder->readType(reader);
  else
    entry = decoder->readAttribute(reader);
  --depth;
  if (!entry)
    return failure();

  // Parts that were read earlier took no recursion, but count all the same.
  Extent extent;
  auto add = [&](auto part) {
    extent.add(extents.lookup(part.getAsOpaquePointer()), 1);
  };
  entry.walkImmediateSubElements(add, add);
  extents[entry.getAsOpaquePointer()] = extent;
  largest = {std::max(largest.depth, extent.depth),
             std::max(largest.parts, extent.parts)};
  return success(!llvm::errorToBool(largest.check()));
}

void TrialReader::measureRegions(Block &top) {
  SmallVector<std::pair<Block *, int64_t>> pending = {{&top, 0}};
  while (!pending.empty()) {
    auto [block, level] = pending.pop_back_val();
    largest.depth = std::max(largest.depth, level);
    for (Operation &op : *block)
      for (Region &region : op.getRegions())
        for (Block &nested : region)
          pending.emplace_back(&nested, level + 1);
  }
}

/// Empties the innermost blocks first. To destroy the outermost would take time
/// in the square of the depth.
static void clearInsideOut(Block &top) {
  SmallVector<Block *> blocks = {&top};
  for (size_t index = 0; index < blocks.size(); ++index)
    for (Operation &op : *blocks[index])
      for (Region &region : op.getRegions())
        llvm::append_range(blocks, llvm::make_pointer_range(region));
  top.dropAllReferences();
  for (Block *block : llvm::reverse(blocks))
    block->clear();
}

Extent TrialReader::measure(llvm::MemoryBufferRef source) {
  ScopedDiagnosticHandler silence(&context, [](Diagnostic &) {});
  ParserConfig config(&context, /*verifyAfterParse=*/false);
  config.getBytecodeReaderConfig().attachAttributeCallback(
      [&](DialectBytecodeReader &reader, StringRef dialect, Attribute &entry) {
        return readEntry(reader, dialect, entry);
      });
  config.getBytecodeReaderConfig().attachTypeCallback(
      [&](DialectBytecodeReader &reader, StringRef dialect, Type &entry) {
        return readEntry(reader, dialect, entry);
      });
  // With an owner for the buffer, the reader copies no blob.
  auto sources = std::make_shared<llvm::SourceMgr>();
  sources->AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(
                                  source, /*RequiresNullTerminator=*/false),
                              SMLoc());
  Block top;
  if (succeeded(readBytecodeFile(sources, &top, config)))
    measureRegions(top);
  clearInsideOut(top);
  return largest;
}

llvm::Error mlir::amp::checkNesting(llvm::MemoryBufferRef source,
                                    const DialectRegistry &registry) {
  if (!isBytecode(source))
    return checkTextNesting(source.getBuffer());
  BytecodeSections sections = findBytecodeSections(source.getBuffer());
  if (llvm::Error error = checkTextEntries(sections))
    return error;
  Extent largest;
  if (llvm::Error error = runOnLargeStack(
          kCompilerStackBytes +
              kStackBytesPerByte * sections[bytecode::Section::kIR].size(),
          [&] { largest = TrialReader(registry).measure(source); }))
    return error;
  return largest.check();
}
