#include "track/tracker.hpp"

#include <cerrno>

namespace bt::track {
namespace {

using heap::Block;

capture::StackId id_of(const capture::Stack* stack) { return stack != nullptr ? stack->id : capture::StackId::none; }

}  // namespace

void Tracker::start(const Settings& settings, const heap::Heap::Settings& heap) {
  settings_ = settings;
  recorder_.start();
  heap_.start(heap);
}

SiteId Tracker::site_by_walking(Address pc, Address sp, Address fp, Method method) {
  return sites_.site_for(recorder_.record_by_walking(pc, sp, fp, settings_.depth, method.tag()), method);
}

capture::StackId Tracker::stack_of_free_by_walking(Address pc, Address sp, Address fp) {
  return id_of(settings_.free_depth == 0 ? nullptr
                                         : recorder_.record_by_walking(pc, sp, fp, settings_.free_depth, free_tag));
}

Block Tracker::seize(Address address, const Claim& claim, const Caller& caller) {
  for (Block block; (block = heap_.find_live(address)).state() == heap::State::live;) {
    const bool is_right = is_plainly_right(block, claim);
    if (!block.try_seize()) continue;
    if (is_right) return block;

    const Method method = sites_[block.label().site].method;
    const std::optional<BadFreeKind> kind = find_mismatch(claim, method.allocator(), block.size(), method.alignment());
    if (kind && (checks_families() || kind != BadFreeKind::mismatched_family))
      report(*kind, address, claim, block, caller);
    return block;
  }
  return {};
}

void Tracker::release_slowly(Address address, const Claim& claim, const Caller& caller) {
  if (const Block block = seize(address, claim, caller)) {
    heap_.release_seized(block, stack_of_free(caller));
  } else if (!heap_.release_untracked(address)) {
    report_wild(address, claim, caller);
  }
}

[[gnu::noinline]] void* Tracker::resize_slowly(Address address, std::size_t size, Allocator allocator,
                                               const Caller& caller) {
  constexpr Claim claim{.deallocator = Deallocator::realloc};
  if (size == 0 && heap_.backing().is_glibc) {
    release_slowly(address, claim, caller);
    return nullptr;
  }

  heap::Label label = label_for(caller, allocator);
  const Block block = seize(address, claim, caller);
  if (block) {
    label.ignored |= block.label().ignored;
    if (heap_.resize_in_place(block, size, label)) return os::pointer_to(address);
    return heap_.move(block, size, label, stack_of_free(caller));
  }
  if (const std::optional<void*> moved = heap_.resize_untracked(address, size, label)) return *moved;
  report_wild(address, claim, caller);
  errno = ENOMEM;
  return nullptr;
}

void Tracker::relabel(void* pointer, std::size_t size, Method method, const Caller& caller) {
  heap_.adopt(os::address_of(pointer), size, label_for(caller, method));
}

bool Tracker::ignore(Address address) {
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
  const BadFree bad{
      .kind = kind,
      .address = address,
      .claim = claim,
      .stack = id_of(recorder_.record(caller, settings_.depth, bad_free_tag)),
      .thread_id = os::thread_id(),
      .thread_name = os::own_thread_name(),
      .block = block.range(),
      .site = block.label().site,
      .freed_by = block.freed_by(),
  };
  const BadFree counted = bad_frees_.add(bad, block ? sites_[bad.site].stack : capture::StackId::none);
  if (settings_.on_bad_free != nullptr) settings_.on_bad_free(bad, counted);
}

}  // namespace bt::track
