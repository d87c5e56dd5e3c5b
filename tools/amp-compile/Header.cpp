//===- Header.cpp - A library's C header ----------------------------------===//

#include "Library.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::amp;

constexpr llvm::StringLiteral kTypes =
#include "LibraryTypes.inc"
    ;

/// `$` stands for the prefix.
constexpr llvm::StringLiteral kDeclarations = R"(
#ifdef __cplusplus
extern "C" {
#endif

/// A loaded model. Threads may share it.
typedef struct $_model $_model;

/// Describes the arguments and results. It needs no loaded model.
const AmpSignature *$_signature(void);

/// Checks the runtime and the CPU, and prepares constant weights. On failure,
/// `*model` is null.
AmpLibraryStatus $_load($_model **model, AmpLibraryError *error);

/// Prepares the frozen ones among `arguments`, and ignores the others. A model
/// that has any needs this before its first run, and whenever they change.
AmpLibraryStatus $_prepare($_model *model, const AmpValue *arguments,
    AmpLibraryError *error);

/// Sets the data and sizes of each result; on failure, to null and 0. Writes no
/// argument but state.
AmpLibraryStatus $_run($_model *model, const AmpValue *arguments,
    AmpValue *results, AmpLibraryError *error);
AmpLibraryStatus $_run_with($_model *model, const AmpValue *arguments,
    AmpValue *results, const AmpLibraryOptions *options, AmpLibraryError *error);

/// Releases all the results of one run, even after the model is unloaded.
void $_release(AmpValue *results);

/// The model's caches, for the functions of amp/Runtime/Runtime.h.
struct AmpContext *$_context($_model *model);

/// No run may be in progress. Null is ignored.
void $_unload($_model *model);

#ifdef __cplusplus
}
#endif
)";

/// In quotes, and with nothing that could end a comment or extend it.
static std::string quote(StringRef name) {
  std::string text = "\"";
  for (char character : name)
    if (llvm::isAlnum(character) || StringRef("_.-$ ").contains(character))
      text += character;
    else
      text += "\\x" + llvm::toHex(StringRef(&character, 1));
  return text + "\"";
}

static void describeSignature(raw_ostream &stream, const CompiledCode &code) {
  for (auto [index, type, use] :
       llvm::enumerate(code.argumentTypes, code.argumentUses)) {
    stream << "//   argument " << index << ": " << type.str();
    if (use.isFrozen)
      stream << ", frozen";
    if (use.isState())
      stream << ", state that is result " << use.stateResult;
    stream << "\n";
  }
  for (auto [index, type] : llvm::enumerate(code.resultTypes))
    stream << "//   result " << index << ": " << type.str()
           << (code.statusResult == static_cast<int64_t>(index)
                   ? ", the step's status\n"
                   : "\n");
}

void mlir::amp::writeHeader(raw_ostream &stream, const Library &library) {
  const std::string &prefix = library.prefix;
  stream << kHeaderMark << ": the function " << quote(library.code.name)
         << ", in " << library.type << ", for " << library.target.cpu
         << ".\n//\n";
  describeSignature(stream, library.code);

  stream << "\n#ifndef AMP_COMPILED_" << prefix << "_H\n#define AMP_COMPILED_"
         << prefix << "_H\n\n"
         << kTypes.substr(kTypes.find("#ifndef")) << "\n"
         << "#if AMP_LIBRARY_FORMAT != " << AMP_LIBRARY_FORMAT << "\n"
         << "#error \"an earlier header is from another version of "
            "amp-compile\"\n#endif\n\n"
         << "enum {\n  " << prefix
         << "_argument_count = " << library.code.argumentTypes.size() << ",\n  "
         << prefix << "_result_count = " << library.code.resultTypes.size()
         << "\n};\n"
         << llvm::join(llvm::split(kDeclarations, '$'), prefix) << "\n#endif\n";
}
