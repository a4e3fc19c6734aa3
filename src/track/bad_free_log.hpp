#pragma once

#include <cstdint>

#include "capture/stack.hpp"
#include "os/arena.hpp"
#include "os/hash_map.hpp"
#include "os/mutex.hpp"
#include "os/proc.hpp"
#include "os/stable_list.hpp"
#include "track/free_check.hpp"
#include "track/site_table.hpp"

namespace bt::track {

struct BadFree {
  BadFreeKind kind = BadFreeKind::unknown_pointer;
  os::Address address = 0;
  Claim claim;
  capture::StackId stack = capture::StackId::none;
  int thread_id = 0;
  os::ThreadName thread_name{};

  /// The block that was meant, unless `site` is none.
  os::Range block;
  SiteId site = SiteId::none;
  capture::StackId freed_by = capture::StackId::none;

  // Set by the log.
  std::uint32_t serial = 0;
  std::uint64_t count = 1;
};

/// The bad frees of this process, with one record for each kind and set of stacks.
class BadFreeLog {
 public:
  constexpr BadFreeLog() = default;

  /// Returns the record that `bad` now counts in.
  BadFree add(BadFree bad, capture::StackId allocated_by);

  /// A forked child does not answer for its parent's.
  void forget_all();

  /// Takes no lock, so that a scan can call it.
  void for_each(auto&& visit) const {
    for (std::uint32_t i = first_; i < records_.size(); ++i) visit(records_[i]);
  }
  bool empty() const { return first_ == records_.size(); }

 private:
  os::Mutex mutex_;
  os::Arena arena_;
  os::StableList<BadFree> records_;
  std::uint32_t first_ = 0;
  os::HashMap<std::uint32_t> serials_;
};

}  // namespace bt::track
