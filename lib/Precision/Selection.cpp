//===- Selection.cpp - The ops that an override is about ------------------===//

#include "Precision/Selection.h"
#include "Support/Locations.h"
#include "Support/Spelling.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Interfaces/CallInterfaces.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

#include <map>

using namespace mlir;
using namespace mlir::amp;

/// What separates the levels of a module path, a name stack or a file position.
constexpr StringLiteral kLevelSeparators = "./:";

/// Marks a module that is one graph of a model, and may list the model's
/// places.
constexpr StringLiteral kPartOfAttrName = "amp.part_of";

/// Whether all of `name` matches: `*` is any text, and `\` quotes what follows.
static bool matchesWholly(StringRef pattern, StringRef name) {
  // Where to go on if the last `*` has to take one more character.
  std::optional<std::pair<StringRef, StringRef>> retry;
  while (!name.empty()) {
    if (pattern.consume_front("*")) {
      retry = {pattern, name};
      continue;
    }
    if (pattern.size() > 1)
      pattern.consume_front("\\");
    if (pattern.consume_front(name.take_front())) {
      name = name.drop_front();
    } else if (retry) {
      retry->second = retry->second.drop_front();
      std::tie(pattern, name) = *retry;
    } else {
      return false;
    }
  }
  return pattern.ltrim('*').empty();
}

/// `name` and, for a place, the levels above it: `a.b.c`, `a.b` and `a`.
static SmallVector<StringRef> listLevels(Subject subject, StringRef name) {
  SmallVector<StringRef> levels = {name};
  if (subject == Subject::Location)
    for (size_t end = name.size();
         (end = name.find_last_of(kLevelSeparators, end)) != StringRef::npos;)
      levels.push_back(name.take_front(end));
  return levels;
}

static bool matchesName(Subject subject, StringRef pattern, StringRef name) {
  // A `$` is quoted only if the `\` before it is not.
  if (StringRef whole = pattern;
      whole.consume_back("$") &&
      (whole.size() - whole.rtrim('\\').size()) % 2 == 0) {
    // This spares most of the work for a pattern that starts with `*`.
    StringRef end = whole.substr(whole.find_last_of("*\\") + 1);
    return name.ends_with(end) && matchesWholly(whole, name);
  }
  return llvm::any_of(listLevels(subject, name), [&](StringRef level) {
    return matchesWholly(pattern, level);
  });
}

namespace {

/// The ops of a module by their names, functions and places. Ops are numbered
/// in pre-order, and a set of them is a bit vector.
class OpIndex {
public:
  explicit OpIndex(ModuleOp module);

  FailureOr<llvm::BitVector> select(const PolicyOverride &entry) const;

  Operation *operator[](unsigned id) const { return ops[id]; }

private:
  using IdsByName = std::map<std::string, SmallVector<unsigned, 1>>;

  const IdsByName &getNames(Subject subject) const {
    return names[static_cast<size_t>(subject)];
  }

  void addOp(Operation *op);
  void findCalls(ModuleOp module);
  llvm::BitVector match(Subject subject, StringRef pattern) const;
  bool mayMatchInOtherPart(Subject subject, StringRef pattern) const;
  void reportUnmatched(Subject subject, const Selector::Pattern &pattern,
                       bool matchesAlone) const;

  /// Adds the ops in the selected ones, and in the functions only they call.
  void addInheritors(llvm::BitVector &selected) const;

  std::vector<Operation *> ops;
  /// By op: the first op after those in it.
  std::vector<unsigned> ends;
  DenseMap<Operation *, unsigned> ids;
  std::array<IdsByName, 3> names;
  /// By private function: its calls, but for those from itself.
  llvm::MapVector<unsigned, SmallVector<unsigned>> calls;
  /// The value of `amp.part_of`, or null if the module is the whole model.
  Attribute partOf;
};

} // namespace

void OpIndex::addOp(Operation *op) {
  unsigned id = ops.size();
  ids[op] = id;
  ops.push_back(op);
  ends.push_back(id + 1);
  // The body of a named linalg op is not in the user's text.
  if (Operation *parent = op->getParentOp();
      isa<linalg::LinalgOp>(parent) &&
      !isa<linalg::GenericOp, linalg::MapOp, linalg::ReduceOp>(parent))
    return;
  auto add = [&](Subject subject, StringRef name) {
    names[static_cast<size_t>(subject)][name.str()].push_back(id);
  };
  add(Subject::Op, op->getName().getStringRef());
  auto function = dyn_cast<FunctionOpInterface>(op);
  if (!function)
    function = op->getParentOfType<FunctionOpInterface>();
  if (function)
    add(Subject::Function, function.getName());
  for (const std::string &place : listPlaces(op->getLoc()))
    add(Subject::Location, place);
}

void OpIndex::findCalls(ModuleOp module) {
  SymbolTableCollection symbols;
  module.walk([&](CallOpInterface call) {
    auto callee = dyn_cast_if_present<SymbolOpInterface>(
        call.resolveCallableInTable(&symbols));
    if (callee && callee.isPrivate() && !callee->isAncestor(call))
      calls[ids.at(callee)].push_back(ids.at(call));
  });
}

OpIndex::OpIndex(ModuleOp module) : partOf(module->getAttr(kPartOfAttrName)) {
  module.getBodyRegion().walk<WalkOrder::PreOrder>(
      [&](Operation *op) { addOp(op); });
  for (unsigned id : llvm::reverse(llvm::seq<unsigned>(ops.size())))
    if (auto parent = ids.find(ops[id]->getParentOp()); parent != ids.end())
      ends[parent->second] = std::max(ends[parent->second], ends[id]);
  findCalls(module);
}

llvm::BitVector OpIndex::match(Subject subject, StringRef pattern) const {
  // Only the names that start as the pattern does need a look.
  StringRef start = pattern.take_front(pattern.find_first_of("*\\$"));
  const IdsByName &byName = getNames(subject);
  llvm::BitVector matched(ops.size());
  for (auto entry = byName.lower_bound(start.str());
       entry != byName.end() && StringRef(entry->first).starts_with(start);
       ++entry)
    if (matchesName(subject, pattern, entry->first))
      for (unsigned id : entry->second)
        matched.set(id);
  return matched;
}

bool OpIndex::mayMatchInOtherPart(Subject subject, StringRef pattern) const {
  auto places = dyn_cast_if_present<ArrayAttr>(partOf);
  if (!places || subject != Subject::Location)
    return partOf != nullptr;
  return llvm::any_of(
      places.getAsValueRange<StringAttr>(),
      [&](StringRef place) { return matchesName(subject, pattern, place); });
}

void OpIndex::reportUnmatched(Subject subject, const Selector::Pattern &pattern,
                              bool matchesAlone) const {
  InFlightDiagnostic error = emitError(pattern.location);
  error << getSubjectName(subject) << " '" << pattern.text << "' ";
  if (matchesAlone) {
    error << "matches nothing that the override's other selectors match";
    return;
  }
  llvm::SetVector<StringRef> candidates;
  for (const auto &entry : getNames(subject))
    candidates.insert_range(listLevels(subject, entry.first));
  if (auto places = dyn_cast_if_present<ArrayAttr>(partOf))
    candidates.insert_range(places.getAsValueRange<StringAttr>());
  error << "matches nothing"
        << suggestSpelling(pattern.text, candidates.getArrayRef());
  if (!llvm::isASCII(pattern.text))
    error.attachNote() << "names are compared byte by byte, and an accent can "
                          "be encoded in two ways";
}

void OpIndex::addInheritors(llvm::BitVector &selected) const {
  for (int id = selected.find_first(); id >= 0;
       id = selected.find_next(ends[id] - 1))
    selected.set(id, ends[id]);
  for (bool changed = true; std::exchange(changed, false);) {
    for (const auto &[callee, callers] : calls) {
      if (selected[callee] ||
          !llvm::all_of(callers, [&](unsigned id) { return selected[id]; }))
        continue;
      selected.set(callee, ends[callee]);
      changed = true;
    }
  }
}

FailureOr<llvm::BitVector> OpIndex::select(const PolicyOverride &entry) const {
  bool isValid = true;
  llvm::BitVector selected(ops.size(), true);
  for (const Selector &selector : entry.selectors) {
    llvm::BitVector matchedByAny(ops.size());
    for (const Selector::Pattern &pattern : selector.patterns) {
      llvm::BitVector matched = match(selector.subject, pattern.text);
      if (matched.none() && !entry.isOptional &&
          !mayMatchInOtherPart(selector.subject, pattern.text)) {
        reportUnmatched(selector.subject, pattern, /*matchesAlone=*/false);
        isValid = false;
      }
      matchedByAny |= matched;
    }
    selected &= matchedByAny;
  }
  if (!isValid)
    return failure();

  for (const Selector &selector : entry.selectors) {
    for (const Selector::Pattern &pattern : selector.patterns) {
      if (!entry.isOptional && !partOf &&
          !match(selector.subject, pattern.text).anyCommon(selected)) {
        reportUnmatched(selector.subject, pattern, /*matchesAlone=*/true);
        return failure();
      }
    }
  }
  addInheritors(selected);
  return selected;
}

FailureOr<DenseMap<Operation *, NamedAttrList>>
mlir::amp::selectOps(ModuleOp module, ArrayRef<PolicyOverride> overrides) {
  DenseMap<Operation *, NamedAttrList> settings;
  if (overrides.empty())
    return settings;
  OpIndex index(module);
  bool isValid = true;
  for (const PolicyOverride &entry : overrides) {
    FailureOr<llvm::BitVector> selected = index.select(entry);
    isValid &= succeeded(selected);
    if (isValid)
      for (unsigned id : selected->set_bits())
        for (NamedAttribute setting : entry.settings)
          settings[index[id]].set(setting.getName(), setting.getValue());
  }
  if (!isValid)
    return failure();
  return settings;
}
