#include "os/touched_pages.hpp"

#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "os/page_size.hpp"
#include "os/proc.hpp"
#include "os/resident_parts.hpp"
#include "os/system_call.hpp"

namespace bt::os {
namespace {

bool is_plain_memory(std::string_view name) {
  return name.starts_with("/dev/zero") || name.starts_with("/dev/shm/") || name.starts_with("/memfd:") ||
         name.starts_with("/SYSV") || name.starts_with("[anon");
}

bool is_device(std::string_view name) {
  return name.starts_with("/dev/") || name.starts_with("/sys/") || name.starts_with("[v");
}

bool may_hold_pointers(const Mapping& mapping) {
  const std::string_view name = mapping.name;
  if (is_plain_memory(name)) return true;
  if (is_device(name)) return false;
  return !mapping.shared || (name.starts_with('/') && (mapping.protection & PROT_WRITE) != 0);
}

/// Asks about `range` in batches: `ask(batch, answers)` fills in one answer for each page, which `is_touched` judges.
/// Pages that get no answer count as touched.
template <class Answer>
void add_page_by_page(RangeSet& touched, Range range, auto&& ask, auto&& is_touched) {
  Vector<Answer> answers;
  if (!answers.resize(std::min<std::size_t>(range.size() / page_size(), 1 << 15))) return;
  for (; !range.empty(); range.begin += answers.size() * page_size()) {
    const Range batch = range.clipped_to({0, range.begin + answers.size() * page_size()});
    if (!ask(batch, answers.data())) {
      touched.add(batch);
      continue;
    }
    for (std::size_t i = 0; i < batch.size() / page_size(); ++i) {
      if (is_touched(answers[i])) touched.add({batch.begin + i * page_size(), batch.begin + (i + 1) * page_size()});
    }
  }
}

void add_resident(RangeSet& touched, Range range) {
  add_page_by_page<unsigned char>(
      touched, range,
      [](Range batch, unsigned char* answers) { return call(SYS_mincore, batch.begin, batch.size(), answers) == 0; },
      [](unsigned char answer) { return (answer & 1) != 0; });
}

bool is_private_page(std::uint64_t answer) {
  const bool present_or_swapped = answer >> 62 != 0;
  const bool of_file = (answer >> 61 & 1) != 0;
  const bool guard = (answer >> 58 & 1) != 0;
  return present_or_swapped && !of_file && !guard;
}

void add_from_pagemap(RangeSet& touched, Range range, const File& pagemap,
                      bool (*is_wanted)(std::uint64_t) = is_private_page) {
  add_page_by_page<std::uint64_t>(
      touched, range,
      [&](Range batch, std::uint64_t* answers) {
        const std::size_t size = batch.size() / page_size() * sizeof *answers;
        const std::size_t offset = batch.begin / page_size() * sizeof *answers;
        return call(SYS_pread64, pagemap.descriptor(), answers, size, offset) == static_cast<long>(size);
      },
      is_wanted);
}

/// The private pages of the whole address space, or nothing if the kernel is too old to say.
std::optional<RangeSet> scan_pagemap(const File& pagemap, const Mappings& mappings) {
  // From <linux/fs.h>, which may be older than the kernel.
  constexpr std::uint64_t of_file = 1 << 2, present = 1 << 3, swapped = 1 << 4, zero_page = 1 << 5, guard = 1 << 8;
  struct Region {
    std::uint64_t begin, end, categories;
  };
  struct Request {
    std::uint64_t size = sizeof(Request), flags = 0, begin = 0, end = 0, walk_end = 0, regions = 0, region_count = 0,
                  max_pages = 0, inverted = 0, all_of = 0, any_of = 0, returned = 0;
  };

  std::array<Region, 64> regions{};
  // It refuses addresses that a process cannot have, and kernels differ in those.
  Address end = 0;
  for (const Mapping& mapping : mappings.all()) end = may_hold_pointers(mapping) ? mapping.range.end : end;
  Request request{.end = end,
                  .regions = address_of(regions.data()),
                  .region_count = regions.size(),
                  .inverted = of_file | zero_page | guard,
                  .all_of = of_file | zero_page | guard,
                  .any_of = present | swapped};
  RangeSet touched;
  for (; request.begin < request.end; request.begin = request.walk_end) {
    long count = call(SYS_ioctl, pagemap.descriptor(), _IOWR('f', 16, Request), &request);
    if (count == -EINVAL) {  // Linux knows `guard` since 6.15.
      request.inverted = request.all_of = of_file | zero_page;
      count = call(SYS_ioctl, pagemap.descriptor(), _IOWR('f', 16, Request), &request);
    }
    if (count < 0) return std::nullopt;
    for (const Region& region : std::span(regions).first(static_cast<std::size_t>(count))) {
      touched.add({region.begin, region.end});
    }
  }
  return touched;
}

bool swap_is_in_use() {
  struct sysinfo system{};
  return call(SYS_sysinfo, &system) != 0 || system.freeswap != system.totalswap;
}

bool mincore_tells_truth() {
  void* const untouched = map_pages(page_size());
  if (untouched == nullptr) return true;
  unsigned char answer = 0;
  call(SYS_mincore, untouched, page_size(), &answer);
  unmap_pages(untouched);
  return (answer & 1) == 0;
}

/// Without the pagemap, a page that was swapped out looks like one that was never touched, and a file's page like one
/// that was written.
void add_without_pagemap(RangeSet& touched, const Mapping& mapping) {
  const bool writable = (mapping.protection & PROT_WRITE) != 0;
  if (writable && swap_is_in_use()) {
    touched.add(mapping.range);
  } else if (writable || !mapping.has_file) {
    add_resident(touched, mapping.range);
  }
}

}  // namespace

RangeSet touched_pages(const Mappings& mappings, PageQuery first_choice) {
  const File pagemap = first_choice <= PageQuery::pagemap ? open_in_proc("thread-self/pagemap") : File(-EACCES);
  const std::optional<RangeSet> scanned =
      pagemap && first_choice == PageQuery::scan ? scan_pagemap(pagemap, mappings) : std::nullopt;

  const bool by_smaps = !pagemap && (first_choice == PageQuery::smaps || !mincore_tells_truth());

  RangeSet touched;
  for (const Mapping& mapping : mappings.all()) {
    if (!may_hold_pointers(mapping)) continue;
    if (mapping.shared) {
      // A shared page can hold what we wrote without being in our page tables, as after a fork.
      add_resident(touched, mapping.range);
    } else if (scanned) {
      scanned->for_each_inside(mapping.range, [&](Range part) { touched.add(part); });
    } else if (pagemap) {
      add_from_pagemap(touched, mapping.range, pagemap);
    } else if (by_smaps && !mapping.has_file) {
      add_resident_parts(touched, mapping);
    } else {
      add_without_pagemap(touched, mapping);
    }
  }
  return touched;
}

RangeSet unshared_pages(const RangeSet& touched) {
  const File pagemap = open_in_proc("thread-self/pagemap");
  RangeSet unshared;
  for (const Range range : pagemap ? touched.all() : std::span<const Range>()) {
    add_from_pagemap(unshared, range, pagemap, [](std::uint64_t answer) { return (answer >> 56 & 1) != 0; });
  }
  return unshared;
}

RangeSet contents_of_shared_file(const Mapping& mapping) {
  RangeSet contents;
  if (!mapping.shared || (mapping.protection & PROT_READ) == 0 || !mapping.name.starts_with('/') ||
      is_plain_memory(mapping.name) || is_device(mapping.name)) {
    return contents;
  }
  const File file = File::open(Text{mapping.name}.c_str(), O_RDONLY | O_NONBLOCK);
  const auto address_at = [&](long offset) {
    return mapping.range.begin + (static_cast<Address>(offset) - mapping.offset);
  };
  for (auto offset = static_cast<long>(mapping.offset); address_at(offset) < mapping.range.end;) {
    const long data = call(SYS_lseek, file.descriptor(), offset, SEEK_DATA);
    if (data == -ENXIO) break;
    offset = call(SYS_lseek, file.descriptor(), data, SEEK_HOLE);
    // It may have been deleted, and then any part may have contents.
    contents.add(offset > 0 ? mapping.range.clipped_to({address_at(data), address_at(offset)}) : mapping.range);
    if (offset <= 0 || offset == data) break;  // gVisor finds data at the very end, and of no length.
  }
  return contents;
}

}  // namespace bt::os
