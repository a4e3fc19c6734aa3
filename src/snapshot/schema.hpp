// The snapshot's format: a fixed header, then one message in Protocol Buffers' wire format.
// Each field's number stands here once, for the writer and the reader alike. Add fields; never renumber them.
#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <type_traits>

#include "snapshot/records.hpp"

namespace bt::snapshot {

inline constexpr std::string_view magic{
    "\x89"
    "BTSNAP\n",
    8};
inline constexpr std::uint32_t format_version = 2;

/// Little-endian, as are the processors that backtrack runs on.
struct Header {
  std::array<char, 8> magic;
  std::uint32_t version;
  std::uint32_t checksum;  ///< Of the message.
  std::uint64_t size;      ///< Of the message.
};
static_assert(sizeof(Header) == 24);

/// FNV-1a, 32 bits.
constexpr std::uint32_t checksum(std::string_view bytes) {
  std::uint32_t hash = 2166136261U;
  for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * 16777619U;
  return hash;
}

/// The fields of the outermost message.
enum class Section : std::uint32_t {
  process = 1,
  totals,
  module,
  stack,
  root,
  group,
  bad_free,
  note,
  heap_error,
  guarded,
  resource,
  memory,
  timeline,
  profiled_site
};

template <class Record, class Wanted>
concept Is = std::same_as<std::remove_const_t<Record>, Wanted>;

template <class Record, template <class> class Wanted>
inline constexpr bool is_form_of = false;
template <class Storage, template <class> class Wanted>
inline constexpr bool is_form_of<Wanted<Storage>, Wanted> = true;

template <class Record, template <class> class Wanted>
concept FormOf = is_form_of<std::remove_const_t<Record>, Wanted>;

// Each `describe` calls `field(number, member)` for every member of a record.

void describe(Is<Amount> auto& amount, auto&& field) {
  field(1U, amount.bytes);
  field(2U, amount.blocks);
}

void describe(Is<Place> auto& place, auto&& field) {
  field(1U, place.module);
  field(2U, place.offset);
}

void describe(Is<Totals> auto& totals, auto&& field) {
  field(1U, totals.reachable);
  field(2U, totals.reachable_listed);
  field(3U, totals.held_by_exit);
}

void describe(FormOf<BasicModule> auto& module, auto&& field) {
  field(1U, module.path);
  field(2U, module.build_id);
}

void describe(FormOf<BasicStack> auto& stack, auto&& field) {
  field(1U, stack.frames);
  field(2U, stack.truncated);
  field(3U, stack.sampling);
}

void describe(FormOf<BasicRoot> auto& root, auto&& field) {
  field(1U, root.kind);
  field(2U, root.place);
  field(3U, root.name);
}

void describe(Is<Group> auto& group, auto&& field) {
  field(1U, group.reachability);
  field(2U, group.owner);
  field(3U, group.root);
  field(4U, group.stack);
  field(5U, group.allocator);
  field(6U, group.alignment);
  field(7U, group.amount);
  field(8U, group.resized);
}

void describe(FormOf<BasicBadFree> auto& bad, auto&& field) {
  field(1U, bad.serial);
  field(2U, bad.kind);
  field(3U, bad.count);
  field(4U, bad.address);
  field(5U, bad.deallocator);
  field(6U, bad.claimed_size);
  field(7U, bad.claimed_alignment);
  field(8U, bad.aborted);
  field(9U, bad.thread_id);
  field(10U, bad.thread_name);
  field(11U, bad.stack);
  field(12U, bad.block_address);
  field(13U, bad.size);
  field(14U, bad.alignment);
  field(15U, bad.allocator);
  field(16U, bad.allocated);
  field(17U, bad.freed);
}

void describe(FormOf<BasicHeapError> auto& error, auto&& field) {
  field(1U, error.serial);
  field(2U, error.kind);
  field(3U, error.access);
  field(4U, error.count);
  field(5U, error.address);
  field(6U, error.exact);
  field(7U, error.guarded);
  field(8U, error.aborted);
  field(9U, error.thread_id);
  field(10U, error.thread_name);
  field(11U, error.stack);
  field(12U, error.block_address);
  field(13U, error.size);
  field(14U, error.allocator);
  field(15U, error.allocated);
  field(16U, error.freed);
}

void describe(Is<GuardCoverage> auto& coverage, auto&& field) {
  field(1U, coverage.blocks);
  field(2U, coverage.all_blocks);
  field(3U, coverage.sites);
  field(4U, coverage.all_sites);
}

void describe(FormOf<BasicResource> auto& resource, auto&& field) {
  field(1U, resource.kind);
  field(2U, resource.bytes);
  field(3U, resource.what);
  field(4U, resource.stack);
}

void describe(FormOf<BasicMemory> auto& memory, auto&& field) {
  field(1U, memory.allocator);
  field(2U, memory.peak_resident);
  field(3U, memory.live);
  field(4U, memory.idle);
  field(5U, memory.mapped);
  field(6U, memory.stacks);
  field(7U, memory.files);
  field(8U, memory.backtrack);
  field(9U, memory.other);
}

void describe(Is<ProfiledSite> auto& site, auto&& field) {
  field(1U, site.stack);
  field(2U, site.allocator);
  field(3U, site.tally.allocated);
  field(4U, site.tally.temporary);
  field(5U, site.tally.at_peak);
}

void describe(FormOf<BasicTimeline> auto& timeline, auto&& field) {
  field(1U, timeline.interval);
  field(2U, timeline.sizes);
}

void describe(FormOf<BasicNote> auto& note, auto&& field) {
  field(1U, note.kind);
  field(2U, note.text);
}

void describe(FormOf<BasicProcess> auto& process, auto&& field) {
  field(1U, process.event);
  field(2U, process.time);
  field(3U, process.pid);
  field(4U, process.parent_pid);
  field(5U, process.pid_namespace);
  field(6U, process.descendant);
  field(7U, process.executable);
  field(8U, process.command);
  field(9U, process.directory);
  field(10U, process.exit_code);
  field(11U, process.signal);
  field(12U, process.crash);
  field(13U, process.unchecked);
  field(14U, process.suppressions);
  field(15U, process.lsan_options);
  field(16U, process.runs_command);
  field(17U, process.junk_pointer);
  field(18U, process.sample_interval);
}

/// Calls `field(number, member)` for every member of a Snapshot.
void describe_sections(auto& snapshot, auto&& field) {
  const auto section = [&](Section number, auto& member) { field(static_cast<std::uint32_t>(number), member); };
  section(Section::process, snapshot.process);
  section(Section::totals, snapshot.totals);
  section(Section::module, snapshot.modules);
  section(Section::stack, snapshot.stacks);
  section(Section::root, snapshot.roots);
  section(Section::group, snapshot.groups);
  section(Section::bad_free, snapshot.bad_frees);
  section(Section::note, snapshot.notes);
  section(Section::heap_error, snapshot.heap_errors);
  section(Section::guarded, snapshot.guarded);
  section(Section::resource, snapshot.resources);
  section(Section::memory, snapshot.memory);
  section(Section::timeline, snapshot.timeline);
  section(Section::profiled_site, snapshot.profile);
}

}  // namespace bt::snapshot
