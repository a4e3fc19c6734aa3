#pragma once

#include <atomic>
#include <cstdint>
#include <variant>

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
  Claim claim;
};

struct HeapError {
  snapshot::HeapErrorKind kind = snapshot::HeapErrorKind::overflow;
  snapshot::Access access = snapshot::Access::write;
  bool exact = false;  ///< The stack is the access's own, and not that of a call which noticed its damage.
  bool guarded = false;
};

struct Error {
  std::variant<BadFree, HeapError> what;
  os::Address address = 0;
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
  std::uint32_t moment = 0;  ///< The log's, when this last happened.
};

/// The bad frees and heap errors of this process, with one record for each kind and set of stacks.
class ErrorLog {
 public:
  constexpr ErrorLog() = default;

  /// Returns the record that `error` now counts in.
  Error add(Error error, capture::StackId allocated_by);

  /// Goes up with each error, from zero.
  std::uint32_t moment() const { return moment_; }
  /// A forked child does not answer for its parent's.
  void forget_all();

  /// Those that have happened since that moment. It takes no lock, so that a scan can call it.
  void for_each(std::uint32_t since, auto&& visit) const {
    for (std::uint32_t i = first_; i < records_.size(); ++i) {
      if (records_[i].moment >= since) visit(records_[i]);
    }
  }
  bool empty() const { return first_ == records_.size(); }

 private:
  os::Mutex mutex_;
  os::Arena arena_;
  os::StableList<Error> records_;
  std::uint32_t first_ = 0;
  std::atomic<std::uint32_t> moment_ = 0;
  os::HashMap<std::uint32_t> serials_;
};

}  // namespace bt::track
