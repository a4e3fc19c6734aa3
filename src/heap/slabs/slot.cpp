#include "heap/slabs/slot.hpp"

#include <bit>

#include "heap/contents.hpp"
#include "os/fault_guard.hpp"
#include "os/probe.hpp"

namespace bt::heap {
namespace {

[[gnu::always_inline]] inline bool has_whole_poison(const Block& block, Fill fill) {
  const auto* const bytes = os::pointer_to<const std::uint8_t>(block.address());
  return ((load_word(bytes) ^ poison_word) | (load_word(bytes + 8) ^ poison_word)) == 0 &&
         (fill != Fill::junk || holds_only(poison_byte, block.range()));
}

/// For a neighbour's byte, which may lie on a page that the program has protected.
bool is_damaged(Address address) {
  return os::is_readable(address) && *os::pointer_to<const std::uint8_t>(address) != poison_byte;
}

/// Whether an overflow of `block` ran on into the `next` slot, and did the damage there too. Nobody knows what a live
/// block should hold, so this can take two overflows for one. The second then shows once the first is mended.
bool spills_into(const Block& block, const Block& next, Fill fill) {
  if (block.state() == State::empty || !is_damaged(block.range().end) || !is_damaged(next.address() - 1)) return false;
  if (!next.is_live()) return is_damaged(next.address());
  if (!is_damaged(next.range().end)) return false;

  const auto is_fresh = [&](Address word) { return holds_only(fresh_byte(fill), {word, word + sizeof word}); };
  const bool stopped_short = is_fresh(next.address()) && !is_fresh(next.address() - sizeof(Address));
  const bool are_off_by_one = canary_in_slot(block.range()).size() + canary_in_slot(next.range()).size() == 2;
  return !stopped_short && !are_off_by_one;
}

/// Live blocks of one site count in one record, so each may as well be reported.
bool is_told_with(const Block& origin, const Block& victim) {
  return !victim.is_live() || victim.label().site != origin.label().site;
}

/// Returns the slot in which the slip that damaged `slot` began, and ends the checks of the others that it reached.
std::size_t unseal_victims(const Slab& slab, std::size_t slot, Fill fill) {
  const auto is_reached = [&](std::size_t next) {
    return spills_into(slab.block_in(next - 1), slab.block_in(next), fill);
  };
  std::size_t origin = slot;
  while (origin > 0 && is_reached(origin)) --origin;
  for (std::size_t next = origin + 1; next < slab.carved && is_reached(next); ++next) {
    if (Block victim = slab.block_in(next); is_told_with(slab.block_in(origin), victim)) victim.unseal();
  }
  return origin;
}

}  // namespace

void check_slot(const Slab& slab, Block& block, const Checks& checks) {
  const os::Range range = block.range();
  const os::Range poison{range.begin, std::max(poisoned_part(range, checks.fill).end, range.begin + least_poison)};
  const std::optional<Address> damage = find_other_than(poison_byte, block.is_live() ? canary_in_slot(range) : poison);
  if (!damage || !block.unseal() || Contents(range).is_discarded(*damage)) return;

  const std::size_t slot = (range.begin - slab.start) / slab.slot_size;
  const std::size_t origin = unseal_victims(slab, slot, checks.fill);
  if (origin != slot && is_told_with(slab.block_in(origin), block)) return;
  if (!block.is_live()) return checks.report({HeapErrorKind::use_after_free, block, *damage});

  // Damage that touches the next block, and not this one, came from there.
  const Block next = slot + 1 < slab.carved ? slab.block_in(slot + 1) : Block{};
  const bool is_underflow = next.state() != State::empty && *damage != range.end && is_damaged(next.address() - 1);
  checks.report(is_underflow ? Damage{HeapErrorKind::underflow, next, *damage}
                             : Damage{HeapErrorKind::overflow, block, *damage});
}

void unseal_freed_slots(const Slab& slab, std::size_t first, std::uint64_t slots, const Checks& checks) {
  std::atomic<Entry>* const entries = slab.entries.load(std::memory_order_relaxed) + first;
  const std::size_t slot_size = slab.slot_size;
  const Address start = slab.start + first * slot_size;
  const Fill fill = checks.fill;
  for (; slots != 0; slots &= slots - 1) {
    const auto slot = static_cast<std::size_t>(std::countr_zero(slots));
    const Entry entry = entries[slot].load(std::memory_order_relaxed);
    if (!entry[Entry::sealed]) continue;
    Block freed(start + slot * slot_size, entry[Entry::size_in_slot], entry, entries[slot]);
    if (!has_whole_poison(freed, fill)) [[unlikely]] {
      Block copy = slab.block_in(first + slot);
      check_slot(slab, copy, checks);
    }
    freed.replace_with_unsealed();
  }
  std::atomic_signal_fence(std::memory_order_seq_cst);
}

void check_slab(const Slab& slab, const Checks& checks) {
  const std::size_t slot_size = slab.slot_size;
  os::for_each_readable({slab.start, slab.start + slab.carved * slot_size}, [&](os::Range part) {
    const std::size_t end = (part.end - slab.start) / slot_size;
    for (std::size_t slot = (part.begin - slab.start + slot_size - 1) / slot_size; slot < end; ++slot) {
      Block block = slab.block_in(slot);
      if (!block.is_sealed() || block.state() == State::seized) continue;
      if (block.is_live() ? !has_whole_canary(block) : !has_whole_poison(block, checks.fill)) [[unlikely]]
        check_slot(slab, block, checks);
    }
  });
}

}  // namespace bt::heap
