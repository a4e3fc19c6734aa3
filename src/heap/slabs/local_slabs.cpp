#include "heap/slabs/local_slabs.hpp"

#include <sys/mman.h>

#include "os/system_call.hpp"

namespace bt::heap {
namespace {

using Stage = Slab::Stage;

/// A thread keeps so many empty slabs past their quarantine, to spare itself the pool's lock.
constexpr std::size_t empty_slabs_kept = 8;

std::size_t words_for(std::size_t slots) { return (slots + 63) / 64; }
std::uint64_t low_bits(std::size_t count) { return ~std::uint64_t{0} >> (64 - count); }

}  // namespace

bool LocalSlabs::refill(SizeClass size_class) {
  BT_ASSERT(cursors_[index_of(size_class)].free == 0);
  Supply& supply = supplies_[index_of(size_class)];
  if (supply.serving != nullptr) std::exchange(supply.serving, nullptr)->generation = pool_.generation();

  while (!reuse_swept_slots(supply)) {
    collect_remote_frees();
    if (Slab* const oldest = supply.quarantined.front(); has_served_time(oldest)) {
      supply.quarantined.remove(*oldest);
      oldest->stage = Stage::reusing;
      oldest->review_at = Slab::never;
      supply.reusing = oldest;
    } else if (supply.carving != nullptr) {
      carve(supply);
      break;
    } else if (!add_slab(size_class)) {
      return false;
    }
  }
  return true;
}

void LocalSlabs::serve(Slab& slab, std::size_t word, std::uint64_t slots) {
  Cursor& cursor = cursors_[index_of(slab.size_class)];
  supplies_[index_of(slab.size_class)].serving = &slab;
  slab.generation = Slab::every_generation;
  slab.used = slab.used + std::popcount(slots);
  cursor.slot_size = slab.slot_size;
  cursor.first = slab.start + word * 64 * cursor.slot_size;
  cursor.entries = slab.entries.load(std::memory_order_relaxed) + word * 64;
  cursor.free = slots;
}

bool LocalSlabs::reuse_swept_slots(Supply& supply) {
  if (supply.reusing == nullptr) return false;
  Slab& slab = *supply.reusing;
  for (const std::size_t end = words_for(slab.carved); supply.next_word < end;) {
    const std::size_t word = supply.next_word++;
    if (const std::uint64_t slots = std::exchange(slab.swept[word], 0); slots != 0) {
      unseal_freed_slots(slab, word * 64, slots, checks_);
      serve(slab, word, slots);
      return true;
    }
  }
  supply.reusing = nullptr;
  supply.next_word = 0;
  watch(slab);
  if (slab.used <= slab.review_at) review(slab);
  return false;
}

/// A page at a time, so that a size class that is little used touches little memory.
void LocalSlabs::carve(Supply& supply) {
  Slab& slab = *supply.carving;
  const std::uint32_t first = slab.carved;
  const std::uint32_t count =
      std::min({64 - first % 64, slab.capacity() - first, std::uint32_t{largest_slot} / slab.slot_size});
  slab.carved = first + count;
  serve(slab, first / 64, low_bits(count) << first % 64);
  if (slab.stage == Stage::in_use) watch(slab);
  if (slab.carved == slab.capacity()) supply.carving = nullptr;
}

bool LocalSlabs::add_slab(SizeClass size_class) {
  Slab* slab = empty_.front();
  if (has_served_time(slab) && slab->size_class != size_class) unseal(*slab);
  if (has_served_time(slab) && pool_.reformat(*slab, size_class)) {
    empty_.remove(*slab);
  } else if (slab = pool_.take(size_class); slab == nullptr) {
    return false;
  }
  slab->used = 0;
  slab->review_at = Slab::never;
  slab->owner.store(this, std::memory_order_release);

  // One that had this class before keeps its entries, each until its slot is used again.
  Supply& supply = supplies_[index_of(size_class)];
  const std::size_t carved = slab->carved;
  BT_ASSERT(carved == 0 || carved == slab->capacity());
  slab->swept = {};
  for (std::size_t word = 0; word < words_for(carved); ++word)
    slab->swept[word] = low_bits(std::min<std::size_t>(64, carved - word * 64));
  slab->stage = carved == 0 ? Stage::in_use : Stage::reusing;
  (carved == 0 ? supply.carving : supply.reusing) = slab;
  return true;
}

void LocalSlabs::watch(Slab& slab) {
  slab.stage = Stage::in_use;
  slab.review_at = static_cast<std::int32_t>(slab.carved - (slab.carved + 7) / 8);
}

/// No slot of the slab that is freed may be in a cursor.
void LocalSlabs::sweep(Slab& slab) {
  BT_ASSERT(slab.stage == Stage::in_use || slab.stage == Stage::quarantined);
  Supply& supply = supplies_[index_of(slab.size_class)];
  const std::atomic<Entry>* const entries = slab.entries.load(std::memory_order_relaxed);
  const std::size_t carved = slab.carved;
  std::size_t used = carved;
  for (std::size_t word = 0; word < words_for(carved); ++word) {
    std::uint64_t slots = 0;
    for (std::size_t slot = std::min(carved, word * 64 + 64); slot-- > word * 64;) {
      slots = 2 * slots + (entries[slot].load(std::memory_order_acquire)[Entry::state] == State::freed ? 1 : 0);
    }
    slab.swept[word] = slots;
    used -= static_cast<std::size_t>(std::popcount(slots));
  }

  if (slab.stage == Stage::quarantined) supply.quarantined.remove(slab);
  const bool is_carved = &slab != supply.carving;
  slab.used = static_cast<std::int32_t>(used);
  slab.queued_at = clock_;
  slab.stage = used == 0 && is_carved ? Stage::empty : Stage::quarantined;
  slab.review_at = used != 0 && is_carved ? 0 : Slab::never;
  if (slab.stage == Stage::empty && supply.serving == &slab) supply.serving = nullptr;
  (slab.stage == Stage::empty ? empty_ : supply.quarantined).push_back(slab);
}

void LocalSlabs::review(Slab& slab) {
  // The clock must not run on afterwards for frees that came before the sweep.
  collect_remote_frees();
  if (slab.owner != this || slab.used > slab.review_at) return;
  sweep(slab);
  if (slab.stage == Stage::empty) release_empty_slabs(empty_slabs_kept);
}

void LocalSlabs::release_empty_slabs(std::size_t kept) {
  Slab* surplus = empty_.front();
  for (std::size_t i = 0; i < kept && surplus != nullptr; ++i) surplus = surplus->next;
  while (has_served_time(surplus)) {
    surplus = surplus->next;
    unseal(*empty_.front());
    if (!pool_.give_back(*empty_.front(), empty_)) return;
  }
}

void LocalSlabs::unseal(const Slab& empty) const {
  for (std::size_t first = 0, carved = empty.carved; first < carved; first += 64)
    unseal_freed_slots(empty, first, low_bits(std::min<std::size_t>(64, carved - first)), checks_);
}

void LocalSlabs::count_remote_frees(Slab& slab, std::uint32_t count) {
  if (slab.remote_frees.fetch_add(count, std::memory_order_acq_rel) != 0) return;
  LocalSlabs* const owner = slab.owner.load(std::memory_order_acquire);
  if (owner == nullptr) {  // A sweep saw the entry, and the slab has gone back to the pool already.
    slab.remote_frees = 0;
    return;
  }
  slab.next_in_inbox = owner->inbox_.load(std::memory_order_relaxed);
  while (!owner->inbox_.compare_exchange_weak(slab.next_in_inbox, &slab, std::memory_order_release)) {
  }
}

void LocalSlabs::collect_remote_frees() {
  if (inbox_.load(std::memory_order_relaxed) == nullptr) return;
  backlog_.store(0, std::memory_order_relaxed);
  Slab* const first = inbox_.exchange(nullptr, std::memory_order_acquire);
  // First the clock, so that no slab's wait is shortened by frees that may have come before its own.
  for (const Slab* slab = first; slab != nullptr; slab = slab->next_in_inbox) {
    if (slab->owner == this)
      clock_ = clock_ + slab->remote_frees * (slab->slot_size - smallest_slot + quarantine_overhead);
  }
  for (Slab* rest = first; rest != nullptr;) {
    Slab& slab = *std::exchange(rest, rest->next_in_inbox);
    const std::uint32_t count = slab.remote_frees.exchange(0, std::memory_order_acq_rel);
    if (slab.owner != this) {
      count_remote_frees(slab, count);
      continue;
    }
    slab.used = slab.used - static_cast<std::int32_t>(count);
    if (slab.used <= slab.review_at) sweep(slab);
  }
  release_empty_slabs(empty_slabs_kept);
}

void LocalSlabs::collect() {
  collect_remote_frees();
  release_empty_slabs(0);
}

bool LocalSlabs::end_quarantine() {
  collect_remote_frees();
  if (clock_ == quarantine_ended_at_) return false;
  for (Slab& slab : pool_.slabs()) {
    if (slab.owner != this || slab.used >= static_cast<std::int32_t>(slab.carved)) continue;
    if (slab.stage == Stage::in_use || slab.stage == Stage::quarantined) sweep(slab);
  }
  clock_ = quarantine_ended_at_ = clock_ + quarantine_;
  release_empty_slabs(0);
  return true;
}

bool LocalSlabs::purge() const {
  for (const Slab* slab = empty_.front(); slab != nullptr; slab = slab->next) {
    unseal(*slab);
    os::call(SYS_madvise, slab->start, Slab::size, MADV_DONTNEED);
  }
  return empty_.front() != nullptr;
}

std::size_t LocalSlabs::bytes_in_cursors() const {
  std::size_t bytes = 0;
  for (std::size_t i = 0; i < size_class_count; ++i) {
    bytes += static_cast<std::size_t>(std::popcount<std::uint64_t>(cursors_[i].free)) *
             slot_size_of(static_cast<SizeClass>(i));
  }
  return bytes;
}

}  // namespace bt::heap
