#include <doctest/doctest.h>

#include "snapshot/example.hpp"
#include "snapshot/file.hpp"
#include "snapshot/schema.hpp"
#include "support/files.hpp"
#include "support/property.hpp"

namespace bt::snapshot::test {
namespace {

using bt::test::any_below;

/// Draws every field that the schema describes, so a new field is tested as soon as it is stored.
template <class Value>
void draw(Value& value) {
  if constexpr (std::is_same_v<Value, bool>) {
    value = any_below(2) == 1;
  } else if constexpr (requires { Value::last; }) {
    value = static_cast<Value>(any_below(static_cast<std::uint64_t>(Value::last) + 1));
  } else if constexpr (std::is_integral_v<Value> || std::is_enum_v<Value>) {
    value = static_cast<Value>(*rc::gen::arbitrary<std::uint64_t>());
  } else if constexpr (std::is_same_v<Value, std::string>) {
    value.resize(any_below(6));
    for (char& letter : value) draw(letter);
  } else if constexpr (requires { value.has_value(); }) {
    if (any_below(2) == 1) draw(value.emplace());
  } else if constexpr (requires { value.emplace_back(); }) {
    value.resize(any_below(4));
    for (auto& element : value) draw(element);
  } else {
    describe(value, [](std::uint32_t /*number*/, auto& member) { draw(member); });
  }
}

template <class Index>
void bring_in_range(Index& index, std::size_t count) {
  index = static_cast<Index>(static_cast<std::size_t>(index) % count);
}

template <class Index>
void bring_in_range(std::optional<Index>& index, std::size_t count) {
  if (count == 0) index.reset();
  if (index) bring_in_range(*index, count);
}

void bring_in_range(Amount& amount) { amount = {amount.bytes >> 20, amount.blocks >> 20}; }

Snapshot draw_snapshot() {
  Snapshot snapshot;
  describe_sections(snapshot, [](std::uint32_t /*number*/, auto& member) { draw(member); });
  snapshot.stacks.emplace_back();
  const std::size_t stacks = snapshot.stacks.size();

  bring_in_range(snapshot.process.crash, stacks);
  bring_in_range(snapshot.totals.reachable);
  for (Module& module : snapshot.modules) {
    for (char& digit : module.build_id) digit = "0123456789abcdef"[digit & 15];
  }
  for (Stack& stack : snapshot.stacks) {
    for (Place& place : stack.frames) bring_in_range(place.module, snapshot.modules.size());
  }
  for (Root& root : snapshot.roots) bring_in_range(root.place.module, snapshot.modules.size());
  for (std::size_t i = 0; i < snapshot.groups.size(); ++i) {
    Group& group = snapshot.groups[i];
    bring_in_range(group.owner, i);
    bring_in_range(group.root, snapshot.roots.size());
    bring_in_range(group.stack, stacks);
    bring_in_range(group.amount);
    if (group.owner) group.reachability = snapshot[*group.owner].reachability;
  }
  for (BadFree& bad : snapshot.bad_frees) {
    bring_in_range(bad.stack, stacks);
    bring_in_range(bad.allocated, stacks);
    bring_in_range(bad.freed, stacks);
  }
  for (Resource& resource : snapshot.resources) bring_in_range(resource.stack, stacks);
  for (ProfiledSite& site : snapshot.profile) bring_in_range(site.stack, stacks);
  for (HeapError& error : snapshot.heap_errors) {
    bring_in_range(error.stack, stacks);
    bring_in_range(error.allocated, stacks);
    bring_in_range(error.freed, stacks);
    error.exact = error.exact && error.stack;
  }
  return snapshot;
}

}  // namespace

TEST_CASE("snapshots that are written end to end are read back equal") {
  bt::test::check_property([] {
    const std::vector snapshots{draw_snapshot(), draw_snapshot()};
    const bool equal = decode(encode(snapshots[0]) + encode(snapshots[1])) == snapshots;
    RC_ASSERT(equal);
  });
}

TEST_CASE("every field survives being written") {
  CHECK(decode(encode(version_1_example())) == std::vector{version_1_example()});
}

TEST_CASE("a stored file of format version 1 reads as it always did") {
  CHECK(read_file(bt::test::source_path("tests/snapshot/version-1.snapshot")) == std::vector{version_1_example()});
}

TEST_CASE("a stored file of format version 2 reads as it always did") {
  CHECK(read_file(bt::test::source_path("tests/snapshot/version-2.snapshot")) == std::vector{version_2_example()});
}

}  // namespace bt::snapshot::test
