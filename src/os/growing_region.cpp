#include "os/growing_region.hpp"

#include <sys/mman.h>
#include <sys/resource.h>

#include "os/page_size.hpp"
#include "os/system_call.hpp"

namespace bt::os {

bool GrowingRegion::map(Range piece) {
  // The kernel takes the hint if the place is free. MAP_FIXED_NOREPLACE would do no more, and is newer.
  const long result =
      call(SYS_mmap, piece.begin, piece.size(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (static_cast<Address>(result) == piece.begin) return true;
  if (result > 0) call(SYS_munmap, result, piece.size());
  return false;
}

bool GrowingRegion::unmap(Range piece) { return piece.empty() || call(SYS_munmap, piece.begin, piece.size()) == 0; }

bool GrowingRegion::try_map_to(std::size_t size) {
  const Range piece{mapped_.end, mapped_.begin + align_up(size, page_size())};
  if (!map(piece)) return false;
  mapped_.end = piece.end;
  return true;
}

bool GrowingRegion::grow_to(std::size_t needed, std::size_t wanted) {
  return needed <= mapped_.size() || (wanted > needed && try_map_to(wanted)) || try_map_to(needed);
}

Range unused_addresses(std::size_t number) {
  const Address libraries = cpu::thread_pointer();
  const std::size_t size = align_down(libraries / 64, cpu::huge_page_size);
  const Address begin = align_down(libraries - libraries / 8, cpu::huge_page_size) + number * size;
  return {begin, begin + size};
}

std::optional<std::size_t> address_space_limit() {
  rlim_t lowest = RLIM_INFINITY;
  for (const int resource : {RLIMIT_AS, RLIMIT_DATA}) {
    if (rlimit limit{}; call(SYS_prlimit64, 0, resource, nullptr, &limit) == 0)
      lowest = std::min(lowest, limit.rlim_cur);
  }
  return lowest != RLIM_INFINITY ? std::optional<std::size_t>(lowest) : std::nullopt;
}

}  // namespace bt::os
