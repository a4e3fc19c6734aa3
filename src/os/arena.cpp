#include "os/arena.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <utility>

#include "os/cpu.hpp"
#include "os/pages.hpp"

namespace bt::os {

Arena::~Arena() {
  for (const Range chunk : chunks_) deallocate(pointer_to(chunk.begin), chunk.size());
}

void* Arena::allocate(std::size_t size, std::size_t alignment, Use use) {
  if (align_up(free_.begin, alignment) + size > free_.end && !add_chunk(alignment + size, use)) return nullptr;
  const Address begin = align_up(free_.begin, alignment);
  BT_ASSERT(begin + size <= free_.end);
  free_.begin = begin + size;
  return pointer_to(begin);
}

std::string_view Arena::copy(std::string_view text) {
  char* const bytes = make<char>(text.size() + 1);
  if (bytes == nullptr) return "";
  std::ranges::copy(text, bytes);
  return {bytes, text.size()};
}

bool Arena::add_chunk(std::size_t needed, Use use) {
  // The first few share pages with other small things.
  const std::size_t step = reserved_ < cpu::smallest_page_size
                               ? 1024
                               : std::clamp<std::size_t>(reserved_, 256 << 10, 32 * cpu::huge_page_size);
  const bool huge = use == Use::dense && step >= cpu::huge_page_size / 2;

  std::size_t size = align_up(std::max(step, needed), huge ? cpu::huge_page_size : 1);
  void* memory = os::allocate(size);
  if (memory == nullptr) {
    // Near an address-space limit, a smaller chunk may still fit.
    size = align_up(needed, 64 << 10);
    memory = os::allocate(size);
    if (memory == nullptr) return false;
  } else if (huge) {
    prefer_huge_pages(memory, size);
  }
  // A fork may come between any two stores, and its child goes on with this arena.
  const Range chunk = Range::of(memory, size);
  for (const auto& [bound, value] :
       {std::pair{&free_.end, Address{0}}, {&free_.begin, chunk.begin}, {&free_.end, chunk.end}}) {
    *bound = value;
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }
  chunks_.push_back(chunk);
  reserved_ += size;
  return true;
}

}  // namespace bt::os
