// With --track threads: who started each. glibc's own lists say which are yet to be joined.
#pragma once

#include <span>

#include "os/proc.hpp"
#include "os/vector.hpp"
#include "scan/thread.hpp"
#include "track/site_table.hpp"

namespace bt::runtime {

/// A thread keeps this in its own storage, which outlives it until it is joined.
struct ThreadOrigin {
  track::SiteId site = track::SiteId::none;
  std::size_t stack_size = 0;
  bool has_ended = false;
  os::ThreadName name{};  ///< As it ended.
};

/// To be called at the start.
void prepare_to_track_threads();
/// For a new thread to call.
void note_own_origin(track::SiteId site, std::size_t stack_size);

/// Those that were started since `first_site`, have ended, and were neither joined nor detached. The `running` ones are
/// stopped.
os::Vector<ThreadOrigin> list_unjoined_threads(track::SiteId first_site, std::span<const scan::Thread> running);

}  // namespace bt::runtime
