#include "os/arena.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "os/pages.hpp"
#include "os/system_call.hpp"

namespace bt::os {

Arena::~Arena() {
  while (chunk_ != nullptr) {
    Chunk* const chunk = std::exchange(chunk_, chunk_->previous);
    deallocate(chunk, chunk->size);
  }
}

void* Arena::allocate(std::size_t size, std::size_t alignment, Use use) {
  const auto fits = [&] {
    return chunk_ != nullptr && Range::of(chunk_, chunk_->size).contains({next_, align_up(next_, alignment) + size});
  };
  if (!fits() && !add_chunk(sizeof(Chunk) + alignment + size, use)) return nullptr;
  const Address begin = align_up(next_, alignment);
  next_ = begin + size;
  return pointer_to(begin);
}

std::string_view Arena::copy(std::string_view text) {
  char* const bytes = make<char>(text.size() + 1);
  if (bytes == nullptr) return "";
  std::ranges::copy(text, bytes);
  return {bytes, text.size()};
}

bool Arena::add_chunk(std::size_t needed, Use use) {
  constexpr std::size_t largest_step = 32 * cpu::huge_page_size;
  const std::size_t step =
      reserved_ == 0 ? cpu::page_size : std::clamp<std::size_t>(reserved_, 256 << 10, largest_step);
  const bool huge = use == Use::dense && step >= cpu::huge_page_size / 2;

  std::size_t size = align_up(std::max(step, needed), huge ? cpu::huge_page_size : cpu::page_size);
  void* memory = os::allocate(size);
  if (memory == nullptr) {
    // Near an address-space limit, a smaller chunk may still fit.
    size = align_up(needed, 16 * cpu::page_size);
    memory = os::allocate(size);
    if (memory == nullptr) return false;
  } else if (huge) {
    call(SYS_madvise, memory, size, MADV_HUGEPAGE);
  }
  auto* const chunk = static_cast<Chunk*>(memory);
  *chunk = {.previous = chunk_, .size = size};
  next_ = address_of(chunk + 1);
  chunk_ = chunk;
  reserved_ += size;
  return true;
}

}  // namespace bt::os
