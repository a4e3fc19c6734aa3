#include "scan/older_blocks.hpp"

#include <sys/mman.h>

#include "os/fault_guard.hpp"
#include "os/glibc/arenas.hpp"
#include "os/glibc/chunks.hpp"
#include "os/page_size.hpp"

namespace bt::scan {
namespace {

/// The mark of a block that the allocator knows too.
constexpr unsigned confirmed = 1;

class Reconciler {
 public:
  Reconciler(heap::Heap& heap, track::SiteId older_site) : heap_(heap), older_site_(older_site) {}

  void read_heap(Range heap) {
    const std::optional<os::glibc::ChunkRow> row = os::glibc::ChunkRow::in(heap);
    if (!row) return;
    row->for_each_in_use([&](Range usable) { confirm(usable); });
    read_.add(row->range());
  }

  void read_mapped_chunks(const os::Mapping& mapping, Range touched) {
    for (Address page = touched.begin; page < touched.end; page += os::page_size()) {
      const std::optional<Range> usable = page >= last_chunk_end_ ? os::glibc::mapped_chunk_at(page) : std::nullopt;
      if (!usable || !mapping.range.contains(*usable)) continue;
      confirm(*usable);
      last_chunk_end_ = usable->end;
    }
  }

  void forget_the_rest() {
    heap_.for_each_live([&](heap::Block block) {
      if (block.mark() == confirmed) return block.set_mark(0);
      if (read_.contains(block.address()) || !os::can_peek(block.address())) block.try_forget();
    });
  }

 private:
  void confirm(Range usable) {
    if (const heap::Block known = heap_.find_live(usable.begin); !known || known.size() > usable.size())
      heap_.observe(usable, {older_site_});
    if (const heap::Block block = heap_.find_live(usable.begin)) block.set_mark(confirmed);
  }

  heap::Heap& heap_;
  track::SiteId older_site_;
  os::RangeSet read_;
  Address last_chunk_end_ = 0;
};

}  // namespace

void reconcile_with_allocator(heap::Heap& heap, track::SiteId older_site, const AddressSpace& space,
                              const KnownMemory& known_memory) {
  Reconciler reconciler(heap, older_site);
  if (heap.backing().is_glibc) {
    const AllocatorMemory& allocator = known_memory.allocator;
    os::Vector<Range> not_mapped_chunks;
    os::glibc::list_arenas(allocator.libc_data, space.mappings, space.touched, not_mapped_chunks);
    for (const Range arena : not_mapped_chunks) {
      if (!allocator.libc_data.contains(arena)) reconciler.read_heap(os::glibc::used_part_of_heap(arena));
    }
    const Range main_heap{allocator.first_break, static_cast<Address>(os::call(SYS_brk, 0))};
    reconciler.read_heap(main_heap);

    not_mapped_chunks.push_back(main_heap);
    not_mapped_chunks.append(space.own.data(), space.own.size());
    const os::RangeSet others(std::move(not_mapped_chunks));
    for (const os::Mapping& mapping : space.mappings.all()) {
      if (mapping.has_file || mapping.shared || (mapping.protection & PROT_WRITE) == 0) continue;
      space.touched.for_each_inside(mapping.range, [&](Range touched) {
        others.for_each_outside(touched, [&](Range part) { reconciler.read_mapped_chunks(mapping, part); });
      });
    }
  }
  reconciler.forget_the_rest();
}

}  // namespace bt::scan
