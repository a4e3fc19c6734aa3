#include "track/tracker.hpp"

#include <alloca.h>
#include <cerrno>

#include "heap/contents.hpp"
#include "os/fault_guard.hpp"

namespace bt::track {
namespace {

using heap::Block;

capture::StackId id_of(const capture::Stack* stack) { return stack != nullptr ? stack->id : capture::StackId::none; }

}  // namespace

void Tracker::start(const Settings& settings, heap::Heap::Settings heap) {
  settings_ = settings;
  guarding_ = !heap.room_for_guards.empty();
  if (guarding_ || settings.profile) route_ = Route::extras;
  if (settings.profile) profile_.start(SiteId::none);
  byte_sampler_.set_interval(settings.sample_interval);
  guard_sampler_.begin_epoch();
  recorder_.start();
  heap.checks.on_damage = [](void* self, const heap::Damage& damage) {
    static_cast<Tracker*>(self)->report_noticed(damage);
  };
  heap.checks.context = this;
  heap_.start(heap);
}

void Tracker::begin_sampling(std::uint64_t seed) {
  if (settings_.sample_interval == 0) return;
  byte_sampler_.start(seed);
  sampling_ = true;
  if (route_ == Route::plain) route_ = Route::sampling;
}

SiteId Tracker::begin_epoch() {
  guard_sampler_.begin_epoch();
  return sites_.begin_epoch();
}

SiteId Tracker::begin_epoch_in_child() {
  const SiteId first_site = begin_epoch();
  heap_.note_fork();
  errors_.forget_all();
  if (settings_.profile) profile_.start(first_site);
  return first_site;
}

[[gnu::noinline]] void* Tracker::allocate_with_extras(std::size_t size, Method method, Address pc, Address sp,
                                                      Address fp) {
  heap::Label label = label_for(size, {pc, sp, fp}, method);
  void* block = is_guarding() ? allocate_if_chosen(size, method, label) : nullptr;
  block = block != nullptr ? os::cpu::wipe_dead_stack(block)
                           : heap_.allocate({size, method.alignment(), method.allocator() == Allocator::calloc}, label);
  if (settings_.profile && block != nullptr) profile_.count_allocation(os::Range::of(block, size), label.site);
  return block;
}

[[gnu::noinline]] void Tracker::count_free(Address address, std::size_t size, SiteId site) {
  profile_.count_free({address, address + size}, site);
}

std::optional<GuardSampler::Priority> Tracker::choose_for_guard(Site& site, std::size_t size) {
  if (settings_.sample_interval == 0) return guard_sampler_.choose(site, size);
  return site.is_sampled() ? std::optional(GuardSampler::accept(site)) : std::nullopt;
}

[[gnu::noinline]] void* Tracker::allocate_if_chosen(std::size_t size, Method method, heap::Label label) {
  if (label.site == SiteId::none) return nullptr;
  Site& site = sites_[label.site];
  const std::optional<GuardSampler::Priority> priority = choose_for_guard(site, size);
  if (!priority) return nullptr;

  // No object of that size can need more than the lowest bit of it.
  const std::size_t bits = size | alignof(std::max_align_t);
  const std::size_t alignment = std::max(
      {bits & (~bits + 1), settings_.guard_alignment, asks_for_alignment(method.allocator()) ? method.alignment() : 1});
  void* const block =
      heap_.allocate_guarded({size, alignment, method.allocator() == Allocator::calloc}, label, *priority);
  if (block != nullptr) GuardSampler::count_guarded(site);
  return block;
}

std::optional<snapshot::GuardCoverage> Tracker::guard_coverage(SiteId first_site) const {
  if (!guarding_) return std::nullopt;
  snapshot::GuardCoverage coverage;
  for (auto id = std::max(1U, static_cast<std::uint32_t>(first_site)); SiteId{id} < sites_.next_id(); ++id) {
    const Site& site = sites_[SiteId{id}];
    coverage += {site.guarded_blocks, site.blocks, std::min(site.guarded_blocks, 1U), std::min(site.blocks, 1U)};
  }
  return coverage;
}

SiteId Tracker::site_by_walking(Address pc, Address sp, Address fp, Method method) {
  return sites_.site_for(recorder_.record_by_walking(pc, sp, fp, settings_.depth, method.tag()), method);
}

SiteId Tracker::site_by_sampling(std::size_t size, Address pc, Address sp, Address fp, Method method) {
  if (!byte_sampler_.chooses(size))
    return sites_.site_for(recorder_.record_caller(pc, unsampled(method.tag())), method);
  const capture::Tag tag = with_sampling(method.tag(), snapshot::Sampling::sampled);
  return sites_.site_for_sample(recorder_.record({pc, sp, fp}, settings_.depth, tag), method, size);
}

capture::StackId Tracker::stack_of_free_slowly(Address pc, Address sp, Address fp) {
  if (settings_.free_depth == 0) return capture::StackId::none;
  return id_of(is_sampling() ? recorder_.record_caller(pc, unsampled(free_tag))
                             : recorder_.record_by_walking(pc, sp, fp, settings_.free_depth, free_tag));
}

/// Beside the system calls that free a guarded block, a whole stack costs nothing.
capture::StackId Tracker::stack_of_release(const Block& block, const Caller& caller) {
  const bool is_deep = heap_.is_guarded(block.address()) && settings_.free_depth != 0;
  return is_deep ? id_of(recorder_.record(caller, std::max(settings_.depth, settings_.free_depth), deep_free_tag))
                 : stack_of_free(caller);
}

Block Tracker::seize(Address address, const Claim& claim, const Caller& caller) {
  for (Block block; (block = heap_.find_live(address)).state() == heap::State::live;) {
    const bool is_right = is_plainly_right(block, claim);
    if (!block.try_seize()) continue;
    heap_.check(block);
    if (is_right) return block;

    const Method method = sites_[block.label().site].method;
    const std::optional<BadFreeKind> kind = find_mismatch(claim, method.allocator(), block.size(), method.alignment());
    if (kind && (checks_families() || kind != BadFreeKind::mismatched_family))
      report(*kind, address, claim, block, caller);
    return block;
  }
  return {};
}

bool Tracker::release_slowly(Address address, const Claim& claim, const Caller& caller) {
  address = heap_.address_meant_by(address);
  const Block block = seize(address, claim, caller);
  if (block) {
    if (settings_.profile) count_free(address, block.size(), block.label().site);
    heap_.release_seized(block, stack_of_release(block, caller));
  } else if (!heap_.release_untracked(address)) {
    report_wild(address, claim, caller);
  }
  return !heap::Contents(block.range()).is_inside_page();
}

void* Tracker::resize_seized(const Block& block, std::size_t size, Method method, heap::Label label,
                             const Caller& caller) {
  label.ignored |= block.label().ignored;
  if (heap_.resize_in_place(block, size, label)) return os::pointer_to(block.address());
  const capture::StackId freed_by = stack_of_release(block, caller);
  void* const guarded = is_guarding() && size != 0 ? allocate_if_chosen(size, method, label) : nullptr;
  if (guarded == nullptr) return heap_.move(block, size, label, freed_by);
  heap_.move_to(os::Range::of(guarded, size), block, freed_by);
  return os::cpu::wipe_dead_stack(guarded);
}

[[gnu::noinline]] void* Tracker::resize_slowly(Address address, std::size_t size, Allocator allocator,
                                               const Caller& caller) {
  constexpr Claim claim{.deallocator = Deallocator::realloc};
  if (size == 0 && heap_.backing().is_glibc) {
    release_slowly(address, claim, caller);
    return nullptr;
  }

  address = heap_.address_meant_by(address);
  heap::Label label = label_for(size, caller, Method::resizing(allocator));
  const Block block = seize(address, claim, caller);
  if (block) {
    void* const moved = resize_seized(block, size, allocator, label, caller);
    if (settings_.profile && (moved != nullptr || size == 0)) count_free(address, block.size(), block.label().site);
    if (settings_.profile && moved != nullptr) profile_.count_allocation(os::Range::of(moved, size), label.site);
    return moved;
  }
  if (const std::optional<void*> moved = heap_.resize_untracked(address, size, label)) return *moved;
  report_wild(address, claim, caller);
  errno = ENOMEM;
  return nullptr;
}

void Tracker::relabel(void* pointer, std::size_t size, Method method, const Caller& caller) {
  const Address address = os::address_of(pointer);
  const Block before = heap_.find_live(address);
  heap_.adopt(address, size, label_for(size, caller, method));
  if (!settings_.profile) return;
  const Block after = heap_.find_live(address);
  count_free(address, before.size(), before.label().site);
  profile_.count_allocation(after.range(), after.label().site);
}

bool Tracker::ignore(Address address) {
  address = heap_.address_meant_by(address);
  for (;;) {
    Block block = heap_.find_live(address);
    if (!block) block = heap_.find_around(address);
    if (!block || block.try_ignore()) return static_cast<bool>(block);
  }
}

void Tracker::report_wild(Address address, const Claim& claim, const Caller& caller) {
  // A block that is live but could not be seized is being freed by another thread at this very moment.
  const Block contested = heap_.find_live(address);
  const Block freed = contested ? contested : heap_.find_freed(address);
  const Block around = heap_.find_around(address);
  const bool is_inside = around && around.address() != address;
  report(classify_wild_free(is_inside, static_cast<bool>(freed)), address, claim, is_inside ? around : freed, caller);
}

void Tracker::report(BadFreeKind kind, Address address, const Claim& claim, const Block& block, const Caller& caller) {
  const std::size_t depth = std::max(settings_.depth, settings_.free_depth);
  log({BadFree{kind, claim}, address, id_of(recorder_.record(caller, depth, deep_free_tag))}, block);
}

capture::StackId Tracker::record_outside_own_code(auto&& walk) {
  constexpr std::size_t most_own_frames = 16;
  const std::size_t room = settings_.depth + most_own_frames;
  const std::span frames(static_cast<Address*>(alloca(room * sizeof(Address))), room);
  const capture::Walked walked = walk(frames);
  std::span<const Address> kept = frames.first(walked.count);
  while (!kept.empty() && settings_.own_code.contains(kept.front())) kept = kept.subspan(1);
  if (kept.empty()) return capture::StackId::none;
  return id_of(recorder_.record(kept.first(std::min(kept.size(), settings_.depth)),
                                walked.truncated || kept.size() > settings_.depth, fault_tag));
}

void Tracker::report_noticed(const heap::Damage& damage) {
  Error error{HeapError{.kind = damage.kind, .guarded = heap_.is_guarded(damage.address)}, damage.address};
  if (!os::is_fault_guarded()) {
    const os::cpu::Registers here = os::cpu::Registers::here();
    error.stack = record_outside_own_code([&](std::span<Address> frames) {
      return capture::walk(capture::Cursor(here, capture::StackMemory(here.sp())), frames);
    });
  }
  log(error, damage.block);
}

bool Tracker::handle_fault(const siginfo_t& info, const ucontext_t& context) {
  const os::cpu::FaultingAccess faulting = os::cpu::faulting_access(context);
  if ((info.si_code != SEGV_MAPERR && info.si_code != SEGV_ACCERR) || faulting == os::cpu::FaultingAccess::fetch)
    return false;
  const auto access = faulting == os::cpu::FaultingAccess::write ? snapshot::Access::write : snapshot::Access::read;
  const std::optional<heap::GuardedHeap::Trap> trap = heap_.trap(os::address_of(info.si_addr), access);
  if (!trap || !trap->damage) return trap.has_value();

  const capture::StackId stack = record_outside_own_code(
      [&](std::span<Address> frames) { return capture::walk_interrupted(info, context, frames); });
  const heap::Damage& damage = *trap->damage;
  log({HeapError{damage.kind, access, stack != capture::StackId::none, true}, damage.address, stack}, damage.block);
  return true;
}

void Tracker::check_heap(heap::Since since) {
  const os::FaultGuard guard;
  if (!guard.armed()) return;
  for (const Address address : racy_blocks_) {
    if (Block block = heap_.find_live(address); block.state() == heap::State::live && os::can_peek(block.range().end))
      heap_.check(block);
  }
  heap_.check_all(since);
}

void Tracker::expect_race_on(os::Vector<Address> blocks) {
  racy_blocks_ = std::move(blocks);
  race_ = Race::expected;
}

void Tracker::log(Error error, const Block& block) {
  if (race_ != Race::none && std::holds_alternative<HeapError>(error.what)) {
    if (std::ranges::count(racy_blocks_, block.address()) != 0) race_ = Race::met;
    if (met_race()) return;
  }
  const bool is_from_scan = os::is_fault_guarded();
  if (!is_from_scan) {
    error.thread_id = os::thread_id();
    error.thread_name = os::own_thread_name();
  }
  error.block = block.range();
  error.site = block.label().site;
  error.freed_by = block.freed_by();
  const Error counted = errors_.add(error, block ? sites_[error.site].stack : capture::StackId::none);
  if (settings_.on_error != nullptr && !is_from_scan) settings_.on_error(error, counted);
}

}  // namespace bt::track
