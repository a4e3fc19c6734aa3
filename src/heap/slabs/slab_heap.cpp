#include "heap/slabs/slab_heap.hpp"

#include <memory>

namespace bt::heap {
namespace {

/// A thread asks for slabs once. After it has abandoned them, as it ends, its blocks are wrapped ones.
[[gnu::tls_model("initial-exec")]] constinit thread_local bool has_claimed = false;
[[gnu::tls_model("initial-exec")]] constinit thread_local std::uint32_t remote_frees = 0;

}  // namespace

SlabHeap::~SlabHeap() {
  if (!thread_end_) return;
  pthread_key_delete(*thread_end_);
  at_hand = nullptr;
  has_claimed = false;
}

void SlabHeap::start(os::Range room, std::size_t quarantine) {
  pthread_key_t key{};
  if (pthread_key_create(&key, abandon_slabs) != 0) return;
  thread_end_ = key;
  quarantine_ = quarantine;
  pool_.start(room);
}

/// Those of a thread that has ended, if there are any.
LocalSlabs* SlabHeap::claim_slabs() {
  for (std::uint32_t i = 0; i < locals_.size(); ++i) {
    if (locals_[i]->try_claim()) return locals_[i];
  }
  const os::Lock lock(mutex_);
  auto* const slabs = arena_.make<LocalSlabs>(1, os::Arena::Use::sparse);
  return slabs != nullptr && locals_.add(std::construct_at(slabs, pool_, quarantine_), arena_) != nullptr ? slabs
                                                                                                          : nullptr;
}

void SlabHeap::abandon_slabs(void* slabs) {
  // If a signal handler left a call by longjmp, they may be half changed.
  if (std::exchange(at_hand, nullptr) != slabs) return;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  static_cast<LocalSlabs*>(slabs)->collect();
  static_cast<LocalSlabs*>(slabs)->abandon();
}

void* SlabHeap::allocate(const Request& request, const Label& label) {
  if (thread_end_ && !std::exchange(has_claimed, true)) {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    LocalSlabs* const slabs = claim_slabs();
    pthread_setspecific(*thread_end_, slabs);
    at_hand = slabs;
  }
  LocalSlabs* const own = at_hand;
  if (own == nullptr) return nullptr;

  const InUse in_use(*own);
  const SizeClass size_class = size_class_for(request.size, request.alignment);
  const Entry entry = entry_for(request.size, label);
  void* const block = own->take(size_class, entry);
  return block != nullptr || !own->refill(size_class) ? block : own->take(size_class, entry);
}

[[gnu::noinline]] void SlabHeap::review(Slab& slab) {
  LocalSlabs& own = *at_hand;
  const InUse in_use(own);
  own.review(slab);
}

[[gnu::noinline]] void SlabHeap::recycle_remotely(Slab& slab) {
  LocalSlabs* const owner = slab.owner;
  LocalSlabs::count_remote_frees(slab, 1);
  // If its owner has ended, nobody else is going to collect.
  constexpr std::uint32_t collect_every = 256;
  if (++remote_frees % collect_every != 0 || owner == nullptr || !owner->try_claim()) return;
  owner->collect();
  owner->abandon();
}

bool SlabHeap::relabel(const Block& block, std::size_t size, const Label& label) {
  const Slab& slab = pool_.slab_at(block.address());
  const bool fits =
      size < slab.slot_size && (size == block.size() || slot_size_of(size_class_for(size)) == slab.slot_size);
  // A block of this process's own must be in a slab that `for_each_live` visits.
  if (!fits || slab.generation < pool_.generation()) return false;
  block.replace(entry_for(size, label));
  return true;
}

/// Calls `work` with the calling thread's slabs and with all that are abandoned. Returns whether any call returned
/// true.
bool SlabHeap::for_each_within_reach(auto&& work) {
  bool any = false;
  if (LocalSlabs* const own = at_hand) {
    const InUse in_use(*own);
    any = work(*own);
  }
  locals_.for_each([&](LocalSlabs* slabs) {
    if (!slabs->try_claim()) return;
    any |= work(*slabs);
    slabs->abandon();
  });
  return any;
}

bool SlabHeap::make_room() {
  const bool freed = for_each_within_reach([](LocalSlabs& slabs) { return slabs.end_quarantine(); });
  return pool_.shrink() || freed;
}

bool SlabHeap::trim() {
  const bool purged = for_each_within_reach([](LocalSlabs& slabs) {
    slabs.collect();
    return slabs.purge();
  });
  return pool_.purge() || purged;
}

SlabHeap::Usage SlabHeap::usage() const {
  Usage usage{.held = pool_.resident_bytes()};
  for (const Slab& slab : pool_.slabs()) {
    if (slab.owner == nullptr) continue;
    usage.held += Slab::size;
    usage.used += static_cast<std::size_t>(std::max(0, slab.used - static_cast<std::int32_t>(slab.remote_frees))) *
                  slab.slot_size;
  }
  locals_.for_each([&](const LocalSlabs* slabs) { usage.used -= std::min(usage.used, slabs->bytes_in_cursors()); });
  return usage;
}

}  // namespace bt::heap
