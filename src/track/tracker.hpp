// Gives each new block its site, and checks each free.
//
// A pointer that we left in dead stack or in a register would keep a lost block alive, once a later frame was laid over
// it. So the quick paths store none, and the others wipe up after themselves.
//
// Everything here is thread-safe, leaves errno to the heap, and can be interrupted by a signal handler that comes back
// in.
#pragma once

#include "capture/recorder.hpp"
#include "heap/heap.hpp"
#include "track/bad_free_log.hpp"
#include "track/free_check.hpp"
#include "track/site_table.hpp"

namespace bt::track {

using os::Address;
using os::cpu::Caller;

/// While it is above zero, the thread's new blocks are leaked on purpose.
[[gnu::tls_model("initial-exec")]] inline constinit thread_local int ignoring = 0;

class Tracker {
 public:
  struct Settings {
    std::size_t depth = 0;
    std::size_t free_depth = 0;
    /// Called with no lock held, with this bad free and with the one in the log that it counts in. The preload's
    /// is in runtime/bad_frees.cpp.
    void (*on_bad_free)(const BadFree& bad, const BadFree& counted) = nullptr;
  };

  constexpr Tracker() = default;
  void start(const Settings& settings, const heap::Heap::Settings& heap);

  /// Null, with errno set, if there is no memory.
  [[gnu::always_inline]] void* allocate(std::size_t size, Method method, const Caller& caller) {
    const heap::Request request{size, method.alignment(), method.allocator() == Allocator::calloc};
    return os::cpu::wipe_scratch_registers(heap_.allocate(request, label_for(caller, method)));
  }

  /// `pointer` is not null.
  [[gnu::always_inline]] void release(void* pointer, const Claim& claim, const Caller& caller) {
    const Address address = os::address_of(pointer);
    heap::Block block = heap_.find_quickly(address);
    if (is_plainly_right(block, claim) && heap_.release_quickly(block, stack_of_free(caller))) [[likely]] {
      // Until here a scan must be able to see the pointer, and not just what the compiler has made of it.
      asm volatile("" : : "g"(pointer));
      return;
    }
    // It gets copies, so that ours can stay in registers.
    release_slowly(address, Claim(claim), Caller(caller));
  }

  /// realloc, for a `pointer` that is not null.
  [[gnu::always_inline]] void* resize(void* pointer, std::size_t size, Allocator allocator, const Caller& caller) {
    constexpr std::size_t own_frames = 512;
    return os::cpu::wipe_scratch_registers(
        os::cpu::wipe_dead_stack<own_frames>(resize_slowly(os::address_of(pointer), size, allocator, caller)));
  }

  /// Says that the block around `address` is leaked on purpose. False if there is none.
  bool ignore(Address address);

  /// Records a block afresh that somebody else has just made on our behalf.
  void relabel(void* pointer, std::size_t size, Method method, const Caller& caller);

  /// From now on a block may pass from one family's functions to another's unseen, so a mismatch proves nothing.
  void stop_checking_families() { families_unchecked_ = true; }
  bool checks_families() const { return !families_unchecked_; }

  heap::Heap& heap() { return heap_; }
  capture::Recorder& recorder() { return recorder_; }
  SiteTable& sites() { return sites_; }
  BadFreeLog& bad_frees() { return bad_frees_; }

 private:
  [[gnu::always_inline]] heap::Label label_for(const Caller& caller, Method method) {
    SiteId site = sites_.known_site(recorder_.guess(caller, method.tag()));
    if (site == SiteId::none) [[unlikely]]
      site = os::cpu::wipe_dead_stack(site_by_walking(caller.pc, caller.sp, caller.fp, method));
    return {site, info(method.allocator()).family, needs_alignment_back(method.allocator()), ignoring > 0};
  }
  SiteId site_by_walking(Address pc, Address sp, Address fp, Method method);
  [[gnu::always_inline]] capture::StackId stack_of_free(const Caller& caller) {
    const capture::Stack* const known = recorder_.guess(caller, free_tag);
    return known != nullptr ? known->id : stack_of_free_by_walking(caller.pc, caller.sp, caller.fp);
  }
  capture::StackId stack_of_free_by_walking(Address pc, Address sp, Address fp);

  /// Whether the claim fits a live block, as far as can be told without its site.
  static bool is_plainly_right(const heap::Block& block, const Claim& claim) {
    const heap::Label label = block.label();
    return block.state() == heap::State::live && label.family == info(claim.deallocator).family &&
           !label.needs_alignment && !claim.alignment && claim.size.value_or(block.size()) == block.size();
  }

  /// Seizes the block at `address`, and reports whatever is wrong with the claim. Nothing if no live block is there.
  heap::Block seize(Address address, const Claim& claim, const Caller& caller);
  void release_slowly(Address address, const Claim& claim, const Caller& caller);
  void* resize_slowly(Address address, std::size_t size, Allocator allocator, const Caller& caller);
  void report_wild(Address address, const Claim& claim, const Caller& caller);
  void report(BadFreeKind kind, Address address, const Claim& claim, const heap::Block& block, const Caller& caller);

  Settings settings_;
  std::atomic<bool> families_unchecked_ = false;
  BadFreeLog bad_frees_;
  SiteTable sites_;
  capture::Recorder recorder_;
  heap::Heap heap_;
};

}  // namespace bt::track
