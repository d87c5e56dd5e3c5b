//===- CompiledCode.cpp - All that compilation leaves ---------------------===//

#include "Engine/CompiledCode.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Endian.h"

using namespace mlir;
using namespace mlir::amp;

/// Aligning a constant takes as much memory as its alignment.
constexpr uint64_t kMaxStoredAlignment = 1 << 21;

bool ExternalConstant::assign(StringRef bytes) {
  auto copy = llvm::WritableMemoryBuffer::getNewUninitMemBuffer(
      bytes.size(), "", llvm::Align(alignment));
  if (copy)
    llvm::copy(bytes, copy->getBufferStart());
  data = std::move(copy);
  return data != nullptr;
}

/// The format: numbers take eight bytes, and sequences start with their length.
/// One description serves both directions, so `Code` may be const.
template <typename Archive, typename Code>
static void transferCode(Archive &archive, Code &code) {
  for (auto *text : {&code.oneDnnIR, &code.report, &code.opGraph,
                     &code.entrySymbol, &code.prepareSymbol, &code.object})
    archive.text(*text);
  archive.each(code.notices, [&](auto &notice) { archive.text(notice); });
  for (auto *types :
       {&code.argumentTypes, &code.resultTypes, &code.preparedTypes})
    archive.each(*types, [&](auto &type) {
      archive.number(type.elementType);
      archive.each(type.shape, [&](auto &size) { archive.number(size); });
    });
  archive.each(code.argumentUses, [&](auto &use) {
    for (auto *flag : {&use.isFrozen, &use.isReadByPrepare, &use.isReadByCall,
                       &use.hasInitial})
      archive.number(*flag);
    archive.number(use.stateResult);
    archive.number(use.initial);
    archive.number(use.isReadNarrow);
    archive.number(use.copyOf);
    archive.each(use.members, [&](auto &member) {
      archive.number(member.argument);
      archive.number(member.offset);
      archive.each(member.shape, [&](auto &size) { archive.number(size); });
    });
  });
  archive.number(code.statusResult);
  archive.each(code.constants, [&](auto &constant) {
    archive.text(constant.name);
    archive.number(constant.alignment);
    archive.number(constant.isReadByCall);
    archive.contents(constant);
  });
}

namespace {

struct CodeWriter {
  template <typename Number>
  void number(Number value) {
    bytes.append(sizeof(uint64_t), '\0');
    llvm::support::endian::write64le(&bytes[bytes.size() - sizeof(uint64_t)],
                                     static_cast<uint64_t>(value));
  }

  void text(StringRef value) {
    number(value.size());
    bytes += value;
  }

  void contents(const ExternalConstant &constant) {
    text(constant.data->getBuffer());
  }

  template <typename Vector, typename Visit>
  void each(const Vector &values, Visit visit) {
    number(values.size());
    llvm::for_each(values, visit);
  }

  std::string bytes;
};

struct CodeReader {
  StringRef take(uint64_t size) {
    isValid = isValid && size <= rest.size();
    StringRef taken = rest.take_front(isValid ? size : 0);
    rest = rest.drop_front(taken.size());
    return taken;
  }

  uint64_t takeNumber() {
    StringRef word = take(sizeof(uint64_t));
    return isValid ? llvm::support::endian::read64le(word.data()) : 0;
  }

  template <typename Number>
  void number(Number &value) {
    uint64_t word = takeNumber();
    value = static_cast<Number>(word);
    isValid = isValid && static_cast<uint64_t>(value) == word;
    if constexpr (std::is_same_v<Number, ElementType>)
      isValid = isValid && word <= static_cast<uint64_t>(ElementType::Bool);
  }

  void text(std::string &value) { value = take(takeNumber()); }

  void contents(ExternalConstant &constant) {
    StringRef bytes = take(takeNumber());
    isValid = isValid && llvm::isPowerOf2_64(constant.alignment) &&
              constant.alignment <= kMaxStoredAlignment &&
              constant.assign(bytes);
  }

  template <typename Vector, typename Visit>
  void each(Vector &values, Visit visit) {
    for (uint64_t count = takeNumber(); count > 0 && isValid; --count)
      visit(values.emplace_back());
  }

  StringRef rest;
  bool isValid = true;
};

} // namespace

std::string CompiledCode::serialize() const {
  CodeWriter writer;
  transferCode(writer, *this);
  return std::move(writer.bytes);
}

std::optional<CompiledCode> CompiledCode::deserialize(StringRef bytes) {
  CompiledCode code;
  CodeReader reader{bytes};
  transferCode(reader, code);
  if (!reader.isValid || !reader.rest.empty())
    return std::nullopt;
  return code;
}
