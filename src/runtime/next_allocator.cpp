#include "runtime/next_allocator.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "os/glibc/exports.hpp"
#include "runtime/bypasses.hpp"
#include "runtime/runtime.hpp"

namespace bt::runtime {

constinit heap::Backing next_allocator;
constinit NextFunctions next_functions{};

namespace {

using heap::Backing;

/// What the shield calls. It is set at the start, since another thread may come upon the shield as soon as that is
/// stored.
constinit Backing real;

template <class Function>
void bind(Function*& function, const char* name) {
  function = glibc::next_definition(name).as<Function*>();
}

}  // namespace

Backing find_backing() {
  bind(next_allocator.malloc, "malloc");
  bind(next_allocator.calloc, "calloc");
  bind(next_allocator.realloc, "realloc");
  bind(next_allocator.posix_memalign, "posix_memalign");
  bind(next_allocator.free, "free");
  bind(next_allocator.usable_size, "malloc_usable_size");
  bind(next_functions.memalign, "memalign");
  bind(next_functions.aligned_alloc, "aligned_alloc");
  bind(next_functions.malloc_trim, "malloc_trim");
  bind(next_functions.mallinfo, "mallinfo");
  bind(next_functions.mallinfo2, "mallinfo2");

  const link_map* allocator = glibc::next_definition("malloc").image;
  next_allocator.is_glibc = std::ranges::all_of(
      std::array{"malloc", "calloc", "realloc", "posix_memalign", "free"},
      [libc = glibc::libc_image()](const char* name) { return glibc::next_definition(name).image == libc; });
  real = next_allocator;
  if (next_allocator.is_glibc) return next_allocator;

  Backing backing = as_backing<next_allocator>();
  if (glibc::next_definition("malloc_usable_size").image != allocator) backing.usable_size = nullptr;
  return backing;
}

void shield_from_guarded_blocks() {
  static constexpr auto is_guarded = [](void* block) { return tracker->heap().is_guarded(os::address_of(block)); };
  next_allocator.free = [](void* block) {
    if (!is_guarded(block)) real.free(block);
  };
  next_allocator.usable_size = [](void* block) {
    return is_guarded(block) ? tracker->heap().usable_size(os::address_of(block)) : real.usable_size(block);
  };
  next_allocator.realloc = [](void* block, std::size_t size) {
    if (!is_guarded(block)) return real.realloc(block, size);
    void* const moved = real.malloc(size);
    return moved != nullptr ? std::memcpy(moved, block, std::min(size, next_allocator.usable_size(block))) : nullptr;
  };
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

bool has_sanitizer() {
  constexpr std::array sanitizers{"__asan_init", "__hwasan_init", "__lsan_init", "__msan_init", "__tsan_init"};
  // The first call comes before any library can be unloaded: at our start, or else from a sanitizer's.
  static constinit std::optional<bool> found;
  if (!found)
    found = std::ranges::any_of(sanitizers,
                                [](const char* name) { return static_cast<bool>(glibc::find_definition(name)); });
  return *found;
}

bool calls_reach_us() {
  std::size_t (*volatile const probe)(void*) =
      glibc::find_definition("malloc_usable_size", glibc::own_image()).as<std::size_t (*)(void*)>();
  probe(nullptr);
  return answered_probe;
}

std::optional<snapshot::Unchecked> why_malloc_is_not_ours() {
  if (has_sanitizer() || os::cpu::checks_memory_tags()) return snapshot::Unchecked::sanitizer;
  for (const char* name : {"malloc", "free", "calloc", "realloc"}) {
    if (glibc::find_definition(name).image != glibc::own_image()) return snapshot::Unchecked::own_malloc;
  }
  if (!next_allocator.is_glibc && imports_private_entry_points()) return snapshot::Unchecked::own_malloc;
  return std::nullopt;
}

}  // namespace bt::runtime
