// Notes which memory the program takes from the kernel, and which its allocator does. /proc cannot tell them apart.
// And whether it protects pages, which may be those of a block.
#include <sys/mman.h>
#include <unistd.h>
#include <cstdarg>

#include "heap/contents.hpp"
#include "heap/guarded/guard_pages.hpp"
#include "os/page_size.hpp"
#include "preload/interpose.hpp"
#include "runtime/live.hpp"
#include "runtime/runtime.hpp"

namespace bt::preload {
namespace {

constinit Next<void*(void*, std::size_t, int, int, int, off_t)> next_mmap("mmap");
constinit Next<void*(void*, std::size_t, std::size_t, int, void*)> next_mremap("mremap");
constinit Next<int(void*, std::size_t)> next_munmap("munmap");
constinit Next<int(void*, std::size_t, int)> next_mprotect("mprotect");
constinit Next<int(void*, std::size_t, int, int)> next_pkey_mprotect("pkey_mprotect");
constinit Next<int(void*, std::size_t, int)> next_madvise("madvise");
constinit Next<void*(std::intptr_t)> next_sbrk("sbrk");
constinit Next<int(void*)> next_brk("brk");

os::Range pages_at(const void* first, std::size_t size) {
  return os::Range::of(first, os::align_up(size, os::page_size()));
}

void note_protection(int protection) {
  if ((protection & (PROT_READ | PROT_WRITE)) != (PROT_READ | PROT_WRITE)) heap::program_protects_pages = true;
}

void note_discarding() {
  if (!heap::backing_call.active) heap::program_discards_pages = true;
}

/// An allocator also maps memory from its own threads, and from entry points that pass us by.
bool is_for_allocator(const track::Caller& caller) {
  return heap::backing_call.active || known_memory->allocator.image.contains(caller.pc);
}

/// A sanitizer maps memory long before we may start.
track::SiteId site_of_mapping(const track::Caller& caller) {
  return is_already_tracking() ? tracker->site_of_resource(caller) : track::SiteId::none;
}

[[gnu::noinline]] void* note_mapped(void* pages, std::size_t size, const track::Caller& caller,
                                    const std::optional<scan::ProgramMappings::Piece>& before = std::nullopt) {
  const os::Range range = pages_at(pages, size);
  known_memory->disowned.remove(range);
  if (is_for_allocator(caller)) {
    known_memory->allocator.mapped.add(range);
  } else {
    known_memory->allocator.mapped.remove(range);
    known_memory->program_mappings.add(range, before ? before->site : site_of_mapping(caller),
                                       before ? std::optional(before->family) : std::nullopt);
  }
  return pages;
}

/// It comes before the call, since another thread may have the addresses just after.
std::optional<scan::ProgramMappings::Piece> note_unmapping(void* pages, std::size_t size) {
  if (os::address_of(pages) % os::page_size() != 0) return std::nullopt;
  known_memory->allocator.mapped.remove(pages_at(pages, size));
  return known_memory->program_mappings.remove(pages_at(pages, size));
}

/// A copy of the address would keep a lost mapping alive.
[[gnu::always_inline]] inline void* without_copies(void* pages) {
  return os::cpu::wipe_scratch_registers(os::cpu::wipe_dead_stack(pages));
}

void note_break_moved(const void* from, const void* to, const track::Caller& caller) {
  scan::SharedRanges& taken = known_memory->allocator.taken_from_break;
  const os::Range given_back{os::address_of(to), os::address_of(from)};
  const os::Range grown{given_back.end, given_back.begin};
  if (!given_back.empty()) {
    taken.remove(given_back);
    known_memory->program_mappings.remove(given_back);
  } else if (!grown.empty() && !heap::backing_call.active) {
    taken.add(grown);
    known_memory->program_mappings.add(grown, site_of_mapping(caller), scan::ProgramMappings::Family::of_break);
  }
}

}  // namespace

extern "C" {

BT_EXPORT void* mmap(void* hint, std::size_t size, int protection, int flags, int descriptor, off_t offset) noexcept {
  if ((flags & MAP_FIXED) != 0) {
    note_protection(protection);
    note_discarding();
  }
  void* const pages = next_mmap(hint, size, protection, flags, descriptor, offset);
  return pages != MAP_FAILED ? without_copies(note_mapped(pages, size, BT_CALLER())) : pages;
}

BT_EXPORT [[gnu::alias("mmap")]] void* mmap64(void*, std::size_t, int, int, int, off64_t) noexcept;

BT_EXPORT int munmap(void* pages, std::size_t size) noexcept {
  note_unmapping(pages, size);
  return next_munmap(pages, size);
}

/// A mapping keeps the stack that made it.
BT_EXPORT void* mremap(void* pages, std::size_t old_size, std::size_t size, int flags, ...) noexcept {
  va_list list;
  va_start(list, flags);
  void* const target = (flags & (MREMAP_FIXED | MREMAP_DONTUNMAP)) != 0 ? va_arg(list, void*) : nullptr;
  va_end(list);
  const bool was_allocators = is_for_allocator(BT_CALLER());
  const std::optional<scan::ProgramMappings::Piece> before = note_unmapping(pages, old_size);
  void* const moved = next_mremap(pages, old_size, size, flags, target);
  if ((moved == MAP_FAILED || (flags & MREMAP_DONTUNMAP) != 0) && (before || was_allocators))
    note_mapped(pages, old_size, BT_CALLER(), before);
  return moved != MAP_FAILED ? without_copies(note_mapped(moved, size, BT_CALLER(), before)) : moved;
}

BT_EXPORT int mprotect(void* pages, std::size_t size, int protection) noexcept {
  note_protection(protection);
  return next_mprotect(pages, size, protection);
}

BT_EXPORT int pkey_mprotect(void* pages, std::size_t size, int protection, int key) noexcept {
  note_protection(PROT_NONE);
  return next_pkey_mprotect(pages, size, protection, key);
}

BT_EXPORT int madvise(void* pages, std::size_t size, int advice) noexcept {
  if (advice == MADV_DONTFORK || advice == heap::guard_install_advice) note_protection(PROT_NONE);
  if (advice == MADV_DONTNEED || advice == MADV_FREE || advice == MADV_WIPEONFORK) note_discarding();
  note_advice(advice);
  return next_madvise(pages, size, advice);
}

BT_EXPORT void* sbrk(std::intptr_t increment) noexcept {
  void* const before = next_sbrk(increment);
  if (os::address_of(before) != ~os::Address{0})
    note_break_moved(before, static_cast<char*>(before) + increment, BT_CALLER());
  return before;
}

BT_EXPORT int brk(void* end) noexcept {
  void* const before = next_sbrk(0);
  const int result = next_brk(end);
  if (result == 0) note_break_moved(before, end, BT_CALLER());
  return result;
}

}  // extern "C"

}  // namespace bt::preload
