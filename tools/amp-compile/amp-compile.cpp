//===- amp-compile.cpp - Compiles an IR file to a shared library ----------===//

#include "Engine/Cancellation.h"
#include "Engine/Compiler.h"
#include "Linker.h"
#include "Support/Outputs.h"
#include "Support/ToolHelp.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/WithColor.h"

#include <csignal>

using namespace mlir;
using namespace mlir::amp;
using llvm::createStringError;
namespace cl = llvm::cl;

namespace {
struct CompileFlags {
  cl::OptionCategory category{"amp-compile options"};
  cl::opt<std::string> source{cl::Positional,
                              cl::desc("<IR as text or bytecode, or ->"),
                              cl::init("-"), cl::cat(category)};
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
  cl::opt<std::string> type{
      "type",
      cl::desc("The narrow type (default: auto, the best that the target CPU "
               "has); f32 runs the IR as written"),
      cl::value_desc("auto|bf16|f16|f32"), cl::init("auto"), cl::cat(category)};
  cl::opt<std::string> entry{
      "entry",
      cl::desc("The function to compile (default: main, or else the only "
               "public one)"),
      cl::value_desc("name"), cl::cat(category)};
  cl::opt<bool> fold{
      "fold",
      cl::desc("Fold batch norm into convolutions, unless --fold=false"),
      cl::init(true), cl::cat(category)};
  cl::opt<std::string> policy{
      "policy",
      cl::desc("Changes to the policy that amp-opt --print-policy prints"),
      cl::value_desc("file.yaml"), cl::cat(category)};
  cl::opt<std::string> report{"report",
                              cl::desc("Where each decision and its reason go"),
                              cl::value_desc("file.json"), cl::cat(category)};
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

static std::string getHeaderPath(const CompileFlags &flags) {
  if (flags.header.getNumOccurrences() > 0)
    return flags.header;
  SmallString<128> path = llvm::sys::path::parent_path(flags.output);
  llvm::sys::path::append(path, getLibraryName(flags.output) + ".h");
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

  auto source = llvm::MemoryBuffer::getFileOrSTDIN(flags.source);
  if (!source)
    return createStringError("cannot read '" + flags.source +
                             "': " + source.getError().message());
  if (llvm::Error error = runCompilation([&] {
        return compileToCode(std::move(*source), options, printNotice)
            .moveInto(library.code);
      }))
    return error;
  return checkRanks(library.code);
}

static llvm::Error compileAndWrite(const CompileFlags &flags) {
  if (flags.source.getNumOccurrences() == 0 &&
      llvm::sys::Process::StandardInIsUserInput())
    return createStringError("no IR file was given: see amp-compile --help");
  if (flags.output.empty() || flags.output == "-")
    return createStringError("the library needs a file, as in -o model.so");

  Library library;
  std::string linker;
  if (llvm::Error error = choosePrefix(flags).moveInto(library.prefix))
    return error;
  if (llvm::Error error = Target::find(flags.cpu).moveInto(library.target))
    return error;
  if (llvm::Error error = findLinker(flags.linker).moveInto(linker))
    return error;

  std::unique_ptr<llvm::MemoryBuffer> linked;
  std::vector<Output> outputs = {
      {"the library", flags.output,
       [&](raw_ostream &stream) { stream << linked->getBuffer(); }},
      {"the header", getHeaderPath(flags),
       [&](raw_ostream &stream) { writeHeader(stream, library); }}};
  if (!flags.report.empty())
    outputs.push_back({"the report", flags.report, [&](raw_ostream &stream) {
                         stream << library.code.report;
                       }});
  for (const Output &output : outputs)
    if (llvm::sys::fs::equivalent(output.path, flags.source))
      return createStringError(output.name + " would overwrite the IR in '" +
                               flags.source + "'");
  if (llvm::Error error = checkOutputs(outputs))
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
  llvm::InitLLVM init(argc, argv);
  // A limit on file size should fail the write, not end the process.
  std::signal(SIGXFSZ, SIG_IGN);

  CompileFlags flags;
  describeTool("amp-compile", flags.category,
               {"amp-compile model.mlir -o model.so",
                "amp-compile model.mlir -o model.so --cpu=sapphirerapids "
                "--runtime-path='$ORIGIN'"});
  cl::ParseCommandLineOptions(
      argc, argv,
      "Compiles a function in mixed precision to a shared library and a C "
      "header\n");

  llvm::Error error = compileAndWrite(flags);
  if (!error)
    return EXIT_SUCCESS;
  // The compiler's diagnostics begin with their own place and severity.
  std::string message = toString(std::move(error));
  if (!StringRef(message).split('\n').first.contains("error: "))
    llvm::WithColor::error(llvm::errs(), "amp-compile");
  llvm::errs() << StringRef(message).rtrim() << "\n";
  return EXIT_FAILURE;
}
