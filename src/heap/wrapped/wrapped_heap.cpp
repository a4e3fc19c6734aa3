#include "heap/wrapped/wrapped_heap.hpp"

#include <array>
#include <cerrno>
#include <cstring>

#include "os/glibc/arenas.hpp"

namespace bt::heap {
namespace {

/// Up to this, moving a block by hand costs little.
constexpr std::size_t largest_moved_by_hand = 1000;

/// Zeroes `range`. A page that is zero already is only read, which does not make it resident.
void clear_sparingly(os::Range range) {
  constexpr std::size_t page_size = os::cpu::page_size;
  static constinit std::array<char, page_size> zeros{};
  for (Address page = os::align_down(range.begin, page_size); page < range.end; page += page_size) {
    const os::Range part = range.clipped_to({page, page + page_size});
    // The allocator's own headers have made the pages at both ends resident.
    if (part.size() < page_size || std::memcmp(os::pointer_to(page), zeros.data(), page_size) != 0) {
      std::memset(os::pointer_to(part.begin), 0, part.size());
    }
  }
}

}  // namespace

void WrappedHeap::start(const Backing& backing, std::size_t quarantine) {
  quarantine_.drain();
  backing_ = backing;
  quarantine_.start(quarantine, backing.free);
}

void* WrappedHeap::obtain(const Request& request) const {
  const std::size_t size = backing_.request_for(request.size);
  if (request.alignment <= alignof(std::max_align_t))
    return request.zeroed ? backing_.calloc(1, size) : backing_.malloc(size);
  BT_ASSERT(!request.zeroed);
  void* block = nullptr;
  const int error = backing_.posix_memalign(&block, request.alignment, size);
  if (error != 0) errno = error;
  return error == 0 ? block : nullptr;
}

/// Recycled memory holds old pointers, which would keep lost blocks alive until the program overwrote them.
void WrappedHeap::clear(Address block, std::size_t from, std::size_t to) const {
  // Beyond this, touching the pages could cost the program far more than it was going to spend on them.
  constexpr std::size_t most = 128 << 10;
  if (from >= to || (to >= os::cpu::page_size && backing_.is_glibc && os::glibc::is_mapped_chunk(block))) return;
  clear_sparingly({block + from, block + std::min(to, from + most)});
}

void WrappedHeap::record(Address block, std::size_t size, const Label& label) {
  BT_ASSERT(block % 8 == 0);
  if (label.site == SiteId::none || !map_.insert(block, size, Entry::live(label))) ++untracked_;
}

void* WrappedHeap::allocate(const Request& request, const Label& label) {
  void* const block = obtain(request);
  if (block == nullptr) return nullptr;
  if (!request.zeroed) clear(os::address_of(block), 0, request.size);
  record(os::address_of(block), request.size, label);
  return block;
}

void WrappedHeap::adopt(Address address, std::size_t size, const Label& label) {
  if (Block block = map_.find_live(address)) block.try_forget();
  record(address, size, label);
}

bool WrappedHeap::resize_in_place(const Block& seized, std::size_t size, const Label& label) {
  if (backing_.usable_size == nullptr || size == 0) return false;
  const std::size_t usable = backing_.usable_size(os::pointer_to(seized.address()));
  if (usable > largest_moved_by_hand || backing_.request_for(size) > usable || usable - size > block_spacing)
    return false;
  clear(seized.address(), size_in_use(seized), size);
  record(seized.address(), size, label);
  return true;
}

bool WrappedHeap::is_resized_by_backing(const Block& block, std::size_t size) {
  return block.size() > largest_moved_by_hand || size == 0;
}

void* WrappedHeap::resize_in_backing(Block& seized, std::size_t size, const Label& label, capture::StackId freed_by) {
  void* const pointer = os::pointer_to(seized.address());
  const std::size_t in_use = size_in_use(seized);
  const std::size_t request = size == 0 ? 0 : backing_.request_for(size);
  seized.begin_loan(static_cast<std::uint16_t>(tickets_.fetch_add(1, std::memory_order_relaxed) % 0xffff + 1));

  // A signal handler may end the program while we are in there. The scan then finds the contents through the old
  // entry, but for the first few words, where the allocator links its free lists. Those it finds here.
  std::array<Address, 4> first_words{};
  std::memcpy(first_words.data(), pointer, std::min(in_use, sizeof first_words));
  asm volatile("" : : "r"(first_words.data()) : "memory");

  backing_call.resizing.store(true, std::memory_order_relaxed);
  void* const moved = backing_.realloc(pointer, request);
  if (moved != nullptr) {
    clear(os::address_of(moved), in_use, size);
    record(os::address_of(moved), size, label);
  }
  if (moved != nullptr || size == 0) seized.end_loan(moved == pointer ? State::empty : State::freed, freed_by);
  backing_call.resizing = false;
  explicit_bzero(first_words.data(), sizeof first_words);
  if (backing_call.after_resizing != nullptr) backing_call.after_resizing.exchange(nullptr)();
  return moved;
}

/// While there are blocks that the map does not know, a pointer that it does not know is taken for one of them.
bool WrappedHeap::forget_untracked_block(Address address) {
  std::size_t count = untracked_;
  if (count == 0 || map_.find_around(address)) return false;
  while (count != 0 && !untracked_.compare_exchange_weak(count, count - 1)) {
  }
  return count != 0;
}

bool WrappedHeap::release_untracked(Address address) {
  if (!backing_call.active && !forget_untracked_block(address)) return false;
  map_.note_free();
  backing_.free(os::pointer_to(address));
  return true;
}

std::optional<void*> WrappedHeap::resize_untracked(Address address, std::size_t size, const Label& label) {
  if (!forget_untracked_block(address)) return std::nullopt;
  void* const moved = backing_.realloc(os::pointer_to(address), size == 0 ? 0 : backing_.request_for(size));
  if (moved != nullptr) record(os::address_of(moved), size, label);
  if (moved == nullptr && size != 0) ++untracked_;
  return moved;
}

}  // namespace bt::heap
