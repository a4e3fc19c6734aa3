#include "track/tracker.hpp"

#include <cerrno>

namespace bt::track {
namespace {

Entry revived(const Block& block) { return block.entry.with(Entry::state, State::live); }

}  // namespace

void Tracker::start(const Settings& settings, const Backing& backing) {
  settings_ = settings;
  backing_ = backing;
  recorder_.start();
  quarantine_.start(settings.quarantine, backing.free);
}

void Tracker::change_backing(const Backing& backing) {
  quarantine_.drain();
  backing_ = backing;
  quarantine_.start(settings_.quarantine, backing.free);
}

SiteId Tracker::site_by_walking(Address pc, Address sp, Address fp, Method method) {
  return sites_.site_for(recorder_.record_by_walking(pc, sp, fp, settings_.depth, method.tag()), method);
}

[[gnu::flatten]] Entry Tracker::as_freed(Entry entry, const CallSite& site) {
  return as_freed(entry, settings_.free_depth == 0 ? nullptr : recorder_.record(site, settings_.free_depth, free_tag));
}

Block Tracker::seize(Address address, const Claim& claim, const CallSite& site) {
  for (Block block; (block = map_.find_live(address)).entry[Entry::state] == State::live;) {
    const Entry seized = block.entry.with(Entry::state, State::resizing);
    if (!block.replace(seized)) continue;
    block.entry = seized;

    if (claim.deallocator == Deallocator::realloc && seized[Entry::family] == Family::malloc) return block;
    const Method method = sites_[seized[Entry::site]].method;
    const std::optional<BadFreeKind> kind = judge_mismatch(claim, method.allocator(), block.size, method.alignment());
    if (kind && (checks_families() || kind != BadFreeKind::mismatched_family))
      report(*kind, address, claim, block, site);
    return block;
  }
  return {};
}

void Tracker::release(void* pointer, const Claim& claim, const CallSite& site) {
  const Address address = os::address_of(pointer);
  const Block plain = map_.find_live(address);
  if (is_plainly_right(plain, claim) && plain.replace(as_freed(plain.entry, site))) {
    hold(plain);
  } else if (const Block block = seize(address, claim, site)) {
    block.cell->store(as_freed(block.entry, site), std::memory_order_release);
    hold(block);
  } else if (this_thread.in_backing || forget_untracked_block(address)) {
    backing_.free(pointer);
  } else {
    report_wild(address, claim, site);
  }
}

/// While there are blocks that the map does not know, a pointer that it does not know is taken for one of them.
bool Tracker::forget_untracked_block(Address address) {
  std::size_t count = untracked_;
  if (count == 0 || map_.find_around(address)) return false;
  while (count != 0 && !untracked_.compare_exchange_weak(count, count - 1)) {
  }
  return count != 0;
}

[[gnu::noinline]] void* Tracker::resize_checked(void* pointer, std::size_t size, Entry entry, const CallSite& site) {
  constexpr Claim claim{.deallocator = Deallocator::realloc};
  const Block block = seize(os::address_of(pointer), claim, site);
  if (!block) {
    if (!forget_untracked_block(os::address_of(pointer))) {
      report_wild(os::address_of(pointer), claim, site);
      errno = ENOMEM;
      return nullptr;
    }
    void* const moved = backing_.realloc(pointer, size == 0 ? 0 : backing_.request_for(size));
    if (moved != nullptr) record(os::address_of(moved), size, entry);
    if (moved == nullptr && size != 0) ++untracked_;
    return moved;
  }

  if (block.entry[Entry::ignored]) entry = entry.with(Entry::ignored, true);
  // Moving a block by hand lets the old one go into quarantine.
  const std::size_t usable = backing_.usable_size != nullptr ? backing_.usable_size(pointer) : block.size;
  if (usable > largest_small_block || (size == 0 && !backing_.is_glibc))
    return resize_in_backing(block, size, entry, site);

  const std::size_t in_use = block.entry[Entry::widened] ? usable : block.size;
  if (size != 0 && backing_.request_for(size) <= usable && usable - size <= block_spacing) {
    if (size > in_use) wipe(block.address, in_use, size);
    record(block.address, size, entry);
    return pointer;
  }

  void* moved = nullptr;
  if (size != 0) {
    moved = obtain_block(kind_of(entry[Entry::site], size), size, backing_.malloc);
    if (moved == nullptr) {
      block.cell->store(revived(block), std::memory_order_release);
      return nullptr;
    }
    std::memcpy(moved, pointer, std::min(size, in_use));
    if (size > in_use) wipe(os::address_of(moved), in_use, size);
    record(os::address_of(moved), size, entry);
  }
  block.cell->store(as_freed(block.entry, site), std::memory_order_release);
  hold(block);
  return moved;
}

void* Tracker::resize_in_backing(const Block& block, std::size_t size, Entry entry, const CallSite& site) {
  void* const pointer = os::pointer_to(block.address);
  const std::size_t in_use = block.entry[Entry::widened] ? backing_.usable_size(pointer) : block.size;
  const std::size_t request = size == 0 ? 0 : backing_.request_for(size);
  const Entry freed = as_freed(block.entry, site);

  // A signal handler may end the program while we are in there. The scan then finds the contents through the old
  // entry, but for the first few words, where the allocator links its free lists. Those it finds here.
  std::array<Address, 4> first_words{};
  std::memcpy(first_words.data(), pointer, std::min(in_use, sizeof first_words));
  asm volatile("" : : "r"(first_words.data()) : "memory");

  this_thread.resizing.store(true, std::memory_order_relaxed);
  void* moved = backing_.realloc(pointer, request);
  if (moved == nullptr && size != 0 && quarantine_.drain()) moved = backing_.realloc(pointer, request);
  if (moved != nullptr) {
    if (size > in_use) wipe(os::address_of(moved), in_use, size);
    record(os::address_of(moved), size, entry);
  }
  // If the entry is no longer as we left it, a new block has taken it: ours, or another thread's.
  const Entry outcome = moved == nullptr && size != 0 ? revived(block) : moved == pointer ? Entry{} : freed;
  for (Entry left = block.entry; left.with(Entry::mark, 0) == block.entry.with(Entry::mark, 0) &&
                                 !block.cell->compare_exchange_weak(left, outcome);) {
  }
  this_thread.resizing.store(false, std::memory_order_release);

  explicit_bzero(first_words.data(), sizeof first_words);
  return moved;
}

void Tracker::relabel(void* pointer, std::size_t size, Method method, const CallSite& site) {
  if (const Block block = map_.find_live(os::address_of(pointer))) block.replace({});
  record(os::address_of(pointer), size, live_entry(origin_of(site, method).id, method));
}

std::size_t Tracker::usable_size(void* pointer) {
  const Block block = map_.find_live(os::address_of(pointer));
  const std::size_t usable = backing_.usable_size != nullptr ? backing_.usable_size(pointer) : block.size;
  if (block && !block.entry[Entry::widened] && usable > block.size)
    block.replace(block.entry.with(Entry::widened, true));
  return usable;
}

bool Tracker::ignore(Address address) {
  for (;;) {
    const Block exact = map_.find_live(address);
    const Block block = exact ? exact : map_.find_around(address);
    if (!block || block.replace(block.entry.with(Entry::ignored, true))) return static_cast<bool>(block);
  }
}

void Tracker::report_wild(Address address, const Claim& claim, const CallSite& site) {
  // A block that is live but could not be seized is being freed by another thread at this very moment.
  if (const Block contested = map_.find_live(address))
    return report(BadFreeKind::double_free, address, claim, contested, site);
  const Block around = map_.find_around(address);
  if (around && around.address != address) return report(BadFreeKind::interior_pointer, address, claim, around, site);
  const Block freed = map_.find_freed(address);
  report(freed ? BadFreeKind::double_free : BadFreeKind::unknown_pointer, address, claim, freed, site);
}

void Tracker::report(BadFreeKind kind, Address address, const Claim& claim, const Block& block, const CallSite& site) {
  const capture::Stack* stack = recorder_.record(site, settings_.depth, fault_tag);
  const BadFree bad{
      .kind = kind,
      .address = address,
      .claim = claim,
      .stack = stack != nullptr ? stack->id : capture::StackId::none,
      .thread_id = os::thread_id(),
      .thread_name = os::own_thread_name(),
      .block = block.range(),
      .site = block.entry[Entry::site],
      .freed_by = block.entry[Entry::state] == State::freed ? block.entry[Entry::freed_by] : capture::StackId::none,
  };
  const BadFree counted = bad_frees_.add(bad, block ? sites_[bad.site].stack : capture::StackId::none);
  if (settings_.on_bad_free != nullptr) settings_.on_bad_free(bad, counted);
}

}  // namespace bt::track
