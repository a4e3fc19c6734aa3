#include "heap/slabs/slab_heap.hpp"

#include <memory>
#include <span>

#include "os/glibc/threads.hpp"

namespace bt::heap {
namespace {

/// A thread asks for slabs once. After it has abandoned them, as it ends, its blocks are wrapped ones.
[[gnu::tls_model("initial-exec")]] constinit thread_local bool has_adopted = false;
[[gnu::tls_model("initial-exec")]] constinit thread_local std::size_t bytes_freed_remotely = 0;

/// The last of the keys that need no memory. A C library in another namespace hands out the first ones again.
std::optional<pthread_key_t> make_key(void (*destructor)(void*)) {
  std::array<pthread_key_t, os::glibc::keys_in_control_block> keys{};
  std::size_t count = 0;
  while ((count == 0 || keys[count - 1] + 1 < keys.size()) && pthread_key_create(&keys[count], destructor) == 0)
    ++count;
  if (count == 0) return std::nullopt;
  for (const pthread_key_t key : std::span(keys).first(count - 1)) pthread_key_delete(key);
  return keys[count - 1];
}

bool collect_for(LocalSlabs& slabs) {
  return slabs.if_unlocked([&] {
    slabs.collect();
    return true;
  });
}

}  // namespace

SlabHeap::~SlabHeap() {
  if (!thread_end_) return;
  pthread_key_delete(*thread_end_);
  at_hand = nullptr;
  has_adopted = false;
}

void SlabHeap::start(os::Range room, std::size_t quarantine, const Checks& checks) {
  checks_ = checks;
  thread_end_ = make_key(abandon_slabs);
  if (!thread_end_) return;
  quarantine_ = quarantine;
  pool_.start(room);
}

/// Those of a thread that has ended, if there are any.
LocalSlabs* SlabHeap::adopt_slabs() {
  for (std::uint32_t i = 0; i < locals_.size(); ++i) {
    if (locals_[i]->try_adopt()) return locals_[i];
  }
  const os::Lock lock(mutex_);
  auto* const slabs = arena_.make<LocalSlabs>(1, os::Arena::Use::sparse);
  if (slabs == nullptr) return nullptr;
  return locals_.add(std::construct_at(slabs, pool_, quarantine_, checks_), arena_) != nullptr ? slabs : nullptr;
}

void SlabHeap::abandon_slabs(void* slabs) {
  // If a signal handler left a call by longjmp, they may be half changed.
  if (std::exchange(at_hand, nullptr) != slabs) return;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  collect_for(*static_cast<LocalSlabs*>(slabs));
  static_cast<LocalSlabs*>(slabs)->abandon();
}

void* SlabHeap::allocate(const Request& request, const Label& label) {
  if (thread_end_ && !std::exchange(has_adopted, true)) {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    LocalSlabs* const slabs = adopt_slabs();
    pthread_setspecific(*thread_end_, slabs);
    at_hand = slabs;
  }
  LocalSlabs* const own = at_hand;
  if (own == nullptr) return nullptr;

  const InUse in_use(*own);
  const SizeClass size_class = size_class_for(request.size, request.alignment);
  const Entry entry = entry_for(request.size, label);
  if (void* const block = own->take(size_class, request, entry)) return block;
  return own->if_unlocked([&] { return own->refill(size_class); }) ? own->take(size_class, request, entry) : nullptr;
}

[[gnu::noinline]] void SlabHeap::review(LocalSlabs& own, Slab& slab) {
  own.if_unlocked([&] {
    own.review(slab);
    return true;
  });
}

[[gnu::noinline]] void SlabHeap::recycle_remotely(Slab& slab) {
  constexpr std::size_t batch = 64 << 10;
  constexpr std::size_t longest_backlog = 1 << 20;
  LocalSlabs* const owner = slab.owner.load(std::memory_order_acquire);
  bytes_freed_remotely += slab.slot_size;
  LocalSlabs::count_remote_frees(slab, 1);
  if (bytes_freed_remotely < batch || owner == nullptr) return;
  // An owner that has ended, or is idle, would never collect.
  if (owner->add_to_backlog(std::exchange(bytes_freed_remotely, 0)) >= longest_backlog || owner->is_abandoned())
    collect_for(*owner);
}

bool SlabHeap::resize(const Block& seized, std::size_t size, const Label& label) {
  const Slab& slab = pool_.slab_at(seized.address());
  // A block of this process's own must be in a slab that `for_each_live` visits.
  if (size >= slab.slot_size || label.site == SiteId::none || slab.generation < pool_.generation()) return false;
  const os::Range block{seized.address(), seized.address() + size};
  set_bytes({seized.range().end, block.end}, fresh_byte(checks_.fill));
  set_bytes(canary_in_slot(block), poison_byte);
  seized.replace(entry_for(size, label));
  return true;
}

void SlabHeap::note_fork() {
  pool_.begin_generation();
  // A thread that we lack may have been collecting for this one.
  if (at_hand == nullptr || at_hand->if_unlocked([] { return true; })) return;
  at_hand = nullptr;
  has_adopted = false;
}

/// Returns whether any call of `work` returned true.
bool SlabHeap::for_each_unlocked(auto&& work) {
  bool any = false;
  locals_.for_each([&](LocalSlabs* slabs) { any |= slabs->if_unlocked([&] { return work(*slabs); }); });
  return any;
}

bool SlabHeap::make_room() {
  const bool freed = for_each_unlocked([](LocalSlabs& slabs) { return slabs.end_quarantine(); });
  return pool_.unmap() || freed;
}

bool SlabHeap::trim() {
  const bool purged = for_each_unlocked([](LocalSlabs& slabs) {
    slabs.collect();
    return slabs.purge();
  });
  return pool_.purge() || purged;
}

Usage SlabHeap::usage() const {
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
