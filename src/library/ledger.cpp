#include "library/ledger.hpp"

#include <algorithm>
#include <cstring>
#include <tuple>

#include "heap/checks.hpp"
#include "os/range.hpp"
#include "track/free_check.hpp"

namespace bt::library {
namespace {

using backtrack::Allocation;
using backtrack::BadFree;

constexpr std::size_t canary_size = 16;

os::Range range_of(const Allocation& block) { return os::Range::of(block.memory, block.size); }
os::Range canary_of(const Allocation& block) { return {range_of(block).end, range_of(block).end + canary_size}; }

BadFree bad_free(track::BadFreeKind kind, const Ledger::Free& free, const std::optional<Allocation>& block) {
  return {static_cast<BadFree::Kind>(std::ranges::find(bad_free_kinds, kind) - bad_free_kinds.begin()),
          free.memory,
          free.size,
          free.alignment,
          free.trace,
          block};
}

}  // namespace

/// An arena may give all empty blocks one address, and the map needs them apart.
std::size_t Ledger::Entry::backing_size() const {
  return std::max(block.size, has_canary ? block.size + canary_size : 1);
}

std::vector<backtrack::HeapError> Ledger::take_damage(void* memory, const backtrack::Trace& trace) {
  std::vector<backtrack::HeapError> found;
  const auto check = [&](Entry& entry) {
    if (!entry.has_canary || entry.is_damaged) return;
    const std::optional<os::Address> damage = heap::find_other_than(heap::poison_byte, canary_of(entry.block));
    if (damage) found.push_back({entry.block, *damage - range_of(entry.block).begin, trace});
    entry.is_damaged = damage.has_value();
  };
  if (memory != nullptr) {
    check(live_.at(memory));
  } else if (uses_canaries_) {
    for (auto& [address, entry] : live_) check(entry);
  }
  return found;
}

std::optional<BadFree> Ledger::check(const Free& free) const {
  const auto found = live_.find(free.memory);
  if (found == live_.end()) return check_wild(free);
  const Allocation& block = found->second.block;
  const std::optional<track::BadFreeKind> mismatch =
      track::find_mismatch({track::Deallocator::resource, free.size, free.alignment}, track::Allocator::resource,
                           block.size, block.alignment);
  return mismatch ? std::optional(bad_free(*mismatch, free, block)) : std::nullopt;
}

const Ledger::Freed* Ledger::find_freed(const void* memory) const {
  for (std::size_t age = 0; age < freed_.size(); ++age) {
    const Freed& freed = freed_[(newest_freed_ + freed_.size() - age) % freed_.size()];
    if (freed.block.memory == memory) return &freed;
  }
  return nullptr;
}

BadFree Ledger::check_wild(const Free& free) const {
  const auto around = std::ranges::find_if(live_, [&](const auto& live) {
    return os::Range::of(live.first, live.second.block.size).contains(os::address_of(free.memory));
  });
  const Freed* const freed = find_freed(free.memory);
  BadFree bad = bad_free(track::classify_wild_free(around != live_.end(), freed != nullptr), free, std::nullopt);
  if (bad.kind == BadFree::Kind::interior_pointer) bad.block = around->second.block;
  if (bad.kind == BadFree::Kind::double_free)
    std::tie(bad.block, bad.first_free) = std::tie(freed->block, freed->trace);
  return bad;
}

/// The record comes first, since an arena could not take the block back. Once the map has held it, putting it back
/// under its real key allocates nothing.
void* Ledger::acquire(const Allocation& wanted) {
  auto record = live_.extract(live_.emplace(nullptr, Entry{wanted, next_serial_++, uses_canaries_}).first);
  void* const memory = backing_->allocate(record.mapped().backing_size(), wanted.alignment);
  record.key() = record.mapped().block.memory = memory;
  if (uses_canaries_) {
    heap::set_bytes(os::Range::of(memory, std::min(wanted.size, heap::most_filled)), fresh_byte(heap::Fill::junk));
    heap::set_bytes(canary_of(record.mapped().block), heap::poison_byte);
  }
  auto inserted = live_.insert(std::move(record));
  if (!inserted.inserted) {
    // The backing resource was released behind our back, and the block that was here with it.
    count_free(inserted.position->second.block.size);
    inserted.position->second = inserted.node.mapped();
  }
  return memory;
}

void* Ledger::allocate(const Allocation& wanted) {
  void* const memory = acquire(wanted);
  count_allocation(wanted.size);
  return memory;
}

void* Ledger::resize(void* old, const Allocation& wanted) {
  const std::size_t old_size = live_.at(old).block.size;
  void* const memory = acquire(wanted);
  if (memory != old) {
    std::memcpy(memory, old, std::min(old_size, wanted.size));
    release(old, wanted.trace);
  }
  count_allocation(wanted.size);
  return memory;
}

void Ledger::release(void* memory, const backtrack::Trace& trace) {
  const auto found = live_.find(memory);
  const Allocation& block = found->second.block;
  if (found->second.has_canary)
    heap::set_bytes(heap::poisoned_part(range_of(block), heap::Fill::junk), heap::poison_byte);
  backing_->deallocate(memory, found->second.backing_size(), block.alignment);
  count_free(block.size);
  remember({block, trace});
  live_.erase(found);
}

void Ledger::release_all(const backtrack::Trace& trace) {
  while (!live_.empty()) release(live_.begin()->first, trace);
}

/// A free cannot fail. With no room to grow, the ring stays as long as it is.
void Ledger::remember(const Freed& freed) noexcept {
  if (freed_.size() < most_freed && newest_freed_ + 1 >= freed_.size()) {
    try {
      freed_.push_back(freed);
      newest_freed_ = freed_.size() - 1;
      return;
    } catch (const std::exception&) {
      if (freed_.empty()) return;
    }
  }
  newest_freed_ = (newest_freed_ + 1) % freed_.size();
  freed_[newest_freed_] = freed;
}

void Ledger::count_allocation(std::size_t size) {
  stats_.total_allocated_bytes += size;
  ++stats_.allocation_count;
  stats_.current_bytes += size;
  stats_.peak_bytes = std::max(stats_.peak_bytes, stats_.current_bytes);
}

void Ledger::count_free(std::size_t size) {
  stats_.total_freed_bytes += size;
  ++stats_.free_count;
  stats_.current_bytes -= size;
}

void Ledger::forget_blocks() {
  live_.clear();
  freed_.clear();
  newest_freed_ = 0;
  stats_.current_bytes = 0;
}

std::vector<Allocation> Ledger::blocks() const {
  std::vector<const Entry*> entries;
  entries.reserve(live_.size());
  for (const auto& [memory, entry] : live_) entries.push_back(&entry);
  std::ranges::sort(entries, {}, &Entry::serial);
  std::vector<Allocation> blocks;
  blocks.reserve(entries.size());
  for (const Entry* entry : entries) blocks.push_back(entry->block);
  return blocks;
}

}  // namespace bt::library
