#include "heap/heap.hpp"

#include <cstring>

namespace bt::heap {

void Heap::start(const Settings& settings) {
  wrapped_.start(settings.backing, settings.quarantine);
  if (!settings.room_for_slabs.empty()) slabs_.start(settings.room_for_slabs, settings.quarantine);
}

void* Heap::with_all_memory(auto&& attempt) {
  if (void* const block = attempt()) return block;
  const bool wrapped_made_room = wrapped_.make_room();
  return slabs_.make_room() || wrapped_made_room ? attempt() : nullptr;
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
  if (!slabs_.contains(address)) return wrapped_.adopt(address, size, label);
  Block block = find_live(address);
  if (block.try_seize() && !slabs_.relabel(block, size, label)) block.revive();
}

void Heap::release_seized(const Block& block, capture::StackId freed_by) {
  const bool in_slab = slabs_.contains(block.address());
  block.free_seized(freed_by);
  in_slab ? slabs_.recycle(block) : wrapped_.recycle(block);
}

bool Heap::resize_in_slot(const Block& seized, std::size_t size, const Label& label) {
  const std::size_t in_use = size_in_use(seized);
  if (!slabs_.relabel(seized, size, label)) return false;
  if (size > in_use) std::memset(os::pointer_to(seized.address() + in_use), 0, size - in_use);
  return true;
}

bool Heap::resize_in_place(const Block& seized, std::size_t size, const Label& label) {
  if (!slabs_.contains(seized.address())) return wrapped_.resize_in_place(seized, size, label);
  return slabs_.is_snug(seized, size) && resize_in_slot(seized, size, label);
}

void* Heap::move(Block seized, std::size_t size, const Label& label, capture::StackId freed_by) {
  void* moved = nullptr;
  if (!slabs_.contains(seized.address()) && WrappedHeap::is_resized_by_backing(seized, size)) {
    const auto attempt = [&] {
      return os::cpu::wipe_dead_stack(wrapped_.resize_in_backing(seized, size, label, freed_by));
    };
    if (size == 0) return attempt();
    moved = with_all_memory(attempt);
  } else if (moved = allocate({size}, label); moved != nullptr) {
    std::memcpy(moved, os::pointer_to(seized.address()), std::min(size, size_in_use(seized)));
    release_seized(seized, freed_by);
  } else if (slabs_.contains(seized.address()) && resize_in_slot(seized, size, label)) {
    moved = os::pointer_to(seized.address());  // Shrinking does not fail for want of memory.
  }
  if (moved == nullptr) seized.revive();
  return moved;
}

Block Heap::find_freed(Address address) const {
  if (!slabs_.contains(address)) return wrapped_.map().find_freed(address);
  const Block block = find_quickly(address);
  return block.state() == State::freed ? block : Block{};
}

Block Heap::find_around(Address address) const {
  if (!slabs_.contains(address)) return wrapped_.map().find_around(address);
  const Block block = slabs_.block_around(address);
  return block.is_live() && block.range().contains(address) ? block : Block{};
}

std::size_t Heap::room_in(const Block& block) const {
  return slabs_.contains(block.address()) ? slabs_.usable_size(block)
                                          : wrapped_.usable_size(block.address(), block.size());
}

std::size_t Heap::usable_size(Address address) {
  Block block = find_live(address);
  if (!block) return slabs_.contains(address) ? 0 : wrapped_.usable_size(address, 0);
  const std::size_t room = room_in(block);
  while (room > block.size() && block.state() == State::live && !block.is_widened() && !block.try_widen())
    block = block.reloaded();
  return room;
}

}  // namespace bt::heap
