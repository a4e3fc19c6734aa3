// Who this process is.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "track/snapshot_builder.hpp"

namespace bt::runtime {

struct Process {
  int pid = 0;
  std::uint64_t pid_namespace = 0;
  bool forked = false;
  std::string_view executable;
  std::span<const std::string_view> command;  ///< A copy, since programs write over theirs.
  std::string_view directory;
  /// Why it is not tracked at all.
  std::optional<snapshot::Unchecked> unchecked;
  /// Blocks from earlier sites are its parent's.
  track::SiteId first_site = track::SiteId::none;

  /// If we came in by `backtrack attach`: the site that a scan gives to blocks from before.
  std::optional<track::SiteId> older_site;

  bool is_attached() const { return older_site.has_value(); }

  /// A child of vfork runs in its parent's memory, and must change nothing there.
  bool is_borrowed() const {
    const int own_pid = os::process_id();
    return own_pid > 0 && own_pid != pid;  // A sandbox may not tell.
  }

  track::ProcessRecord record(snapshot::Event event) const;
};

extern constinit Process process;

void describe_process();
void describe_child();

/// A copy that lasts as long as the process, followed by a NUL. Only for use while starting.
std::string_view keep_text(std::string_view text);

}  // namespace bt::runtime
