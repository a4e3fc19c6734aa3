// An arena is not exported, but it can be recognised (2.36 to 2.43):
//
//     lock, flags, [10 fast bins, until 2.42], top, last remainder, 127 bins of 2 words, 2 words of bitmap, next arena
//
// An empty bin is two words that point just before themselves, and the last bin is always empty. The arenas form a
// ring. The main one lies in the C library's data, and each other just after the header of its first heap.
#include "os/glibc/arenas.hpp"

#include <optional>

#include "os/cpu.hpp"
#include "os/glibc/exports.hpp"
#include "os/page_size.hpp"

namespace bt::os::glibc {
namespace {

using cpu::peek;

constexpr std::size_t word = sizeof(Address);
constexpr std::size_t next_after_bins = 2 * word;
constexpr std::size_t longest_arena = 2304;

/// A heap is aligned to the most that it may grow to: 64 MiB, or four huge pages with the tunable hugetlb=2.
constexpr std::size_t least_heap_alignment = 4 * cpu::huge_page_size;

/// Of the arena that lies in `range`, or 0 if none does.
Address find_end_of_bins(Range range, const RangeSet& touched) {
  Address end = 0;
  touched.for_each_inside(range, [&](Range part) {
    for (Address bin = align_up(part.begin, word); bin + 2 * word <= part.end; bin += word) {
      if (peek(bin) == bin - 2 * word && peek(bin + word) == bin - 2 * word) end = bin + 2 * word;
    }
  });
  return end;
}

/// A heap opens with its arena, the arena's previous heap, the size in use and the size that is writable.
std::optional<Range> heap_at(Address start, const RangeSet& arenas) {
  const std::size_t in_use = peek(start + 2 * word);
  const std::size_t writable = peek(start + 3 * word);
  const bool is_heap = arenas.contains(peek(start)) && peek(start + word) % least_heap_alignment == 0 && in_use != 0 &&
                       in_use <= writable && writable % page_size() == 0;
  return is_heap ? std::optional(Range{start, start + writable}) : std::nullopt;
}

/// Goes round the ring from the main arena, whose bins end at `bins_end`. Returns where that one begins.
std::optional<Address> follow_ring(Address bins_end, const RangeSet& touched, RangeSet& others) {
  Address arena = peek(bins_end + next_after_bins);
  while (!Range{bins_end - longest_arena, bins_end}.contains(arena)) {
    const Address end = find_end_of_bins({arena, arena + longest_arena}, touched);
    if (end == 0 || others.contains(arena)) return std::nullopt;
    others.add({arena, arena + 1});
    arena = peek(end + next_after_bins);
  }
  return arena;
}

}  // namespace

void set_up_malloc() {
  constexpr int no_parameter = 0;
  next_definition("mallopt").as<int (*)(int, int)>()(no_parameter, 0);
}

bool list_arenas(Range libc_data, const Mappings& mappings, const RangeSet& touched, Vector<Range>& ranges) {
  RangeSet others;
  const Address bins_end = find_end_of_bins(libc_data, touched);
  const std::optional<Address> main_arena = bins_end != 0 ? follow_ring(bins_end, touched, others) : std::nullopt;
  if (!main_arena) return false;
  // Its lists point at chunk headers, and a header overlaps the end of the block before it.
  ranges.push_back({*main_arena, bins_end});

  std::size_t first_heaps = 0;
  for (const Mapping& mapping : mappings.all()) {
    if (mapping.has_file && !mapping.name.starts_with("/anon_hugepage")) continue;
    touched.for_each_inside(mapping.range, [&](Range part) {
      for (Address at = align_up(part.begin, least_heap_alignment); at < part.end; at += least_heap_alignment) {
        const std::optional<Range> heap = heap_at(at, others);
        if (heap && ranges.push_back(*heap) && heap->contains(peek(at))) ++first_heaps;
      }
    });
  }
  return first_heaps == others.all().size();
}

}  // namespace bt::os::glibc
