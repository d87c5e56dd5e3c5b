//===- Text.cpp - Targets that read IR and policies -----------------------===//

#include "Support/Text.h"
#include "Fuzz.h"
#include "Precision/ModelRegistry.h"
#include "Precision/Selection.h"
#include "Support/Limits.h"
#include "Support/Nesting.h"
#include "Support/OldSyntax.h"
#include "amp/Dialect/Amp/AmpDialect.h"
#include "amp/Dialect/Dnn/DnnOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/Parser/Parser.h"

using namespace mlir;
using namespace mlir::amp;

constexpr StringLiteral kBytecodeMagic = "ML\xEFR";

namespace {
/// A context that keeps its last error. It has few of upstream's dialects,
/// since their parsers are not under test.
struct Session {
  /// Contexts are slow to make but only grow, so one serves many inputs.
  static Session &get();

  Session() {
    context.loadDialect<AmpDialect, dnn::DnnDialect, arith::ArithDialect,
                        func::FuncDialect>();
    context.allowUnregisteredDialects();
    context.printOpOnDiagnostic(false);
    context.getDiagEngine().registerHandler(
        [this](Diagnostic &diagnostic) { lastError = diagnostic.str(); });
  }

  /// MLIR's lexer needs the null that ends a `std::string`.
  OwningOpRef<ModuleOp> parse(const std::string &text) {
    return parseSourceString<ModuleOp>(text, &context);
  }

  /// Returns `isAccepted`.
  bool checkVerdict(bool isAccepted) const {
    fuzz::require(isAccepted || !lastError.empty(), "a refusal to say why");
    return isAccepted;
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  std::string lastError;
};
} // namespace

Session &Session::get() {
  constexpr unsigned kInputsPerContext = 2000;
  static std::unique_ptr<Session> session;
  static unsigned numInputs = 0;
  if (numInputs++ % kInputsPerContext == 0)
    session = std::make_unique<Session>();
  session->lastError.clear();
  return *session;
}

static std::string printModule(ModuleOp module) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  module.print(stream, OpPrintingFlags().assumeVerified());
  return text;
}

bool fuzz::readDialects(StringRef bytes) {
  // Bytecode has no syntax of ours.
  if (bytes.starts_with(kBytecodeMagic))
    return false;
  Session &session = Session::get();
  OwningOpRef<ModuleOp> module = session.parse(bytes.str());
  if (!session.checkVerdict(bool(module)))
    return false;
  std::string printed = printModule(*module);
  OwningOpRef<ModuleOp> again = session.parse(printed);
  require(bool(again),
          "printed IR to parse: " + session.lastError + "\n" + printed);
  return true;
}

bool fuzz::readNesting(StringRef bytes) {
  // MLIR's reader of bytecode does not survive damaged files. It stops at this
  // version, which is too new, so only our scan of the sections sees the rest.
  std::string text = bytes.str();
  if (bytes.starts_with(kBytecodeMagic)) {
    text.replace(kBytecodeMagic.size(), 1, "\xFF");
  } else if (auto [head, rest] = bytes.split('\0'); rest.size() <= 16) {
    // A short ending is repeated, so that small inputs reach the limit.
    text = head;
    for (int64_t count = 0; count <= kMaxNesting; ++count)
      text += rest;
  }
  return !llvm::errorToBool(checkNesting({text, "input"}, DialectRegistry()));
}

bool fuzz::readOldSyntax(StringRef encoded) {
  std::unique_ptr<llvm::MemoryBuffer> text =
      decodeText(llvm::MemoryBuffer::getMemBufferCopy(encoded));
  StringRef bytes = text->getBuffer();
  std::optional<std::string> hint = explainOldSyntax(bytes);
  if (!hint)
    return false;
  StringRef rest = *hint;
  size_t line = 0;
  require(rest.consume_front("line ") && !rest.consumeInteger(10, line) &&
              line >= 1 && line <= bytes.count('\n') + 1,
          "the hint to name a line of the text");
  return true;
}

/// What patterns are matched against.
constexpr StringLiteral kSelectedModule = R"(
  func.func private @layer() {
    "linalg.matmul"() : () -> () loc("second")
    return loc("a*b\\c$")
  }
  func.func @main() {
    "math.exp"() : () -> () loc("stem.norm")
    func.call @layer() : () -> () loc("blocks.10/third")
    "linalg.matmul"() : () -> () loc(fused["tête", callsite("f" at "net.py":7:3)])
    return
  })";

bool fuzz::readPolicy(StringRef bytes) {
  Session &session = Session::get();
  FailureOr<PolicyFile> file =
      parsePolicyFile(bytes, StringAttr::get(&session.context, "policy"));
  if (!session.checkVerdict(succeeded(file)))
    return false;
  OwningOpRef<ModuleOp> module = session.parse(kSelectedModule.str());
  return session.checkVerdict(succeeded(selectOps(*module, file->overrides)));
}

constexpr StringLiteral kHloProducts = R"(
  !t = tensor<2x3x4xf32>
  func.func @main(%x: !t) {
    %0 = "stablehlo.dot_general"(%x, %x) : (!t, !t) -> !t
    %1 = "stablehlo.convolution"(%x, %x) : (!t, !t) -> !t
    return
  })";

bool fuzz::readStableHloAttribute(StringRef bytes) {
  Session &session = Session::get();
  MLIRContext *context = &session.context;
  auto numbers = OpaqueAttr::get(StringAttr::get(context, "stablehlo"), bytes,
                                 NoneType::get(context));
  OwningOpRef<ModuleOp> module = session.parse(kHloProducts.str());
  bool isAccepted = false;
  module->walk([&](Operation *op) {
    if (op->isRegistered())
      return;
    op->setAttr("dot_dimension_numbers", numbers);
    op->setAttr("dimension_numbers", numbers);
    const OpModel *model = lookupOpModel(op->getName());
    bool isWellFormed = model->getProductSizes(op).has_value();
    bool hasFactors = !model->getFactors(op).empty();
    require(isWellFormed || !hasFactors, "no factors of a malformed op");
    isAccepted |= hasFactors;
  });
  return isAccepted;
}
