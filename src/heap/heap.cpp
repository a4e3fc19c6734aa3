#include "heap/heap.hpp"

#include <cstring>

#include "heap/contents.hpp"
#include "os/cpu.hpp"

namespace bt::heap {

void Heap::start(const Settings& settings) {
  wrapped_.start(settings.backing, settings.quarantine, settings.checks);
  if (!settings.room_for_slabs.empty()) slabs_.start(settings.room_for_slabs, settings.quarantine, settings.checks);
  if (!settings.room_for_guards.empty())
    guarded_.start(settings.room_for_guards, settings.guard_memory, settings.checks);
}

void* Heap::with_all_memory(auto&& attempt) {
  if (void* const block = attempt()) return block;
  const std::array made_room{wrapped_.make_room(), slabs_.make_room(), guarded_.make_room()};
  return std::ranges::count(made_room, true) > 0 ? attempt() : nullptr;
}

[[gnu::noinline]] void* Heap::allocate_slowly(std::size_t size, std::size_t alignment, bool zeroed, Label label) {
  const Request request{size, alignment, zeroed};
  const auto attempt = [&] {
    // A block with no site goes untracked, which only a wrapped one can.
    void* const slot =
        SlabHeap::suits(request) && label.site != SiteId::none ? slabs_.allocate(request, label) : nullptr;
    return slot != nullptr ? slot : wrapped_.allocate(request, label);
  };
  // No room would help a size that no process can have.
  return size >> os::cpu::address_bits != 0 ? attempt() : with_all_memory(attempt);
}

void Heap::adopt(Address address, std::size_t size, const Label& label) {
  if (is_wrapped(address)) return wrapped_.adopt(address, size, label);
  Block block = find_live(address);
  if (block.try_seize() && !shrink_in_place(block, size, label)) block.revive();
}

bool Heap::shrink_in_place(const Block& seized, std::size_t size, const Label& label) {
  if (slabs_.contains(seized.address())) return slabs_.resize(seized, size, label);
  if (!guarded_.contains(seized.address()) || size > seized.size() || label.site == SiteId::none) return false;
  guarded_.relabel(seized, size, label);
  return true;
}

void Heap::check(Block& seized) const {
  if (guarded_.contains(seized.address())) return guarded_.check(seized);
  if (!seized.is_sealed()) return;
  slabs_.contains(seized.address()) ? slabs_.check(seized) : wrapped_.check(seized);
}

void Heap::check_all(Since since) const {
  slabs_.check_all(since);
  wrapped_.check_all();
  guarded_.check_all();
}

void Heap::release_seized(const Block& block, capture::StackId freed_by) {
  if (guarded_.contains(block.address())) return guarded_.release(block, freed_by);
  if (!slabs_.contains(block.address())) return wrapped_.release(block, freed_by);
  slabs_.poison(block);
  block.free_seized(freed_by, true);
  slabs_.recycle(block);
}

bool Heap::resize_in_place(const Block& seized, std::size_t size, const Label& label) {
  if (guarded_.is_started()) return false;  // So that a stale pointer shows.
  if (!slabs_.contains(seized.address())) return wrapped_.resize_in_place(seized, size, label);
  return slabs_.is_snug(seized, size) && slabs_.resize(seized, size, label);
}

void* Heap::move(Block seized, std::size_t size, const Label& label, capture::StackId freed_by) {
  void* moved = nullptr;
  if (is_wrapped(seized.address()) && WrappedHeap::is_resized_by_backing(seized, size)) {
    const auto attempt = [&] {
      return os::cpu::wipe_dead_stack(wrapped_.resize_in_backing(seized, size, label, freed_by));
    };
    if (size == 0) return attempt();
    moved = with_all_memory(attempt);
  } else if (moved = allocate({size}, label); moved != nullptr) {
    move_to(os::Range::of(moved, size), seized, freed_by);
  } else if (shrink_in_place(seized, size, label)) {
    moved = os::pointer_to(seized.address());  // Shrinking does not fail for want of memory.
  }
  if (moved == nullptr) seized.revive();
  return moved;
}

void Heap::move_to(os::Range destination, const Block& seized, capture::StackId freed_by) {
  if (seized.size() < os::cpu::smallest_page_size) {
    std::memcpy(os::pointer_to(destination.begin), os::pointer_to(seized.address()),
                std::min(destination.size(), seized.size()));
  } else {
    Contents(seized.range()).copy_to(destination);
  }
  release_seized(seized, freed_by);
}

Block Heap::find_live(Address address) const {
  if (is_wrapped(address)) return wrapped_.map().find_live(address);
  Block block = own_block_around(address);
  return block.is_live() && block.address() == address ? block : Block{};
}

Block Heap::find_freed(Address address) const {
  if (is_wrapped(address)) return wrapped_.map().find_freed(address);
  const Block block = own_block_around(address);
  return block.state() == State::freed && block.address() == address ? block : Block{};
}

Block Heap::find_around(Address address) const {
  if (is_wrapped(address)) return wrapped_.map().find_around(address);
  const Block block = own_block_around(address);
  return block.is_live() && block.range().contains(address) ? block : Block{};
}

std::size_t Heap::usable_size(Address address) const {
  if (const Block block = find_live(address_meant_by(address))) return block.size();
  const auto ask_backing = is_wrapped(address) ? backing().usable_size : nullptr;
  return ask_backing != nullptr ? ask_backing(os::pointer_to(address)) : 0;
}

Usage Heap::own_usage() const {
  const Usage slabs = slabs_.usage();
  const std::size_t guarded = guarded_.live_bytes();
  return {slabs.held + guarded, slabs.used + guarded};
}

}  // namespace bt::heap
