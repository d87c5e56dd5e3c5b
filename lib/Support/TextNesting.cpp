//===- TextNesting.cpp - How deeply the text of IR is nested --------------===//

#include "Support/Limits.h"
#include "Support/Nesting.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

using namespace mlir;
using namespace mlir::amp;

llvm::Error Extent::check() const {
  if (depth > kMaxNesting)
    return llvm::createStringError("the IR is nested more than " +
                                   Twine(kMaxNesting) + " levels deep");
  if (parts > kMaxExpansion)
    return llvm::createStringError("an attribute or a type has more than " +
                                   Twine(kMaxExpansion) + " parts");
  return llvm::Error::success();
}

namespace {
/// Follows brackets, aliases and the operators of affine expressions, each of
/// which takes the parser or its result one level down.
class NestingScanner {
public:
  explicit NestingScanner(StringRef text) : rest(text) {}

  /// Stops at the end, or where a limit is passed.
  llvm::Error scan();
  StringRef getRest() const { return rest; }

private:
  struct Bracket {
    char opener;
    /// Since the last comma.
    int64_t operators = 0;
  };

  void skipString();
  StringRef takeName(const char *start, StringRef punctuation);
  void scanAlias(StringRef name);
  void noteOperator();
  void close(char opener);
  void descend() { reach({}, ++depth); }
  void reach(Extent part, int64_t levels);

  StringRef rest;
  SmallVector<Bracket> brackets;
  int64_t depth = 0;
  llvm::StringMap<Extent> aliases;
  /// The alias whose definition came last, until an op begins.
  Extent *defined = nullptr;
  /// The most that any place has reached.
  Extent largest;
};
} // namespace

void NestingScanner::skipString() {
  // A string may be a model's weights, so the search must be quick.
  while (!rest.empty()) {
    StringRef body = rest.take_front(rest.find('"'));
    rest = rest.substr(body.size() + 1);
    if ((body.size() - body.rtrim('\\').size()) % 2 == 0)
      return;
  }
}

StringRef NestingScanner::takeName(const char *start, StringRef punctuation) {
  rest = rest.drop_while(
      [&](char c) { return llvm::isAlnum(c) || punctuation.contains(c); });
  return {start, static_cast<size_t>(rest.data() - start)};
}

void NestingScanner::reach(Extent part, int64_t levels) {
  largest.depth = std::max(largest.depth, levels + part.depth);
  if (defined)
    defined->depth = std::max(defined->depth, levels + part.depth);
}

void NestingScanner::scanAlias(StringRef name) {
  StringRef next = rest.ltrim();
  while (next.starts_with("//"))
    next = next.substr(next.find_first_of("\n\r")).ltrim();
  if (brackets.empty() && next.starts_with("=")) {
    defined = &(aliases[name] = {});
    return;
  }
  auto found = aliases.find(name);
  if (found == aliases.end())
    return;
  reach(found->second, depth);
  if (defined) {
    defined->parts += found->second.parts;
    largest.parts = std::max(largest.parts, defined->parts);
  }
}

void NestingScanner::noteOperator() {
  if (brackets.empty() || !StringRef("([").contains(brackets.back().opener))
    return;
  ++brackets.back().operators;
  descend();
}

/// A `<` need not be a bracket, so any other closes it too.
void NestingScanner::close(char opener) {
  while (!brackets.empty() &&
         (opener != '<' || brackets.back().opener == '<')) {
    Bracket closed = brackets.pop_back_val();
    depth -= 1 + closed.operators;
    if (closed.opener != '<' || opener == '<')
      return;
  }
}

llvm::Error NestingScanner::scan() {
  constexpr StringLiteral openers = "([{<", closers = ")]}>";
  while (!rest.empty() && largest.depth <= kMaxNesting &&
         largest.parts <= kMaxExpansion) {
    const char *start = rest.data();
    char c = rest.front();
    rest = rest.drop_front();
    if (c == ' ' || llvm::isDigit(c) || (c == '-' && rest.consume_front(">")) ||
        (c == '<' && rest.consume_front("=")))
      continue;
    if (c == '"') {
      skipString();
      if (brackets.empty() && rest.starts_with("("))
        defined = nullptr;
    } else if (c == '/' && rest.starts_with("/")) {
      rest = rest.substr(rest.find_first_of("\n\r"));
    } else if (c == '#' || c == '!') {
      scanAlias(takeName(start, "_$.-"));
    } else if (c == '%' || c == '@') {
      defined = brackets.empty() ? nullptr : defined;
    } else if (llvm::isAlpha(c) || c == '_') {
      StringRef word = takeName(start, "_$.");
      if (word == "floordiv" || word == "ceildiv" || word == "mod")
        noteOperator();
      else if (word == "module" && brackets.empty())
        defined = nullptr;
    } else if (c == '+' || c == '-' || c == '*') {
      noteOperator();
    } else if (c == ',' && !brackets.empty()) {
      depth -= std::exchange(brackets.back().operators, 0);
    } else if (openers.contains(c)) {
      brackets.push_back({c});
      descend();
    } else if (size_t kind = closers.find(c); kind != StringRef::npos) {
      close(openers[kind]);
    }
  }
  return largest.check();
}

llvm::Error mlir::amp::checkTextNesting(StringRef text) {
  NestingScanner scanner(text);
  llvm::Error error = scanner.scan();
  if (!error)
    return error;
  size_t line = text.drop_back(scanner.getRest().size()).count('\n') + 1;
  return llvm::createStringError(llvm::toString(std::move(error)) +
                                 ", in line " + Twine(line));
}
