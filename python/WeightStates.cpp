//===- WeightStates.cpp - Prepared weights, for as long as they are right -===//

#include "WeightStates.h"

#include <algorithm>
#include <list>
#include <unordered_map>

namespace mlir::amp::python {

/// One function may serve every layer of a deep model.
constexpr size_t maxStates = 256;

/// Of sets that have most of their weights in common, as when a parameter is
/// replaced again and again and the old ones stay alive.
constexpr size_t maxVariants = 4;

namespace {
struct State {
  const WeightStates *owner;
  uint64_t id;
  WeightStates::Keys keys;
  std::vector<nb::weakref> watchers;
  std::shared_ptr<AmpPrepared> prepared;
};
} // namespace

/// The states of all functions, the most recently used first. They are never
/// destroyed, since Python may have ended by then.
static std::list<State> &getStates() {
  static auto *states = new std::list<State>;
  return *states;
}

WeightStates::~WeightStates() {
  getStates().remove_if(
      [&](const State &state) { return state.owner == this; });
}

std::shared_ptr<AmpPrepared> WeightStates::find(const Keys &keys) const {
  std::list<State> &states = getStates();
  auto found =
      std::find_if(states.begin(), states.end(), [&](const State &state) {
        return state.owner == this && state.keys == keys;
      });
  if (found == states.end())
    return nullptr;
  states.splice(states.begin(), states, found);
  return found->prepared;
}

static bool haveMostInCommon(const WeightStates::Keys &first,
                             const WeightStates::Keys &second) {
  size_t bytes = 0, commonBytes = 0;
  for (size_t index = 0; index < first.size(); ++index) {
    bytes += first[index].samples.size;
    if (first[index].isSameView(second[index]))
      commonBytes += first[index].samples.size;
  }
  return 2 * commonBytes > bytes;
}

void WeightStates::makeRoomFor(const Keys &keys) const {
  std::unordered_map<const char *, const WeightKey *> byAddress;
  for (const WeightKey &key : keys)
    if (key.samples.data)
      byAddress[key.samples.data] = &key;

  size_t count = 0, variants = 0;
  getStates().remove_if([&](const State &state) {
    bool isOwn = state.owner == this;
    auto hasChanged = [&](const WeightKey &old) {
      auto found = byAddress.find(old.samples.data);
      if (found == byAddress.end() || !found->second->isSameView(old) ||
          found->second->samples.size != old.samples.size)
        return false;
      // Another function may be given an alias, whose version is its own.
      return (isOwn && found->second->version != old.version) ||
             old.samples.hash() != old.contents;
    };
    if (std::any_of(state.keys.begin(), state.keys.end(), hasChanged))
      return true;
    return isOwn &&
           ((haveMostInCommon(state.keys, keys) && ++variants >= maxVariants) ||
            ++count >= maxStates);
  });
}

void WeightStates::add(Keys keys, const std::vector<nb::object> &storages,
                       std::shared_ptr<AmpPrepared> prepared) const {
  static uint64_t addedCount = 0;
  State added{this, ++addedCount, std::move(keys), {}, std::move(prepared)};
  nb::object drop = nb::cpp_function([id = added.id](nb::handle) {
    getStates().remove_if([&](const State &state) { return state.id == id; });
  });
  added.watchers.reserve(storages.size());
  for (const nb::object &storage : storages)
    added.watchers.emplace_back(storage, drop);
  // Another thread may have prepared the same weights meanwhile.
  if (!find(added.keys))
    getStates().push_front(std::move(added));
}

size_t WeightStates::size() const {
  return std::count_if(getStates().begin(), getStates().end(),
                       [&](const State &state) { return state.owner == this; });
}

} // namespace mlir::amp::python
