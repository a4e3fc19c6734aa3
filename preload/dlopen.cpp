// A library opened with RTLD_DEEPBIND looks in its own dependencies first, and would find the C library's malloc. So
// before the first is opened, the C library's symbol table is made to name ours. That reaches the library's
// constructors too, which patching its own table afterwards would not.
#include <dlfcn.h>
#include <sys/mman.h>

#include "os/mappings.hpp"
#include "preload/backing.hpp"
#include "preload/exports.hpp"
#include "preload/runtime.hpp"

namespace bt::preload {
namespace {

using Open = void*(const char*, int);
constinit Next<Open> next_dlopen("dlopen");
constinit os::Mutex redirecting;

void redirect_libc_to_us() {
  const os::Lock lock(redirecting);
  if (!tracker->checks_families()) return;
  // Its C++ library's new and delete stay its own, and end in malloc and free.
  tracker->stop_checking_families();

  const os::Mappings mappings = os::Mappings::read();
  for (const char* name : {"malloc", "free", "calloc", "realloc", "reallocarray", "posix_memalign", "aligned_alloc",
                           "memalign", "valloc", "pvalloc", "malloc_usable_size"}) {
    const Definition theirs = next_definition(name);
    const os::Address page = os::align_down(os::address_of(&theirs.symbol->st_value), os::cpu::page_size);
    const os::Mapping* mapping = mappings.containing(page);
    const int protection = mapping != nullptr ? mapping->protection : PROT_READ;
    if (os::call(SYS_mprotect, page, os::cpu::page_size, protection | PROT_WRITE) != 0) continue;
    const_cast<Elf64_Sym*>(theirs.symbol)->st_value =
        os::address_of(find_definition(name, own_image()).address()) - theirs.image->l_addr;
    os::call(SYS_mprotect, page, os::cpu::page_size, protection);
  }
}

}  // namespace

/// dlopen searches from its caller's own run path, so it must not see a frame of ours.
extern "C" [[gnu::used]] Open* bt_before_dlopen(const char* /*path*/, int flags) {
  if ((flags & RTLD_DEEPBIND) != 0 && is_tracking() && next_allocator.is_glibc) redirect_libc_to_us();
  return next_dlopen.get();
}
BT_INTERPOSE_WITHOUT_FRAME(dlopen, bt_before_dlopen);

}  // namespace bt::preload
