// The chunks of glibc's malloc, for finding blocks whose allocation was not seen. Seen on 2.36 to 2.43.
//
// All of this runs with other threads stopped, and under a FaultGuard.
#pragma once

#include <optional>

#include "os/cpu.hpp"

namespace bt::os::glibc {

/// The row of chunks that fills a heap. Those in a thread's cache look as if they were in use.
class ChunkRow {
 public:
  /// Nothing unless the sizes lead from near the heap's start to its very end. They do not if a thread was stopped
  /// while it changed them, or if the program has moved the break itself.
  static std::optional<ChunkRow> in(Range heap);

  /// Calls `visit` with the usable bytes of each.
  void for_each_in_use(auto&& visit) const {
    for (Address chunk = first_, next = 0; (next = chunk + size_at(chunk)) + header_size <= end_ && next > chunk;
         chunk = next) {
      const bool is_in_use = (cpu::peek(next + word) & previous_in_use) != 0;
      if (is_in_use && next - chunk > header_size) visit(Range{chunk + header_size, next + word});
    }
  }

  Range range() const { return {first_, end_}; }

 private:
  static constexpr std::size_t word = sizeof(Address);
  /// The size of the chunk before, if that is free, and then this one's with three flags.
  static constexpr std::size_t header_size = 2 * word;
  static constexpr std::size_t previous_in_use = 1;

  ChunkRow(Address first, Address end) : first_(first), end_(end) {}
  static std::size_t size_at(Address chunk) { return cpu::peek(chunk + word) & ~std::size_t{7}; }

  Address first_;
  Address end_;
};

/// The usable bytes of a chunk that has a mapping of its own, if one begins at `page`.
std::optional<Range> mapped_chunk_at(Address page);

/// The part that has chunks, of a heap that `list_arenas` has found.
Range used_part_of_heap(Range heap);

}  // namespace bt::os::glibc
