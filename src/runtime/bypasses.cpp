#include "runtime/bypasses.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "os/glibc/assumptions.hpp"
#include "os/glibc/exports.hpp"
#include "runtime/next_allocator.hpp"
#include "runtime/runtime.hpp"

namespace bt::runtime {
namespace {

/// With the lookups themselves, which can be taken from a handle too.
constexpr std::array libc_entry_points{"malloc",
                                       "free",
                                       "calloc",
                                       "realloc",
                                       "reallocarray",
                                       "posix_memalign",
                                       "aligned_alloc",
                                       "memalign",
                                       "valloc",
                                       "pvalloc",
                                       "free_sized",
                                       "free_aligned_sized",
                                       "malloc_usable_size",
                                       "malloc_trim",
                                       "mallinfo",
                                       "mallinfo2",
                                       "__libc_malloc",
                                       "__libc_free",
                                       "__libc_calloc",
                                       "__libc_realloc",
                                       "__libc_memalign",
                                       "__libc_valloc",
                                       "__libc_pvalloc",
                                       "dlsym",
                                       "dlvsym"};

constinit os::Mutex redirecting;

void redirect_libc(const char* name) {
  const os::Lock lock(redirecting);
  const glibc::Definition theirs{glibc::libc_image(), glibc::Exports(*glibc::libc_image()).find(name)};
  // A library that stands between us and the C library must still find that one's.
  if (!theirs || glibc::next_definition(name).image != theirs.image) return;
  const void* const ours = glibc::find_definition(name, glibc::own_image()).address();
  if (theirs.address() == ours) return;
  glibc::verify(glibc::Assumption::writable_symbols, theirs.redirect_to(ours));
}

bool serves_in_place_of_libc() { return !has_sanitizer() && is_tracking() && next_allocator.is_glibc; }

constexpr std::array private_entry_points{"mallocx",           "rallocx",
                                          "xallocx",           "dallocx",
                                          "sdallocx",          "sallocx",
                                          "tc_malloc_size",    "mi_usable_size",
                                          "mi_malloc_size",    "mi_malloc_usable_size",
                                          "tc_malloc",         "tc_calloc",
                                          "tc_realloc",        "tc_memalign",
                                          "tc_posix_memalign", "tc_new",
                                          "tc_newarray",       "tc_free",
                                          "tc_cfree",          "tc_free_sized",
                                          "tc_delete",         "tc_delete_sized",
                                          "tc_deletearray",    "tc_deletearray_sized",
                                          "mi_malloc",         "mi_zalloc",
                                          "mi_calloc",         "mi_realloc",
                                          "mi_malloc_aligned", "mi_heap_malloc",
                                          "mi_strdup",         "mi_new",
                                          "mi_free",           "mi_free_size"};

constinit std::array<void*, private_entry_points.size()> private_addresses{};

const link_map& allocator_image() { return *glibc::next_definition("malloc").image; }

/// We asked the allocator for more than the program asked of us, so it must not be told the program's size.
/// Nor must it get a guarded block.
void free_whatever_the_size(void* block) { next_allocator.free(block); }

template <std::size_t Index>
void* resolve_private_entry_point() {
  stop_tracking(snapshot::Unchecked::own_malloc);
  constexpr std::string_view name = private_entry_points[Index];
  constexpr bool frees = name.ends_with("dallocx") || name.find("free") != name.npos || name.starts_with("tc_delete");
  return frees ? reinterpret_cast<void*>(free_whatever_the_size) : private_addresses[Index];
}

}  // namespace

void before_lookup(const char* name) {
  const auto is_it = [&](const char* entry_point) { return glibc::same_name(entry_point, name); };
  if (name != nullptr && std::ranges::any_of(libc_entry_points, is_it) && serves_in_place_of_libc())
    redirect_libc(name);
}

void before_deep_binding() {
  if (!serves_in_place_of_libc()) return;
  // Its C++ library's new and delete stay its own, and end in malloc and free.
  tracker->stop_checking_families();
  std::ranges::for_each(libc_entry_points, redirect_libc);
}

bool imports_private_entry_points() {
  for (const link_map* image = glibc::first_image(); image != nullptr; image = image->l_next) {
    const auto is_used = [&](const char* name) {
      return glibc::Exports(allocator_image()).find(name) != nullptr && glibc::Exports(*image).imports(name);
    };
    if (image != &allocator_image() && std::ranges::any_of(private_entry_points, is_used)) return true;
  }
  return false;
}

void watch_private_entry_points() {
  constexpr auto resolvers = []<std::size_t... Index>(std::index_sequence<Index...>) {
    return std::array{resolve_private_entry_point<Index>...};
  }(std::make_index_sequence<private_entry_points.size()>());

  const glibc::Exports exports(allocator_image());
  for (std::size_t i = 0; i < private_entry_points.size(); ++i) {
    const glibc::Definition definition{&allocator_image(), exports.find(private_entry_points[i])};
    if (!definition) continue;
    private_addresses[i] = definition.address();
    exports.bind_own_calls(*definition.symbol, private_addresses[i]);
    definition.resolve_by(resolvers[i]);
  }
}

}  // namespace bt::runtime
