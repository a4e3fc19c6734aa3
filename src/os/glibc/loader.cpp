#include "os/glibc/loader.hpp"

#include <dlfcn.h>

#include "os/glibc/exports.hpp"

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] void* __libc_stack_end;

namespace bt::os::glibc {

const link_map* first_image() { return _r_debug.r_map; }

const link_map* own_image() {
  static constinit std::atomic<const link_map*> known = nullptr;
  const link_map* image = known != nullptr ? known.load() : first_image();
  while (image->l_ld != _DYNAMIC) image = image->l_next;
  return known = image;
}

const link_map* libc_image() {
  static constinit std::atomic<const link_map*> known = nullptr;
  if (known == nullptr) known = find_definition("gnu_get_libc_version").image;
  return known;
}

const link_map* loader_image() { return find_definition("_dl_allocate_tls").image; }

bool is_never_unloaded(const link_map* image) {
  int landmarks_left = 2;
  for (const link_map* link = first_image(); link != nullptr && landmarks_left > 0; link = link->l_next) {
    if (link == image) return true;
    if (link->l_addr == _r_debug.r_ldbase || link == libc_image()) --landmarks_left;
  }
  return false;
}

bool is_loaded_at(const link_map* image, Address address) {
  dl_find_object found;
  return _r_debug.r_state != r_debug::RT_CONSISTENT ||
         (_dl_find_object(pointer_to(address), &found) == 0 && found.dlfo_link_map == image);
}

Address main_stack_top() { return address_of(__libc_stack_end); }

std::span<char*> initial_arguments() {
  auto* const top = pointer_to<char*>(main_stack_top());
  return {top + 1, address_of(top[0])};
}

char** initial_environment() { return initial_arguments().data() + initial_arguments().size() + 1; }

}  // namespace bt::os::glibc
