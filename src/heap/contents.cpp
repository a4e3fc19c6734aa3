#include "heap/contents.hpp"

#include "os/fault_guard.hpp"
#include "os/page_size.hpp"
#include "os/probe.hpp"

namespace bt::heap {
namespace {

using os::page_size;

/// Calls `visit` with the part of `range` on each page, until it returns false. Returns whether it never did.
bool for_each_page(os::Range range, auto&& visit) {
  if (range.empty()) return true;
  for (Address page = os::align_down(range.begin, page_size()); page < range.end; page += page_size()) {
    if (!visit(range.clipped_to({page, page + page_size()}))) return false;
  }
  return true;
}

/// Reading a page does not make it resident. One that a block has only a part of is resident anyway, for the canary or
/// for the allocator's header.
bool is_untouched_page(os::Range part) { return part.size() == page_size() && holds_only(0, part); }

/// So a test's large blocks get their junk, and a program that reserves thousands of them does not pay for it.
bool may_touch_page_for_junk(std::size_t block_size) {
  constexpr std::size_t least_large_block = 64 << 10;
  static constinit std::atomic<std::int32_t> bytes_left = 4 << 20;
  return block_size < least_large_block || (bytes_left.load(std::memory_order_relaxed) > 0 &&
                                            bytes_left.fetch_sub(static_cast<std::int32_t>(page_size())) > 0);
}

}  // namespace

/// A large block has its pages to itself, so it may well be discarded by a call that we did not see.
bool Contents::is_discarded(Address address) const {
  const Address page = os::align_down(address, page_size());
  if (page < block_.begin) return false;
  // The program may have written its own bytes again since.
  return program_discards_pages ? holds_only(0, {address, page + page_size()})
                                : block_.size() >= most_filled && is_untouched_page({page, page + page_size()});
}

/// A page that begins before the block is not the program's to protect. A block that begins a page may well be
/// protected by a call that we did not see.
bool Contents::may_be_protected(Address page) const {
  return page >= block_.begin &&
         (program_protects_pages.load(std::memory_order_relaxed) || block_.begin % page_size() == 0);
}

bool Contents::can_read(Address address) const {
  const Address page = os::align_down(address, page_size());
  return os::is_fault_guarded() ? os::can_peek(page) : !may_be_protected(page) || os::is_readable(page);
}

bool Contents::can_write(Address address) const {
  return !may_be_protected(os::align_down(address, page_size())) || os::is_writable(address);
}

void Contents::fill_pages(std::size_t offset, Fill fill, bool are_zero) const {
  if (offset >= block_.size() || (are_zero && fill == Fill::zero)) return;
  // A block that was freed with a page protected may have been here before.
  const bool is_wary = program_protects_pages.load(std::memory_order_relaxed);
  const Address begin = block_.begin + offset;
  for_each_page(block_.clipped_to({begin, begin + most_filled}), [&](os::Range part) {
    if (is_wary && !can_read(part.begin)) return true;
    const bool is_untouched = are_zero ? part.size() == page_size() : is_untouched_page(part);
    if (is_untouched && (fill == Fill::zero || !may_touch_page_for_junk(block_.size()))) return true;
    if (!is_wary || can_write(part.begin)) set_bytes(part, fresh_byte(fill));
    return true;
  });
}

void Contents::copy_to(os::Range other) const {
  for_each_page(block_.clipped_to({block_.begin, block_.begin + other.size()}), [&](os::Range part) {
    const Address to = other.begin + (part.begin - block_.begin);
    if (can_read(part.begin) && (!is_untouched_page(part) || !holds_only(0, {to, to + part.size()})))
      std::memcpy(os::pointer_to(to), os::pointer_to(part.begin), part.size());
    return true;
  });
}

std::optional<Address> Contents::find_damage_to(os::Range canary) const {
  std::optional<Address> damage;
  for_each_page(canary, [&](os::Range part) {
    if (can_read(part.begin)) damage = find_other_than(poison_byte, part);
    return !damage;
  });
  return damage && !is_discarded(*damage) ? damage : std::nullopt;
}

bool Contents::poison_pages(Fill fill) const {
  return for_each_page(poisoned_part(block_, fill), [&](os::Range part) {
    if (!can_read(part.begin)) return false;
    if (part.begin != block_.begin && is_untouched_page(part)) return true;
    if (!can_write(part.begin)) return false;
    set_bytes(part, poison_byte);
    return true;
  });
}

std::optional<Address> Contents::find_damage_to_poison(Fill fill) const {
  std::optional<Address> damage;
  for_each_page(poisoned_part(block_, fill), [&](os::Range part) {
    if (!can_read(part.begin)) return true;
    damage = find_other_than(poison_byte, part);
    // An untouched page was left as it was.
    if (damage == part.begin && part.begin != block_.begin && part.size() == page_size() &&
        *os::pointer_to<const std::uint8_t>(part.end - 1) != poison_byte) {
      damage = find_other_than(0, part);
    }
    if (damage == part.begin && is_discarded(part.begin)) damage.reset();
    return !damage;
  });
  return damage;
}

}  // namespace bt::heap
