#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "snapshot/records.hpp"

namespace bt::snapshot {

struct Owned {
  using Text = std::string;
  template <class T>
  using List = std::vector<T>;
};

using Module = BasicModule<Owned>;
using Stack = BasicStack<Owned>;
using Root = BasicRoot<Owned>;
using BadFree = BasicBadFree<Owned>;
using HeapError = BasicHeapError<Owned>;
using Resource = BasicResource<Owned>;
using Memory = BasicMemory<Owned>;
using Timeline = BasicTimeline<Owned>;
using Note = BasicNote<Owned>;
using Process = BasicProcess<Owned>;

/// All that is known of one process at one moment: plain data, with no names resolved. In one that was read from a
/// file, every index is in range. Equal modules, stacks and groups may occur more than once.
struct Snapshot {
  Process process;
  Totals totals;
  std::vector<Module> modules;
  std::vector<Stack> stacks;
  std::vector<Root> roots;
  std::vector<Group> groups;
  std::vector<BadFree> bad_frees;
  std::vector<Note> notes;
  std::vector<HeapError> heap_errors;
  std::optional<GuardCoverage> guarded;
  std::vector<Resource> resources;
  std::optional<Memory> memory;
  std::optional<Timeline> timeline;  ///< If there is a profile.
  std::vector<ProfiledSite> profile;

  const Module& operator[](ModuleIndex index) const { return modules[static_cast<std::size_t>(index)]; }
  const Stack& operator[](StackIndex index) const { return stacks[static_cast<std::size_t>(index)]; }
  const Root& operator[](RootIndex index) const { return roots[static_cast<std::size_t>(index)]; }
  const Group& operator[](GroupIndex index) const { return groups[static_cast<std::size_t>(index)]; }

  /// Whether its blocks were counted, with a verdict on them or without.
  bool has_census() const { return !process.unchecked || process.unchecked == Unchecked::attached; }

  friend bool operator==(const Snapshot&, const Snapshot&) = default;
};

}  // namespace bt::snapshot
