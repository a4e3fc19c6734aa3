#include "scan/allocator_memory.hpp"

#include <unistd.h>

#include "os/cpu.hpp"

namespace bt::scan {
namespace {

using os::Address;
using os::Range;
using os::cpu::peek;

/// glibc gives its other arenas heaps of this size and alignment. Each opens with four words: its arena, the arena's
/// previous heap, the size in use and the size that is writable. The arena lies just after those of its first heap.
constexpr std::size_t heap_size = 64 << 20;

bool is_thread_heap(Address start) {
  const Address arena = peek(start);
  const Address previous = peek(start + 8);
  const std::size_t in_use = peek(start + 16);
  const std::size_t writable = peek(start + 24);
  const bool arena_fits = arena % heap_size - 32 <= 32 && (previous != 0 || arena - start < heap_size);
  return arena_fits && previous % heap_size == 0 && in_use != 0 && in_use <= writable && writable <= heap_size &&
         writable % os::cpu::page_size == 0;
}

/// The main arena's lists point at chunk headers, and a header overlaps the end of the block before it, so they would
/// keep lost blocks alive. The arena is not exported. But an empty bin is two words that point just before themselves,
/// and the last bin is always empty.
Range find_main_arena(Range data, const os::RangeSet& touched) {
  constexpr std::size_t lists_size = (10 + 2 + 254) * sizeof(Address);  // Fast bins, top and last remainder, bins.
  Address end = 0;
  touched.for_each_inside(data, [&](Range part) {
    for (Address bin = os::align_up(part.begin, 8); bin + 16 <= part.end; bin += 8) {
      if (peek(bin) == bin - 16 && peek(bin + 8) == bin - 16) end = bin + 16;
    }
  });
  return end == 0 ? Range{} : Range{end - lists_size, end};
}

}  // namespace

void AllocatorMemory::list(const os::Mappings& mappings, const os::RangeSet& touched, os::Vector<Range>& ranges) const {
  const auto add = [&](Range range) { ranges.push_back(range); };
  add(image);
  add(find_main_arena(libc_data, touched));
  const auto present_break = os::address_of(sbrk(0));
  taken_from_break.while_stopped().for_each_outside({first_break, present_break}, add);
  for (const Range range : mapped.while_stopped().all()) add(range);

  for (const os::Mapping& mapping : mappings.all()) {
    if (mapping.has_file) continue;
    touched.for_each_inside(mapping.range, [&](Range part) {
      for (Address start = os::align_up(part.begin, heap_size); start < part.end; start += heap_size) {
        if (is_thread_heap(start)) add({start, start + heap_size});
      }
    });
  }
}

}  // namespace bt::scan
