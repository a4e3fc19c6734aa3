#include "library/ledger.hpp"

#include <algorithm>
#include <cstring>
#include <tuple>

#include "os/range.hpp"
#include "track/free_check.hpp"

namespace bt::library {
namespace {

using backtrack::Allocation;
using backtrack::BadFree;

/// An arena may give all empty blocks one address, and the map needs them apart.
std::size_t backing_size(const Allocation& block) { return std::max<std::size_t>(block.size, 1); }

BadFree bad_free(track::BadFreeKind kind, const Ledger::Free& free, const std::optional<Allocation>& block) {
  return {static_cast<BadFree::Kind>(std::ranges::find(bad_free_kinds, kind) - bad_free_kinds.begin()),
          free.memory,
          free.size,
          free.alignment,
          free.trace,
          block};
}

}  // namespace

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
  auto record = live_.extract(live_.emplace(nullptr, Entry{wanted, next_serial_++}).first);
  void* const memory = backing_->allocate(backing_size(wanted), wanted.alignment);
  record.key() = record.mapped().block.memory = memory;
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
  backing_->deallocate(memory, backing_size(block), block.alignment);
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
