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
#include "os/glibc/arenas.hpp"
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
    const Origin origin = origin_of(site, method);
    void* const block = obtain_block(may_be_refused(method) ? Kind::none : kind_of(origin.id, size), size, obtain);
    if (block == nullptr) [[unlikely]]
      return nullptr;
    if (contents == Contents::stale) wipe(os::address_of(block), 0, size);
    record(os::address_of(block), size, live_entry(origin.id, method));
    if (origin.is_new) [[unlikely]]
      os::cpu::wipe_dead_stack();
    return block;
  }

  /// `pointer` is not null.
  void release(void* pointer, const Claim& claim, const CallSite& site);

  /// The same, for a small block and a stack that was seen lately, if there is nothing to say. Otherwise it does
  /// nothing, and returns false.
  [[gnu::always_inline]] bool release_quickly(void* pointer, const Claim& claim, const CallSite& site) {
    const Address address = os::address_of(pointer);
    const Block block = map_.small_block_at(address);
    if (block.address != address || !is_plainly_right(block, claim)) [[unlikely]]
      return false;
    const capture::Stack* const stack = recorder_.guess(site, free_tag);
    if (stack == nullptr && settings_.free_depth != 0) [[unlikely]]
      return false;
    if (!block.replace(as_freed(block.entry, stack))) [[unlikely]]
      return false;
    // Until here a scan must be able to see the pointer, and not just what the compiler has made of it.
    asm volatile("" : : "g"(pointer));
    hold(block);
    return true;
  }

  /// realloc, for a `pointer` that is not null.
  [[gnu::always_inline]] void* resize(void* pointer, std::size_t size, Allocator allocator, const CallSite& site) {
    const Origin origin = origin_of(site, allocator);
    void* const block = resize_checked(pointer, size, live_entry(origin.id, allocator), site);
    if (origin.is_new) os::cpu::wipe_dead_stack();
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
  /// Up to this, moving a block by hand costs little, and so does keeping a few as spares.
  static constexpr std::size_t largest_small_block = 1000;

  /// Recycled memory holds old pointers, which would keep lost blocks alive until the program overwrote them.
  [[gnu::always_inline]] void wipe(Address block, std::size_t from, std::size_t to) const {
    // Beyond this, touching the pages could cost the program far more than it was going to spend on them.
    constexpr std::size_t most = 128 << 10;
    if (to >= os::cpu::page_size) [[unlikely]] {
      if (backing_.is_glibc && os::glibc::is_mapped_chunk(block)) return;
      to = std::min(to, from + most);
    }
    std::memset(os::pointer_to(block + from), 0, to - from);
  }

  struct Origin {
    SiteId id;
    /// The backing allocator's frames and ours leave pointers to a block in dead stack. Later frames are laid over
    /// them, and would keep it alive if it is lost. Wiping them on every call would cost too much. Doing so for the
    /// first block of each site is enough for its leak to be seen.
    bool is_new;
  };

  [[gnu::always_inline]] Origin origin_of(const CallSite& site, Method method) {
    const SiteId id = sites_.known_site(recorder_.guess(site, method.tag()));
    if (id != SiteId::none) [[likely]]
      return {id, false};
    const SiteId next = sites_.next_id();
    const SiteId found = site_by_walking(site.pc, site.sp, site.fp, method);
    return {found, found >= next};
  }
  SiteId site_by_walking(Address pc, Address sp, Address fp, Method method);

  /// glibc gives the same room to sizes that round to the same chunk. Of other allocators we know no such thing.
  Kind kind_of(SiteId id, std::size_t size) const {
    constexpr unsigned chunk_bits = 32 - site_id_bits;
    static_assert(os::glibc::chunk_class(largest_small_block) < 1 << chunk_bits);
    const std::size_t chunk = os::glibc::chunk_class(size);
    if (id == SiteId::none || size > largest_small_block || !backing_.is_glibc) return Kind::none;
    return Kind{static_cast<std::uint32_t>(id) << chunk_bits | static_cast<std::uint32_t>(chunk)};
  }

  /// These take any number for an alignment, and it is for the backing allocator to judge.
  static constexpr bool may_be_refused(Method method) {
    return method.allocator() == Allocator::posix_memalign || method.allocator() == Allocator::aligned_alloc ||
           method.allocator() == Allocator::memalign;
  }

  [[gnu::always_inline]] void* obtain_block(Kind kind, std::size_t size, auto&& obtain) {
    void* block = quarantine_.take_spare(kind);
    if (block == nullptr) block = obtain(backing_.request_for(size));
    if (block == nullptr && quarantine_.drain()) [[unlikely]]
      block = obtain(backing_.request_for(size));
    return block;
  }

  static Entry live_entry(SiteId id, Method method) {
    return Entry{}
        .with(Entry::state, State::live)
        .with(Entry::site, id)
        .with(Entry::family, info(method.allocator()).family)
        .with(Entry::needs_alignment, needs_alignment_back(method.allocator()))
        .with(Entry::ignored, this_thread.ignoring > 0);
  }

  [[gnu::always_inline]] void record(Address block, std::size_t size, Entry entry) {
    if (entry[Entry::site] == SiteId::none || !map_.insert(block, size, entry)) [[unlikely]]
      ++untracked_;
  }

  static bool is_plainly_right(const Block& block, const Claim& claim) {
    return block.entry[Entry::state] == State::live && block.entry[Entry::family] == info(claim.deallocator).family &&
           !block.entry[Entry::needs_alignment] && !claim.alignment && claim.size.value_or(block.size) == block.size;
  }

  static Entry as_freed(Entry entry, const capture::Stack* stack) {
    return entry.with(Entry::state, State::freed)
        .with(Entry::freed_by, stack != nullptr ? stack->id : capture::StackId::none);
  }
  Entry as_freed(Entry entry, const CallSite& site);

  [[gnu::always_inline]] void hold(const Block& block) {
    quarantine_.hold(block.address, block.size, kind_of(block.entry[Entry::site], block.size));
  }

  /// Marks the block at `address` as `resizing`, after reporting whatever is wrong with the claim. Nothing if the
  /// pointer is no live block.
  Block seize(Address address, const Claim& claim, const CallSite& site);
  bool forget_untracked_block(Address address);
  void* resize_checked(void* pointer, std::size_t size, Entry entry, const CallSite& site);
  void* resize_in_backing(const Block& block, std::size_t size, Entry entry, const CallSite& site);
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
