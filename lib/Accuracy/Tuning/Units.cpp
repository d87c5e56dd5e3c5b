//===- Units.cpp - The ops that a policy can tell apart -------------------===//

#include "Accuracy/Tuning/Units.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"

using namespace mlir;
using namespace mlir::amp;

static bool onlyMovesData(StringRef name) {
  return name.starts_with("tensor.") ||
         llvm::is_contained({"linalg.transpose", "linalg.broadcast",
                             "linalg.copy", "linalg.fill", "dnn.reorder"},
                            name);
}

static StringRef getFirstPlace(ArrayRef<std::string> places) {
  return places.empty() ? StringRef() : places.front();
}

/// For `folder/file:1:2`, that is `:1:2` and `/file:1:2`. A name has none.
static SmallVector<StringRef, 2> listEndings(StringRef place) {
  StringRef file = place;
  for (int numbers = 0; numbers < 2; ++numbers) {
    auto [rest, number] = file.rsplit(':');
    if (number.empty() || !llvm::all_of(number, llvm::isDigit))
      return {};
    file = rest;
  }
  SmallVector<StringRef, 2> endings = {place.drop_front(file.size())};
  if (size_t slash = file.rfind('/'); slash != StringRef::npos)
    endings.push_back(place.drop_front(slash));
  return endings;
}

TuningUnits::TuningUnits(ArrayRef<SourceOp> source, ArrayRef<ProbedOp> ops,
                         StringRef report)
    : opCount(ops.size()) {
  indexSource(source);
  group(ops);
  addFoldedNorms(report);
  joinUnlocated();
}

void TuningUnits::indexSource(ArrayRef<SourceOp> source) {
  places.try_emplace("");
  for (const SourceOp &op : source) {
    if (op.places.empty() && !op.isContainer)
      ++places[""].counts[op.name];
    for (const std::string &place : op.places) {
      if (op.isContainer)
        places[place].hasContainer = true;
      else
        ++places[place].counts[op.name];
      places[op.places.front()].aliases.insert(place);
    }
  }
  for (StringRef place : places.keys())
    for (StringRef ending : listEndings(place))
      ++endings[ending];
}

const TuningUnits::Place &TuningUnits::getPlace(StringRef place) const {
  return places.at(place);
}

TuningUnits::Names TuningUnits::listNames(StringRef place) const {
  auto names = llvm::make_first_range(getPlace(place).counts);
  return {names.begin(), names.end()};
}

void TuningUnits::group(ArrayRef<ProbedOp> ops) {
  using Key = std::pair<StringRef, StringRef>;
  auto listKnownPlaces = [&](const ProbedOp &op) {
    return llvm::filter_to_vector(
        op.places, [&](StringRef place) { return places.contains(place); });
  };
  auto getKey = [&](const ProbedOp &op) {
    auto known = listKnownPlaces(op);
    return Key(places.find(getFirstPlace(known))->first(),
               StringRef(op.op).split('+').first);
  };
  std::map<Key, size_t> compiledCounts;
  for (const ProbedOp &op : ops)
    ++compiledCounts[getKey(op)];

  std::map<Key, size_t> ids;
  for (auto [index, op] : llvm::enumerate(ops)) {
    Key key = getKey(op);
    auto &[place, name] = key;
    if (!op.isSwitched || onlyMovesData(name))
      continue;
    // A name selects these ops only if none was raised or fused from another.
    const auto &counts = getPlace(place).counts;
    auto written = counts.find(name.str());
    if (written == counts.end() || written->second < compiledCounts[key] ||
        name == "linalg.generic")
      name = "";
    auto [id, isNew] = ids.try_emplace(key, units.size());
    if (isNew)
      units.push_back({place.str(), {}, {}, {}});
    Unit &unit = units[id->second];
    unit.ops.push_back(index);
    for (const std::string &other : listKnownPlaces(op))
      if (other != place && !getPlace(place).aliases.contains(other))
        unit.fused.insert(other);
  }

  for (const auto &[key, id] : ids) {
    if (!key.second.empty()) {
      units[id].names = {key.second.str()};
      continue;
    }
    for (const std::string &name : listNames(key.first))
      if (ids.count({key.first, name}) == 0)
        units[id].names.insert(name);
  }
}

void TuningUnits::addFoldedNorms(StringRef report) {
  llvm::Expected<llvm::json::Value> parsed = llvm::json::parse(report);
  if (!parsed)
    return llvm::consumeError(parsed.takeError());
  auto readPlaces = [](const llvm::json::Object &op) {
    std::vector<std::string> places;
    for (const llvm::json::Value &place : *op.getArray("places"))
      places.emplace_back(place.getAsString().value_or(""));
    return places;
  };
  llvm::StringMap<Names> norms;
  for (const llvm::json::Value &entry :
       *parsed->getAsObject()->getArray("folds")) {
    const llvm::json::Object &fold = *entry.getAsObject();
    std::vector<std::string> norm = readPlaces(*fold.getObject("norm"));
    if (fold.getBoolean("folded") == true && !norm.empty() &&
        places.contains(norm.front()))
      norms[getFirstPlace(readPlaces(fold))].insert(norm.front());
  }
  for (Unit &unit : units)
    unit.fused.merge(norms.lookup(unit.place));
}

// Ops without a place are selected by their names alone, which selects the ops
// of those names at every place.
void TuningUnits::joinUnlocated() {
  for (Unit &unit : units) {
    if (!unit.place.empty())
      continue;
    for (Unit &other : units) {
      if (other.place.empty() ||
          llvm::none_of(other.names, [&](const std::string &name) {
            return unit.names.count(name) != 0;
          }))
        continue;
      unit.ops.append(other.ops);
      unit.fused.insert(other.place);
      other.ops.clear();
    }
  }
  llvm::erase_if(units, [](const Unit &unit) { return unit.ops.empty(); });
}

llvm::BitVector TuningUnits::expand(const llvm::BitVector &chosen) const {
  llvm::BitVector ops(opCount);
  for (unsigned unit : chosen.set_bits())
    for (size_t op : units[unit].ops)
      ops.set(op);
  return ops;
}

std::string TuningUnits::makePattern(StringRef place) const {
  // With as little of the path as will do, the policy survives a move.
  for (StringRef ending : listEndings(place))
    if (endings.lookup(ending) == 1)
      return "*" + escapePattern(ending) + "$";
  return escapePattern(place) + "$";
}

std::vector<Denial>
TuningUnits::deny(const llvm::BitVector &narrow,
                  const llvm::BitVector &overflowing) const {
  // The places that would select a narrow unit's own op, or what it has fused.
  llvm::StringSet<> owned, shared;
  for (unsigned id : narrow.set_bits()) {
    owned.insert(units[id].place);
    owned.insert_range(getPlace(units[id].place).aliases.keys());
    shared.insert_range(units[id].fused);
  }

  llvm::MapVector<StringRef, Names> denied;
  auto denyWholly = [&](StringRef place) {
    denied[place].merge(listNames(place));
  };
  for (auto [id, unit] : llvm::enumerate(units)) {
    if (narrow[id])
      continue;
    if (owned.contains(unit.place) || unit.place.empty())
      denied[unit.place].insert(unit.names.begin(), unit.names.end());
    else
      denyWholly(unit.place);
    for (const std::string &place : unit.fused)
      if (!owned.contains(place) && !getPlace(place).counts.empty() &&
          (overflowing[id] || !shared.contains(place)))
        denyWholly(place);
  }

  // One override serves all the places that need the same names.
  std::map<Names, std::vector<std::string>> patterns;
  std::vector<Denial> denials;
  for (const auto &[place, names] : denied) {
    if (place.empty()) {
      if (!names.empty())
        denials.push_back({{}, {names.begin(), names.end()}});
      continue;
    }
    bool needsNames = getPlace(place).hasContainer || names != listNames(place);
    patterns[needsNames ? names : Names()].push_back(makePattern(place));
  }
  for (auto &[names, locations] : patterns)
    denials.push_back({std::move(locations), {names.begin(), names.end()}});
  return denials;
}

std::vector<std::string>
TuningUnits::listDenied(const llvm::BitVector &narrow) const {
  llvm::SetVector<StringRef> denied;
  for (auto [id, unit] : llvm::enumerate(units))
    if (!narrow[id])
      denied.insert(unit.place.empty() ? StringRef("unknown location")
                                       : unit.place);
  return {denied.begin(), denied.end()};
}
