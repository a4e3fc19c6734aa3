#include "os/glibc/chunks.hpp"
#include "os/page_size.hpp"

namespace bt::os::glibc {

std::optional<ChunkRow> ChunkRow::in(Range heap) {
  // A heap's header and its arena may come first.
  constexpr std::size_t longest_preamble = 2560;
  const Address lowest = align_up(heap.begin, header_size);
  for (Address first = lowest; first < lowest + longest_preamble && first + header_size < heap.end;
       first += header_size) {
    if (cpu::peek(first) != 0 || (cpu::peek(first + word) & previous_in_use) == 0) continue;
    Address chunk = first;
    for (std::size_t size = 0; chunk + header_size < heap.end && (size = size_at(chunk)) != 0 &&
                               size % header_size == 0 && size <= heap.end - chunk;)
      chunk += size;
    // A heap that is full ends in a header of size zero.
    if (chunk + header_size >= heap.end) return ChunkRow(first, heap.end);
  }
  return std::nullopt;
}

std::optional<Range> mapped_chunk_at(Address page) {
  constexpr std::size_t header = 2 * sizeof(Address);
  constexpr std::size_t is_mapped = 2;
  const std::size_t size = cpu::peek(page + sizeof(Address)) ^ is_mapped;
  // The size may or may not take the header in.
  const bool is_chunk = cpu::peek(page) == 0 && size != 0 && size >> cpu::address_bits == 0 &&
                        (size % page_size() == 0 || (size + header) % page_size() == 0);
  return is_chunk ? std::optional(Range{page + header, page + align_up(size, page_size())}) : std::nullopt;
}

Range used_part_of_heap(Range heap) {
  return heap.clipped_to({heap.begin, heap.begin + cpu::peek(heap.begin + 2 * sizeof(Address))});
}

}  // namespace bt::os::glibc
