// The loader's functions go by their caller, for its run path and for RTLD_NEXT. So they must see no frame of ours.
#include <dlfcn.h>

#include "preload/interpose.hpp"
#include "runtime/bypasses.hpp"

namespace bt::preload {
namespace {

constinit Next<void()> next_dlopen("dlopen");
constinit Next<void()> next_dlsym("dlsym");
constinit Next<void()> next_dlvsym("dlvsym");

/// Redirecting changes what these would find, so they are looked up first.
void find_lookups() {
  next_dlsym.get();
  next_dlvsym.get();
}

}  // namespace

extern "C" {

[[gnu::used]] auto* bt_before_dlopen(const char* /*path*/, int flags) {
  find_lookups();
  if ((flags & RTLD_DEEPBIND) != 0) before_deep_binding();
  return next_dlopen.get();
}
BT_INTERPOSE_WITHOUT_FRAME(dlopen, bt_before_dlopen);

[[gnu::used]] auto* bt_before_dlsym(void* /*handle*/, const char* name) {
  find_lookups();
  before_lookup(name);
  return next_dlsym.get();
}
BT_INTERPOSE_WITHOUT_FRAME(dlsym, bt_before_dlsym);

[[gnu::used]] auto* bt_before_dlvsym(void* /*handle*/, const char* name) {
  find_lookups();
  before_lookup(name);
  return next_dlvsym.get();
}
BT_INTERPOSE_WITHOUT_FRAME(dlvsym, bt_before_dlvsym);

}  // extern "C"

}  // namespace bt::preload
