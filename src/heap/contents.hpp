#pragma once

#include <atomic>
#include <optional>

#include "heap/checks.hpp"
#include "os/fault_guard.hpp"
#include "os/page_size.hpp"

namespace bt::heap {

// These are set for good once the program has taken access away from any page, or had the kernel zero one.
inline constinit std::atomic<bool> program_protects_pages = false;
inline constinit std::atomic<bool> program_discards_pages = false;

/// The bytes in and after a block that may span pages. Those that the program has protected are left alone, and those
/// that it has never touched stay out of memory.
class Contents {
 public:
  explicit Contents(os::Range block) : block_(block) {}

  /// Whether the block and any canary lie inside one page, which is then not the program's to protect. Most do.
  bool is_inside_page() const {
    return block_.begin % os::page_size() != 0 && (block_.begin ^ (block_.end + longest_canary)) < os::page_size();
  }

  /// Of the block's bytes from `offset` on. It saves reading them if they are known to be zero.
  void fill_fresh(std::size_t offset, Fill fill, bool are_zero) const {
    is_inside_page() ? set_bytes({block_.begin + offset, block_.end}, fresh_byte(fill))
                     : fill_pages(offset, fill, are_zero);
  }
  /// As far as both reach.
  void copy_to(os::Range other) const;

  /// False if it could not be written.
  bool put_canary(os::Range canary) const {
    if (!is_inside_page() && !(can_write(canary.begin) && can_write(canary.end - 1))) return false;
    set_bytes(canary, poison_byte);
    return true;
  }
  std::optional<Address> find_damage_to(os::Range canary) const;

  /// False if not all of it could be written.
  bool poison(Fill fill) const {
    if (!is_inside_page()) return poison_pages(fill);
    set_bytes(poisoned_part(block_, fill), poison_byte);
    return true;
  }
  std::optional<Address> find_damage_to_poison(Fill fill) const;
  /// The quick way to rule out damage to either.
  bool is_plainly_poison(os::Range part) const {
    return is_inside_page() && !os::is_fault_guarded() && holds_only(poison_byte, part);
  }

  /// Whether the page around `address` has been zeroed by madvise, which rounds a length up, and not by an overflow.
  bool is_discarded(Address address) const;
  /// Whether the page that starts at `page` may have lost its access.
  bool may_be_protected(Address page) const;

 private:
  void fill_pages(std::size_t offset, Fill fill, bool are_zero) const;
  bool poison_pages(Fill fill) const;
  bool can_read(Address address) const;
  bool can_write(Address address) const;

  os::Range block_;
};

}  // namespace bt::heap
