#include "heap/slabs/slab_pool.hpp"

#include <sys/mman.h>
#include <bit>

#include "os/page_size.hpp"
#include "os/system_call.hpp"

namespace bt::heap {
namespace {

using Entries = std::atomic<Entry>*;

/// The pool keeps the pages of so many slabs, and of half as many again as are in use, for the next phase of the
/// program.
constexpr std::size_t slabs_always_kept = (2 << 20) / Slab::size;

void push(std::atomic<Slab*>& stack, Slab& slab) {
  slab.next = stack;
  stack = &slab;
}

Slab* pop(std::atomic<Slab*>& stack) {
  Slab* const slab = stack;
  if (slab != nullptr) stack = slab->next;
  return slab;
}

os::Range range_of(const Slab& slab) { return {slab.start, slab.start + Slab::size}; }

void clear_entries(const Slab& slab) {
  for (std::atomic<Entry>& entry : std::span(slab.entries.load(), slab.carved))
    entry.store({}, std::memory_order_relaxed);
}

}  // namespace

void SlabPool::start(os::Range room) {
  const std::size_t for_descriptors =
      os::align_up(room.size() / Slab::size * sizeof(Slab) + os::page_size(), os::cpu::huge_page_size);
  base_ = room.begin + for_descriptors;
  slabs_ = os::pointer_to<Slab>(room.begin);
  most_slabs_ = (room.end - base_) / Slab::size;
  descriptors_.place_at(room.begin);
  slots_.place_at(base_);
  apron_.place_at(base_ - os::page_size());
}

std::size_t SlabPool::bin_for(SizeClass size_class) {
  static_assert(entries_in(entry_bins - 1) == Slab::most_slots);
  // With one for the piece of a slot at the slab's end, where a wild pointer may point.
  const std::size_t needed = (Slab::size - 1) / slot_size_of(size_class) + 1;
  std::size_t bin = 0;
  while (entries_in(bin) < needed) ++bin;
  return bin;
}

/// A scan may come between any two stores, and then finds only an empty first entry.
void SlabPool::lay_out(Slab& slab, SizeClass size_class, Entries entries) {
  const auto slot_size = static_cast<std::uint32_t>(slot_size_of(size_class));
  slab.reciprocal = 0;
  slab.carved = 0;
  slab.entries = entries;
  slab.size_class = size_class;
  slab.slot_size = slot_size;
  slab.reciprocal = ~std::uint32_t{0} / slot_size + 1;
}

bool SlabPool::reformat_locked(Slab& slab, SizeClass size_class) {
  const std::size_t snug = bin_for(size_class);
  std::size_t bin = snug;
  while (unused_entries_[bin] == nullptr && bin + 1 < entry_bins && can_serve(bin + 1, snug)) ++bin;
  Entries entries = unused_entries_[bin];
  if (entries != nullptr) {
    unused_entries_[bin] = std::bit_cast<Entries>(entries->load());
    entries->store({});
  } else {
    bin = snug;
    entries = static_cast<Entries>(
        entry_arena_.allocate(entries_in(bin) * sizeof(Entry), os::cpu::cache_line_size, os::Arena::Use::sparse));
    if (entries == nullptr) return false;
  }

  const Entries old = slab.entries;
  const std::size_t old_bin = std::exchange(slab.entry_bin, static_cast<std::uint8_t>(bin));
  clear_entries(slab);
  lay_out(slab, size_class, entries);
  if (old == nullptr) return true;
  old->store(std::bit_cast<Entry>(unused_entries_[old_bin].load()));
  unused_entries_[old_bin] = old;
  return true;
}

bool SlabPool::reformat(Slab& slab, SizeClass size_class) {
  BT_ASSERT(slab.stage == Slab::Stage::empty);
  if (slab.size_class == size_class) return true;
  if (can_serve(slab.entry_bin, bin_for(size_class))) {
    clear_entries(slab);
    lay_out(slab, size_class, slab.entries);
    return true;
  }
  const os::TryLock lock(mutex_);
  return lock && reformat_locked(slab, size_class);
}

Slab* SlabPool::add_slab(SizeClass size_class) {
  const std::size_t count = slabs().size() + 1;
  constexpr std::size_t in_huge_page = os::cpu::huge_page_size / Slab::size;
  const std::size_t wanted = std::min(most_slabs_, os::align_up(count, in_huge_page));
  const Address old_end = slots_.mapped().end;
  if (count > most_slabs_ || !descriptors_.grow_to(count * sizeof(Slab), wanted * sizeof(Slab)) ||
      !slots_.grow_to(count * Slab::size, wanted * Slab::size)) {
    return nullptr;
  }
  apron_.grow_to(os::page_size(), 0);
  // Each owner has slabs that it has hardly touched. Huge pages pay once those are a small part.
  if (slots_.mapped().end != old_end && count > 2 * in_huge_page * owners_) {
    os::prefer_huge_pages(os::pointer_to(old_end), slots_.mapped().end - old_end);
    has_huge_pages_ = true;
  }

  Slab& slab = slabs_[count - 1];
  slab.start = base_ + (count - 1) * Slab::size;
  if (!reformat_locked(slab, size_class)) return nullptr;
  extent_.store(count * Slab::size, std::memory_order_release);
  return &slab;
}

Slab* SlabPool::take_locked(SizeClass size_class) {
  Slab* slab = pop(resident_);
  if (slab != nullptr) resident_count_ = resident_count_ - 1;
  if (slab == nullptr) slab = pop(purged_);
  if (slab == nullptr && unmapped_ != nullptr && os::GrowingRegion::map(range_of(*unmapped_))) slab = pop(unmapped_);

  if (slab == nullptr) {
    slab = add_slab(size_class);
  } else if (slab->size_class != size_class && !reformat_locked(*slab, size_class)) {
    push(purged_, *std::exchange(slab, nullptr));
  }
  if (slab != nullptr) ++owned_count_;
  return slab;
}

Slab* SlabPool::take(SizeClass size_class) {
  const os::TryLock lock(mutex_);
  return lock ? backoff_.run([&] { return take_locked(size_class); }) : nullptr;
}

void SlabPool::purge_one() {
  // Or the kernel would in time make huge pages again of whatever is left.
  if (std::exchange(has_huge_pages_, false)) os::call(SYS_madvise, base_, slots_.mapped().size(), MADV_NOHUGEPAGE);
  Slab& slab = *pop(resident_);
  resident_count_ = resident_count_ - 1;
  os::call(SYS_madvise, slab.start, Slab::size, MADV_DONTNEED);
  push(purged_, slab);
}

bool SlabPool::give_back(Slab& slab, SlabQueue& queue) {
  BT_ASSERT(slab.stage == Slab::Stage::empty);
  const os::TryLock lock(mutex_);
  if (!lock) return false;
  queue.remove(slab);
  slab.owner = nullptr;
  --owned_count_;
  resident_count_ = resident_count_ + 1;
  push(resident_, slab);
  while (resident_ != nullptr && resident_count_ > slabs_always_kept + owned_count_ / 2) purge_one();
  backoff_.reset();
  return true;
}

bool SlabPool::purge() {
  const os::TryLock lock(mutex_);
  if (!lock || resident_ == nullptr) return false;
  while (resident_ != nullptr) purge_one();
  return true;
}

/// Without a limit, the program could map so much that the kernel came to use our holes.
bool SlabPool::unmap() {
  if ((resident_ == nullptr && purged_ == nullptr) || !os::address_space_limit()) return false;
  purge();
  const os::TryLock lock(mutex_);
  const Slab* const before = unmapped_;
  while (lock && purged_ != nullptr) {
    Slab& slab = *pop(purged_);
    const bool unmapped = os::GrowingRegion::unmap(range_of(slab));
    push(unmapped ? unmapped_ : purged_, slab);
    if (!unmapped) break;
  }
  return unmapped_ != before;
}

}  // namespace bt::heap
