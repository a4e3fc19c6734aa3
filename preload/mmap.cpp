// Notes which memory the program takes from the kernel, and which its allocator does. /proc cannot tell them apart.
// And whether it protects pages, which may be those of a block.
#include <sys/mman.h>
#include <unistd.h>

#include "heap/contents.hpp"
#include "heap/guarded/guard_pages.hpp"
#include "preload/interpose.hpp"
#include "runtime/live.hpp"
#include "runtime/runtime.hpp"

namespace bt::preload {
namespace {

constinit Next<void*(void*, std::size_t, int, int, int, off_t)> next_mmap("mmap");
constinit Next<int(void*, std::size_t)> next_munmap("munmap");
constinit Next<int(void*, std::size_t, int)> next_mprotect("mprotect");
constinit Next<int(void*, std::size_t, int, int)> next_pkey_mprotect("pkey_mprotect");
constinit Next<int(void*, std::size_t, int)> next_madvise("madvise");
constinit Next<void*(std::intptr_t)> next_sbrk("sbrk");
constinit Next<int(void*)> next_brk("brk");

os::Range pages_at(const void* first, std::size_t size) {
  return os::Range::of(first, os::align_up(size, os::cpu::page_size));
}

void note_protection(int protection) {
  if ((protection & (PROT_READ | PROT_WRITE)) != (PROT_READ | PROT_WRITE)) heap::program_protects_pages = true;
}

void note_discarding() {
  if (!heap::backing_call.active) heap::program_discards_pages = true;
}

void note_break_moved(const void* from, const void* to) {
  scan::SharedRanges& taken = known_memory->allocator.taken_from_break;
  if (to < from) {
    taken.remove({os::address_of(to), os::address_of(from)});
  } else if (to > from && !heap::backing_call.active) {
    taken.add({os::address_of(from), os::address_of(to)});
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
  if (pages == MAP_FAILED) return pages;
  known_memory->disowned.remove(pages_at(pages, size));
  if (heap::backing_call.active) {
    known_memory->allocator.mapped.add(pages_at(pages, size));
  } else {
    known_memory->allocator.mapped.remove(pages_at(pages, size));
  }
  return pages;
}

BT_EXPORT [[gnu::alias("mmap")]] void* mmap64(void*, std::size_t, int, int, int, off64_t) noexcept;

BT_EXPORT int munmap(void* pages, std::size_t size) noexcept {
  known_memory->allocator.mapped.remove(pages_at(pages, size));
  return next_munmap(pages, size);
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
  if (os::address_of(before) != ~os::Address{0}) note_break_moved(before, static_cast<char*>(before) + increment);
  return before;
}

BT_EXPORT int brk(void* end) noexcept {
  void* const before = next_sbrk(0);
  const int result = next_brk(end);
  if (result == 0) note_break_moved(before, end);
  return result;
}

}  // extern "C"

}  // namespace bt::preload
