#include "runtime/next_allocator.hpp"

#include <algorithm>
#include <array>

#include "os/glibc/exports.hpp"

namespace bt::runtime {

constinit heap::Backing next_allocator;

namespace {

using heap::Backing;

template <class Function>
void bind(Function*& function, const char* name) {
  function = glibc::next_definition(name).as<Function*>();
}

/// Blocks from jemalloc's and tcmalloc's own entry points would not be seen, and nor would the pointers in them.
bool uses_private_entry_points(const link_map* allocator) {
  constexpr std::array names{"mallocx",   "rallocx", "dallocx",   "sdallocx",
                             "tc_malloc", "tc_free", "mi_malloc", "mi_free"};
  for (const link_map* image = glibc::first_image(); image != nullptr; image = image->l_next) {
    const auto is_used = [&](const char* name) {
      return glibc::Exports(*allocator).find(name) != nullptr && glibc::Exports(*image).imports(name);
    };
    if (image != allocator && std::ranges::any_of(names, is_used)) return true;
  }
  return false;
}

}  // namespace

Backing find_backing() {
  bind(next_allocator.malloc, "malloc");
  bind(next_allocator.calloc, "calloc");
  bind(next_allocator.realloc, "realloc");
  bind(next_allocator.posix_memalign, "posix_memalign");
  bind(next_allocator.free, "free");
  bind(next_allocator.usable_size, "malloc_usable_size");
  const link_map* allocator = glibc::next_definition("malloc").image;
  next_allocator.is_glibc = allocator == glibc::libc_image();
  if (next_allocator.is_glibc) return next_allocator;

  Backing backing = as_backing<next_allocator>();
  if (glibc::next_definition("malloc_usable_size").image != allocator) backing.usable_size = nullptr;
  return backing;
}

bool has_standard_operators() {
  const link_map* allocator = glibc::next_definition("malloc").image;
  const auto is_standard = [&](const char* symbol) {
    const link_map* next = glibc::next_definition(symbol).image;
    return glibc::find_definition(symbol).image == glibc::own_image() &&
           (next == nullptr || next == allocator || glibc::Exports(*next).find("_ZSt15get_new_handlerv") != nullptr);
  };
  return std::ranges::all_of(delete_symbols, is_standard) &&
         std::ranges::all_of(snapshot::allocators, [&](const snapshot::FunctionInfo& function) {
           return !function.symbol.starts_with("_Zn") || is_standard(function.symbol.data());
         });
}

std::optional<snapshot::Unchecked> why_malloc_is_not_ours() {
  constexpr std::array sanitizers{"__asan_init", "__hwasan_init", "__lsan_init", "__msan_init", "__tsan_init"};
  if (std::ranges::any_of(sanitizers,
                          [](const char* name) { return static_cast<bool>(glibc::find_definition(name)); })) {
    return snapshot::Unchecked::sanitizer;
  }
  for (const char* name : {"malloc", "free", "calloc", "realloc"}) {
    if (glibc::find_definition(name).image != glibc::own_image()) return snapshot::Unchecked::own_malloc;
  }
  if (!next_allocator.is_glibc && uses_private_entry_points(glibc::next_definition("malloc").image))
    return snapshot::Unchecked::own_malloc;
  return std::nullopt;
}

}  // namespace bt::runtime
