//===- RandomGraphTest.cpp - Both passes on seeded graphs -----------------===//

#include "BruteForce.h"
#include "Fixture.h"
#include "Precision/Assignment.h"

#include "llvm/Support/FormatVariadic.h"

#include <random>

using namespace mlir;
using namespace mlir::amp;

/// Each `$` stands for some earlier value.
constexpr StringLiteral kRandomOps[] = {
    "linalg.matmul ins($, $ : !t, !t) outs(%zeros : !t) -> !t",
    "linalg.matmul ins($, %w : !t, !t) outs($ : !t) -> !t",
    "dnn.matmul ins($, $ : !t, !t) outs(%out : !t) -> !t",
    "dnn.matmul ins($, %w : !t, !t) outs(%out : !t) post_ops [tanh] -> !t",
    "dnn.matmul ins($, $ : !t, !t) outs($ : !t) post_ops [sum, relu] -> !t",
    "dnn.softmax ins($ : !t) outs(%out : !t) {axis = 1} -> !t",
    "linalg.add ins($, $ : !t, !t) outs(%out : !t) -> !t",
    "linalg.max ins($, %zeros : !t, !t) outs($ : !t) -> !t",
    "linalg.copy ins($ : !t) outs(%out : !t) -> !t",
    "linalg.exp ins($ : !t) outs(%out : !t) -> !t",
    "linalg.abs {amp.precision = \"f32\"} ins($ : !t) outs(%out : !t) -> !t",
    "linalg.transpose ins($ : !t) outs(%out : !t) permutation = [1, 0]",
    "linalg.map { arith.mulf } ins($, $ : !t, !t) outs(%out : !t)",
    "linalg.map { arith.divf } ins($, $ : !t, !t) outs(%out : !t)",
    "linalg.map { math.tanh } ins($ : !t) outs($ : !t)",
    "arith.subf $, $ : !t",
    "arith.select %flag, $, $ : !t",
    "math.sin $ : !t",
    "arith.sitofp %integers : tensor<2x2xi32> to !t",
    "arith.sitofp %bytes : tensor<2x2xi8> to !t",
    "arith.constant dense<[[0.1, -2.5], [1.0e-9, 3.0]]> : !t",
    "arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : !t",
    "arith.constant dense<200.25> : !t",
    "arith.constant dense<1.0001> : !t",
    "arith.constant dense<1.0e-12> : !t",
    "arith.constant dense<-3.4e38> : !t",
    "func.call @layer($, $) : (!t, !t) -> !t",
};

namespace {

class GraphWriter {
public:
  explicit GraphWriter(unsigned seed) : random(seed) {}

  std::string write();

private:
  /// Mostly a recent value, so that paths are long.
  const std::string &pickValue() {
    size_t reach = std::min<size_t>(random() % 3 ? 3 : 100, values.size());
    return values[values.size() - 1 - random() % reach];
  }

  std::string makeName() { return "%v" + std::to_string(numNames++); }

  void append(StringRef pattern) {
    for (char letter : pattern)
      text += letter == '$' ? pickValue() : std::string(1, letter);
  }

  void writeOps(unsigned count, unsigned depth);
  void writeRegion(unsigned depth, const std::string &argument = "");

  std::mt19937 random;
  std::string text;
  std::vector<std::string> values = {"%w", "%y", "%x"};
  unsigned numNames = 0;
};

using RandomGraphTest = PrecisionTest;

} // namespace

void GraphWriter::writeRegion(unsigned depth, const std::string &argument) {
  size_t outside = values.size();
  if (!argument.empty())
    values.push_back(argument);
  append(" {\n");
  writeOps(random() % 5, depth + 1);
  append("scf.yield $ : !t }");
  values.resize(outside);
}

void GraphWriter::writeOps(unsigned count, unsigned depth) {
  while (count--) {
    std::string result = makeName();
    append(result + " = ");
    unsigned choice = depth < 2 ? random() % 16 : 2;
    if (choice == 0) {
      std::string state = makeName();
      append("scf.for " + makeName() + " = %n to %m step %n iter_args(" +
             state + " = $) -> !t");
      writeRegion(depth, state);
    } else if (choice == 1) {
      append("scf.if %flag -> !t");
      writeRegion(depth);
      append(" else");
      writeRegion(depth);
    } else {
      append(kRandomOps[random() % std::size(kRandomOps)]);
    }
    append("\n");
    values.push_back(result);
  }
}

std::string GraphWriter::write() {
  append(R"(
    !t = tensor<2x2xf32>
    func.func private @layer(%x: !t, %w: !t) -> !t {
      %out = tensor.empty() : !t
      %y = dnn.matmul ins(%x, %w : !t, !t) outs(%out : !t) -> !t
      return %y : !t
    }
    func.func @main(%x: !t, %y: !t, %w: !t {amp.frozen},
                    %integers: tensor<2x2xi32>, %bytes: tensor<2x2xi8>,
                    %flag: i1, %n: index, %m: index) -> (!t, !t) {
      %zero = arith.constant 0.0 : f32
      %out = tensor.empty() : !t
      %zeros = linalg.fill ins(%zero : f32) outs(%out : !t) -> !t
  )");
  writeOps(2 + random() % 16, 0);
  append("return $, $ : !t, !t }");
  return text;
}

static StringRef getMainSignature(StringRef printed) {
  return printed.split("@main").second.split('\n').first;
}

TEST_F(RandomGraphTest, VerifiesKeepsItsSignatureAndIsStable) {
  constexpr unsigned kNumGraphs = 300;
  unsigned numChanged = 0;
  for (unsigned seed : llvm::seq(kNumGraphs)) {
    std::string source = GraphWriter(seed).write();
    std::string original = narrow(source, "f32");
    for (const char *type : {"bf16", "f16"}) {
      SCOPED_TRACE(
          llvm::formatv("seed {0}, {1}:\n{2}", seed, type, original).str());
      std::string once = narrow(source, type);
      ASSERT_FALSE(once.empty());
      ASSERT_EQ(getMainSignature(once), getMainSignature(original));
      EXPECT_EQ(narrow(once, type), once);
      numChanged += once != original;
    }
  }
  EXPECT_GT(numChanged, kNumGraphs);
}

TEST_F(RandomGraphTest, CostsWhatBruteForceFinds) {
  FloatType type = BFloat16Type::get(&context);
  unsigned numSearched = 0;
  for (unsigned seed : llvm::seq(600U)) {
    auto module =
        parseSourceString<ModuleOp>(GraphWriter(seed).write(), &context);
    PortGraph graph(*module, type);
    Assignment assignment = assignPrecision(graph, Policy(type));
    const PlacementProblem &problem = assignment.problem;
    size_t numOpen = problem.wide.size() - problem.wide.count();
    if (problem.wide.size() > 64 || numOpen > 14)
      continue;
    ASSERT_EQ(getScore(problem, toMask(assignment.narrow)),
              findBestScore(problem))
        << "seed " << seed;
    numSearched += numOpen > 2;
  }
  EXPECT_GT(numSearched, 100U);
}
