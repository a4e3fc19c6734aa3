#include "library/results.hpp"

#include <unistd.h>

#include <array>
#include <map>
#include <sstream>

#include "library/resolve.hpp"
#include "report/build.hpp"
#include "report/text.hpp"
#include "report/words.hpp"
#include "symbols/file_source.hpp"
#include "symbols/resolver.hpp"

namespace bt::library {
namespace {

snapshot::BadFreeKind snapshot_kind(backtrack::BadFree::Kind kind) {
  using enum snapshot::BadFreeKind;
  constexpr std::array kinds{double_free, unknown_pointer, interior_pointer, mismatched_size, mismatched_alignment};
  return kinds[static_cast<std::size_t>(kind)];
}

class TrackerSnapshot {
 public:
  explicit TrackerSnapshot(const Findings& findings) {
    snapshot_.process.pid = static_cast<std::uint32_t>(getpid());
    for (const backtrack::Allocation& block : findings.blocks) add_leak(block);
    for (const backtrack::BadFree& bad : findings.bad_frees) add_bad_free(bad, findings.aborted);
    if (findings.unrecorded_bad_frees != 0) {
      snapshot_.notes.push_back(
          {"unrecorded-bad-frees", "The bookkeeping resource had no room to record " +
                                       report::counted(findings.unrecorded_bad_frees, "bad free") + "."});
    }
  }

  const snapshot::Snapshot& get() const { return snapshot_; }

 private:
  snapshot::Place place_of(const Placed& frame) {
    if (frame.module == nullptr) return {.offset = frame.address};
    const auto [entry, fresh] =
        modules_.try_emplace(frame.module, static_cast<snapshot::ModuleIndex>(snapshot_.modules.size()));
    if (fresh) snapshot_.modules.push_back({frame.module->readable_path, frame.module->build_id});
    return {entry->second, frame.offset()};
  }

  snapshot::StackIndex add_stack(const backtrack::Trace& trace) {
    const auto [entry, fresh] =
        stacks_.try_emplace(trace.addresses, static_cast<snapshot::StackIndex>(snapshot_.stacks.size()));
    if (fresh) {
      snapshot::Stack& stack = snapshot_.stacks.emplace_back(snapshot::Stack{.truncated = trace.truncated});
      for (const Placed& frame : place(trace)) stack.frames.push_back(place_of(frame));
    }
    return entry->second;
  }

  void add_leak(const backtrack::Allocation& block) {
    const snapshot::StackIndex stack = add_stack(block.trace);
    const auto [entry, fresh] = groups_.try_emplace({stack, block.alignment}, snapshot_.groups.size());
    if (fresh) {
      snapshot_.groups.push_back(
          {.stack = stack, .allocator = snapshot::Allocator::resource, .alignment = block.alignment});
    }
    snapshot_.groups[entry->second].amount += {block.size, 1};
  }

  void add_bad_free(const backtrack::BadFree& bad, bool aborted) {
    snapshot::BadFree record{.serial = static_cast<std::uint32_t>(snapshot_.bad_frees.size()),
                             .kind = snapshot_kind(bad.kind),
                             .address = os::address_of(bad.memory),
                             .deallocator = snapshot::Deallocator::resource,
                             .claimed_size = bad.size,
                             .claimed_alignment = bad.alignment,
                             .aborted = aborted,
                             .thread_id = snapshot_.process.pid,  // So that the report names no thread.
                             .stack = add_stack(bad.trace)};
    if (bad.block) {
      record.block_address = os::address_of(bad.block->memory);
      record.size = bad.block->size;
      record.alignment = bad.block->alignment;
      record.allocator = snapshot::Allocator::resource;
      record.allocated = add_stack(bad.block->trace);
    }
    if (bad.first_free) record.freed = add_stack(*bad.first_free);
    snapshot_.bad_frees.push_back(std::move(record));
  }

  snapshot::Snapshot snapshot_;
  std::map<const Module*, snapshot::ModuleIndex> modules_;
  std::map<decltype(backtrack::Trace::addresses), snapshot::StackIndex> stacks_;
  std::map<std::pair<snapshot::StackIndex, std::size_t>, std::size_t> groups_;
};

}  // namespace

std::string describe(const Findings& findings, backtrack::Style style) {
  const TrackerSnapshot snapshot(findings);
  symbols::Resolver resolver(symbols::file_source());
  std::ostringstream text;
  report::write_text(text, report::build({&snapshot.get(), 1}, resolver, {}),
                     {.full = style == backtrack::Style::full, .hints = report::Hints::library});
  return std::move(text).str();
}

}  // namespace bt::library
