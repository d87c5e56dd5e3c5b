//===- OldSyntax.cpp - Telling IR from an older MLIR ----------------------===//

#include "Support/OldSyntax.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Regex.h"

using namespace mlir;

namespace {

struct OldForm {
  StringLiteral pattern;
  StringLiteral change;
};

} // namespace

/// Weights come after what tells an op's form, and may fill megabytes.
constexpr size_t kExaminedLength = 400;

constexpr OldForm kOldForms[] = {
    {R"(^ *(builtin\.)?func (private )?@)", "'func' is now 'func.func'"},
    {R"(linalg\.init_tensor)", "'linalg.init_tensor' is now 'tensor.empty'"},
    {R"(linalg\.pad_tensor)", "'linalg.pad_tensor' is now 'tensor.pad'"},
    {R"(linalg\.tensor_(expand|collapse)_shape)",
     "reshapes have moved to the tensor dialect"},
    {R"(linalg\.elemwise_(unary|binary))",
     "'linalg.elemwise_unary' and 'binary' are now 'linalg.elementwise'"},
    {R"(tensor\.expand_shape %[^ ]+ \[[][0-9, ]*\] *:)",
     "'tensor.expand_shape' now needs 'output_shape'"},
    {R"(tensor\.(un)?pack[ "])", "'pack' and 'unpack' have moved to linalg"},
    {R"(arith\.(max|min)f[ "])",
     "'arith.maxf' and 'minf' are now 'maximumf' and 'minimumf'"},
    {R"(bufferization\.to_memref)",
     "'bufferization.to_memref' is now 'to_buffer'"},
    {R"(opaque<")", "'opaque' constants are now 'dense_resource'"},
    {R"(tosa\.fully_connected)", "TOSA 1.0 has no 'fully_connected'"},
    {R"(tosa\.const"?[() <]*\{value =)",
     "TOSA 1.0 calls a constant's data 'values'"},
    {R"(tosa\.(reshape|slice|tile).*(new_shape|size|multiples) =)",
     "TOSA 1.0 takes shapes as operands"},
    {R"(tosa\.mul.*shift =)",
     "TOSA 1.0 takes the shift of 'mul' as an operand"},
    {R"(tosa\.clamp.*(min|max)_fp =)",
     "TOSA 1.0 calls the bounds of 'clamp' 'min_val' and 'max_val'"},
    {R"re(tosa\.((depthwise_|transpose_)?conv[23]d"?[ (]%[^ ,]+, %[^ ,]+|matmul"?[ (]%[^ ,]+), %[^ ,)]+[ )])re",
     "TOSA 1.0 takes zero points as operands"},
};

std::optional<std::string> mlir::amp::explainOldSyntax(StringRef text) {
  std::vector<llvm::Regex> patterns;
  for (const OldForm &form : kOldForms)
    patterns.emplace_back(form.pattern);
  size_t number = 0;
  for (StringRef line : llvm::split(text, '\n')) {
    ++number;
    StringRef code = line.take_front(kExaminedLength).split("//").first;
    for (auto [form, pattern] : llvm::zip_equal(kOldForms, patterns))
      if (pattern.match(code))
        return llvm::formatv("line {0} is from an older MLIR: {1}. Export the "
                             "model again with a producer built on MLIR 21",
                             number, form.change)
            .str();
  }
  return std::nullopt;
}
