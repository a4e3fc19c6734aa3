#include "heap/heap.hpp"

#include <cstring>

namespace bt::heap {

void* Heap::move(const Block& seized, std::size_t size, const Label& label, capture::StackId freed_by) {
  if (wrapped_.is_resized_by_backing(seized, size)) return wrapped_.resize_in_backing(seized, size, label, freed_by);

  void* const moved = allocate({size}, label);
  if (moved == nullptr) {
    seized.revive();
    return nullptr;
  }
  std::memcpy(moved, os::pointer_to(seized.address()), std::min(size, size_in_use(seized)));
  release_seized(seized, freed_by);
  return moved;
}

}  // namespace bt::heap
