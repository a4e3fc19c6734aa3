#include "heap/slabs/slab_pool.hpp"

#include <sys/mman.h>

#include <bit>

#include "os/system_call.hpp"

namespace bt::heap {
namespace {

using Entries = std::atomic<Entry>*;

/// The pool keeps the pages of so many slabs, and of half as many again as are in use, for the next phase of the
/// program.
constexpr std::size_t slabs_always_kept = 64;

void push(std::atomic<Slab*>& stack, Slab& slab) {
  slab.next = stack;
  stack = &slab;
}

Slab* pop(std::atomic<Slab*>& stack) {
  Slab* const slab = stack;
  if (slab != nullptr) stack = slab->next;
  return slab;
}

void clear_entries(const Slab& slab) {
  for (std::atomic<Entry>& entry : std::span(slab.entries.load(), slab.carved))
    entry.store({}, std::memory_order_relaxed);
}

}  // namespace

void SlabPool::start(os::Range room) {
  const std::size_t for_descriptors = os::align_up(room.size() / Slab::size * sizeof(Slab), os::cpu::huge_page_size);
  base_ = room.begin + for_descriptors;
  slabs_ = os::pointer_to<Slab>(room.begin);
  most_slabs_ = (room.end - base_) / Slab::size;
  descriptors_.place_at(room.begin);
  slots_.place_at(base_);
}

std::size_t SlabPool::bin_for(std::size_t slot_size) {
  // With one for the piece of a slot at the slab's end, where a wild pointer may point.
  return static_cast<std::size_t>(std::bit_width((Slab::size - 1) / slot_size / fewest_entries));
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
  const std::size_t bin = bin_for(slot_size_of(size_class));
  Entries entries = unused_entries_[bin];
  if (entries != nullptr) {
    unused_entries_[bin] = std::bit_cast<Entries>(entries->load());
    entries->store({});
  } else {
    entries = static_cast<Entries>(entry_arena_.allocate((fewest_entries << bin) * sizeof(Entry),
                                                         os::cpu::cache_line_size, os::Arena::Use::sparse));
    if (entries == nullptr) return false;
  }

  const Entries old = slab.entries;
  const std::size_t old_bin = old != nullptr ? bin_for(slab.slot_size) : 0;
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
  if (bin_for(slab.slot_size) == bin_for(slot_size_of(size_class))) {
    clear_entries(slab);
    lay_out(slab, size_class, slab.entries);
    return true;
  }
  const os::Lock lock(mutex_);
  return reformat_locked(slab, size_class);
}

Slab* SlabPool::add_slab(SizeClass size_class) {
  const std::size_t count = slabs().size() + 1;
  const std::size_t wanted = std::min(most_slabs_, os::align_up(count, os::cpu::huge_page_size / Slab::size));
  if (count > most_slabs_ || !descriptors_.grow_to(count * sizeof(Slab), wanted * sizeof(Slab)) ||
      !slots_.grow_to(count * Slab::size, wanted * Slab::size)) {
    return nullptr;
  }
  Slab& slab = slabs_[count - 1];
  slab.start = base_ + (count - 1) * Slab::size;
  if (!reformat_locked(slab, size_class)) return nullptr;
  extent_.store(count * Slab::size, std::memory_order_release);
  return &slab;
}

Slab* SlabPool::take(SizeClass size_class) {
  return backoff_.run([&]() -> Slab* {
    const os::Lock lock(mutex_);
    Slab* slab = pop(resident_);
    if (slab != nullptr) resident_count_ = resident_count_ - 1;
    if (slab == nullptr) slab = pop(purged_);

    if (slab == nullptr) {
      slab = add_slab(size_class);
    } else if (slab->size_class != size_class && !reformat_locked(*slab, size_class)) {
      push(purged_, *std::exchange(slab, nullptr));
    }
    if (slab == nullptr) return nullptr;
    slab->is_pooled = false;
    ++owned_count_;
    return slab;
  });
}

void SlabPool::purge_one() {
  Slab& slab = *pop(resident_);
  resident_count_ = resident_count_ - 1;
  os::call(SYS_madvise, slab.start, Slab::size, MADV_DONTNEED);
  push(purged_, slab);
}

void SlabPool::give_back(Slab& slab) {
  BT_ASSERT(slab.stage == Slab::Stage::empty);
  const os::Lock lock(mutex_);
  slab.owner = nullptr;
  slab.is_pooled = true;
  --owned_count_;
  resident_count_ = resident_count_ + 1;
  push(resident_, slab);
  while (resident_ != nullptr && resident_count_ > slabs_always_kept + owned_count_ / 2) purge_one();
  backoff_.reset();
}

bool SlabPool::purge() {
  const os::Lock lock(mutex_);
  const bool had_pages = resident_ != nullptr;
  while (resident_ != nullptr) purge_one();
  return had_pages;
}

bool SlabPool::shrink() {
  if (resident_ == nullptr && purged_ == nullptr) return false;
  const os::Lock lock(mutex_);
  while (resident_ != nullptr) purge_one();
  const std::span<Slab> all = slabs();
  std::size_t count = all.size();
  while (count != 0 && all[count - 1].is_pooled) --count;
  if (count == all.size()) return false;

  Slab* rest = purged_.exchange(nullptr);
  while (rest != nullptr) {
    Slab& slab = *std::exchange(rest, rest->next);
    if (&slab < &all[count]) push(purged_, slab);
  }
  extent_ = count * Slab::size;
  slots_.shrink_to(count * Slab::size);
  return true;
}

}  // namespace bt::heap
