//===- ArgumentNames.cpp - What the source calls the arguments ------------===//

#include "ArgumentNames.h"
#include "Engine/Frontend.h"
#include "Support/Text.h"
#include "amp/Pipelines/Pipelines.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace mlir::amp;

static StringRef findNameAt(Location location, llvm::SourceMgr &text) {
  if (auto name = location->findInstanceOf<NameLoc>())
    return name.getName();
  const llvm::MemoryBuffer &file = *text.getMemoryBuffer(1);
  auto place = dyn_cast<FileLineColLoc>(location);
  if (!place || place.getFilename() != file.getBufferIdentifier())
    return "";
  const char *start =
      text.FindLocForLineAndColumn(1, place.getLine(), place.getColumn())
          .getPointer();
  StringRef rest(start, start ? file.getBufferEnd() - start : 0);
  if (!rest.consume_front("%"))
    return "";
  return rest.take_while(
      [](char c) { return llvm::isAlnum(c) || StringRef("_$.-").contains(c); });
}

std::vector<std::string>
mlir::amp::readArgumentNames(llvm::MemoryBufferRef source, StringRef entry) {
  DialectRegistry registry;
  registerDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.allowUnregisteredDialects();
  // Compiling has reported all that there is.
  ScopedDiagnosticHandler silence(&context, [](Diagnostic &) {});

  llvm::SourceMgr text;
  text.AddNewSourceBuffer(decodeText(llvm::MemoryBuffer::getMemBuffer(source)),
                          SMLoc());
  OwningOpRef<ModuleOp> module = parseModule(
      llvm::MemoryBuffer::getMemBuffer(*text.getMemoryBuffer(1)), context);
  FailureOr<func::FuncOp> function = failure();
  if (module)
    function = isolateEntry(*module, entry);
  std::vector<std::string> names;
  if (succeeded(function))
    for (BlockArgument argument : function->getArguments())
      names.push_back(findNameAt(argument.getLoc(), text).str());
  return names;
}
