#include "heap/guarded/guard_pages.hpp"

#include <sys/mman.h>

#include "os/file.hpp"
#include "os/page_size.hpp"
#include "os/pages.hpp"
#include "os/probe.hpp"

namespace bt::heap {
namespace {

bool advise(os::Range pages, int advice) { return os::call(SYS_madvise, pages.begin, pages.size(), advice) == 0; }

}  // namespace

std::optional<Guard> close_pages(os::Range pages, Guard preferred) {
  if (pages.empty() || (preferred == Guard::marker && advise(pages, guard_install_advice))) return preferred;
  // One call drops and protects them, and the new mapping merges with its neighbours.
  const long result =
      os::call(SYS_mmap, pages.begin, pages.size(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
  return result > 0 ? std::optional(Guard::protection) : std::nullopt;
}

bool open_pages(os::Range pages, Guard guard) {
  return pages.empty() || (guard == Guard::marker ? advise(pages, guard_remove_advice) : unprotect_pages(pages));
}

bool unprotect_pages(os::Range pages) {
  return os::call(SYS_mprotect, pages.begin, pages.size(), PROT_READ | PROT_WRITE) == 0;
}

void make_read_only(os::Range pages) { os::call(SYS_mprotect, pages.begin, pages.size(), PROT_READ); }

bool has_guard_markers() {
  void* const page = os::map_pages(os::page_size());
  if (page == nullptr) return false;
  // An emulator may accept advice that it does not know.
  const bool works =
      advise(os::Range::of(page, os::page_size()), guard_install_advice) && !os::is_readable(os::address_of(page));
  os::unmap_pages(page);
  return works;
}

std::size_t most_mappings() {
  constexpr std::size_t by_default = 65530;
  const os::Text text = os::File::open("/proc/sys/vm/max_map_count").read_all();
  std::string_view rest = text;
  return os::to_number(os::take_until(rest, "\n")).value_or(by_default);
}

}  // namespace bt::heap
