//===- amp-compile.cpp - Compiles an IR file to a shared library ----------===//

#include "Engine/Cancellation.h"
#include "Engine/Compiler.h"
#include "Linker.h"
#include "Support/CompilerFlags.h"
#include "Support/Outputs.h"
#include "Support/Tool.h"
#include "Support/ToolHelp.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace mlir::amp;
using llvm::createStringError;

namespace {
struct CompileFlags : CompilerFlags {
  CompileFlags() : CompilerFlags("amp-compile options") {}

  cl::opt<std::string> output{"o", cl::desc("The shared library to write"),
                              cl::value_desc("model.so"), cl::cat(category)};
  cl::opt<std::string> header{
      "header", cl::desc("The C header to write (default: beside the library)"),
      cl::value_desc("model.h"), cl::cat(category)};
  cl::opt<std::string> prefix{
      "prefix",
      cl::desc("What the C names start with (default: the library's name)"),
      cl::value_desc("name"), cl::cat(category)};
  cl::opt<std::string> cpu{
      "cpu",
      cl::desc("The CPU to compile for, such as x86-64-v3 or sapphirerapids "
               "(default: native, this one)"),
      cl::value_desc("name"), cl::init("native"), cl::cat(category)};
  cl::opt<std::string> runtimePath{
      "runtime-path",
      cl::desc("Where the library looks for libAmpRuntime: a folder, $ORIGIN, "
               "or nothing (default: where this tool's is)"),
      cl::value_desc("folder"), cl::cat(category)};
  cl::opt<std::string> linker{
      "linker", cl::desc("The linker (default: ld, ld.lld, ld.bfd or mold)"),
      cl::value_desc("program"), cl::cat(category)};
};
} // namespace

static bool isIdentifierCharacter(char character) {
  return llvm::isAlnum(character) || character == '_';
}

/// "out/libres-net.so.1" gives "res-net".
static StringRef getLibraryName(StringRef path) {
  StringRef name = llvm::sys::path::filename(path);
  size_t suffix = name.rfind(".so");
  bool hasSuffix = suffix != StringRef::npos &&
                   (name.ends_with(".so") || name[suffix + 3] == '.');
  name = hasSuffix ? name.take_front(suffix) : name;
  if (name != "lib")
    name.consume_front("lib");
  return name;
}

static llvm::Expected<std::string> choosePrefix(const CompileFlags &flags) {
  std::string prefix = flags.prefix;
  bool isGiven = flags.prefix.getNumOccurrences() > 0;
  if (!isGiven) {
    prefix = getLibraryName(flags.output);
    llvm::transform(prefix, prefix.begin(), [](char character) {
      return character == '-' || character == '.' ? '_' : character;
    });
  }
  if (!prefix.empty() && llvm::isAlpha(prefix.front()) &&
      llvm::all_of(prefix, isIdentifierCharacter))
    return prefix;
  return createStringError(
      "'" + prefix + "' cannot start the C names, which need a letter and " +
      "then letters, digits or '_'" + (isGiven ? "" : ": give a --prefix"));
}

static llvm::Expected<std::string> chooseHeaderPath(const CompileFlags &flags) {
  if (flags.header.getNumOccurrences() > 0)
    return flags.header;
  bool isDevice = false;
  if (!llvm::sys::fs::is_other(flags.output, isDevice) && isDevice)
    return createStringError("the header cannot go beside '" + flags.output +
                             "': give a --header");
  SmallString<128> path = llvm::sys::path::parent_path(flags.output);
  llvm::sys::path::append(path, getLibraryName(flags.output) + ".h");
  // The user has not named this file, and may have written it.
  if (llvm::sys::fs::is_regular_file(path))
    if (auto earlier = llvm::MemoryBuffer::getFile(path);
        earlier && (*earlier)->getBufferSize() > 0 &&
        !(*earlier)->getBuffer().starts_with(kHeaderMark))
      return createStringError("the header would overwrite '" + path +
                               "', which amp-compile did not write: give a "
                               "--header");
  return path.str().str();
}

static llvm::Error checkRanks(const CompiledCode &code) {
  for (const ArrayType &type :
       llvm::concat<const ArrayType>(code.argumentTypes, code.resultTypes))
    if (type.shape.size() > AMP_VALUE_MAX_RANK)
      return createStringError(
          "a library's arguments and results have at most " +
          Twine(AMP_VALUE_MAX_RANK) + " dimensions, and " + type.str() +
          " has " + Twine(type.shape.size()));
  return llvm::Error::success();
}

static llvm::Error compile(const CompileFlags &flags, Library &library) {
  auto printNotice = [](StringRef text) { llvm::errs() << text << '\n'; };
  CodeOptions options;
  options.entry = flags.entry;
  options.fold = flags.fold;
  options.policyFile = flags.policy;
  options.makeReport = !flags.report.empty();
  options.library = &library.target;
  if (llvm::Error error = options.chooseType(
          flags.type, flags.cpu == "native" ? nullptr : &library.target,
          printNotice))
    return error;
  library.type = options.type;

  auto source = flags.readSource();
  if (!source)
    return source.takeError();
  if (llvm::Error error = runCompilation([&] {
        return compileToCode(std::move(*source), options, printNotice)
            .moveInto(library.code);
      }))
    return error;
  return checkRanks(library.code);
}

static llvm::Error compileAndWrite(const CompileFlags &flags) {
  if (flags.output.empty() || flags.output == "-")
    return createStringError("the library needs a file, as in -o model.so");

  Library library;
  std::string linker, header;
  if (llvm::Error error = choosePrefix(flags).moveInto(library.prefix))
    return error;
  if (llvm::Error error = chooseHeaderPath(flags).moveInto(header))
    return error;
  if (llvm::Error error = Target::find(flags.cpu).moveInto(library.target))
    return error;
  if (llvm::Error error = findLinker(flags.linker).moveInto(linker))
    return error;

  std::unique_ptr<llvm::MemoryBuffer> linked;
  std::vector<Output> outputs = {
      {"the library", flags.output,
       [&](raw_ostream &stream) { stream << linked->getBuffer(); }},
      {"the header", header,
       [&](raw_ostream &stream) { writeHeader(stream, library); }}};
  if (!flags.report.empty())
    outputs.push_back({"the report", flags.report, [&](raw_ostream &stream) {
                         stream << library.code.report;
                       }});
  if (llvm::Error error = checkOutputs(outputs, flags.listInputs()))
    return error;

  if (llvm::Error error = compile(flags, library))
    return error;
  std::string runtimePath = flags.runtimePath.getNumOccurrences() > 0
                                ? flags.runtimePath.getValue()
                                : getRuntimeFolder();
  if (llvm::Error error =
          linkLibrary(library, linker, runtimePath).moveInto(linked))
    return error;
  return writeOutputs(outputs);
}

int main(int argc, char **argv) {
  Tool tool("amp-compile", argc, argv);
  CompileFlags flags;
  describeTool("amp-compile", flags.category,
               {"amp-compile model.mlir -o model.so",
                "amp-compile model.mlir -o model.so --cpu=sapphirerapids "
                "--runtime-path='$ORIGIN'"});
  cl::ParseCommandLineOptions(
      argc, argv,
      "Compiles a function in mixed precision to a shared library and a C "
      "header\n");
  return tool.finish(compileAndWrite(flags));
}
