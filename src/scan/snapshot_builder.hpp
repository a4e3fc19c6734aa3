#pragma once

#include <optional>
#include <string_view>

#include "os/hash_map.hpp"
#include "os/vector.hpp"
#include "scan/census.hpp"
#include "snapshot/records.hpp"
#include "snapshot/writer.hpp"
#include "track/tracker.hpp"

namespace bt::scan {

using ProcessRecord = snapshot::BasicProcess<snapshot::Borrowed>;

/// Turns what the tracker and a scan know into a snapshot, with only the stacks and modules that it needs.
class SnapshotBuilder {
 public:
  /// Frames in `own_code` are our wrappers, and are left out.
  SnapshotBuilder(track::Tracker& tracker, os::Range own_code) : tracker_(tracker), own_code_(own_code) {}

  std::optional<snapshot::StackIndex> add_stack(capture::StackId id);
  void add_census(const Census& census, bool reachable_listed);
  void add_bad_free(const track::BadFree& bad, bool aborted);
  void add_note(std::string_view kind, std::string_view text);

  /// The snapshot's bytes, which live as long as the builder. Nothing if there was no room for them.
  std::optional<std::string_view> finish(const ProcessRecord& process);

 private:
  /// An empty one stands in for a stack that was lost.
  snapshot::StackIndex add_stack_or_blank(capture::StackId id);
  snapshot::Place place_of(os::Address address, const capture::Module* module);

  std::size_t refusals_before_ = os::refusals();
  track::Tracker& tracker_;
  os::Range own_code_;
  os::Vector<char> bytes_;
  snapshot::Writer<os::Vector<char>> writer_{bytes_};
  os::HashMap<snapshot::StackIndex> stacks_;
  os::HashMap<snapshot::ModuleIndex> modules_;
  os::Vector<snapshot::Place> frames_;
};

}  // namespace bt::scan
