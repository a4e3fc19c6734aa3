// A library opened with RTLD_DEEPBIND looks in its own dependencies first, and would find the C library's malloc. So
// before the first is opened, the C library's symbol table is made to name ours. That reaches the library's
// constructors too, which patching its own table afterwards would not.
#include <dlfcn.h>
#include <sys/mman.h>

#include "os/glibc/assumptions.hpp"
#include "preload/interpose.hpp"
#include "runtime/next_allocator.hpp"
#include "runtime/runtime.hpp"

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

  for (const char* name : {"malloc", "free", "calloc", "realloc", "reallocarray", "posix_memalign", "aligned_alloc",
                           "memalign", "valloc", "pvalloc", "malloc_usable_size", "free_sized", "free_aligned_sized"}) {
    const glibc::Definition theirs{glibc::libc_image(), glibc::Exports(*glibc::libc_image()).find(name)};
    if (!theirs) continue;
    glibc::verify(glibc::Assumption::writable_symbols,
                  theirs.redirect_to(glibc::find_definition(name, glibc::own_image()).address()));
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
