// The heart of the preload: it records each block that the backing allocator makes, and judges each free.
// Everything here is thread-safe, leaves errno to the backing allocator, and can be interrupted by a signal handler
// that comes back in.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstring>
#include <utility>

#include "capture/recorder.hpp"
#include "track/backing.hpp"
#include "track/bad_free_log.hpp"
#include "track/block_map.hpp"
#include "track/judgement.hpp"
#include "track/quarantine.hpp"
#include "track/site_table.hpp"

namespace bt::track {

using os::cpu::CallSite;

struct ThreadState {
  /// While it is above zero, the thread's new blocks are leaked on purpose.
  int ignoring = 0;
  /// The backing allocator is running, and may call back with blocks that are already on their way out.
  bool in_backing = false;
  /// The thread is inside the backing allocator's realloc, where the block's contents belong to no entry.
  std::atomic<bool> resizing = false;
};
[[gnu::tls_model("initial-exec")]] inline constinit thread_local ThreadState this_thread;

class Tracker {
 public:
  struct Settings {
    std::size_t depth = 0;
    std::size_t free_depth = 0;
    std::size_t quarantine = 0;

    /// Called with no lock held, with this bad free and with the record that it counts in.
    void (*on_bad_free)(const BadFree& bad, const BadFree& record) = nullptr;
  };

  enum class Contents : std::uint8_t { stale, zeroed };

  constexpr Tracker() = default;
  void start(const Settings& settings, const Backing& backing);
  /// The new one must cope with the old one's live blocks. No other thread may be running.
  void change_backing(const Backing& backing);

  /// Records the block that `obtain(request)` gets from the backing allocator.
  [[gnu::always_inline]] void* allocate(std::size_t size, Method method, const CallSite& site, auto&& obtain,
                                        Contents contents = Contents::stale) {
    const std::size_t request = backing_.request_for(size);
    void* block = obtain(request);
    if (block == nullptr) [[unlikely]] {
      if (quarantine_.drain()) block = obtain(request);
      if (block == nullptr) return nullptr;
    }
    if (contents == Contents::stale) wipe(os::address_of(block), 0, size);
    const SiteId id = sites_.known_site(recorder_.guess(site, method.tag()));
    if (id != SiteId::none && this_thread.ignoring == 0 &&
        map_.insert_quickly(os::address_of(block), size, live_entry(id, method))) [[likely]]
      return block;
    // The slow paths get copies, so that the quick ones can keep the originals in registers.
    const SiteId next_before = sites_.next_id();
    record(os::address_of(block), size, method, CallSite{site});
    wipe_stack_if_sites_since(next_before);
    return block;
  }

  /// `pointer` is not null.
  [[gnu::always_inline]] void release(void* pointer, const Claim& claim, const CallSite& site) {
    const Address address = os::address_of(pointer);
    // The backing allocator will want the block's header. If that has gone cold, so has the entry: fetch both at once.
    __builtin_prefetch(os::pointer_to(address - sizeof(std::size_t)), 1);
    const Block block = map_.small_block_at(address);
    if (block.address != address || !release_if_plainly_right(block, claim, site)) [[unlikely]] {
      return release_carefully(address, Claim{claim}, CallSite{site});
    }
    // Until here a scan must be able to see the pointer, and not just what the compiler has made of it.
    asm volatile("" : : "g"(pointer));
    quarantine_.hold(address, block.size);
  }

  /// realloc, for a `pointer` that is not null.
  [[gnu::always_inline]] void* resize(void* pointer, std::size_t size, Allocator allocator, const CallSite& site) {
    const SiteId next_before = sites_.next_id();
    void* const block = resize_checked(pointer, size, allocator, site);
    wipe_stack_if_sites_since(next_before);
    return block;
  }

  /// malloc_usable_size.
  std::size_t usable_size(void* pointer);

  /// Says that the block around `address` is leaked on purpose. False if there is none.
  bool ignore(Address address);

  /// Records a block afresh that somebody else has just made on our behalf.
  void relabel(void* pointer, std::size_t size, Method method, const CallSite& site);

  /// From now on a block may pass from one family's functions to another's unseen, so a mismatch proves nothing.
  void stop_checking_families() { families_unchecked_ = true; }
  bool checks_families() const { return !families_unchecked_; }

  /// Live blocks that the map had no room for.
  std::size_t untracked_blocks() const { return untracked_; }

  /// Scans leave their marks in the entries. This tells the next one that it must clear them first.
  bool exchange_marked(bool marked) { return std::exchange(marked_, marked); }

  const Backing& backing() const { return backing_; }
  const Settings& settings() const { return settings_; }
  const BlockMap& map() const { return map_; }
  const Quarantine& quarantine() const { return quarantine_; }
  capture::Recorder& recorder() { return recorder_; }
  SiteTable& sites() { return sites_; }
  BadFreeLog& bad_frees() { return bad_frees_; }

 private:
  /// Recycled memory holds old pointers, which would keep lost blocks alive until the program overwrote them.
  [[gnu::always_inline]] void wipe(Address block, std::size_t from, std::size_t to) const {
    // Beyond this, touching the pages could cost the program far more than it was going to spend on them.
    constexpr std::size_t most = 128 << 10;
    if (to >= os::cpu::page_size) [[unlikely]] {
      if (backing_.is_glibc && is_mapped_chunk(block)) return;
      to = std::min(to, from + most);
    }
    std::memset(os::pointer_to(block + from), 0, to - from);
  }

  static constexpr Entry live_entry(SiteId id, Method method, Entry heritage = {}) {
    return heritage.with(Entry::state, State::live)
        .with(Entry::site, id)
        .with(Entry::family, info(method.allocator()).family)
        .with(Entry::needs_alignment, needs_alignment_back(method.allocator()));
  }

  void record(Address block, std::size_t size, Method method, const CallSite& site, Entry heritage = {});

  /// The backing allocator's frames and ours leave pointers to a block in dead stack. Later frames are laid over them,
  /// and would keep it alive if it is lost. Wiping them on every call would cost too much. Doing so for the first block
  /// of each site is enough for its leak to be seen.
  [[gnu::always_inline]] void wipe_stack_if_sites_since(SiteId next_before) const {
    if (sites_.next_id() != next_before) os::cpu::wipe_dead_stack();
  }

  [[gnu::always_inline]] Entry as_freed(Entry entry, const CallSite& site) {
    const capture::Stack* stack =
        settings_.free_depth == 0 ? nullptr : recorder_.record(site, settings_.free_depth, free_tag);
    return entry.with(Entry::state, State::freed)
        .with(Entry::freed_by, stack != nullptr ? stack->id : capture::StackId::none);
  }

  /// Marks `block` as freed, if there is nothing to say about it.
  [[gnu::always_inline]] bool release_if_plainly_right(const Block& block, const Claim& claim, const CallSite& site) {
    return block.entry[Entry::state] == State::live && block.entry[Entry::family] == info(claim.deallocator).family &&
           !block.entry[Entry::needs_alignment] && !claim.alignment && claim.size.value_or(block.size) == block.size &&
           block.replace(as_freed(block.entry, site));
  }

  void release_carefully(Address address, const Claim& claim, const CallSite& site);
  /// Marks the block at `address` as `resizing`, after reporting whatever is wrong with the claim. Nothing if the
  /// pointer is no live block.
  Block seize(Address address, const Claim& claim, const CallSite& site);
  bool forget_untracked_block(Address address);
  void* resize_checked(void* pointer, std::size_t size, Allocator allocator, const CallSite& site);
  void* resize_in_backing(const Block& block, std::size_t size, Method method, const CallSite& site);
  void report_wild(Address address, const Claim& claim, const CallSite& site);
  void report(BadFreeKind kind, Address address, const Claim& claim, const Block& block, const CallSite& site);

  Settings settings_;
  Backing backing_;
  std::atomic<bool> families_unchecked_ = false;
  std::atomic<std::size_t> untracked_ = 0;
  bool marked_ = false;
  BadFreeLog bad_frees_;
  SiteTable sites_;
  Quarantine quarantine_;
  capture::Recorder recorder_;
  BlockMap map_;
};

}  // namespace bt::track
