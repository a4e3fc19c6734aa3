// Gives each new block its site, checks each free, and logs the heap's errors.
//
// A pointer that we left in dead stack or in a register would keep a lost block alive, once a later frame was laid over
// it. So the quick paths store none, and the others wipe up after themselves.
//
// Everything here is thread-safe, leaves errno to the heap, and can be interrupted by a signal handler that comes back
// in.
#pragma once

#include "capture/recorder.hpp"
#include "heap/heap.hpp"
#include "os/vector.hpp"
#include "snapshot/records.hpp"
#include "track/byte_sampler.hpp"
#include "track/error_log.hpp"
#include "track/free_check.hpp"
#include "track/guard_sampler.hpp"
#include "track/profile.hpp"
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
    /// Called with no lock held, with this error and with the one in the log that it counts in, unless a scan found
    /// it. The preload's is in runtime/errors.cpp.
    void (*on_error)(const Error& error, const Error& counted) = nullptr;
    std::size_t guard_alignment = alignof(std::max_align_t);
    os::Range own_code;  ///< The stack of a call that notices damage begins outside it.
    bool profile = false;
    std::uint64_t sample_interval = 0;  ///< If it is set, only sampled blocks are guarded.
  };

  constexpr Tracker() = default;
  void start(const Settings& settings, heap::Heap::Settings heap);
  /// Until this is called, every block gets its whole stack. It is called again in a new child.
  void begin_sampling(std::uint64_t seed);
  /// Returns the lowest site that blocks made from now on can have.
  SiteId begin_epoch();
  /// The same for a new child, which answers only for what it does itself.
  SiteId begin_epoch_in_child();

  /// Null, with errno set, if there is no memory.
  [[gnu::always_inline]] void* allocate(std::size_t size, Method method, const Caller& caller) {
    const heap::Request request{size, method.alignment(), method.allocator() == Allocator::calloc};
    const Route route = route_.load(std::memory_order_relaxed);
    SiteId site = SiteId::none;
    if (route == Route::plain) {
      site = site_of_stack(caller, method);
    } else if (route == Route::sampling) {
      site = site_if_sampling(size, caller, method);
    } else {
      return os::cpu::wipe_scratch_registers(
          os::cpu::wipe_dead_stack<256>(allocate_with_extras(size, method, caller.pc, caller.sp, caller.fp)));
    }
    heap::Label label = label_of(site, method);
    return os::cpu::wipe_scratch_registers(heap_.allocate(request, label));
  }

  /// `pointer` is not null.
  [[gnu::always_inline]] void release(void* pointer, const Claim& claim, const Caller& caller) {
    const Address address = os::address_of(pointer);
    heap::Block block = heap_.find_quickly(address);
    if (is_plainly_right(block, claim) && heap_.release_quickly(block, stack_of_free(caller))) [[likely]] {
      if (settings_.profile) [[unlikely]]
        count_free(address, block.size(), block.label().site);
      // Until here a scan must be able to see the pointer, and not just what the compiler has made of it.
      asm volatile("" : : "g"(pointer));
      return;
    }
    // It gets copies, so that ours can stay in registers.
    if (release_slowly(address, Claim(claim), Caller(caller))) os::cpu::wipe_dead_stack<own_frames>(0);
  }

  /// realloc, for a `pointer` that is not null.
  [[gnu::always_inline]] void* resize(void* pointer, std::size_t size, Allocator allocator, const Caller& caller) {
    return os::cpu::wipe_scratch_registers(
        os::cpu::wipe_dead_stack<own_frames>(resize_slowly(os::address_of(pointer), size, allocator, caller)));
  }

  /// For a mapping, a descriptor or a thread that `caller` has made.
  SiteId site_of_resource(const Caller& caller) { return site_of_stack(caller, Allocator::mmap); }
  /// Nothing unless it is kept. With other threads stopped.
  std::optional<Profile::Summary> sum_up_profile() {
    return settings_.profile ? std::optional(profile_.sum_up(sites_.next_id())) : std::nullopt;
  }

  bool is_guarding() const { return guarding_.load(std::memory_order_relaxed); }
  /// Blocks that have guard pages keep them.
  void stop_guarding() { guarding_ = false; }
  /// For a handler of SIGSEGV. If the fault is a guard page's, reports it, and the access can be made again.
  bool handle_fault(const siginfo_t& info, const ucontext_t& context);
  /// Logs the damage that no call has noticed yet. With other threads stopped.
  void check_heap(heap::Since since);
  /// The process is ending, and the C library may itself overflow these blocks. If it does, there is no telling what
  /// else it reaches, so no heap error is logged from then on.
  void expect_race_on(os::Vector<Address> blocks);
  bool met_race() const { return race_ == Race::met; }
  /// Nothing if there are no guard pages.
  std::optional<snapshot::GuardCoverage> guard_coverage(SiteId first_site) const;

  /// Says that the block around `address` is leaked on purpose. False if there is none.
  bool ignore(Address address);

  /// Records a block afresh that somebody else has just made on our behalf.
  void relabel(void* pointer, std::size_t size, Method method, const Caller& caller);

  /// For a process that was attached to, whose own allocator does all the work.
  [[gnu::always_inline]] void observe(void* pointer, std::size_t size, Method method, const Caller& caller) {
    heap_.observe(os::Range::of(pointer, size), label_of(site_of_stack(caller, method), method));
  }
  /// It comes before the free, since another thread may have the address just after. Returns the block as it was.
  heap::Block forget(void* pointer) {
    const heap::Block block = heap_.find_live(os::cpu::without_tag(os::address_of(pointer)));
    if (block) heap::Block(block).try_forget();
    return block;
  }

  /// From now on a block may pass from one family's functions to another's unseen, so a mismatch proves nothing.
  void stop_checking_families() { families_unchecked_ = true; }
  bool checks_families() const { return !families_unchecked_; }

  heap::Heap& heap() { return heap_; }
  capture::Recorder& recorder() { return recorder_; }
  SiteTable& sites() { return sites_; }
  ErrorLog& errors() { return errors_; }

 private:
  /// What a free or a realloc uses of the stack, but for the parts that wipe up after themselves.
  static constexpr std::size_t own_frames = 768;

  /// What an allocation takes. `extras` are guard pages or a profile, with sampling or without.
  enum class Route : std::uint8_t { plain, sampling, extras };

  static constexpr capture::Tag unsampled(capture::Tag tag) {
    return with_sampling(tag, snapshot::Sampling::unsampled);
  }
  bool is_sampling() const { return sampling_.load(std::memory_order_relaxed); }

  [[gnu::always_inline]] static heap::Label label_of(SiteId site, Method method) {
    return {site, info(method.allocator()).family, needs_alignment_back(method.allocator()), ignoring > 0};
  }
  [[gnu::always_inline]] heap::Label label_for(std::size_t size, const Caller& caller, Method method) {
    return label_of(is_sampling() ? site_if_sampling(size, caller, method) : site_of_stack(caller, method), method);
  }

  [[gnu::always_inline]] SiteId site_of_stack(const Caller& caller, Method method) {
    const SiteId site = sites_.known_site(recorder_.guess(caller, method.tag()));
    if (site != SiteId::none) [[likely]]
      return site;
    return os::cpu::wipe_dead_stack(site_by_walking(caller.pc, caller.sp, caller.fp, method));
  }
  SiteId site_by_walking(Address pc, Address sp, Address fp, Method method);

  /// Its stack is the caller alone, unless the block is sampled.
  [[gnu::always_inline]] SiteId site_if_sampling(std::size_t size, const Caller& caller, Method method) {
    const SiteId site = sites_.known_site(recorder_.guess_caller(caller.pc, unsampled(method.tag())));
    if (site != SiteId::none && ByteSampler::passes_over(size)) [[likely]]
      return site;
    return os::cpu::wipe_dead_stack(site_by_sampling(size, caller.pc, caller.sp, caller.fp, method));
  }
  SiteId site_by_sampling(std::size_t size, Address pc, Address sp, Address fp, Method method);

  [[gnu::always_inline]] capture::StackId stack_of_free(const Caller& caller) {
    const capture::Stack* const known =
        is_sampling() ? recorder_.guess_caller(caller.pc, unsampled(free_tag)) : recorder_.guess(caller, free_tag);
    return known != nullptr ? known->id : stack_of_free_slowly(caller.pc, caller.sp, caller.fp);
  }
  capture::StackId stack_of_free_slowly(Address pc, Address sp, Address fp);

  capture::StackId stack_of_release(const heap::Block& block, const Caller& caller);
  void* allocate_with_extras(std::size_t size, Method method, Address pc, Address sp, Address fp);
  void count_free(Address address, std::size_t size, SiteId site);
  void* resize_seized(const heap::Block& block, std::size_t size, Method method, heap::Label label,
                      const Caller& caller);
  /// Null unless the block is one to guard, and there is room for it.
  void* allocate_if_chosen(std::size_t size, Method method, heap::Label label);
  std::optional<GuardSampler::Priority> choose_for_guard(Site& site, std::size_t size);

  /// Whether the claim fits a live block, as far as can be told without its site.
  static bool is_plainly_right(const heap::Block& block, const Claim& claim) {
    const heap::Label label = block.label();
    return block.state() == heap::State::live && label.family == info(claim.deallocator).family &&
           !label.needs_alignment && !claim.alignment && claim.size.value_or(block.size()) == block.size();
  }

  /// Seizes the block at `address`, and reports whatever is wrong with the claim. Nothing if no live block is there.
  heap::Block seize(Address address, const Claim& claim, const Caller& caller);
  /// Returns whether it went through the block's pages, whose bounds may point into other blocks.
  bool release_slowly(Address address, const Claim& claim, const Caller& caller);
  void* resize_slowly(Address address, std::size_t size, Allocator allocator, const Caller& caller);
  void report_wild(Address address, const Claim& claim, const Caller& caller);
  void report(BadFreeKind kind, Address address, const Claim& claim, const heap::Block& block, const Caller& caller);

  void report_noticed(const heap::Damage& damage);
  /// `walk(frames)` fills them with more than are kept, of which the first may be our own.
  capture::StackId record_outside_own_code(auto&& walk);
  void log(Error error, const heap::Block& block);

  Settings settings_;
  std::atomic<bool> guarding_ = false;
  std::atomic<Route> route_ = Route::plain;
  std::atomic<bool> sampling_ = false;
  std::atomic<bool> families_unchecked_ = false;
  enum class Race : std::uint8_t { none, expected, met };
  std::atomic<Race> race_ = Race::none;
  os::Vector<Address> racy_blocks_;
  GuardSampler guard_sampler_;
  ByteSampler byte_sampler_;
  ErrorLog errors_;
  SiteTable sites_;
  capture::Recorder recorder_;
  Profile profile_;
  heap::Heap heap_;
};

}  // namespace bt::track
