#pragma once

#include <optional>
#include <string_view>

#include "capture/recorder.hpp"
#include "os/hash_map.hpp"
#include "os/vector.hpp"
#include "snapshot/records.hpp"
#include "snapshot/writer.hpp"
#include "track/error_log.hpp"
#include "track/profile.hpp"

namespace bt::track {

using ProcessRecord = snapshot::BasicProcess<snapshot::Borrowed>;

/// Writes a snapshot, with only the stacks and modules that it needs. The preload and the library both use it.
class SnapshotBuilder {
 public:
  /// Frames in `own_code` are our interposers, and are left out.
  SnapshotBuilder(capture::Recorder& recorder, const SiteTable& sites, os::Range own_code = {})
      : recorder_(recorder), sites_(sites), own_code_(own_code) {}

  std::optional<snapshot::StackIndex> add_stack(capture::StackId id);
  void add_totals(const snapshot::Totals& totals) { writer_.add(snapshot::Section::totals, totals); }
  void add_root(snapshot::RootKind kind, os::Address address, std::string_view name);
  /// Fills in what `site` says.
  void add_group(snapshot::Group group, SiteId site);
  void add_error(const Error& error, bool aborted);
  void add_coverage(const snapshot::GuardCoverage& coverage) { writer_.add(snapshot::Section::guarded, coverage); }
  void add_resource(snapshot::ResourceKind kind, std::uint64_t bytes, std::string_view what, SiteId site);
  void add_memory(const snapshot::BasicMemory<snapshot::Borrowed>& memory) {
    writer_.add(snapshot::Section::memory, memory);
  }
  void add_profile(const Profile::Summary& profile);
  void add_note(std::string_view kind, std::string_view text);

  /// The snapshot's bytes, which live as long as the builder. Nothing if there was no room for them.
  std::optional<std::string_view> finish(const ProcessRecord& process);

 private:
  void add_bad_free(const BadFree& bad, const Error& error, bool aborted);
  void add_heap_error(const HeapError& slip, const Error& error, bool aborted);
  /// An empty one stands in for a stack that was lost.
  snapshot::StackIndex add_stack_or_blank(capture::StackId id);
  snapshot::Place place_of(os::Address address, const capture::Module* module);

  std::size_t refusals_before_ = os::refusals();
  capture::Recorder& recorder_;
  const SiteTable& sites_;
  os::Range own_code_;
  os::Vector<char> bytes_;
  snapshot::Writer<os::Vector<char>> writer_{bytes_};
  os::HashMap<snapshot::StackIndex> stacks_;
  os::HashMap<snapshot::ModuleIndex> modules_;
  os::Vector<snapshot::Place> frames_;
};

}  // namespace bt::track
