#include "scan/resident_memory.hpp"

#include "capture/image.hpp"
#include "os/page_size.hpp"

namespace bt::scan {
namespace {

/// The private pages that are in memory, and that no part has claimed yet.
class UnclaimedPages {
 public:
  explicit UnclaimedPages(const AddressSpace& space) {
    for (const os::Mapping& mapping : space.mappings.all()) {
      if (!mapping.shared) space.touched.for_each_inside(mapping.range, [&](Range part) { pages_.add(part); });
    }
  }

  /// Returns the bytes that lie in the ranges which `list(add)` adds.
  std::uint64_t claim(auto&& list) {
    os::Vector<Range> ranges;
    list([&](Range range) { ranges.push_back(range); });
    const os::RangeSet claimed(std::move(ranges));
    os::RangeSet rest;
    std::uint64_t bytes = 0;
    for (const Range pages : pages_.all()) {
      claimed.for_each_inside(pages, [&](Range part) { bytes += part.size(); });
      claimed.for_each_outside(pages, [&](Range part) { rest.add(part); });
    }
    pages_ = std::move(rest);
    return bytes;
  }

 private:
  os::RangeSet pages_;
};

std::uint64_t resident_in_blocks(const heap::Heap& heap, const os::RangeSet& touched) {
  std::uint64_t bytes = 0;
  heap.for_each_live([&](const heap::Block& block) {
    if (block.size() < os::page_size()) {
      bytes += block.size();
    } else {
      touched.for_each_inside(block.range(), [&](Range part) { bytes += part.size(); });
    }
  });
  return bytes;
}

/// Pages that are swapped out look like resident ones, and before Linux 6.7 so do those that were only read.
void fit_to(std::uint64_t resident, ResidentMemory& memory) {
  for (std::uint64_t* part : {&memory.backtrack, &memory.idle, &memory.live, &memory.mapped, &memory.stacks})
    *part -= std::min(*part, memory.resident() - std::min(memory.resident(), resident));
  memory.other = resident - std::min(resident, memory.resident());
}

}  // namespace

ResidentMemory account_for(const os::ResidentSizes& sizes, const AddressSpace& space, const KnownMemory& known_memory,
                           const heap::Heap& heap) {
  UnclaimedPages pages(space);
  const std::uint64_t of_allocator = pages.claim([&](auto&& add) {
    os::Vector<Range> arenas;
    known_memory.allocator.list(space.mappings, space.touched, false, arenas);
    std::ranges::for_each(arenas, add);
    heap.for_each_range_of_blocks(add);
  });

  ResidentMemory memory;
  memory.live = std::min(of_allocator, resident_in_blocks(heap, space.touched));
  memory.idle = of_allocator - memory.live;
  memory.backtrack = pages.claim([&](auto&& add) {
    std::ranges::for_each(space.own, add);
    add(known_memory.own_image);
    heap.for_each_own_range(add);
  });
  memory.stacks = pages.claim([&](auto&& add) {
    known_memory.thread_stacks.for_each([&](const ThreadStack& stack) {
      const os::Mapping* const mapping = space.mappings.containing(stack.frames.end - 1);
      if (mapping == nullptr || !stack.from_glibc) return;
      add(mapping->name == "[stack]" ? mapping->range : stack.frames.clipped_to(mapping->range));
      add(stack.storage);
    });
  });
  memory.mapped = sizes.shared + pages.claim([&](auto&& add) {
    known_memory.program_mappings.for_each([&](const ProgramMappings::Piece& piece) { add(piece.range); });
  });
  memory.files = sizes.of_files + pages.claim([&](auto&& add) {
    for (const os::Mapping& mapping : space.mappings.all()) {
      if (mapping.has_file) add(mapping.range);
      if (const auto image = capture::Image::containing(mapping.range.begin)) add(image->extent());
    }
  });
  fit_to(sizes.now, memory);
  memory.peak_resident = std::max<std::uint64_t>(sizes.peak, memory.resident());
  return memory;
}

}  // namespace bt::scan
