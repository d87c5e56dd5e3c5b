//===- Flags.h - The command line -------------------------------*- C++ -*-===//

#ifndef TOOLS_AMP_RUN_FLAGS_H
#define TOOLS_AMP_RUN_FLAGS_H

#include "Engine/Model.h"
#include "Support/CompilerFlags.h"

namespace mlir::amp {

struct Flags : CompilerFlags {
  Flags() : CompilerFlags("amp-run options") {}

  /// Fails if flags do not go together.
  llvm::Error check() const;

  bool compares() const;

  /// Whether a file goes to standard output, which the reports must then leave.
  bool writesToStandardOutput() const;

  CompileOptions getCompileOptions() const;

  /// The IR, the policy and the arguments' files.
  std::vector<InputPath> listAllInputs() const;

  cl::list<std::string> inputs{
      "input",
      cl::desc("The next argument, from x.npy or x.npz:name, or several from "
               "x.npz; those without a file are random. For --compare and "
               "--tune, a folder or an extra first axis holds samples"),
      cl::value_desc("file.npy"), cl::cat(category)};
  cl::list<std::string> outputs{
      "output",
      cl::desc("Where the next result goes, or all of them to one .npz file; "
               "with none, a summary is printed"),
      cl::value_desc("file.npy"), cl::cat(category)};
  cl::opt<uint64_t> seed{"seed",
                         cl::desc("The seed of random arguments (default: 0)"),
                         cl::value_desc("n"), cl::cat(category)};
  cl::opt<unsigned> steps{
      "steps",
      cl::desc("Take this many training steps on the same inputs, and print "
               "each one's loss, scale and status"),
      cl::value_desc("n"), cl::init(1), cl::cat(category)};
  cl::opt<bool> compare{"compare",
                        cl::desc("Print each result's error against f32, the "
                                 "ops that cause it, and the first overflow"),
                        cl::cat(category)};
  cl::opt<unsigned> top{
      "top", cl::desc("The ops that --compare lists (default: 10; 0 for all)"),
      cl::value_desc("n"), cl::init(10), cl::cat(category)};
  cl::opt<std::string> compareJson{
      "compare-json", cl::desc("Compare, and write all the figures here"),
      cl::value_desc("file.json"), cl::cat(category)};
  cl::opt<std::string> html{
      "html",
      cl::desc("Compare, and write a page with the graph and charts here"),
      cl::value_desc("file.html"), cl::cat(category)};
  cl::opt<bool> tune{
      "tune",
      cl::desc("Find the fastest policy whose error is within --max-error"),
      cl::cat(category)};
  cl::opt<double> maxError{
      "max-error",
      cl::desc("The relative L2 error that --tune allows each result"),
      cl::value_desc("number"), cl::cat(category)};
  cl::opt<std::string> tunedPolicy{
      "tuned-policy",
      cl::desc("Where --tune writes its policy (default: standard output)"),
      cl::value_desc("file.yaml"), cl::init("-"), cl::cat(category)};
  cl::opt<unsigned> samples{
      "samples",
      cl::desc(
          "The samples to compare or tune on (default: all that the inputs "
          "hold, or else 1 random one for --compare and 8 for --tune)"),
      cl::value_desc("n"), cl::cat(category)};
  cl::opt<bool> bench{"bench", cl::desc("Print the latency of a call"),
                      cl::cat(category)};
  cl::opt<bool> profile{
      "profile", cl::desc("Print each op's time, types, kernel and GFLOP/s"),
      cl::cat(category)};
  cl::opt<unsigned> runs{
      "runs",
      cl::desc("The calls that --bench and --profile time (default: a "
               "second's worth, and at least 10)"),
      cl::value_desc("n"), cl::cat(category)};
};

} // namespace mlir::amp

#endif // TOOLS_AMP_RUN_FLAGS_H
