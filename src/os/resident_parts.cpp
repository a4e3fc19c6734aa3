// smaps gives one resident size for each mapping. Giving every other piece of a mapping another protection makes
// mappings of the pieces, so it gives one for each of those.
#include "os/resident_parts.hpp"

#include <sys/mman.h>

#include "os/proc.hpp"
#include "os/system_call.hpp"

namespace bt::os {
namespace {

/// Reading this much costs about as much as asking about it.
constexpr std::size_t smallest_worth_asking = 2 * cpu::huge_page_size;
constexpr std::size_t pieces = 64;

RangeSet read_empty_mappings() {
  const Text text = open_in_proc("thread-self/smaps").read_all();
  RangeSet empty;
  Range mapping;
  bool is_resident = true;
  for (std::string_view rest = text; !rest.empty();) {
    std::string_view line = take_until(rest, "\n");
    std::string_view key = take_until(line, " ");
    const bool is_zero = without_leading(line, " ") == "0 kB";
    if (!key.ends_with(':')) {
      mapping.begin = to_number(take_until(key, "-"), 16).value_or(0);
      mapping.end = to_number(key, 16).value_or(0);
    } else if (key == "Rss:") {
      is_resident = !is_zero;
    } else if (key == "Swap:" && is_zero && !is_resident) {
      empty.add(mapping);
    }
  }
  return empty;
}

void add_by_pieces(RangeSet& parts, Range range, int protection) {
  if (range.size() <= smallest_worth_asking) return parts.add(range);
  const std::size_t piece = align_up(range.size() / pieces, cpu::huge_page_size);
  for (Address at = range.begin; at < range.end; at += 2 * piece) {
    call(SYS_mprotect, at, std::min(piece, range.end - at), protection ^ PROT_EXEC);
  }
  const RangeSet empty = read_empty_mappings();
  call(SYS_mprotect, range.begin, range.size(), protection);

  empty.for_each_outside(range, [&](Range part) {
    part.size() <= range.size() / 2 ? add_by_pieces(parts, part, protection) : parts.add(part);
  });
}

}  // namespace

void add_resident_parts(RangeSet& parts, const Mapping& mapping) {
  // A stack that grows down must stay one mapping.
  mapping.name == "[stack]" ? parts.add(mapping.range) : add_by_pieces(parts, mapping.range, mapping.protection);
}

}  // namespace bt::os
