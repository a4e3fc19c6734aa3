#include "library/results.hpp"

#include <unistd.h>

#include <map>
#include <memory>
#include <sstream>

#include "library/ledger.hpp"
#include "library/resolve.hpp"
#include "report/build.hpp"
#include "report/text.hpp"
#include "report/words.hpp"
#include "snapshot/file.hpp"
#include "symbols/file_source.hpp"
#include "symbols/resolver.hpp"
#include "track/snapshot_builder.hpp"

namespace bt::library {
namespace {

/// Keeps traces as the preload keeps its own, so that one builder serves both.
class Traces {
 public:
  Traces() { recorder.start(); }

  capture::StackId stack_of(const backtrack::Trace& trace) { return keep(trace, track::free_tag)->id; }
  track::SiteId site_of(const backtrack::Allocation& block) {
    const track::Method method(snapshot::Allocator::resource, std::bit_ceil(block.alignment));
    return sites.site_for(keep(block.trace, method.tag()), method);
  }

  capture::Recorder recorder;
  track::SiteTable sites;

 private:
  const capture::Stack* keep(const backtrack::Trace& trace, capture::Tag tag) {
    const capture::Stack* stack = nullptr;
    while_nothing_is_unloaded([&] { stack = recorder.record(trace, trace.truncated, tag); });
    return stack != nullptr ? stack : throw std::bad_alloc();
  }
};

snapshot::Snapshot snapshot_of(const Findings& findings) {
  const auto traces = std::make_unique<Traces>();
  track::SnapshotBuilder builder(traces->recorder, traces->sites);
  std::map<track::SiteId, snapshot::Amount> leaks;
  for (const backtrack::Allocation& block : findings.blocks) leaks[traces->site_of(block)] += {block.size, 1};
  for (const auto& [site, amount] : leaks) builder.add_group({.amount = amount}, site);

  std::uint32_t serial = 0;
  for (const backtrack::BadFree& bad : findings.bad_frees) {
    builder.add_error({.what = track::BadFree{bad_free_kinds[static_cast<std::size_t>(bad.kind)],
                                              {snapshot::Deallocator::resource, bad.size, bad.alignment}},
                       .address = os::address_of(bad.memory),
                       .stack = traces->stack_of(bad.trace),
                       .thread_id = getpid(),  // So that the report names no thread.
                       .block = bad.block ? os::Range::of(bad.block->memory, bad.block->size) : os::Range{},
                       .site = bad.block ? traces->site_of(*bad.block) : track::SiteId::none,
                       .freed_by = bad.first_free ? traces->stack_of(*bad.first_free) : capture::StackId::none,
                       .serial = serial++},
                      findings.aborted);
  }
  for (const backtrack::HeapError& error : findings.heap_errors) {
    builder.add_error({.what = track::HeapError{},
                       .address = os::address_of(error.block.memory) + error.offset,
                       .stack = traces->stack_of(error.trace),
                       .thread_id = getpid(),
                       .block = os::Range::of(error.block.memory, error.block.size),
                       .site = traces->site_of(error.block),
                       .serial = serial++},
                      false);
  }
  if (findings.unrecorded_bad_frees != 0) {
    builder.add_note("unrecorded-bad-frees", "The bookkeeping resource had no room to record " +
                                                 report::counted(findings.unrecorded_bad_frees, "bad free") + ".");
  }

  const std::optional<std::string_view> bytes = builder.finish({.pid = static_cast<std::uint32_t>(getpid())});
  if (!bytes) throw std::bad_alloc();
  snapshot::Snapshot snapshot = std::move(snapshot::decode(*bytes).front());
  for (snapshot::Module& module : snapshot.modules) module.path = readable_path(module.path);
  return snapshot;
}

}  // namespace

std::string describe(const Findings& findings, backtrack::Style style) {
  const snapshot::Snapshot snapshot = snapshot_of(findings);
  symbols::Resolver resolver(symbols::file_source());
  std::ostringstream text;
  report::write_text(text, report::build({&snapshot, 1}, resolver, {}),
                     {.full = style == backtrack::Style::full, .hints = report::Hints::library});
  return std::move(text).str();
}

}  // namespace bt::library
