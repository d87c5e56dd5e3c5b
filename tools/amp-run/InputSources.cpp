//===- InputSources.cpp - Which file or member is which argument ----------===//

#include "InputSources.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/WithColor.h"

using namespace mlir;
using namespace mlir::amp;
using llvm::createStringError;

using Members = std::vector<NpzMember>;

constexpr size_t kMembersListed = 10;

llvm::Expected<InputSource> mlir::amp::openSource(StringRef path) {
  if (llvm::sys::fs::is_directory(path))
    return InputSource{path.str(), nullptr, std::nullopt};
  auto contents = llvm::MemoryBuffer::getFile(path, /*IsText=*/false,
                                              /*RequiresNullTerminator=*/false);
  if (!contents)
    return createStringError("cannot read '" + path +
                             "': " + contents.getError().message());
  return InputSource{path.str(), std::move(*contents), std::nullopt};
}

static std::string listMembers(ArrayRef<NpzMember> members) {
  SmallVector<std::string> names;
  for (const NpzMember &member : members.take_front(kMembersListed))
    names.push_back("'" + member.name + "'");
  if (members.size() > kMembersListed)
    names.push_back("...");
  return llvm::join(names, ", ");
}

static const NpzMember *findMember(ArrayRef<NpzMember> members,
                                   StringRef name) {
  const NpzMember *found = llvm::find_if(
      members, [&](const NpzMember &member) { return member.name == name; });
  return found == members.end() ? nullptr : found;
}

/// The N of "arr_N", which is what numpy.savez calls an array without a name.
static std::optional<uint64_t> getPosition(const NpzMember &member) {
  StringRef name = member.name;
  uint64_t position = 0;
  if (!name.consume_front("arr_") || name.getAsInteger(10, position))
    return std::nullopt;
  return position;
}

/// The members that are named after the next arguments, if that accounts for
/// all the members or all the arguments.
static std::optional<Members> matchByName(ArrayRef<NpzMember> members,
                                          ArrayRef<std::string> names) {
  Members matched;
  for (const std::string &name : names.take_front(members.size())) {
    const NpzMember *member = findMember(members, name);
    if (!member || llvm::count(names, name) > 1)
      return std::nullopt;
    matched.push_back(*member);
  }
  return matched;
}

/// Puts the members of the archive at `path` in the order of their arguments.
static llvm::Expected<Members>
assignMembers(StringRef path, Members members, size_t first, size_t count,
              function_ref<ArrayRef<std::string>()> getNames) {
  auto refuse = [&](const Twine &cause) {
    return createStringError("'" + path + "' " + cause +
                             ": pick each array, as in --input=" + path + ":" +
                             members.front().name);
  };
  size_t unnamed = llvm::count_if(members, getPosition);
  ArrayRef<std::string> names;
  if (unnamed == members.size())
    llvm::stable_sort(members, [](const NpzMember &a, const NpzMember &b) {
      return getPosition(a) < getPosition(b);
    });
  else if (count > 1 || members.size() > 1)
    names = getNames();

  if (!names.empty())
    if (std::optional<Members> matched =
            matchByName(members, names.drop_front(first)))
      return std::move(*matched);
  if (members.size() > count - first)
    return refuse(llvm::formatv("holds {0} arrays ({1}), but there is room "
                                "for only {2} among the arguments",
                                members.size(), listMembers(members),
                                count - first));
  if (unnamed == members.size()) {
    for (auto [index, member] : llvm::enumerate(members))
      if (getPosition(member) != index)
        return refuse(llvm::formatv("has '{0}' in the place of 'arr_{1}'",
                                    member.name, index));
    return members;
  }
  // numpy.savez stores the named ones first, though they were passed last.
  if (unnamed > 0)
    return refuse("holds arrays with and without names (" +
                  listMembers(members) + "), so their order is ambiguous");

  for (auto [index, member] : llvm::enumerate(members)) {
    size_t namesake = llvm::find(names, member.name) - names.begin();
    if (namesake < names.size() && names[first + index] != member.name)
      return refuse(llvm::formatv("is ambiguous, since '{0}' is argument {1} "
                                  "by its name and {2} by its place",
                                  member.name, namesake, first + index));
  }
  if (llvm::any_of(members,
                   [&](const NpzMember &member) {
                     return llvm::is_contained(names, member.name);
                   }) &&
      members.size() > 1)
    return refuse("is ambiguous, since only some of its arrays (" +
                  listMembers(members) + ") are named after arguments");
  if (members.size() > 1)
    llvm::WithColor::note(llvm::errs(), "amp-run")
        << "the arrays of '" << path << "' are not named after the arguments, "
        << "so they go in its order: " << listMembers(members) << "\n";
  return members;
}

std::pair<StringRef, std::optional<StringRef>>
mlir::amp::splitInput(StringRef input) {
  if (!llvm::sys::fs::exists(input))
    for (size_t colon : llvm::reverse(llvm::seq(input.size())))
      if (input[colon] == ':' && llvm::sys::fs::exists(input.take_front(colon)))
        return {input.take_front(colon), input.drop_front(colon + 1)};
  return {input, std::nullopt};
}

llvm::Expected<std::vector<InputSource>>
mlir::amp::findSources(StringRef input, size_t first, size_t count,
                       function_ref<ArrayRef<std::string>()> getNames) {
  auto [path, picked] = splitInput(input);
  llvm::Expected<InputSource> file = openSource(path);
  if (!file)
    return file.takeError();
  if (!file->contents || !isZipArchive(file->contents->getBuffer())) {
    if (picked)
      return createStringError("'" + path +
                               "' is not a .npz file, so it has no array '" +
                               *picked + "'");
    return std::vector{std::move(*file)};
  }

  Members members;
  if (llvm::Error error =
          readNpzMembers(file->contents->getBuffer()).moveInto(members))
    return createStringError("'" + path + "' " + toString(std::move(error)));
  if (picked) {
    const NpzMember *member = findMember(members, *picked);
    if (!member)
      return createStringError("'" + path + "' has no array '" + *picked +
                               "', but " + listMembers(members));
    members = Members{*member};
  } else if (llvm::Error error =
                 assignMembers(path, members, first, count, getNames)
                     .moveInto(members)) {
    return error;
  }
  std::vector<InputSource> sources;
  for (const NpzMember &member : members)
    sources.push_back({file->name + ":" + member.name, file->contents, member});
  return sources;
}
