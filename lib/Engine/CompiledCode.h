//===- CompiledCode.h - All that compilation leaves -------------*- C++ -*-===//

#ifndef AMP_ENGINE_COMPILEDCODE_H
#define AMP_ENGINE_COMPILEDCODE_H

#include "Engine/Array.h"

#include "llvm/Support/Alignment.h"
#include "llvm/Support/MemoryBuffer.h"

#include <vector>

namespace mlir::amp {

/// A former argument that lies in a flat buffer.
struct FlatMember {
  int64_t argument = 0, offset = 0;
  SmallVector<int64_t> shape;
};

/// How compiled code uses an argument.
struct ArgumentUse {
  /// It is marked `amp.frozen`.
  bool isFrozen = false;
  bool isReadByPrepare = false;
  bool isReadByCall = true;

  /// If it is marked `amp.state`, the result that is written to it, or else -1.
  int64_t stateResult = -1;
  bool isState() const { return stateResult >= 0; }

  /// If it has `amp.initial`, the bits of each element's first value.
  bool hasInitial = false;
  uint64_t initial = 0;

  /// It is f32, and a call reads it rounded to the narrow type.
  bool isReadNarrow = false;
  /// What `amp.members` lists, and what `amp.copy_of` says, or else -1.
  std::vector<FlatMember> members;
  int64_t copyOf = -1;
};

/// Data that the machine code refers to by name.
struct ExternalConstant {
  /// Copies `bytes`. Returns false if there is no memory.
  bool assign(StringRef bytes);

  std::string name;
  uint64_t alignment = 64;
  bool isReadByCall = true;
  std::unique_ptr<llvm::MemoryBuffer> data;
};

/// A function as machine code, with what a host must know about it. It holds no
/// address, so another process can load it.
struct CompiledCode {
  std::string serialize() const;

  /// Returns nothing unless `bytes` are exactly what `serialize` gives.
  static std::optional<CompiledCode> deserialize(StringRef bytes);

  std::string oneDnnIR, report, opGraph;
  /// The compiler's remarks and warnings.
  std::vector<std::string> notices;

  std::vector<ArrayType> argumentTypes, resultTypes;
  std::vector<ArgumentUse> argumentUses;
  /// The result that is marked `amp.status`, or -1.
  int64_t statusResult = -1;
  /// Prepared values only pass through the host, so only their ranks are right.
  std::vector<ArrayType> preparedTypes;

  /// The symbols of the entry points. There may be no prepare function.
  std::string entrySymbol, prepareSymbol;
  std::string object;
  std::vector<ExternalConstant> constants;

  /// Only code for a library, which is not serialized, has these: the entry
  /// function's name, and the functions of the runtime that the code calls.
  std::string name;
  std::vector<std::string> imports;
};

} // namespace mlir::amp

#endif // AMP_ENGINE_COMPILEDCODE_H
