#pragma once

#include <atomic>
#include <optional>

#include "heap/checks.hpp"

namespace bt::heap {

// These are set for good once the program has taken access away from any page, or had the kernel zero one.
inline constinit std::atomic<bool> program_protects_pages = false;
inline constinit std::atomic<bool> program_discards_pages = false;

/// The bytes in and after a block that may span pages. Those that the program has protected are left alone, and those
/// that it has never touched stay out of memory.
class Contents {
 public:
  explicit Contents(os::Range block) : block_(block) {}

  /// Of the block's bytes from `offset` on. It saves reading them if they are known to be zero.
  void fill_fresh(std::size_t offset, Fill fill, bool are_zero) const;
  /// As far as both reach.
  void copy_to(os::Range other) const;

  /// False if it could not be written.
  bool put_canary(os::Range canary) const;
  std::optional<Address> find_damage_to(os::Range canary) const;

  /// False if not all of it could be written.
  bool poison(Fill fill) const;
  std::optional<Address> find_damage_to_poison(Fill fill) const;

  /// Whether the page around `address` has been zeroed by madvise, which rounds a length up, and not by an overflow.
  bool is_discarded(Address address) const;
  /// Whether the page that starts at `page` may have lost its access.
  bool may_be_protected(Address page) const;

 private:
  bool can_read(Address address) const;
  bool can_write(Address address) const;

  os::Range block_;
};

}  // namespace bt::heap
